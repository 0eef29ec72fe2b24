"""Predict held-out edges from distances, in flat space and in products of the same dimension.

Usage: python benchmarks/link_prediction.py [--seeds 3] [--objective neighbors] [DATA_SET ...]
"""

import argparse
from types import SimpleNamespace

import networkx as nx
import numpy as np

import mixcurv as mc

SIGNATURES = ("E10", "H10", "H5xS5", "H2^5")


def adamic_adar(graph):
    """Make a usual baseline, which needs no embedding, look like a distance."""
    edges = nx.relabel_nodes(nx.Graph(graph.adjacency), dict(enumerate(graph.labels)))
    return SimpleNamespace(distance=lambda *pair: -next(nx.adamic_adar_index(edges, [pair]))[2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_sets", nargs="*", default=["facebook", "grqc"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--objective", default="neighbors")
    options = parser.parse_args()
    print("| Graph | Method | AUC | Average precision |\n|---|---|--:|--:|")
    for name in options.data_sets:
        graph, scores = mc.datasets.load(name), {}
        for seed in range(options.seeds):
            split = mc.statistics.split_edges(graph, 0.1, seed=seed)
            results = {
                signature: mc.embed(split.train, signature, objective=options.objective, seed=seed)
                for signature in SIGNATURES
            }
            for method, result in {**results, "Adamic–Adar": adamic_adar(split.train)}.items():
                found = mc.statistics.link_prediction(result, split)
                scores.setdefault(method, []).append([found.auc, found.average_precision])
        for method, runs in scores.items():
            cells = (f"{np.mean(run):.4f} ± {np.std(run):.4f}" for run in np.transpose(runs))
            print(f"| {name} | {method} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
