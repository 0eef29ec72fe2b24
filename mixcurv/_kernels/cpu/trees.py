"""Finding the trees that hang from a graph, and measuring trees in hyperbolic space."""

import math

import numpy as np

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.compile import kernel
from mixcurv._kernels.manifold import squared_gap
from mixcurv._kernels.trees import (
    DIRECTION,
    DISTANCE,
    FAR,
    UNSEEN,
    Trees,
    climb,
    cross_edge,
    descend,
    sight_self,
    third_side,
)
from mixcurv._types import FloatArray, IntArray

_TASK_STEPS = 2**21
_LARGEST_TIME = 1e140  # squares of larger coordinates would soon overflow


@kernel
def peel_leaves(
    offsets: IntArray,
    neighbors: IntArray,
    weights: FloatArray,
    degrees: IntArray,
    queue: IntArray,
    parents: IntArray,
    lengths: FloatArray,
) -> None:
    """Remove leaves until none is left, noting what each hung from. The rest keep parent −1."""
    queued = taken = 0
    for node in range(len(degrees)):
        if degrees[node] == 1:
            queue[queued] = node
            queued += 1
    while taken < queued:
        leaf = queue[taken]
        taken += 1
        for arc in range(offsets[leaf], offsets[leaf + 1]):
            stem = neighbors[arc]
            if parents[stem] < 0:
                parents[leaf], lengths[leaf] = stem, weights[arc]
                degrees[stem] -= 1
                if degrees[stem] == 1:
                    queue[queued] = stem
                    queued += 1


@kernel
def pair_distance(trees: Trees, a: int, b: int, seen: FloatArray) -> float:
    """Give the least distance in any tree, by sighting both labels from their common ancestor."""
    least = math.inf
    for tree in range(len(trees.scales)):
        first, second = trees.places[tree, a], trees.places[tree, b]
        sight_self(seen, 0)
        sight_self(seen, 1)
        while first != second:
            child, row = max(first, second), int(second > first)
            cross_edge(trees, tree, child, False, seen, row, row)
            first, second = (
                (first, trees.parents[tree, child]) if row else (trees.parents[tree, child], second)
            )
        near = int(seen[1, DISTANCE] < seen[0, DISTANCE])
        x, length = seen[near, DISTANCE], seen[1 - near, DISTANCE]
        if x > 0:
            sin_squared = squared_gap(seen[0], seen[1], 1.0, DIRECTION) / 4
            length = third_side(x, seen[near, FAR], sin_squared, length, math.exp(-length))[0]
        least = min(least, length / trees.scales[tree])
    return least


@kernel
def _fill_rows(trees: Trees, sources: IntArray, seen: FloatArray, out: FloatArray) -> None:
    for tree in range(len(trees.scales)):
        radius = 1 / trees.scales[tree]
        for row in range(len(sources)):
            for node in range(len(seen)):
                seen[node, DISTANCE] = UNSEEN
            climb(trees, tree, trees.places[tree, sources[row]], seen)
            for node in range(len(seen)):
                descend(trees, tree, node, seen)
            for label in range(out.shape[1]):
                distance = seen[trees.places[tree, label], DISTANCE] * radius
                out[row, label] = min(out[row, label], distance) if tree else distance


def distance_rows(backend: Backend, trees: Trees, sources: IntArray, out: FloatArray) -> None:
    """Write each source's least distance, over the trees, to every label."""

    def run(rows: slice) -> None:
        seen = np.empty((trees.parents.shape[1], DIRECTION + trees.directions.shape[1]))
        _fill_rows(trees, sources[rows], seen, out[rows])

    backend.map(run, spans(len(sources), _TASK_STEPS // trees.parents.size))


@kernel
def place_frames(
    parents: IntArray,
    lengths: FloatArray,
    directions: FloatArray,
    mirrors: FloatArray,
    frames: FloatArray,
) -> None:
    """Given the root's, write each node's Lorentz matrix: its point, then its axes, as columns.

    A node past the range of float64 is left on its parent.
    """
    dim = directions.shape[1]
    for node in range(1, len(parents)):
        above, frame = frames[parents[node]], frames[node]
        cosh, sinh = math.cosh(lengths[node]), math.sinh(lengths[node])
        if above[0, 0] * cosh > _LARGEST_TIME:
            cosh, sinh = 1.0, 0.0
        for row in range(dim + 1):
            ahead = mirrored = 0.0
            for axis in range(dim):
                ahead += above[row, 1 + axis] * directions[node, axis]
                mirrored += above[row, 1 + axis] * mirrors[node, axis]
            for axis in range(1, dim):
                frame[row, 1 + axis] = above[row, 1 + axis] - mirrored * mirrors[node, axis]
            frame[row, 0] = cosh * above[row, 0] + sinh * ahead
            frame[row, 1] = -(sinh * above[row, 0] + cosh * ahead)
