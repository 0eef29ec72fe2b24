"""Hierarchies with default settings on two threads, beside gensim's Poincaré embeddings.

    python benchmarks/hierarchies.py [small] [nouns] [gensim] [phylogeny]

Needs MIXCURV_DATA.
"""

import argparse
import gzip
import os
import resource
import warnings
from collections import defaultdict
from pathlib import Path

import dendropy
import numpy as np
from maps import THREADS, timed
from quality import header, row
from scipy.stats import spearmanr

import mixcurv as mc

DATA = Path(os.environ["MIXCURV_DATA"])
DEFAULT = "H4xH3^2"
COLUMNS = "data", "space", "mean rank", "MAP", "F1", "parents", "seconds", "peak MB so far"


def load(name: str) -> mc.hierarchies.Hierarchy:
    return mc.hierarchies.read(DATA / "hierarchies" / f"{name}.tsv.gz")


def fit(data: mc.Graph, signature: str, steps: int | None = None, threads: int = THREADS):
    return mc.embed(data, signature, objective="hierarchy", steps=steps, seed=0, threads=threads)


def report(name: str, signature: str) -> mc.Embedding:
    emb, seconds = timed(fit, data := load(name), signature)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    rank, *others = vars(mc.hierarchies.evaluate(emb, data)).values()
    row(name, signature, f"{rank:.2f}", *(f"{x:.3f}" for x in others), f"{seconds:.1f}", peak)
    return emb


def small() -> None:
    header(*COLUMNS)
    fit(load("wordnet_mammals"), "H2", 1)
    for signature in ("H2", "H5", DEFAULT):
        report("wordnet_mammals", signature)
    report("cells_2025", DEFAULT)
    for signature in ("H2", "H5", "H10", DEFAULT):
        report("go_mf", signature)


def nouns() -> None:
    header(*COLUMNS)
    fit(load("wordnet_mammals"), "H2", 1)
    graded = hyperlex(report("wordnet_nouns", DEFAULT))
    print(f"\nHyperLex: Spearman {graded[0]:.3f} on {graded[1]:,} pairs")


def hyperlex(emb: mc.Embedding) -> tuple[float, int]:
    """Take the best `is_a` over two words' senses. A word has only the senses named after it."""
    senses, found = defaultdict(list), []
    for label in emb.labels:
        senses[label.rsplit(".", 2)[0]].append(label)
    with gzip.open(DATA / "hierarchies" / "hyperlex-nouns.txt.gz", "rt") as file:
        for lower, upper, _, _, score, *_ in map(str.split, list(file)[1:]):
            if pairs := [(x, y) for x in senses[lower] for y in senses[upper]]:
                found.append((mc.hierarchies.is_a(emb, pairs).max(), float(score)))
    return spearmanr(found)[0], len(found)


def gensim() -> None:
    from gensim.models.poincare import PoincareModel

    data = load("wordnet_mammals")
    closure = [(node, above) for node in data.labels for above in data.ancestors(node)]
    model = PoincareModel(closure, size=5, negative=10, seed=0)
    theirs, ball = timed(model.train, 50)[1], model.kv[data.labels]
    squares = np.square(ball).sum(axis=1, keepdims=True)
    points = mc.Embedding(mc.Space("H5"), np.c_[1 + squares, 2 * ball] / (1 - squares), data.labels)
    header("mammals in H5, one thread", "MAP", "seconds", "sooner")
    row(
        "gensim, 50 epochs", f"{mc.hierarchies.evaluate(points, data).map:.3f}", f"{theirs:.1f}", ""
    )
    fit(data, "H5", 1)
    for steps in (100, None):
        emb, ours = timed(fit, data, "H5", steps, 1)
        found = mc.hierarchies.evaluate(emb, data).map
        row(f"mixcurv, steps={steps}", f"{found:.3f}", f"{ours:.2f}", f"{theirs / ours:.0f}×")


def phylogeny() -> None:
    path, taxa = DATA / "trees" / "h3n2_na.nwk.gz", dendropy.TaxonNamespace()

    def splits(text: str, shortest: float) -> set[int]:
        tree = dendropy.Tree.get(
            data=text, schema="newick", taxon_namespace=taxa, preserve_underscores=True
        )
        tree.encode_bipartitions()
        inner = (edge for edge in tree.edges() if not edge.bipartition.is_trivial())
        return {edge.split_bitmask for edge in inner if (edge.length or 0) > shortest}

    true = splits(gzip.decompress(path.read_bytes()).decode(), 0)
    leaves = mc.read_graph(path, leaves_only=True)
    header("influenza in H10", "distortion", f"of {len(true)} splits")
    for objective in ("distortion", "stress"):
        emb = mc.embed(leaves, "H10", objective=objective, seed=0)
        share = len(splits(mc.hierarchies.to_newick(emb), -1) & true) / len(true)
        row(objective, f"{mc.evaluate(emb, leaves).distortion:.4f}", f"{share:.0%}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"small": small, "nouns": nouns, "gensim": gensim, "phylogeny": phylogeny}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    for part in parser.parse_args().parts or parts:
        parts[part]()
