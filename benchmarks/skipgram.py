"""Train skip-gram on the corpus: beside gensim, or as Tables 4 and 5 of Gu et al. 2019.

Usage: python benchmarks/skipgram.py gensim
       python benchmarks/skipgram.py tables [--score cosh] [--dims 50 100]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import mixcurv as mc
from mixcurv.words._tokens import SENTENCE_END, file_tokens

SETTINGS = {"window": 5, "min_count": 15, "epochs": 3, "seed": 0}
OURS = SETTINGS | {"negatives": 5, "subsample": 1e-4, "threads": 1, "progress": False}
SIMILARITY_SETS = ("ws353", "simlex999", "men")


def scores(embedding, by):
    similarities = [mc.words.score_similarity(embedding, name, by=by) for name in SIMILARITY_SETS]
    return [*similarities, mc.words.score_analogies(embedding, by=by)]


def cells(results):
    return " | ".join(f"{score.value:.3f}" for score in results)


def print_coverage(embedding):
    covered = ", ".join(f"{s.covered:,} of {s.total:,}" for s in scores(embedding, "origin"))
    print(f"\n{len(embedding):,} words, which cover {covered}")


def timed(work, *arguments, **options):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work(*arguments, **options)
    return result, time.process_time() - cpu, time.perf_counter() - wall


def write_plain_corpus(path):
    """Give both sides the same uncompressed, tokenised file."""
    with path.open("w", encoding="utf-8") as file:
        for tokens in file_tokens(mc.datasets.corpus(), False, "utf-8"):
            file.write(" ".join(tokens).replace(SENTENCE_END, "\n") + " ")


def beside_gensim(path):
    from gensim.models import Word2Vec

    write_plain_corpus(path)
    mc.words.train(["compile the kernels"] * 20, **OURS | {"subsample": None})
    print("| Model | Scored by | CPU s | Wall s | Speed-up | WS-353 | SimLex | MEN | Analogies |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    options = {"vector_size": 50, "sg": 1, "negative": 5, "sample": 1e-4, "alpha": 0.05}
    model, peer_cpu, wall = timed(Word2Vec, corpus_file=str(path), workers=1, **options, **SETTINGS)
    # With unit vectors, the cosine at the origin answers analogies just as gensim does (3CosAdd).
    peer = mc.Embedding(mc.Space("E50"), model.wv.get_normed_vectors(), model.wv.index_to_key)
    centred = mc.Embedding(peer.space, model.wv.vectors, peer.labels)
    times = f"{peer_cpu:.0f} | {wall:.0f} | 1.0"
    print(f"| gensim | its own cosine | {times} | {cells(scores(peer, 'origin'))} |")
    print(f"| | cosine at the mean | | | | {cells(scores(centred, 'cosine'))} |", flush=True)
    for name, changes in [
        ("H2^25, exponent 0.75", {"noise_exponent": 0.75}),
        ("H2^25", {}),
        ("H2^25, 8 epochs", {"epochs": 8}),
    ]:
        embedding, cpu, wall = timed(mc.words.train, path, "H2^25", **OURS | changes)
        times = f"{cpu:.0f} | {wall:.0f} | {peer_cpu / cpu:.1f}"
        print(f"| {name} | cosine at the mean | {times} | {cells(scores(embedding, 'cosine'))} |")
        print(f"| | distance | | | | {cells(scores(embedding, 'distance'))} |", flush=True)
    print_coverage(embedding)
    print(f"All analogies by distance: {timed(mc.words.score_analogies, embedding)[1]:.1f} CPU s")


def paper_tables(score, dims):
    corpus = mc.words.Corpus(mc.datasets.corpus(), progress=False)
    print("Each cell gives the score by the cosine at the mean, and then by distance.\n")
    print("| Space | CPU s | WS-353 | SimLex | MEN | Analogies |")
    print("|---|--:|--:|--:|--:|--:|")
    for dim in dims:
        products = [f"H{dim // count}^{count}" for count in (1, 2, 5, dim // 2)]
        for signature, kind in [(f"E{dim}", "dot"), *((product, score) for product in products)]:
            embedding, cpu, _ = timed(mc.words.train, corpus, signature, score=kind, **OURS)
            both = np.transpose([scores(embedding, by) for by in ("cosine", "distance")])
            row = " | ".join(f"{cosine.value:.3f} / {far.value:.3f}" for cosine, far in both)
            print(f"| {embedding.space.signature} | {cpu:.0f} | {row} |", flush=True)
    print_coverage(embedding)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("gensim", "tables"))
    parser.add_argument("--score", choices=("cosh", "sum"), default="cosh")
    parser.add_argument("--dims", type=int, nargs="+", default=[50, 100], help="multiples of 10")
    options = parser.parse_args()
    if options.part == "tables":
        paper_tables(options.score, options.dims)
        return
    with tempfile.TemporaryDirectory() as folder:
        beside_gensim(Path(folder, "corpus.txt"))


if __name__ == "__main__":
    main()
