"""Completing distances from some measurements, beside shortest paths and flat space.

    python benchmarks/measured.py

It needs MIXCURV_DATA. Errors are medians of |d/D − 1| over pairs that were not measured.
"""

import os
import resource
import time
from pathlib import Path

import numpy as np
from quality import header, row
from scipy.sparse import coo_array

import mixcurv as mc

SEEDS = 10


def planetlab() -> None:
    true = np.loadtxt(Path(os.environ["MIXCURV_DATA"], "measured", "planetlab.txt.gz"))
    signatures, count = ["H5", "E5", None], len(true)
    header("measurements a host", "shortest paths", "H5", "E5", "no signature", "H5's worst draw")
    for each in (8, 16, 32):
        errors = []
        for seed in range(SEEDS):
            rng, tails = np.random.default_rng(seed), np.arange(count).repeat(each)
            heads = np.concatenate([1 + rng.choice(count - 1, each, replace=False) for _ in true])
            heads = (tails + heads) % count
            pairs = coo_array((true[tails, heads], (tails, heads)), true.shape)
            graph = mc.as_graph(pairs, weights="measured")
            hidden = np.isinf(graph.distances()) & (true > 0)
            results = [mc.embed(graph, signature, seed=seed) for signature in signatures]
            found = [one.distances() for one in [mc.as_graph(graph, weights="length"), *results]]
            errors.append([np.median(abs(one[hidden] / true[hidden] - 1)) for one in found])
        row(each, *(f"{x:.1%}" for x in [*np.mean(errors, axis=0), np.max(errors, axis=0)[1]]))


def sizes() -> None:
    """Measure each point of H5 to 30 random others, with 5% of noise."""
    space, rng = mc.Space("H5"), np.random.default_rng(0)
    header("nodes", "pairs", "seconds", "µs a pair", "peak MB so far", "error")
    for count in (25_000, 50_000, 100_000):
        points, tails = space.random_points(count, seed=0), np.arange(count).repeat(30)
        heads = (tails + rng.integers(1, count, len(tails))) % count
        tails, heads = np.divmod(np.unique(tails * count + heads), count)
        noisy = space.distance(points[tails], points[heads]) * rng.normal(1, 0.05, len(tails))
        graph = mc.as_graph(coo_array((noisy, (tails, heads)), (count, count)), weights="measured")
        began = time.perf_counter()
        emb = mc.embed(graph, "H5", seed=0)
        seconds = time.perf_counter() - began
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        ratios = emb.space.distance(emb.points[1:], emb.points[:-1])
        ratios /= space.distance(points[1:], points[:-1])
        row(
            f"{count:,}", f"{graph.n_edges:,}", f"{seconds:.1f}",
            f"{1e6 * seconds / graph.n_edges:.1f}", f"{megabytes:,.0f}",
            f"{np.median(abs(ratios - 1)):.1%}",
        )  # fmt: skip


if __name__ == "__main__":
    planetlab()
    sizes()
