"""Maps beside openTSNE, UMAP and PaCMAP, with every tool's defaults and the same threads.

    python benchmarks/maps.py [fashion] [network] [small] [curvature] [large] [--pictures FOLDER]

Needs MIXCURV_DATA, and Debian's dataset-fashion-mnist. On the small graphs the peers get shortest
paths, which are not counted in their time.
"""

import argparse
import gzip
import os
import resource
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from quality import header, row
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

import mixcurv as mc

THREADS = 2
FASHION = Path("/usr/share/datasets/fashion-mnist")
pictures: Path | None = None
GRAPHS, TABLES = ["citeseer", "airport", "email-eu-core"], ["digits", "Olsson", "krumsiek11_blobs"]


def labelled_graph(name: str) -> tuple[mc.Graph, np.ndarray]:
    """Give the largest component, and each node's class or −1."""
    folder = Path(os.environ["MIXCURV_DATA"], "labelled")
    graph = mc.read_graph(folder / f"{name}.edges.gz", largest_component=True)
    kinds = pd.read_csv(folder / f"{name}.labels.gz", sep=" ", header=None, dtype=str)
    return graph, pd.factorize(kinds.set_index(0)[1].reindex(graph.labels))[0]


def load(name: str) -> tuple[Any, np.ndarray]:
    if name in GRAPHS:
        return labelled_graph(name)
    if name == "digits":
        return load_digits(return_X_y=True)
    table = pd.read_csv(Path(os.environ["MIXCURV_DATA"], "features", f"{name}.csv.gz"))
    kinds = pd.factorize(table.pop("label"))[0]
    return table.to_numpy(float), kinds


def vote(neighbors: np.ndarray, kinds: np.ndarray) -> float:
    found = [np.bincount(near[near >= 0], minlength=1).argmax() for near in neighbors]
    return np.mean((found == kinds)[kinds >= 0])


def scores(emb: mc.Embedding, data: Any, kinds: np.ndarray) -> np.ndarray:
    """Give mAP or the recall of 10 neighbours, Spearman's ρ of distances, and the vote."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(emb))[:4000])
    near = mc.statistics.nearest_neighbors(emb, 10, sources=rows).rows
    a, b = rng.integers(len(emb), size=(2, 100_000))
    if isinstance(data, mc.Graph):
        local = mc.evaluate(mc.Embedding(emb.space, emb.points, data.labels), data).map
        true = data.distances()[a, b]
    else:
        wanted = NearestNeighbors().fit(data).kneighbors(data[rows], 11, False)[:, 1:]
        local = (near[:, :, None] == wanted[:, None]).sum() / near.size
        true = np.linalg.norm(data[a] - data[b], axis=1)
    rho = spearmanr(emb.space.distance(emb.points[a], emb.points[b])[a != b], true[a != b])[0]
    return np.array([local, rho, vote(kinds[near], kinds[rows])])


def ours(data: Any, seed: int, signature: str = "H2") -> mc.Embedding:
    if not isinstance(data, mc.Graph):
        data = mc.neighbor_graph(data, seed=seed, threads=THREADS)
    return mc.embed(data, signature, objective="map", seed=seed, threads=THREADS)


def tsne(table: np.ndarray, metric: str) -> np.ndarray:
    from openTSNE import TSNE

    start = "spectral" if metric == "precomputed" else "pca"
    return TSNE(metric=metric, initialization=start, n_jobs=THREADS, random_state=0).fit(table)


def umap(table: np.ndarray, metric: str) -> np.ndarray:
    from umap import UMAP

    return UMAP(metric=metric, n_jobs=THREADS).fit_transform(table)  # a seed would cost a thread


def pacmap(table: np.ndarray, metric: str) -> np.ndarray:
    from pacmap import PaCMAP

    return PaCMAP(distance=metric).fit_transform(table)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def flat(points: np.ndarray) -> mc.Embedding:
    return mc.Embedding(mc.Space("E2"), np.asarray(points, float))


def show(found: np.ndarray) -> str:
    return " / ".join(f"{value:.3f}" for value in found)


def fashion_rows(*parts: str) -> tuple[np.ndarray, np.ndarray]:
    def read(name: str, offset: int) -> np.ndarray:
        files = (FASHION / f"{part}-{name}-ubyte.gz" for part in parts)
        return np.hstack(
            [np.frombuffer(gzip.decompress(x.read_bytes()), "u1", offset=offset) for x in files]
        )

    images = read("images-idx3", 16).reshape(-1, 784).astype(np.float32)
    return PCA(50, random_state=0).fit_transform(images).astype(float), read("labels-idx1", 8)


def ranks_from(emb: mc.Embedding, rows: np.ndarray, owners: Any, wanted: Any) -> np.ndarray:
    """Give how many points are nearer to each owner, a place in ``rows``, than its wanted one."""
    ranks = np.empty(len(owners))
    for place, source in enumerate(rows):
        apart, own = emb.space.pairwise_distances(emb.points[source], emb.points), owners == place
        ranks[own] = np.searchsorted(np.sort(apart), apart[wanted[own]], "right") - 2
    return ranks


def table_scores(emb: mc.Embedding, table: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Give recall, the torn share, Spearman's ρ and the classes' silhouette."""
    rng = np.random.default_rng(0)
    rows, sample = rng.permutation(len(emb))[:1000], rng.permutation(len(emb))[:4000]
    wanted = np.concatenate([np.argsort(cdist(table[[row]], table)[0])[1:11] for row in rows])
    ranks = ranks_from(emb, rows, np.arange(1000).repeat(10), wanted)
    a, b = rng.integers(len(emb), size=(2, 100_000))
    true = np.linalg.norm(table[a] - table[b], axis=1)
    rho = spearmanr(emb.space.distance(emb.points[a], emb.points[b]), true)[0]
    among = emb.space.pairwise_distances(emb.points[sample])
    silhouette = silhouette_score(among, kinds[sample], metric="precomputed")
    return np.array([np.mean(ranks < 10), np.mean(ranks >= len(emb) / 20), rho, silhouette])


def draw(name: str, maps: dict[str, mc.Embedding], kinds: np.ndarray) -> None:
    if pictures:
        figure = Figure(figsize=(3.2 * len(maps), 6.8), layout="constrained")
        for (title, emb), axes in zip(maps.items(), figure.subplots(2, len(maps)).T, strict=True):
            for ax, color in zip(axes, [list(map(str, kinds)), None], strict=True):
                mc.plot.embedding(emb, color=color, legend=False, labels=False, ax=ax)
                ax.set(title=title, xlabel="")
        figure.savefig(pictures / f"{name}.png", dpi=100)


def fashion() -> None:
    peers = {"openTSNE": tsne, "UMAP": umap, "PaCMAP": pacmap}
    warm = fashion_rows("t10k")[0][:9000]
    ours(warm, 0), tsne(warm[:300], "euclidean"), umap(warm, "euclidean"), pacmap(warm, "euclidean")
    header("rows", "", "recall", "torn", "ρ", "silhouette", "seconds")
    for table, kinds in (fashion_rows("t10k"), fashion_rows("train", "t10k")):
        fits = {f"mixcurv, seed {seed}": timed(ours, table, seed) for seed in range(3)}
        for name, peer in peers.items():
            points, seconds = timed(peer, table, "euclidean")
            fits[name] = flat(points), seconds
        for name, (fit, seconds) in fits.items():
            found = (f"{value:.3f}" for value in table_scores(fit, table, kinds))
            row(f"{len(table):,}", name, *found, f"{seconds:.1f}")
        draw(f"fashion-{len(table)}", {name: fit for name, (fit, _) in fits.items()}, kinds)


def network() -> None:
    from openTSNE import TSNE, affinity

    graph, kinds = labelled_graph("facebook-pages")
    fits = {f"mixcurv, seed {seed}": timed(ours, graph, seed) for seed in range(3)}
    peer = TSNE(initialization="spectral", n_jobs=THREADS, random_state=0)
    edges = affinity.PrecomputedAffinities(csr_matrix(graph.adjacency))
    points, seconds = timed(lambda: peer.fit(affinities=edges))
    fits["openTSNE"] = flat(points), seconds
    rows = np.random.default_rng(0).permutation(graph.n_nodes)[:4000]
    header("facebook-pages", "torn", "vote", "seconds")
    for name, (fit, seconds) in fits.items():
        torn = ranks_from(fit, rows, *graph.adjacency[rows].nonzero()) >= graph.n_nodes / 20
        near = mc.statistics.nearest_neighbors(fit, 10).rows
        row(name, f"{torn.mean():.3f}", f"{vote(kinds[near], kinds):.3f}", f"{seconds:.0f}")
    draw("facebook-pages", {name: fit for name, (fit, _) in fits.items()}, kinds)


def small() -> None:
    warm = load_digits().data[:300]
    ours(warm, 0), tsne(warm, "euclidean"), umap(warm, "euclidean")
    umap(np.linalg.norm(warm[:, None] - warm, axis=2), "precomputed")
    header("local / ρ / vote", "mixcurv", "openTSNE", "UMAP", "seconds", "openTSNE's", "UMAP's")
    for name in GRAPHS + TABLES:
        data, kinds = load(name)
        fits, seconds = zip(*(timed(ours, data, seed) for seed in range(3)), strict=True)
        given = (data.distances(), "precomputed") if name in GRAPHS else (data, "euclidean")
        peers = [timed(peer, *given) for peer in (tsne, umap)]
        row(
            name,
            show(np.mean([scores(fit, data, kinds) for fit in fits], axis=0)),
            *(show(scores(flat(points), data, kinds)) for points, _ in peers),
            f"{np.mean(seconds):.2f}",
            *(f"{taken / np.mean(seconds):.1f}×" for _, taken in peers),
        )
    header("vote", "fitted rows", "new rows")
    for name in TABLES:
        table, kinds = load(name)
        votes = []
        for fold in range(5):
            is_new = np.random.default_rng(0).permutation(len(table)) % 5 == fold
            embedder = mc.estimators.Embedder(random_state=0)
            index = NearestNeighbors(n_neighbors=10).fit(embedder.fit_transform(table[~is_new]))
            old, new = index.kneighbors()[1], index.kneighbors(embedder.transform(table[is_new]))[1]
            known = kinds[~is_new]
            votes.append([vote(known[old], known), vote(known[new], kinds[is_new])])
        row(name, *(f"{value:.3f}" for value in np.mean(votes, axis=0)))


def curvature() -> None:
    header("local / ρ / vote", "E2", "H2", "S2", "H2xS1")
    for name in GRAPHS + TABLES:
        data, kinds = load(name)
        fits = (ours(data, 0, signature) for signature in ["E2", "H2", "S2", "H2xS1"])
        row(name, *(show(scores(fit, data, kinds)) for fit in fits))


def large() -> None:
    """Map 30 clusters, each of 5 dimensions of its own among 50."""
    ours(np.random.default_rng(0).normal(size=(9000, 5)), 0)  # compiles
    header("rows", "vote", "silhouette", "seconds", "peak MB so far")
    for count in (100_000, 1_000_000):
        rng = np.random.default_rng(0)
        table, kinds = make_blobs(count, 50, centers=30, cluster_std=0.1, random_state=0)
        for kind in range(30):
            own = kinds == kind
            table[own] += rng.normal(size=(own.sum(), 5)) @ rng.normal(size=(5, 50))
        fit, seconds = timed(ours, table, 0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        rows = rng.permutation(count)[:4000]
        near = mc.statistics.nearest_neighbors(fit, 10, sources=rows).rows
        among = fit.space.pairwise_distances(fit.points[rows])
        silhouette = silhouette_score(among, kinds[rows], metric="precomputed")
        found = vote(kinds[near], kinds[rows]), silhouette
        row(f"{count:,}", *(f"{value:.3f}" for value in found), f"{seconds:.0f}", f"{peak:,.0f}")
        if pictures:
            picture = mc.plot.embedding(fit, color=list(map(str, kinds)), name_groups=True)
            picture.savefig(pictures / f"clusters-{count}.png", dpi=120)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (large, fashion, network, small, curvature)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--pictures", type=Path, help="a folder for each map beside the peers'")
    options = parser.parse_args()
    pictures = options.pictures
    for part in options.parts or parts:
        parts[part]()
