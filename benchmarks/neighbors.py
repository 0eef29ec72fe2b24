"""Time all points' nearest neighbours beside blocked NumPy, and in flat space scikit-learn.

Usage: python benchmarks/neighbors.py [--points 10000] [--threads 2]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from pairwise import BLOCK_ROWS, numpy_distances, peak_bytes
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import mixcurv as mc

K = 10
REPEATS = 2


def blocked_numpy(emb, threads):
    parts = emb.space.split(emb.points)

    def select(first):
        rows = np.arange(first, min(first + BLOCK_ROWS, len(emb)))
        table = numpy_distances(emb.space, [part[rows] for part in parts], parts)
        table[rows - first, rows] = np.inf
        near = np.argpartition(table, K)[:, :K]
        return np.take_along_axis(near, np.take_along_axis(table, near, 1).argsort(), 1)

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return np.vstack(list(pool.map(select, range(0, len(emb), BLOCK_ROWS))))


def scikit_learn(emb, threads):
    with threadpool_limits(threads):
        return NearestNeighbors(n_neighbors=K, algorithm="brute").fit(emb.points).kneighbors()[1]


def mixcurv(emb, threads):
    return mc.statistics.nearest_neighbors(emb, K, threads=threads).rows


def best_of(method, *arguments):
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        rows = method(*arguments)
        seconds.append(time.perf_counter() - start)
    return rows, min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print("| Space | Peer | Peer, s | mixcurv, s | Speed-up | Peak MB | Same neighbours |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for signature, peer in [
        ("H5xS5", blocked_numpy),
        ("H2^5", blocked_numpy),
        ("E10", scikit_learn),
    ]:
        space = mc.Space(signature)
        arguments = (
            mc.Embedding(space, space.random_points(options.points, seed=0)),
            options.threads,
        )
        (expected, theirs), (found, ours) = best_of(peer, *arguments), best_of(mixcurv, *arguments)
        print(
            f"| {signature} | {peer.__name__} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.1f} "
            f"| {peak_bytes(mixcurv, *arguments) / 1e6:.0f} | {(found == expected).mean():.2%} |"
        )


if __name__ == "__main__":
    main()
