"""What the default objective gains and costs, beside a fit of distortion alone.

    python benchmarks/defaults.py [--peer CHECKOUT]

It needs MIXCURV_DATA. The peer is another checkout, whose call with no options is timed too.
"""

import argparse
import os
import time
from pathlib import Path

from quality import GRAPHS, header, row
from scale import HERE, python

import mixcurv as mc

CASES = [
    ("facebook", "H5xS5"), ("facebook-pages", "H5xS5"), ("wordnet", "H2^5"),
    ("facebook", None), ("facebook-pages", None), ("wordnet", None),
    *((name, None) for name in ["cs-phds", "power", "phylogeny", "game-of-thrones"]),
]  # fmt: skip
BARE_CALL = """
import time, mixcurv as mc
graph = mc.datasets.load({name!r})
mc.embed(mc.graphs.tree(), steps=10)
began = time.perf_counter()
mc.embed(graph, seed=0)
print(time.perf_counter() - began)
"""


def load(name: str) -> mc.Graph:
    if name in mc.datasets.names():
        return mc.datasets.load(name)
    return mc.read_graph(Path(os.environ["MIXCURV_DATA"], "labelled", f"{name}.edges.gz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    if peer := parser.parse_args().peer:
        header("no options", "seconds", "the peer's", "ratio")
        for name in GRAPHS:
            code = BARE_CALL.format(name=name)
            ours, theirs = (float(python(at, "-c", code)) for at in (HERE.parent, peer.resolve()))
            row(name, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")
    header("distortion / mAP / seconds", "space", "distortion", "default", "ratio of distortions")
    for name, signature in CASES:
        graph, cells, errors = load(name), [], []
        for objective in ("distortion", None):
            began = time.perf_counter()
            emb = mc.embed(graph, signature, objective=objective, seed=0)
            seconds, scores = time.perf_counter() - began, mc.evaluate(emb, graph)
            cells.append(f"{scores.distortion:.4f} / {scores.map:.3f} / {seconds:.0f}")
            errors.append(scores.distortion)
        row(name, signature or "auto", *cells, f"{errors[1] / errors[0]:.2f}")


if __name__ == "__main__":
    main()
