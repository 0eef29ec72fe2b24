"""Maps beside openTSNE and UMAP, with every tool's defaults and the same threads.

    python benchmarks/maps.py [small] [curvature] [large]

Needs MIXCURV_DATA. The peers get a graph's shortest paths, which are not counted in their time.
"""

import argparse
import os
import resource
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from quality import header, row
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import NearestNeighbors

import mixcurv as mc

THREADS = 2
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


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def flat(points: np.ndarray) -> mc.Embedding:
    return mc.Embedding(mc.Space("E2"), np.asarray(points, float))


def show(found: np.ndarray) -> str:
    return " / ".join(f"{value:.3f}" for value in found)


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
    rng = np.random.default_rng(0)
    table, kinds = make_blobs(100_000, 50, centers=30, cluster_std=0.1, random_state=0)
    table += np.einsum(
        "ni,nij->nj", rng.normal(size=(len(table), 5)), rng.normal(size=(30, 5, 50))[kinds]
    )
    header("100,000 rows", "local / ρ / vote", "seconds", "peak MB so far")
    for name, work in [
        ("mixcurv", lambda rows: ours(rows, 0)),
        ("UMAP", lambda rows: flat(umap(rows, "euclidean"))),
    ]:
        work(table[: 31_000 if name == "mixcurv" else 5000])  # compiles
        fit, seconds = timed(work, table)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        row(name, show(scores(fit, table, kinds)), f"{seconds:.0f}", peak)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"small": small, "curvature": curvature, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
