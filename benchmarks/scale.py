"""Time and peak memory of default fits, from a thousand nodes to a million.

    python benchmarks/scale.py [small] [large] [million]

Each fit runs in a fresh process with compiled kernels. Large graphs are scored on 1,024 sources
drawn apart from the fit's own.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from quality import header, row
from scipy.sparse import coo_array

import mixcurv as mc

# The data, the signature, the objective and the number of threads.
PARTS = {
    "small": [
        (name, "H5xS5", "distortion", threads)
        for name in ["cs-phds", "power", "facebook"]
        for threads in [1, 2]
    ],
    "large": [
        ("wordnet", "H2^5", "distortion", 2),
        ("wordnet", "H2^5", "neighbors", 2),
        ("new-york", "H2^5", "distortion", 2),
    ],
    "million": [("100000", "H2^5", "distortion", 2), ("1000000", "H2^5", "distortion", 2)],
}


def load(name: str) -> mc.Graph:
    """Load a data set or, given a number, grow a random tree of that size with 10% more edges."""
    if not name.isdigit():
        return mc.datasets.load(name)
    size, rng = int(name), np.random.default_rng(0)
    tails = np.r_[np.arange(1, size), rng.integers(1, size, size // 10)]
    edges = coo_array((np.ones(len(tails)), (tails, rng.integers(tails))), (size, size))
    return mc.as_graph((edges + edges.T).sign())


def measure(name: str, signature: str, objective: str, threads: int) -> list[str]:
    graph = load(name)
    mc.embed(mc.graphs.tree(), signature, objective=objective, steps=10)
    seconds = []
    while sum(seconds) < 6:  # the best of several, where fits are short
        began = time.perf_counter()
        emb = mc.embed(graph, signature, objective=objective, seed=0, threads=threads)
        seconds.append(time.perf_counter() - began)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    scores = mc.evaluate(emb, graph)
    figures = [
        f"{value:.4f} ± {error:.4f}" if scores.sampled else f"{value:.4f}"
        for value, error in [
            (scores.distortion, scores.distortion_error),
            (scores.map, scores.map_error),
        ]
    ]
    return [f"{graph.n_nodes:,}", f"{min(seconds):.2f}", f"{megabytes:,.0f}", *figures]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    header("data", "space", "objective", "threads", "nodes", "seconds", "MB", "distortion", "mAP")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for part in parser.parse_args().parts or PARTS:
            for case in PARTS[part]:
                row(*case, *apart.submit(measure, *case).result())
