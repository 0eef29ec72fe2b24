"""The least entries of rows of distances, and the centres of clusters."""

import math

from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.manifold import HYPERBOLIC, Layout, unit_exp, unit_log
from mixcurv._types import FloatArray, IntArray


@shared
def _follows(distance: float, column: int, other_distance: float, other_column: int) -> bool:
    return distance > other_distance or (distance == other_distance and column > other_column)


@shared
def _replace_top(
    distances: FloatArray, columns: IntArray, size: int, distance: float, column: int
) -> None:
    """Drop the greatest entry of a heap, and let a new one sink to its place."""
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and _follows(
            distances[child + 1], columns[child + 1], distances[child], columns[child]
        ):
            child += 1
        if not _follows(distances[child], columns[child], distance, column):
            break
        distances[hole], columns[hole] = distances[child], columns[child]
        hole = child
    distances[hole], columns[hole] = distance, column


@kernel
def select_least(
    table: FloatArray, skipped: IntArray, distances: FloatArray, columns: IntArray
) -> None:
    """Write each row's least entries in order, ties by column, leaving out one column a row."""
    k = distances.shape[1]
    for row in range(len(table)):
        least, where = distances[row], columns[row]
        for place in range(k):
            least[place], where[place] = math.inf, -1
        threshold = math.inf
        for column in range(table.shape[1]):
            if table[row, column] < threshold and column != skipped[row]:
                _replace_top(least, where, k, table[row, column], column)
                threshold = least[0]
        for last in range(k - 1, 0, -1):
            distance, found = least[last], where[last]
            least[last], where[last] = least[0], where[0]
            _replace_top(least, where, last, distance, found)


@kernel
def step_center(
    layout: Layout, points: FloatArray, members: IntArray, center: FloatArray, scratch: FloatArray
) -> None:
    """Move a centre towards its members' mean, by the gradient over a bound on the Hessian."""
    log, pull, stiffness = scratch[0], scratch[1], scratch[2]
    for column in range(len(center)):
        pull[column] = stiffness[column] = 0.0
    for member in members:
        for factor in range(len(layout.kinds)):
            kind, part = (
                layout.kinds[factor],
                slice(layout.starts[factor], layout.starts[factor + 1]),
            )
            angle = unit_log(kind, center[part], points[member, part], log[part])
            stiffness[factor] += angle / math.tanh(angle) if kind == HYPERBOLIC and angle else 1.0
        for column in range(len(center)):
            pull[column] += log[column]
    for factor in range(len(layout.kinds)):
        kind, part = layout.kinds[factor], slice(layout.starts[factor], layout.starts[factor + 1])
        unit_exp(kind, center[part], pull[part], 1 / stiffness[factor], center[part])
