"""Distances between the nodes of a tree in hyperbolic space, without their coordinates.

Each node has a frame of its own, whose first axis points to its parent. A *sighting* is a source
as seen from a node: the distance x, then 1 − e^(−x), then the unit direction in that node's frame.
Carrying it along an edge solves one hyperbolic triangle, whose terms stay of ordinary size however
far apart the two are.
"""

import math
from typing import NamedTuple

from mixcurv._kernels.compile import shared
from mixcurv._types import FloatArray, IntArray

DISTANCE, FAR, DIRECTION = 0, 1, 2  # the columns of a sighting
UNSEEN = -1.0


class Trees(NamedTuple):
    """Rooted trees, one a row, each with its nodes in breadth-first order."""

    parents: IntArray  # −1 for the root, which is node 0
    lengths: FloatArray  # of the edge from the parent, in unit hyperbolic space
    decays: FloatArray  # e^(−length)
    headings: IntArray  # that edge's row of `directions`, in the parent's frame
    directions: FloatArray
    mirrors: FloatArray  # I − mmᵀ turns the parent's frame into the child's, and back
    places: IntArray  # each label's node
    scales: FloatArray  # each tree's hyperbolic length for one unit of the data


@shared
def third_side(
    x: float, far: float, sin_squared: float, length: float, decay: float
) -> tuple[float, float, float, float]:
    """Step ``length`` along u, at an angle θ to the direction w of a source ``x`` away.

    ``sin_squared`` is sin²(θ/2). Give the new distance, 1 − e^(−distance), and the weights of u
    and w in the new direction.
    """
    near, cos_squared = 1 - far, 1 - sin_squared
    gone = 1 - decay if length > 0.5 else -math.expm1(-length)
    both, total, gap = near * decay, far + near * gone, far - gone
    # The law of haversines, times 4e^(−x − length).
    sinh_squared = sin_squared * total * total + cos_squared * gap * gap
    sinh_cosh = math.sqrt(sinh_squared * (sinh_squared + 4 * both))
    growth = (sinh_squared + sinh_cosh) / 2
    new_far = growth / (growth + both)
    distance = x + length + math.log(growth + both) if new_far > 0.5 else -math.log1p(-new_far)
    sideways = far * (1 + near) * decay
    forward = cos_squared * gap * (near + decay) - sin_squared * total * (1 + both)
    forward -= sideways * (cos_squared - sin_squared)
    inverse = 1 / sinh_cosh
    return distance, new_far, forward * inverse, sideways * inverse


@shared
def cross_edge(
    trees: Trees, tree: int, child: int, downward: bool, seen: FloatArray, start: int, end: int
) -> None:
    """Carry the sighting in row ``start`` along the edge above ``child``, into row ``end``."""
    heading, dim = trees.headings[tree, child], trees.directions.shape[1]
    chord_squared = mirrored = 0.0
    for axis in range(dim):
        ahead = trees.directions[heading, axis] if downward else (1.0 if axis == 0 else 0.0)
        toward = seen[start, DIRECTION + axis]
        chord_squared += (toward - ahead) * (toward - ahead)
        mirrored += toward * trees.mirrors[heading, axis]
    seen[end, DISTANCE], seen[end, FAR], forward, sideways = third_side(
        seen[start, DISTANCE],
        seen[start, FAR],
        chord_squared / 4,
        trees.lengths[tree, child],
        trees.decays[tree, child],
    )
    for axis in range(dim):
        behind = (1.0 if axis == 0 else 0.0) if downward else trees.directions[heading, axis]
        toward = seen[start, DIRECTION + axis] - mirrored * trees.mirrors[heading, axis]
        seen[end, DIRECTION + axis] = sideways * toward - forward * behind


@shared
def sight_self(seen: FloatArray, row: int) -> None:
    for column in range(seen.shape[1]):
        seen[row, column] = 1.0 if column == DIRECTION else 0.0


@shared
def climb(trees: Trees, tree: int, node: int, seen: FloatArray) -> None:
    """Sight a node from each of its ancestors. Every other node is then reached from above."""
    sight_self(seen, node)
    while node > 0:
        parent = trees.parents[tree, node]
        cross_edge(trees, tree, node, False, seen, node, parent)
        node = parent


@shared
def descend(trees: Trees, tree: int, node: int, seen: FloatArray) -> None:
    if seen[node, DISTANCE] == UNSEEN:
        cross_edge(trees, tree, node, True, seen, trees.parents[tree, node], node)
