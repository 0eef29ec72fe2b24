"""Time the constructions, beside Sarkar's construction in arbitrary precision.

Usage: python benchmarks/constructions.py [--largest 1000000] [--threads 2]
"""

import argparse
import math
import time

import mpmath
import networkx as nx
import numpy as np
from pairwise import peak_bytes
from scipy import sparse

import mixcurv as mc

PEER_NODES = 2000


def measure(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def random_parents(shape, size):
    nodes, rng = np.arange(1, size), np.random.default_rng(0)
    choices = {
        "bushy": rng.integers(nodes),  # any earlier node
        "deep": np.maximum(nodes - rng.integers(1, 4, size - 1), 0),  # one of the last three
        "star": np.zeros_like(nodes),
    }
    return choices[shape]


def as_graph(parents):
    size = len(parents) + 1
    arcs = np.ones(size - 1), (np.arange(1, size), parents)
    return mc.as_graph(sparse.coo_array(arcs, shape=(size, size)))


def precise_points(parents, scale):
    """Place each node in the Poincaré disk, by a Möbius map that takes the origin to its parent."""
    children = [[] for _ in range(len(parents) + 1)]
    for child, parent in enumerate(parents.tolist(), start=1):
        children[parent].append(child)
    points, step, turns = [mpmath.mpc(0)] * len(children), mpmath.tanh(scale / 2), {}
    for node, below in enumerate(children):
        if not below:
            continue
        degree, here, offset = len(below) + (node > 0), points[node], step
        if degree not in turns:
            turns[degree] = mpmath.expjpi(mpmath.mpf(2) / degree)
        if node:
            above = points[parents[node - 1]]
            offset = (above - here) / (1 - here.conjugate() * above)
        for child in below:
            offset *= turns[degree]
            points[child] = (offset + here) / (1 + here.conjugate() * offset)
    return points


def precise_row(points, rooms, source, scale):
    gaps = [point - points[source] for point in points]
    with mpmath.workprec(53):  # only the differences need the extra bits
        chords = (
            abs(+gap) / mpmath.sqrt(room * rooms[source])
            for gap, room in zip(gaps, rooms, strict=True)
        )
        return np.array([float(2 * mpmath.asinh(chord)) / scale for chord in chords])


def compare_with_mpmath():
    print(
        f"| Tree of {PEER_NODES:,} nodes | Depth | Bits | Build: mpmath, mixcurv | Ratio ", end=""
    )
    print("| One row: mpmath, mixcurv | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for shape in ("bushy", "deep"):
        parents = random_parents(shape, PEER_NODES)
        graph = as_graph(parents)
        result, build = measure(mc.constructions.tree, graph)
        result.distances([0])
        row = measure(result.distances, [PEER_NODES - 1], threads=1)[1]
        scale, depth = 1 / result.space.factors[0].radius, graph.distances([0]).max()
        bits = math.ceil(depth * scale / math.log(2)) + 64
        with mpmath.workprec(bits):
            points, slow_build = measure(precise_points, parents, scale)
            rooms = [1 - point.real**2 - point.imag**2 for point in points]
            found, slow_row = measure(precise_row, points, rooms, PEER_NODES - 1, scale)
        true = graph.distances([PEER_NODES - 1])[0]
        assert (found <= true + 1e-9).all() and (true <= 1.1 * found + 1e-9).all()
        print(
            f"| {shape} | {depth:,.0f} | {bits:,} | {slow_build:.2g} s, {build * 1e3:.2g} ms "
            f"| {slow_build / build:,.0f} | {slow_row * 1e3:.0f} ms, {row * 1e3:.2g} ms "
            f"| {slow_row / row:,.0f} |"
        )


def scale_up(largest, threads):
    print("\n| Tree | Nodes | Depth | Build, s | Peak bytes a node | One row, ms | Worst case |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for shape in ("bushy", "deep", "star"):
        for size in (largest // 10, largest):
            parents = random_parents(shape, size)
            graph = as_graph(parents)
            result, seconds = measure(mc.constructions.tree, graph)
            result.distances([0])
            row = measure(result.distances, [size - 1])[1]
            scores = mc.evaluate(result, graph, sources=4, threads=threads)
            print(
                f"| {shape} | {size:,} | {graph.distances([0]).max():,.0f} | {seconds:.2f} "
                f"| {peak_bytes(mc.constructions.tree, graph) / size:.0f} | {row * 1e3:.0f} "
                f"| {scores.worst_case_distortion:.4f} |"
            )


def time_min_distance(threads):
    graph = mc.as_graph(nx.connected_watts_strogatz_graph(2000, 6, 0.1, seed=0))
    result, seconds = measure(mc.constructions.min_distance, graph)
    scores, rows = measure(mc.evaluate, result, graph, sources=32, threads=threads)
    print(
        f"\nmin_distance of {graph}: built in {seconds:.1f} s, "
        f"peak {peak_bytes(mc.constructions.min_distance, graph) / 1e6:.0f} MB, "
        f"{rows / 32 * 1e3:.0f} ms a row, worst case {scores.worst_case_distortion:.4f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    mc.evaluate(mc.constructions.tree(mc.graphs.tree()), mc.graphs.tree())  # compile first
    print(f"mpmath {mpmath.__version__} on {mpmath.libmp.BACKEND} integers\n")
    compare_with_mpmath()
    scale_up(options.largest, options.threads)
    time_min_distance(options.threads)


if __name__ == "__main__":
    main()
