"""Hidden edges found, beside two heuristics and node2vec, at dimension 16 on two threads.

    python benchmarks/links.py [peers] [dimensions] [routing] [large]

Needs MIXCURV_DATA. A tenth of the edges are hidden. The AUC is against random non-edges, and hits
are hidden edges among as many of all the pairs without an edge.
"""

import argparse
import warnings

import numpy as np
from maps import GRAPHS, THREADS, labelled_graph, timed
from quality import header, row
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import mixcurv as mc

NAMES = [*GRAPHS, "grqc", "power", "facebook"]


def load(name: str) -> mc.Graph:
    return labelled_graph(name)[0] if name in GRAPHS else mc.datasets.load(name)


def judge(scores: np.ndarray, graph: mc.Graph, train: mc.Graph) -> tuple[float, float]:
    is_open = np.triu(train.adjacency.toarray() == 0, 1)
    scores, is_hidden = scores[is_open], (graph.adjacency != 0).toarray()[is_open]
    hidden, others = scores[is_hidden], np.sort(scores[~is_hidden][::17])
    below = sum(np.searchsorted(others, hidden, side) for side in ("left", "right")) / 2
    bar = np.partition(scores, -len(hidden))[-len(hidden)]
    tied = (len(hidden) - (scores > bar).sum()) * is_hidden[scores == bar].mean()
    return below.mean() / len(others), (hidden > bar).sum() + tied


def fit(graph: mc.Graph, signature: str, seed: int = 0) -> mc.Embedding:
    dim = 16 if signature == "auto" else None
    return mc.embed(graph, signature, dim=dim, objective="links", seed=seed, threads=THREADS)


def log_odds(emb: mc.Embedding) -> np.ndarray:
    rows = np.arange(len(emb))
    return emb.model.pair_scores(rows[:, None], rows, emb.distances())


def node2vec(graph: mc.Graph) -> np.ndarray:
    """Use its authors' defaults: p = q = 1, ten walks of 80 from each node, a window of 10."""
    from gensim.models import Word2Vec

    offsets, rng = graph.adjacency.indptr, np.random.default_rng(0)
    walks = [rng.permutation(np.tile(np.arange(graph.n_nodes), 10))]
    for _ in range(79):
        at = walks[-1]
        walks.append(graph.adjacency.indices[rng.integers(offsets[at], offsets[at + 1])])
    options = {"vector_size": 16, "window": 10, "min_count": 0, "sg": 1, "epochs": 1}
    model = Word2Vec(np.transpose(walks).astype(str).tolist(), workers=THREADS, **options)
    return model.wv[list(map(str, range(graph.n_nodes)))]


def accuracy(features: np.ndarray, kinds: np.ndarray) -> float:
    splits, known = ShuffleSplit(10, train_size=0.1, random_state=0), kinds >= 0
    model = LogisticRegression(max_iter=500)
    return cross_val_score(model, features[known], kinds[known], cv=splits).mean()


def peers() -> None:
    fit(mc.graphs.cycle(300), "auto")
    methods = "mixcurv, auto", "resource allocation", "PageRank", "node2vec"
    header("AUC / hits", *methods, "seconds in H8xS8", "node2vec's")
    for name in NAMES:
        graph, found, seconds = load(name), [], []
        for seed in range(3):
            train = mc.statistics.split_edges(graph, seed=seed).train
            edges = train.adjacency.toarray().astype(np.float32)
            step = edges / edges.sum(axis=1, keepdims=True)
            visits = np.linalg.inv(np.eye(len(step), dtype=np.float32) - 0.85 * step)
            vectors, theirs = timed(node2vec, train)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            ours = log_odds(fit(train, "auto", seed))
            tables = ours, train.adjacency @ step, visits + visits.T, vectors @ vectors.T
            found.append([judge(table, graph, train) for table in tables])
            seconds.append([timed(fit, train, "H8xS8")[1], theirs])
        own, theirs = np.mean(seconds, axis=0)
        cells = (f"{auc:.4f} / {hits:.0f}" for auc, hits in np.mean(found, axis=0))
        row(name, *cells, f"{own:.2f}", f"{theirs / own:.0f}×")
    header("accuracy from a tenth of the labels", "mixcurv, auto", "node2vec")
    for name in GRAPHS:
        graph, kinds = labelled_graph(name)
        tables = fit(graph, "auto").tangent_features(), node2vec(graph)
        row(name, *(f"{accuracy(table, kinds):.3f}" for table in tables))


def dimensions() -> None:
    graphs = [load(name) for name in GRAPHS]
    trains = [mc.statistics.split_edges(graph, seed=0).train for graph in graphs]
    header("AUC / hits", *(f"{name}, {kind}" for name in GRAPHS for kind in "EH"))
    for dim in (2, 4, 8, 16):
        found = [
            judge(log_odds(fit(train, f"{kind}{dim}")), graph, train)
            for graph, train in zip(graphs, trains, strict=True)
            for kind in "EH"
        ]
        row(dim, *(f"{auc:.3f} / {hits:.0f}" for auc, hits in found))


def routing() -> None:
    graph, steep = load("airport"), mc.Space("H2", [-16])
    header("success / stretch", "default", "curvature −16, 8,000 steps")
    for objective in ("distortion", "neighbors", "map", "links"):
        fits = [
            mc.embed(graph, space, objective=objective, steps=steps, seed=0)
            for space, steps in [("H2", None), (steep, 8000)]
        ]
        found = [mc.statistics.greedy_routing(emb, graph) for emb in fits]
        row(objective, *(f"{one.success:.0%} / {one.stretch:.2f}" for one in found))


def large() -> None:
    graph = mc.as_graph(
        mc.random_graphs.hyperbolic(100_000, mean_degree=10, seed=0), largest_component=True
    )
    split = mc.statistics.split_edges(graph, seed=0)
    emb, fitting = timed(fit, split.train, "H8xS8")
    found, ranking = timed(mc.statistics.predict_links, emb, split.train, 1000)
    hidden = set(map(frozenset, split.edges))
    rows = np.arange(0, len(emb), 200)
    chances = expit(
        emb.bias[rows, None] + emb.bias - emb.distances(labels=np.take(emb.labels, rows))
    )
    sums = chances.sum(axis=1) - chances[np.arange(len(rows)), rows]
    header("nodes", "fit, s", "top 1,000, s", "hits", "AUC", "median sum over degree")
    row(
        f"{len(emb):,}", f"{fitting:.0f}", f"{ranking:.1f}",
        sum(frozenset(pair[:2]) in hidden for pair in found),
        f"{mc.statistics.link_prediction(emb, split).auc:.4f}",
        f"{np.median(sums / split.train.adjacency[rows].sum(axis=1)):.2f}",
    )  # fmt: skip


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"peers": peers, "dimensions": dimensions, "routing": routing, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
