"""Time new nodes, clusters, principal geodesics and nearest neighbours, each beside a peer.

Usage: python benchmarks/after_fit.py [--threads 2] [EMBEDDING.npz ...]

Saved embeddings, such as one of a million nodes, join the table of neighbours. Each is searched
whole. The exhaustive peer answers 512 queries, and its time is scaled up. Recall is on the same.
"""

import argparse
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np
from quality import header, row
from scipy.spatial import KDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

import mixcurv as mc

K = 10
CLUSTERED_POINTS = 30_000
NEW_NODES = 100, 1000, 10_000
PEER_QUERIES = 512
PEER_BLOCK = 32, 8192  # of queries and of points, so that a block's temporaries stay in the cache


def timed(call, *arguments, **options):
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def times(theirs, ours):
    return f"{theirs:,.2f}", f"{ours:.2f}", f"{theirs / ours:,.2f}"


def gaussian(signature, count, scale=1.0):
    space = mc.Space(signature)
    return mc.Embedding(space, space.random_points(count, scale=scale, seed=0))


def time_new_nodes(graph, signature, objective, threads):
    """Put back random leaves, which lie scattered in the graph's order. The peer is the fit."""
    whole = nx.from_scipy_sparse_array(graph.adjacency)
    leaves = [node for node, degree in whole.degree if degree == 1]
    leaves = np.random.default_rng(0).choice(leaves, max(NEW_NODES), replace=False).tolist()
    old, *grown = (
        mc.as_graph(nx.restricted_view(whole, leaves[count:], [])) for count in (0, *NEW_NODES)
    )
    options = {"objective": objective, "seed": 0, "threads": threads, "progress": False}
    mc.embed(old, signature, steps=1, **options)
    emb, fit = timed(mc.embed, old, signature, **options)
    mc.add_nodes(emb, grown[0], steps=1, **options)
    shares = [timed(mc.add_nodes, emb, larger, **options)[1] / fit for larger in grown]
    row(objective, signature, f"{fit:.0f}", *(f"{share:.1%}" for share in shares))


def inertia(emb, assignments):
    """Sum the squared distances from each cluster's Karcher mean."""
    clusters = [emb.points[assignments == cluster] for cluster in np.unique(assignments)]
    return sum((emb.space.distance(emb.space.mean(own), own) ** 2).sum() for own in clusters)


def time_k_means(name, emb, k, threads):
    """scikit-learn knows only flat space, so it gets tangent features, and as many restarts."""
    peer = KMeans(k, n_init=5, random_state=0)
    expected, theirs = timed(lambda: peer.fit_predict(emb.tangent_features()))
    found, ours = timed(mc.statistics.k_means, emb, k, seed=0, threads=threads, progress=False)
    ratio = inertia(emb, found.assignments) / inertia(emb, expected)
    row(name, emb.space.signature, k, *times(theirs, ours), f"{ratio:.3f}")


def time_principal_geodesics(emb):
    """The peer is the quicker of scikit-learn's solvers that are exact. Both are given the mean."""
    emb.tangent_features()
    solvers = ["arpack", "covariance_eigh"][: 1 + (len(emb) > emb.space.dim)]
    peers = [PCA(2, svd_solver=solver, random_state=0) for solver in solvers]
    theirs = min(timed(lambda peer=peer: peer.fit(emb.tangent_features()))[1] for peer in peers)
    found, ours = timed(mc.statistics.principal_geodesics, emb)
    error = np.abs(found.explained / peers[0].explained_variance_ratio_ - 1).max()
    row(f"{len(emb):,}", emb.space.signature, *times(theirs, ours), f"{error:.0e}")


def squared_distances(space, x, y):
    """Use a matrix product and an inverse cosine for each curved factor."""
    total = 0
    for factor, left, right in zip(space.factors, x, y, strict=True):
        if factor.kind == "E":
            total += (left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * left @ right.T
            continue
        if factor.kind == "H":
            part = (left * np.r_[1, -np.ones(factor.dim)]) @ right.T
            np.arccosh(np.maximum(part, 1, out=part), out=part)
        else:
            part = left @ right.T
            np.arccos(np.clip(part, -1, 1, out=part), out=part)
        total += np.square(np.multiply(part, factor.radius, out=part), out=part)
    return total


def blocked_numpy(emb, queries, threads):
    parts, (height, width) = emb.space.split(emb.points), PEER_BLOCK

    def select(rows):
        own, table = [part[rows] for part in parts], np.empty((len(rows), len(emb)))
        for first in range(0, len(emb), width):
            block = [part[first : first + width] for part in parts]
            table[:, first : first + width] = squared_distances(emb.space, own, block)
        return [np.argpartition(distances, K)[: K + 1].copy() for distances in table]

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(select, queries.reshape(-1, height)))


def time_neighbors(name, emb, threads):
    queries = np.random.default_rng(1).choice(len(emb), PEER_QUERIES, replace=False)
    if emb.space.signature == f"E{emb.space.dim}":
        peer = "SciPy's KDTree"
        theirs = timed(lambda: KDTree(emb.points).query(emb.points, K + 1, workers=threads))[1]
    else:
        peer = "blocked NumPy"
        theirs = timed(blocked_numpy, emb, queries, threads)[1] * len(emb) / PEER_QUERIES
    found, ours = timed(mc.statistics.nearest_neighbors, emb, K, threads=threads)
    # So few queries are answered by measuring every pair.
    true = mc.statistics.nearest_neighbors(emb, K + 1, points=emb.points[queries]).distances
    recall = (found.distances[queries] <= true[:, -1:] * (1 + 1e-9)).mean()
    row(name, emb.space.signature, f"{len(emb):,}", peer, *times(theirs, ours), f"{recall:.3f}")


def time_growth_of_neighbors(threads):
    space = mc.Space("H8xS8")
    header("random points of H8xS8", "seconds", "recall")
    for count in (4000, 40_000, 400_000):
        emb = mc.Embedding(space, space.random_points(count, seed=0))
        search = partial(mc.statistics.nearest_neighbors, emb, 10, threads=threads)
        seconds = min(timeit.repeat(search, number=1, repeat=3 if count < 10**5 else 1))
        asked = np.sort(emb.distances(np.arange(100)), axis=1)[:, 10:11]
        recall = (search().distances[:100] <= asked * (1 + 1e-9)).mean()
        row(f"{count:,}", f"{seconds:.3g}", f"{recall:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("saved", nargs="*", metavar="EMBEDDING")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    threads, seconds = options.threads, ("peer, s", "mixcurv, s", "speed-up")
    threadpool_limits(threads)
    warm = gaussian("H2xS2", 3000)
    mc.statistics.k_means(warm, 2), mc.statistics.nearest_neighbors(warm)
    mc.statistics.principal_geodesics(warm), KMeans(2).fit(warm.points)
    time_growth_of_neighbors(threads)
    graph = mc.datasets.load("wordnet")
    wordnet = mc.embed(
        graph, "H2^5", objective="distortion", seed=0, threads=threads, progress=False
    )
    chosen = np.random.default_rng(0).choice(len(wordnet), CLUSTERED_POINTS, replace=False)

    header("objective", "space", "fit, s", *(f"{count:,} new nodes" for count in NEW_NODES))
    for objective, signature in {"distortion": "H2^5", "map": "H2", "links": "H8xS8"}.items():
        time_new_nodes(graph, signature, objective, threads)

    header("points", "space", "k", *seconds, "inertia over the peer's")
    for k in (10, 50):
        time_k_means("WordNet", mc.Embedding(wordnet.space, wordnet.points[chosen]), k, threads)
        for signature in ("H5xS5", "E10"):
            time_k_means("Gaussian", gaussian(signature, CLUSTERED_POINTS, 0.5), k, threads)

    header("points", "space", *seconds, "difference in variance")
    for dim in (500, 2000, 8000):
        time_principal_geodesics(gaussian(f"H{dim}", 1000, dim**-0.5))

    header("data", "space", "points", "peer", *seconds, "recall")
    time_neighbors("WordNet", wordnet, threads)
    for signature in ("H5xS5", "E10"):
        time_neighbors("Gaussian", gaussian(signature, 30_000), threads)
    for path in options.saved:
        time_neighbors(path, mc.load(path), threads)


if __name__ == "__main__":
    main()
