"""Time `Space.pairwise_distances` beside plain NumPy, and compare their memory and accuracy.

Usage: python benchmarks/pairwise.py [--points 4000] [--threads 2] [SIGNATURE ...]
"""

import argparse
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

import mixcurv as mc

REPEATS = 9
BLOCK_ROWS = 32  # a block's temporaries stay in the cache
NEAR = 1e-9


def numpy_distances(space, x, y, out=None):
    """Use a matrix product and an inverse cosine for each factor, in place where possible."""
    total = None
    for factor, left, right in zip(space.factors, x, y, strict=True):
        if factor.kind == "H":
            part = (left * np.r_[1, -np.ones(factor.dim)]) @ right.T
            np.arccosh(np.maximum(part, 1, out=part), out=part)
        else:
            part = left.copy() @ right.T  # NumPy's special path for a @ a.T is slower here
            np.arccos(np.clip(part, -1, 1, out=part), out=part)
        part *= part  # the curvatures are ±1
        total = part if total is None else np.add(total, part, out=total)
    return np.sqrt(total, out=total if out is None else out)


def plain_numpy(space, points, threads):
    """The usual way. Only the matrix products use more than one thread."""
    return numpy_distances(space, space.split(points), space.split(points))


def blocked_numpy(space, points, threads):
    """The same formulas on small blocks of rows, spread over a pool of threads."""
    parts, out = space.split(points), np.empty((len(points), len(points)))

    def fill(first):
        rows = slice(first, first + BLOCK_ROWS)
        numpy_distances(space, [part[rows] for part in parts], parts, out[rows])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, range(0, len(points), BLOCK_ROWS)))
    return out


def mixcurv(space, points, threads):
    return space.pairwise_distances(points, threads=threads)


def mixcurv_two_sets(space, points, threads):
    """With a second array there is no symmetry to use, so every pair is computed."""
    return space.pairwise_distances(points, points.copy(), threads=threads)


METHODS = {
    "NumPy": plain_numpy,
    "NumPy, blocked": blocked_numpy,
    "mixcurv": mixcurv,
    "mixcurv, two sets": mixcurv_two_sets,
}


def best_seconds(space, points, threads):
    """Take turns, so that a busy spell of the machine falls on every method alike."""
    best = dict.fromkeys(METHODS, np.inf)
    for _ in range(REPEATS):
        for name, method in METHODS.items():
            with threadpool_limits(threads if method is plain_numpy else 1):
                time.sleep(0.15)  # BLAS threads spin for a while after a product
                start = time.perf_counter()
                method(space, points, threads)
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def peak_bytes(method, *arguments):
    tracemalloc.start()
    method(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def near_error(method, space):
    """Give the largest relative error for pairs that a step of length NEAR separates."""
    x = space.random_points(100, scale=0.5, seed=1)
    v = space.project_tangent(x, np.random.default_rng(2).normal(size=x.shape))
    y = space.exp(x, NEAR * v / space.norm(x, v)[:, None])
    return np.abs(method(space, np.vstack([x, y]), 1).diagonal(len(x)) / NEAR - 1).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("signatures", nargs="*", default=["H5xS5"], help="products of H and S")
    parser.add_argument("--points", type=int, default=4000)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print(f"{options.points:,} points, {options.threads} threads\n")
    print(f"| Space | Method | ms | Million pairs/s | Speed-up | Peak MB | Error at {NEAR} |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for space in map(mc.Space, options.signatures):
        if any(factor.kind == "E" for factor in space.factors):
            parser.error("the NumPy versions take only H and S factors")
        arguments = space, space.random_points(options.points, seed=0), options.threads
        for method in METHODS.values():
            assert np.abs(method(*arguments) - mixcurv(*arguments)).max() < 1e-3
        seconds = best_seconds(*arguments)
        for name, method in METHODS.items():
            print(
                f"| {space.signature} | {name} | {seconds[name] * 1e3:.0f} "
                f"| {options.points**2 / seconds[name] / 1e6:.0f} "
                f"| {seconds['NumPy'] / seconds[name]:.1f} "
                f"| {peak_bytes(method, *arguments) / 1e6:.1f} | {near_error(method, space):.1g} |"
            )


if __name__ == "__main__":
    main()
