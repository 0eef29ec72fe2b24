"""Time the hyperbolic generator beside networkit's, and the auction beside SciPy's assignment.

Usage: python benchmarks/random_graphs.py [generator] [auction]
"""

import argparse
import timeit

import numpy as np
from scipy.optimize import linear_sum_assignment

import mixcurv as mc

N_NODES, MEAN_DEGREE, ALPHA = 1_000_000, 10, 0.75


def best_of(repeats, work):
    results = []
    seconds = timeit.repeat(lambda: results.append(work()), number=1, repeat=repeats)
    return results[0], min(seconds)


def generator():
    import networkit

    def ours():
        options = {"mean_degree": MEAN_DEGREE, "alpha": ALPHA, "seed": 0}
        return mc.random_graphs.hyperbolic(N_NODES, **options).n_edges

    def theirs():
        maker = networkit.generators.HyperbolicGenerator(N_NODES, MEAN_DEGREE, 2 * ALPHA + 1)
        return maker.generate().numberOfEdges()

    print("| Generator | Threads | Edges | Seconds | Ratio |\n|---|--:|--:|--:|--:|")
    n_edges, own = best_of(3, ours)
    print(f"| mixcurv | 1 | {n_edges:,} | {own:.2f} | 1.0 |")
    for threads in (1, 2):
        networkit.setNumberOfThreads(threads)
        networkit.setSeed(0, False)
        n_edges, seconds = best_of(3, theirs)
        print(f"| networkit | {threads} | {n_edges:,} | {seconds:.2f} | {seconds / own:.1f} |")


def umeyama_scores():
    graph = mc.words.pmi_graph(*mc.words.text8_pmi())
    fit = mc.random_graphs.fit_hyperbolic(graph)
    drawn = mc.random_graphs.hyperbolic(graph.n_nodes, radius=fit.radius, alpha=fit.alpha, seed=0)
    left, right = (abs(np.linalg.eigh(each.adjacency.toarray())[1]) for each in (graph, drawn))
    return left @ right.T


def compare_assignments(name, scores):
    found, own = best_of(3, lambda: mc.random_graphs.auction(scores))
    (rows, best), seconds = best_of(2, lambda: linear_sum_assignment(scores, maximize=True))
    gap = (scores[rows, best] - scores[rows, found]).sum()
    print(f"| {name} | {own:.2f} | {seconds:.2f} | {seconds / own:.1f} | {gap:.1g} |", flush=True)


def auction():
    print("| Scores | Auction s | SciPy s | Ratio | Sum lost |\n|---|--:|--:|--:|--:|")
    scores = umeyama_scores()
    compare_assignments("Umeyama's, BPMI against an RHG", scores)
    compare_assignments("Uniform random", np.random.default_rng(0).random(scores.shape))


def main():
    parts = {"generator": generator, "auction": auction}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=" or ".join(parts))
    for name in parser.parse_args().parts:
        parts[name]()
        print()


if __name__ == "__main__":
    main()
