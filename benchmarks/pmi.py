"""Make the table of Assylbekov et al.'s slides: WS-353 for SGNS, PMI, BPMI and a random graph.

Usage: python benchmarks/pmi.py [--seeds 4] [--dim 200]
"""

import argparse

import numpy as np

import mixcurv as mc

TESTS = ("ws353", "ws353-similarity", "ws353-relatedness")
TEXT = {"window": 2, "min_count": 500, "seed": 0, "progress": False}
SHUFFLES = 100


def scores(embedding, by="origin"):
    return [mc.words.score_similarity(embedding, name, by=by) for name in TESTS]


def print_row(name, *embeddings, by="origin"):
    values = np.array([[score.value for score in scores(each, by)] for each in embeddings]).T
    cells = (
        f"{runs.mean():.3f}" + (f" ± {runs.std(ddof=1):.3f}" if len(runs) > 1 else "")
        for runs in values
    )
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def matched_vectors(graph, fit, dim, seed):
    drawn = mc.random_graphs.hyperbolic(
        graph.n_nodes, radius=fit.radius, alpha=fit.alpha, seed=seed
    )
    order = mc.random_graphs.match(graph, drawn)
    return mc.words.svd_vectors(drawn.adjacency[order][:, order], graph.labels, dim)


def matrix_rows(pmi, words, dim, seeds):
    print_row("PMI + SVD", mc.words.svd_vectors(pmi, words, dim))
    print_row("BPMI + SVD", mc.words.svd_vectors(pmi > 0, words, dim))
    graph = mc.words.pmi_graph(pmi, words)
    fit = mc.random_graphs.fit_hyperbolic(graph)
    matched = [matched_vectors(graph, fit, dim, seed) for seed in range(seeds)]
    print_row(f"RHG + permute + SVD, {seeds} seeds", *matched)
    rng, first = np.random.default_rng(0), matched[0]
    shuffled = (
        mc.Embedding(first.space, first.points, rng.permutation(words)) for _ in range(SHUFFLES)
    )
    print_row(f"Chance, {SHUFFLES} shuffles", *shuffled)
    space = mc.estimate_signature(graph, dim=dim, seed=0).space
    embedded = mc.embed(graph, space.signature, objective="neighbors", seed=0, progress=False)
    print_row(f"BPMI graph in {space.signature}, by cosine", embedded, by="cosine")
    print_row(f"BPMI graph in {space.signature}, by distance", embedded, by="distance")
    covered = ", ".join(f"{score.covered} of {score.total}" for score in scores(first))
    print(f"\n{graph} covering {covered}\n{fit}\nEstimated {space}\nFitted {embedded.space}")
    print("RHG overall, by seed:", *(f"{scores(each)[0].value:.3f}" for each in matched), "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--dim", type=int, default=200)
    options = parser.parse_args()
    header = "| Vectors | Overall | Similarity | Relatedness |\n|---|--:|--:|--:|"

    print(f"The corpus\n\n{header}")
    corpus = mc.words.Corpus(mc.datasets.corpus(), progress=False)
    for name, score in ("SGNS", "dot"), ("SGNS with objective (2)", "probability"):
        trained = mc.words.train(
            corpus, f"E{options.dim}", score=score, noise_exponent=0.75, threads=1, **TEXT
        )
        print_row(name, trained)
    counts, words = mc.words.cooccurrences(corpus, subsample=1e-5, **TEXT)
    matrix_rows(mc.words.pmi(counts), words, options.dim, options.seeds)

    print(f"The published PMI matrix of text8\n\n{header}")
    matrix_rows(*mc.words.text8_pmi(), options.dim, options.seeds)


if __name__ == "__main__":
    main()
