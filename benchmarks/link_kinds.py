"""Links with two sides, arrows and features, and doubtful ones, on two threads.

    python benchmarks/link_kinds.py [sides] [arrows] [features] [doubts] [large]

Needs MIXCURV_DATA. Edges are hidden uniformly, a tenth at a time.
"""

import argparse
import gzip
import os
import resource
import warnings
from pathlib import Path

import numpy as np
from links import NAMES, accuracy, judge, load, log_odds
from maps import THREADS, timed
from quality import header, row
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

import mixcurv as mc

DATA = Path(os.environ["MIXCURV_DATA"])
SPLITS = 3


def fit(graph, signature, **options):
    return mc.embed(graph, signature, objective="links", seed=0, threads=THREADS, **options)


def lines(name):
    with gzip.open(DATA / name, "rt") as file:
        return [line.split() for line in file]


def cells(found):
    return [f"{auc:.4f} / {hits:.0f}" for auc, hits in np.mean(found, axis=0)]


def sides():
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    paths = [DATA / f"two-sided/amazon-cd.{part}.csv.gz" for part in ("train", "test")]
    pairs = [np.loadtxt(path, int, delimiter=",", skiprows=1) for path in paths]
    shape = tuple(np.vstack(pairs).max(axis=0) + 1)
    train, test = (sparse.csr_matrix((np.ones(len(x), "f4"), tuple(x.T)), shape) for x in pairs)
    graph, users = mc.as_graph(train, bipartite=True), np.arange(shape[0])

    def recall(items):
        found = test[users.repeat(20), np.ravel(items)].reshape(-1, 20).sum(axis=1)
        return f"{np.mean(found / np.maximum(test.sum(axis=1), 1)):.4f}"

    header("Amazon-CD", "recall@20", "seconds to fit", "to recommend")
    fit(graph, "E2", steps=2)
    for signature, steps in [
        ("H25xS25", None),
        ("E50", None),
        ("H50", None),
        ("H25xS25", 25),
        ("H8xS8", None),
    ]:
        emb, fitting = timed(lambda s=signature, n=steps: fit(graph, s, steps=n))
        lists, ranking = timed(mc.statistics.recommend, emb, graph, 20)
        items = [[item for (_, item), _ in own] for own in lists.values()]
        row(
            signature + f", {steps} steps" * bool(steps),
            recall(items),
            f"{fitting:.1f}",
            f"{ranking:.1f}",
        )
    results = []
    with threadpool_limits(1, "blas"):
        for alpha, penalty in [
            (30, 30),
            (100, 100),
            (100, 250),
            (200, 200),
            (200, 400),
            (400, 400),
        ]:
            for rounds in (10, 20, 40):
                options = {"regularization": penalty, "alpha": alpha, "iterations": rounds}
                peer = AlternatingLeastSquares(50, num_threads=THREADS, random_state=0, **options)
                fitting = timed(peer.fit, train, False)[1]
                (items, _), ranking = timed(peer.recommend, users, train, 20)
                results.append(
                    (recall(items), f"{fitting:.1f}", f"{ranking:.1f}", rounds, alpha, penalty)
                )
    for rounds in (10, 20, 40):
        best = max(result for result in results if result[3] == rounds)
        row("ALS, {} rounds, α = {}, λ = {}".format(*best[3:]), *best[:3])


def judge_arrows(scores, graph, train):
    is_open = ~train.arrows.toarray() & ~np.eye(graph.n_nodes, dtype=bool)
    scores, is_hidden = scores[is_open], graph.arrows.toarray()[is_open]
    hidden, others = scores[is_hidden], np.sort(scores[~is_hidden][::17])
    below = sum(np.searchsorted(others, hidden, side) for side in ("left", "right")) / 2
    top = np.argpartition(-scores, len(hidden))[: len(hidden)]
    return below.mean() / len(others), is_hidden[top].sum()


def arrows():
    header(
        "AUC / hits",
        "H8xS8",
        "H16xS16",
        "E32",
        "resource allocation",
        "three steps",
        "reverse arrow",
    )
    for name in ("email-eu-core", "wiki-vote"):
        graph, found = mc.read_graph(DATA / f"directed/{name}.arcs.gz", directed=True), []
        for seed in range(SPLITS):
            train = mc.statistics.split_edges(graph, keep_connected=False, seed=seed).train
            arcs = train.arrows.astype("f4")
            out, back = (np.maximum(arcs.sum(axis=axis), 1) for axis in (1, 0))
            shared = ((arcs / (out + back)) @ arcs).toarray()
            three = ((arcs / np.sqrt(back)) @ (arcs.T / np.sqrt(out)) @ arcs).toarray()
            tables = [log_odds(fit(train, x)).astype("f4") for x in ("H8xS8", "H16xS16", "E32")]
            tables += [shared, three, 100 * arcs.T.toarray() + shared]
            found.append([judge_arrows(table, graph, train) for table in tables])
        row(name, *cells(found))


def features():
    words = {label: " ".join(rest) for label, *rest in lines("labelled/citeseer.words.gz")}
    edges = [tuple(edge) for edge in lines("labelled/citeseer.edges.gz") if words.keys() >= {*edge}]
    graph, classes = mc.as_graph(edges, features=words), dict(lines("labelled/citeseer.labels.gz"))
    kinds, spaces = np.array([int(classes[label]) for label in graph.labels]), ("H16xS16", "E32")
    found, accuracies, ranks = [], [], []
    for seed in range(SPLITS):
        train = mc.statistics.split_edges(graph, keep_connected=False, seed=seed).train
        loops = train.adjacency + sparse.eye_array(graph.n_nodes)
        step = loops / np.sqrt(np.outer(*[loops.sum(axis=1)] * 2))
        smoothed = normalize(step @ (step @ graph.features))
        fits = [fit(train, x) for x in spaces] + [
            fit(mc.Graph(train.labels, train.source), spaces[0])
        ]
        tables = [*map(log_odds, fits), (smoothed @ smoothed.T).toarray()]
        found.append([judge(table, graph, train) for table in tables])
        accuracies.append(
            [accuracy(x, kinds) for x in [*(emb.tangent_features() for emb in fits), smoothed]]
        )

        new = set(np.random.default_rng(seed).choice(graph.labels, 330, replace=False).tolist())
        known = [edge for edge in edges if new.isdisjoint(edge)]
        old = mc.as_graph(known, features={x: words[x] for x in words if x not in new})
        grown = [
            mc.add_nodes(fit(old, x), mc.as_graph(known, features=words), seed=0) for x in spaces
        ]
        rows = graph.index.rows(grown[0].labels)
        cosines = (graph.features[rows] @ graph.features[rows].T).toarray()
        part = np.s_[old.n_nodes :, : old.n_nodes]
        is_true = graph.adjacency[rows][:, rows].toarray()[part] > 0
        ranks.append(
            [reciprocal_rank(table[part], is_true) for table in [*map(log_odds, grown), cosines]]
        )
    header("citeseer", *spaces, "links alone", "words")
    row("AUC / hits", *cells(found))
    row("accuracy", *(f"{x:.3f}" for x in np.mean(accuracies, axis=0)))
    *ours, theirs = (f"{x:.3f}" for x in np.mean(ranks, axis=0))
    row("new papers", *ours, "", theirs)


def reciprocal_rank(table, is_true):
    pairs = zip(*is_true.nonzero(), strict=True)
    return np.mean([1 / (1 + (table[a, ~is_true[a]] > table[a, b]).sum()) for a, b in pairs])


def doubts():
    header("AUC", "H8xS8", "E16", "resource allocation", "PageRank")
    for name in NAMES:
        clean, rng = load(name), np.random.default_rng(1)
        count = clean.n_nodes
        planted = sparse.random_array(
            (count, count), density=clean.n_edges / 50 / count**2, rng=rng
        )
        edges = ((clean.adjacency + planted + planted.T) > 0).astype(float)
        graph = mc.as_graph(edges)
        edges, (a, b) = graph.adjacency, sparse.triu(graph.adjacency).coords
        degrees, scores = edges.sum(axis=1), []
        for signature in ("H8xS8", "E16"):
            found = mc.statistics.doubtful_links(fit(graph, signature), graph, len(a))
            support = {frozenset(link[:2]): link[2] for link in found}
            scores.append([support[frozenset(pair)] for pair in zip(a, b, strict=True)])
        scores.append(((edges / degrees) @ edges).tocsr()[a, b])
        # Taking out one edge changes the inverse by a term of rank two.
        inverse = np.linalg.inv(np.diag(degrees) - 0.85 * edges.toarray())
        corner = np.array([[inverse[x, y] for y in (a, b)] for x in (a, b)]).transpose(2, 0, 1)
        system = (1 + 1e-12) * np.eye(2) + corner @ [[-1, 0.85], [0.85, -1]]
        visits = np.linalg.solve(system, corner)[:, 0, 1] * (degrees[a] + degrees[b] - 2)
        scores.append(visits * (np.minimum(degrees[a], degrees[b]) > 1))
        row(name, *(f"{roc_auc_score(clean.adjacency[a, b] > 0, x):.3f}" for x in scores))


def large():
    rng, count = np.random.default_rng(0), 10_500_000
    users = rng.integers(500_000, size=count)
    items = (users % 100 + 100 * (1000 * rng.random(count) ** 2).astype(int)) % 100_000
    likes = sparse.csr_array((np.ones(count, bool), (users, items)))
    del users, items
    graph = mc.as_graph(likes, bipartite=True)
    emb, seconds = timed(fit, graph, None)
    lists = mc.statistics.recommend(emb, graph, sources=graph.labels[:1000])
    right = np.mean(
        [item % 100 == user % 100 for (_, user), x in lists.items() for (_, item), _ in x]
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    header("pairs", "nodes", "seconds", "peak GB", "advice from the user's own group")
    row(f"{graph.n_edges:,}", f"{graph.n_nodes:,}", f"{seconds:.0f}", f"{peak:.1f}", f"{right:.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (large, sides, arrows, features, doubts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
