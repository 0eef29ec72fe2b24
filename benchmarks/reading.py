"""Time `read_graph` on large files, beside networkx, pandas and NumPy.

Usage: python benchmarks/reading.py [--edges 1000000] [--rows 2000]
"""

import argparse
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mixcurv as mc

REPEATS = 2
EDGES_PER_NODE = 10


def with_mixcurv(path):
    return mc.read_graph(path, weights="length").n_nodes


def with_networkx(path):
    if path.suffix != ".csv":
        return len(nx.read_edgelist(path))
    with path.open("rb") as file:
        next(file)
        return len(nx.read_weighted_edgelist(file, delimiter=","))


def with_pandas(path):
    """Get as far as labels and a symmetric sparse matrix, with the layout given and no checks."""
    if path.suffix == ".csv":
        frame = pd.read_csv(path, dtype={"source": str, "target": str}, na_filter=False)
    else:
        frame = pd.read_csv(path, sep=" ", names=["source", "target"], dtype=str, na_filter=False)
    ends, labels = pd.factorize(frame[["source", "target"]].to_numpy().ravel())
    lengths = frame.get("weight", np.ones(len(frame)))
    arcs = sparse.csr_array((lengths, (ends[::2], ends[1::2])), shape=(len(labels),) * 2)
    return arcs.maximum(arcs.T).shape[0]


def with_numpy(path):
    return len(np.loadtxt(path))


def write_files(folder, n_edges, n_rows):
    """Give each file with its description and the peers that read it."""
    rng = np.random.default_rng(0)
    ends = rng.integers(n_edges // EDGES_PER_NODE, size=(n_edges, 2))
    edges = pd.DataFrame(ends, columns=["source", "target"])
    edges.to_csv(folder / "plain.txt", sep=" ", header=False, index=False)
    named = ("user " + edges.astype(str)).assign(weight=rng.uniform(1, 9, n_edges).round(4))
    named.to_csv(folder / "named.csv", index=False)
    np.savetxt(folder / "matrix.txt", squareform(pdist(rng.normal(size=(n_rows, 3)))), "%.6f")
    peers = {"networkx": with_networkx, "pandas and SciPy": with_pandas}
    return [
        (folder / "plain.txt", f"{n_edges:,} edges, numbered", peers),
        (folder / "named.csv", f"{n_edges:,} edges, named and weighted", peers),
        (folder / "matrix.txt", f"{n_rows:,} × {n_rows:,} distances", {"NumPy": with_numpy}),
    ]


def best_seconds(readers, path):
    """Take turns, so that a busy spell of the machine falls on every reader alike."""
    best, sizes = dict.fromkeys(readers, np.inf), set()
    for _ in range(REPEATS):
        for name, reader in readers.items():
            start = time.perf_counter()
            sizes.add(reader(path))
            best[name] = min(best[name], time.perf_counter() - start)
    assert len(sizes) == 1
    return best


def peak_bytes(reader, path):
    tracemalloc.start()
    reader(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--memory", action="store_true", help="give peak MB in place of seconds")
    options = parser.parse_args()
    warnings.simplefilter("ignore", mc.MixcurvWarning)  # random edges repeat now and then
    print(f"| File | Reader | {'Peak MB' if options.memory else 'Seconds'} | Ratio to mixcurv |")
    print("|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for path, title, peers in write_files(Path(folder), options.edges, options.rows):
            readers = {"mixcurv": with_mixcurv, **peers}
            if options.memory:
                costs = {name: peak_bytes(reader, path) / 1e6 for name, reader in readers.items()}
            else:
                costs = best_seconds(readers, path)
            for name, cost in costs.items():
                print(f"| {title} | {name} | {cost:.3g} | {cost / costs['mixcurv']:.2g} |")


if __name__ == "__main__":
    main()
