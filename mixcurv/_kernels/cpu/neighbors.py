"""Nearest points: from rows of distances, or from a tree of boxes."""

import math
from typing import NamedTuple

from mixcurv._kernels.chart import arc_distance, careful_distance, combine, empty_total, write_chart
from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.cpu.paths import heap_pop, heap_push
from mixcurv._kernels.elementary import double, log1p, maximum, minimum, single, sqrt
from mixcurv._kernels.lanes import WIDTH, Real, any_lane, load, repeat, store
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, L2, Layout
from mixcurv._types import FloatArray, IntArray

# A bound gives way by more than rounding can take: from a curved chart, from a distance, and from
# a logarithm in float32.
_CHART_ROUNDING, _SHRINK, _SINGLE_SHRINK = 3e-14, 1 - 1e-11, 1 - 4e-5
_TINY, _LARGEST_SQUARABLE = 1e-300, 1e18


class BoxTree(NamedTuple):
    """Nested boxes around the charts of points. A node holds sixteen, and the root is node 0.

    The leaves come last, and their boxes are single points, so they have no ``highs``.
    """

    lows: FloatArray  # (nodes, columns, 16)
    highs: FloatArray
    children: IntArray  # (nodes, 16): each box's node, or in a leaf its point's row; −1 for none


class Scratch(NamedTuple):
    """What one thread of a search writes on."""

    chart: FloatArray
    bounds: FloatArray  # of one node's boxes
    waiting_bounds: FloatArray  # a heap of the nodes yet to be opened
    waiting_nodes: IntArray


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
def write_charts(layout: Layout, points: FloatArray, out: FloatArray) -> None:
    for index in range(len(points)):
        write_chart(layout, points[index], out[index])


@shared
def box_bounds(
    layout: Layout, metric: int, chart: FloatArray, lows: FloatArray, highs: FloatArray
) -> Real:
    """Give a distance from the chart's point that no point of each box comes within."""
    total = repeat(empty_total(metric))
    for factor in range(len(layout.kinds)):
        kind, first = layout.kinds[factor], layout.starts[factor]
        squared, slack = repeat(0.0), abs(kind) * _CHART_ROUNDING
        for column in range(first + (kind == HYPERBOLIC), layout.starts[factor + 1]):
            below = load(lows, (column, 0)) - (chart[column] + slack)
            above = (chart[column] - slack) - load(highs, (column, 0))
            gap = maximum(maximum(below, above), 0.0)
            squared += gap * gap
        if kind == HYPERBOLIC:  # a gap in the ball is shortest at the least height
            half_squared = squared * (1 + chart[first]) * (load(lows, (first, 0)) + 1)
            rough = single(minimum(half_squared, _LARGEST_SQUARABLE))
            part = double(log1p(2 * (rough + sqrt(rough * (rough + 1))))) * _SINGLE_SHRINK
        elif kind == FLAT:
            part = sqrt(squared)
        else:
            part = arc_distance(squared, maximum(4 - squared * _SHRINK, 0.0))
        total = combine(metric, total, part * layout.radii[factor])
    return (sqrt(total) if metric == L2 else total) * _SHRINK


@kernel
def search_boxes(
    layout: Layout,
    metric: int,
    tree: BoxTree,
    targets: FloatArray,
    queries: FloatArray,
    skipped: IntArray,
    limit: int,
    scratch: Scratch,
    distances: FloatArray,
    rows: IntArray,
) -> int:
    """Open the nearest box until none could hold a nearer point, or ``limit`` have been opened.

    ``distances`` and ``rows`` are each query's heap of the nearest so far. Give the work done: a
    unit for opening a node, and one for measuring a point.
    """
    chart, bounds, waiting_bounds, waiting_nodes = scratch
    work = 0
    for index in range(len(queries)):
        query, least, where = queries[index], distances[index], rows[index]
        write_chart(layout, query, chart)
        waiting_bounds[0], waiting_nodes[0], n_waiting, n_opened = 0.0, 0, 1, 0
        while n_waiting and waiting_bounds[0] <= least[0] and (n_opened < limit or where[0] < 0):
            node = heap_pop(waiting_bounds, waiting_nodes, n_waiting)[1]
            n_waiting, n_opened, is_leaf = n_waiting - 1, n_opened + 1, node >= len(tree.highs)
            highs = tree.lows[node] if is_leaf else tree.highs[node]
            lanes = box_bounds(layout, metric, chart, tree.lows[node], highs)
            if not any_lane(lanes < least[0] + _TINY):  # zero may tie with zero
                continue
            store(bounds, 0, lanes)
            for lane in range(WIDTH):
                child = tree.children[node, lane]
                if bounds[lane] > least[0] or child < 0:
                    continue
                if not is_leaf:
                    heap_push(waiting_bounds, waiting_nodes, n_waiting, bounds[lane], child)
                    n_waiting += 1
                elif child != skipped[index]:
                    distance = careful_distance(layout, metric, query, targets[child])
                    work += 1
                    if _follows(least[0], where[0], distance, child):
                        _replace_top(least, where, len(least), distance, child)
        work += n_opened
    return work
