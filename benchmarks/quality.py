"""mixcurv's default fits beside published figures, as Markdown tables.

    python benchmarks/quality.py [table1] [table2] [objectives] [auto] [recovery] [flat] [seeds]

Scores are over all pairs. Every fit has seed 0, and the objective "distortion" unless stated.
"""

import argparse
import itertools
import time
from collections.abc import Iterable

import mixcurv as mc

GRAPHS = ["cities", "cs-phds", "power", "facebook"]
SMALL_GRAPHS = ["cycle", "tree", "ring-of-trees"]
# Gu, Sala, Gunel and Ré (2019).
TABLE_1 = {
    "E3": [0.1064, 0.1483, 0.0997],
    "H3": [0.1638, 0.0321, 0.0774],
    "S3": [0.0007, 0.1605, 0.1106],
    "H2xS1": [0.1108, 0.0538, 0.0616],
}
TABLE_2 = {
    "E10": [0.0735, 0.0543, 0.0917, 0.0653],
    "H10": [0.0932, 0.0502, 0.0388, 0.0596],
    "S10": [0.0598, 0.0569, 0.0500, 0.0661],
    "H5^2": [0.0756, 0.0382, 0.0365, 0.0430],
    "S5^2": [0.0593, 0.0579, 0.0471, 0.0658],
    "H5xS5": [0.0622, 0.0509, 0.0323, 0.0402],
    "H2^5": [0.0687, 0.0357, 0.0396, 0.0525],
    "S2^5": [0.0638, 0.0570, 0.0483, 0.0631],
    "H2^2xE2xS2^2": [0.0765, 0.0391, 0.0380, 0.0474],
}
PAPER_MAP = {"cs-phds": 0.9694, "power": 0.8860, "facebook": 0.7824}
# Shevkunov and Prokhorenkova (2021), the best of any space.
BEST_DISTORTION = {"cities": 0.00318, "cs-phds": 0.0300, "power": 0.0231, "facebook": 0.0318}
BEST_MAP = {"cs-phds": 0.998, "power": 0.9907, "facebook": 0.8326}
PRODUCTS = ["H10", "H5^2", "H2^5", "H5xS5"]
KNOWN_PRODUCTS = {
    "H2xS2": [-1, 1],
    "H2xS4": [-1, 1],
    "H3^2": [-1, -1],
    "S3xS2": [1, 0.3],
    "S2^3": [1, 1, 1],
    "H3xS2xE2": [-2, 0.5, 0],
    "H3xH2xS2": [-0.5, -2, 1],
    "H2^2xS2^2": [-1, -3, 1, 0.3],
    "H5xS5": [-1, 0.5],
    "H6xH4": [-1, -4],
    "H4xS3^2": [-1, 1, 0.4],
    "H2^5": [-0.5, -1, -1.5, -2, -3],
}
OTHER_GRAPHS = ["grqc", "diseasome", "phylogeny", "mammals", "game-of-thrones", "karate"]


def scores(
    graph: mc.Graph, signature: str, seed: int = 0, objective: str = "distortion"
) -> mc.Scores:
    return mc.evaluate(mc.embed(graph, signature, seed=seed, objective=objective), graph)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def beside_paper(names: Iterable[str], table: dict[str, list[float]]) -> None:
    header("ours (paper's)", *names)
    graphs, beaten = [mc.datasets.load(name) for name in names], []
    for signature, published in table.items():
        pairs = [
            (scores(g, signature).distortion, p) for g, p in zip(graphs, published, strict=True)
        ]
        beaten += [ours < theirs for ours, theirs in pairs]
        row(f"`{signature}`", *(f"{ours:.4f} ({theirs:.4f})" for ours, theirs in pairs))
    print(f"\nBelow the paper's in {sum(beaten)} of {len(beaten)} cells.")


def objectives() -> None:
    header("distortion / mAP", "objective", *PRODUCTS, "published")
    for name, paper_map in PAPER_MAP.items():
        graph = mc.datasets.load(name)
        paper = min(figures[GRAPHS.index(name)] for figures in TABLE_2.values())
        published = {
            "balanced": f"{paper:.4f} / {paper_map:.4f}",
            "neighbors": f"– / {BEST_MAP[name]}",
        }
        for objective, bar in published.items():
            found = [scores(graph, signature, objective=objective) for signature in PRODUCTS]
            row(name, objective, *(f"{s.distortion:.4f} / {s.map:.4f}" for s in found), bar)


def auto() -> None:
    header("", "chosen", "distortion", "best published", "cost, in fits of H5xS5")
    mc.embed(mc.graphs.tree(), "auto", objective="distortion", steps=10)  # compile
    for name, published in BEST_DISTORTION.items():
        graph, costs = mc.datasets.load(name), []
        for signature in ["H5xS5", "auto"]:
            began = time.process_time()
            emb = mc.embed(graph, signature, objective="distortion", seed=0, threads=1)
            costs.append(time.process_time() - began)
        distortion = mc.evaluate(emb, graph).distortion
        row(
            name,
            f"`{emb.space.signature}`",
            f"{distortion:.4f}",
            published,
            f"{costs[1] / costs[0]:.1f}",
        )


def recovery() -> None:
    """Count the known products whose factors are found, with curvatures within 20%."""
    header("drawn from", "scale", "found instead")
    found, cases = 0, list(itertools.product(KNOWN_PRODUCTS.items(), [0.7, 1.5]))
    for (signature, curvatures), scale in cases:
        truth = mc.Space(signature, curvatures)
        matrix = truth.pairwise_distances(truth.random_points(300, scale=scale, seed=2))
        space = mc.select_signature(matrix, truth.dim, seed=0).space
        ours, theirs = (
            sorted((f.kind, f.dim, f.curvature) for f in s.factors) for s in (space, truth)
        )
        if len(ours) == len(theirs) and all(
            a[:2] == b[:2] and abs(a[2] - b[2]) <= 0.2 * abs(b[2])
            for a, b in zip(ours, theirs, strict=True)
        ):
            found += 1
        else:
            row(f"`{signature}`", scale, f"`{space.signature}`")
    print(f"\nFound {found} of {len(cases)}.")


def flat() -> None:
    products = [signature for signature in TABLE_2 if signature != "E10"]
    header("", "E10", "the worst product", "its excess", "allowed")
    for name in GRAPHS + OTHER_GRAPHS + SMALL_GRAPHS:
        graph = mc.datasets.load(name)
        plain = scores(graph, "E10").distortion
        worst, signature = max((scores(graph, product).distortion, product) for product in products)
        allowed = max(0.01 * plain, 0.001)
        row(name, f"{plain:.4f}", f"`{signature}`", f"{worst - plain:+.4f}", f"{allowed:.4f}")


def seeds() -> None:
    header("ten seeds", "best", "worst")
    for name, signature in [
        ("cycle", "H2xS1"),
        ("tree", "H3"),
        ("cs-phds", "H5xS5"),
        ("cs-phds", "H2^5"),
    ]:
        found = [scores(mc.datasets.load(name), signature, seed).distortion for seed in range(10)]
        row(f"{name} in `{signature}`", f"{min(found):.4f}", f"{max(found):.4f}")


PARTS = {
    "table1": lambda: beside_paper(SMALL_GRAPHS, TABLE_1),
    "table2": lambda: beside_paper(GRAPHS, TABLE_2),
    "objectives": objectives,
    "auto": auto,
    "recovery": recovery,
    "flat": flat,
    "seeds": seeds,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
