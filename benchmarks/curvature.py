"""Time ξ beside SciPy's shortest paths with vectorised NumPy, and time the pictures of WordNet.

Usage: python benchmarks/curvature.py [--threads 2] [--pictures] [DATASET ...]
"""

import argparse
import io
import time
import tracemalloc

import numpy as np
from scipy.sparse.csgraph import shortest_path

import mixcurv as mc

SAMPLES = 1_000_000
MOST_DENSE_NODES = 10_000


def numpy_xi(adjacency):
    """Find all distances, then draw Algorithm 3's samples at once. Edges have length 1."""
    rng, degrees = np.random.default_rng(0), np.diff(adjacency.indptr)
    d = shortest_path(adjacency, method="D", unweighted=True)
    m = rng.choice(len(d), SAMPLES, p=(1 - 1 / degrees) / (1 - 1 / degrees).sum())
    first = rng.integers(degrees[m])
    second = (first + rng.integers(1, degrees[m])) % degrees[m]
    b, c = (adjacency.indices[adjacency.indptr[m] + place] for place in (first, second))
    a = (m + rng.integers(1, len(d), SAMPLES)) % len(d)
    return (d[a, m] ** 2 + d[b, c] ** 2 / 4 - (d[a, b] ** 2 + d[a, c] ** 2) / 2) / (2 * d[a, m])


def best_time(job, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def report_curvature(name, threads):
    graph = mc.datasets.load(name, weights="ignore")

    def sample():
        return mc.sample_xi(graph, SAMPLES, seed=0, threads=threads, progress=False)

    megabytes = peak_megabytes(sample)  # which also compiles
    seconds, values = best_time(sample, 3)
    print(f"{name}: {graph}")
    print(f"  sample_xi     {seconds:6.2f} s  mean {values.mean():+.4f}  peak {megabytes:.0f} MB")
    if graph.n_nodes <= MOST_DENSE_NODES:
        peer, values = best_time(lambda: numpy_xi(graph.adjacency), 1)
        print(f"  SciPy, NumPy  {peer:6.2f} s  mean {values.mean():+.4f}  {peer / seconds:.1f}×")
        seconds, mean = best_time(lambda: mc.curvature.graph_xi(graph, threads=threads), 2)
        print(f"  graph_xi      {seconds:6.2f} s  mean {mean:+.4f}")
    seconds, delta = best_time(lambda: mc.curvature.gromov_delta(graph, threads=threads), 2)
    print(f"  gromov_delta  {seconds:6.2f} s  δ ≥ {delta.lower_bound:g}")


def report_picture(signature):
    graph = mc.datasets.load("wordnet")
    emb = mc.embed(graph, signature, steps=100, seed=0, progress=False)
    seconds, _ = best_time(lambda: mc.plot.embedding(emb, graph).savefig(io.BytesIO()), 2)
    print(f"WordNet in {signature}, drawn and saved as PNG: {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["cs-phds", "power", "facebook", "wordnet"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--pictures", action="store_true", help="time the pictures instead")
    arguments = parser.parse_args()
    if arguments.pictures:
        for signature in ("H2", "H5xS5"):
            report_picture(signature)
    else:
        for name in arguments.datasets:
            report_curvature(name, arguments.threads)


if __name__ == "__main__":
    main()
