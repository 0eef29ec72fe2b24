"""An index for nearest neighbours: nested boxes, as in a k-d tree, around the points' charts.

A box bounds each factor's distance from below, so one index serves every product and metric.

Where neighbours are close, one tree serves best. Where a fit has scattered the points over the rim
of its hyperbolic factors, most have hubs near the origin for neighbours, and a box that mixes
depths bounds nothing. There, each shell around the origin gets a tree of its own, cut by direction.
"""

from collections.abc import Callable

import numpy as np

from mixcurv._checks import require_memory
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.memory import aligned_zeros
from mixcurv._kernels.cpu.neighbors import BoxTree, Scratch, search_boxes, write_charts
from mixcurv._kernels.lanes import WIDTH
from mixcurv._kernels.manifold import HYPERBOLIC, METRIC_CODES, Layout
from mixcurv._types import FloatArray, IntArray
from mixcurv.geometry._frames import factor_columns

_TASK_WORK = 2**16  # a few hundredths of a second
_COPIES = 4  # of the points, at the peak of building
_SAMPLE = 2 * WIDTH  # points of a group, from which its extents are judged
_SHELL_ENDS = 2 * 4 ** np.arange(4, 30)  # in points; each shell ends four times as far on
_RIM_STRETCH = 8  # of a hyperbolic factor's directions, against lengths in other factors


def _lengths(layout: Layout, lows: FloatArray, highs: FloatArray) -> FloatArray:
    """Give the distance across each box, along each column of the chart."""
    extents = highs - lows
    for kind, radius, part in factor_columns(layout):
        if kind == HYPERBOLIC:
            inner, outer = 1 + lows[:, part][:, :1], 1 + highs[:, part][:, :1]
            extents[:, part] = 2 * np.arcsinh(extents[:, part] * np.sqrt(inner) * np.sqrt(outer))
            extents[:, part][:, :1] = np.log(outer / inner)
        extents[:, part] *= radius
    return extents


def _directions(layout: Layout, lows: FloatArray, highs: FloatArray) -> FloatArray:
    """Give each box's size as seen from the origin."""
    extents = highs - lows
    for kind, radius, part in factor_columns(layout):
        extents[:, part] *= radius
        if kind == HYPERBOLIC:
            extents[:, part] *= _RIM_STRETCH
            extents[:, part.start] = 0
    return extents


def _arranged(
    layout: Layout, points: FloatArray, extents: Callable[..., FloatArray]
) -> tuple[IntArray, FloatArray]:
    """Halve the points across their widest extent, again and again. Give their rows and charts."""
    charts, count = np.empty_like(points), len(points)
    write_charts(layout, points, charts)
    rows, size = np.arange(count), 2 ** (count - 1).bit_length()
    while size > WIDTH:
        sample = charts[rows[:: size // _SAMPLE]]
        firsts = np.arange(0, len(sample), _SAMPLE)
        box = np.minimum.reduceat(sample, firsts), np.maximum.reduceat(sample, firsts)
        columns = extents(layout, *box).argmax(axis=1).repeat(size)[:count]
        keys = np.full((len(firsts), size), np.inf)
        keys.ravel()[:count] = charts[rows, columns]
        moves = keys.argsort() + np.arange(0, count, size)[:, None]
        rows, size = rows[moves.ravel()[:count]], size // 2
    return rows, charts[rows]


def _first_twins(points: FloatArray, rows: IntArray, count: int) -> IntArray:
    """Of each run of equal points among ``rows``, give the places of the ``count`` earliest."""
    ordered = points[rows]
    runs = np.r_[0, (ordered[1:] != ordered[:-1]).any(axis=1).cumsum()]
    return np.lexsort((rows, runs))[np.arange(len(rows)) - runs.searchsorted(runs) < count]


def _tree(rows: IntArray, charts: FloatArray) -> BoxTree:
    def as_nodes(boxes: FloatArray) -> FloatArray:
        filled = np.pad(boxes, [(0, -len(boxes) % WIDTH), (0, 0)], mode="edge")
        return filled.reshape(-1, WIDTH, charts.shape[1]).swapaxes(1, 2)

    def joined(levels: list[FloatArray]) -> FloatArray:
        out = aligned_zeros(sum(map(len, levels)), charts.shape[1], WIDTH, dtype=np.float64)
        return np.concatenate([out[:0], *levels], out=out)

    lows = highs = [as_nodes(charts)]
    while len(lows[0]) > 1:
        lows, highs = [as_nodes(lows[0].min(2)), *lows], [as_nodes(highs[0].max(2)), *highs]
    ends = np.cumsum([len(level) for level in lows])
    children = [
        np.pad(level, (0, -len(level) % WIDTH), constant_values=-1)
        for level in [*map(np.arange, ends, ends[1:]), rows]
    ]
    return BoxTree(joined(lows), joined(highs[:-1]), np.concatenate(children).reshape(-1, WIDTH))


class BoxIndex:
    """Finds the ``k`` points nearest to each query, other than the row that it skips."""

    def __init__(
        self,
        backend: Backend,
        embedding: Embedding,
        queries: FloatArray,
        skipped: IntArray | None,
        k: int,
        has_shells: bool,
    ) -> None:
        space, layout, points = embedding.space, embedding.space.layout, embedding.points
        require_memory(_COPIES * points.nbytes, "an index of these points", "pass fewer queries")
        self._backend, self._embedding, self._queries, self._k = backend, embedding, queries, k
        shells, extents = [np.arange(len(points))], _directions if has_shells else _lengths
        if has_shells:
            outward = space.distance(space.origin, points).argsort(kind="stable")
            shells = np.split(outward, _SHELL_ENDS[len(points) > _SHELL_ENDS])
        self._trees, self._shell_of = [], np.empty(len(points), np.int8)
        self._shares = np.ones(len(shells))
        for number, shell in enumerate(shells):
            self._shell_of[shell] = number
            places, charts = _arranged(layout, points[shell], extents)
            shell[:] = shell[places]
            kept = _first_twins(points, shell, k + 1)  # the rest would lose every tie
            self._trees.append(_tree(shell[kept], charts[kept]))
        # Near queries go together, since they open the same boxes while those are in the cache.
        if skipped is None:
            self._skipped = np.full(len(queries), -1)
            self.order = _arranged(layout, queries, extents)[0]
        else:
            self._skipped = skipped
            self.order = np.concatenate(shells).argsort()[skipped].argsort()

    def favor(self, neighbors: IntArray) -> None:
        """Share out later limits among the shells, by how many of these rows each holds."""
        counts = 1 + np.bincount(self._shell_of[neighbors.ravel()], minlength=len(self._trees))
        self._shares = np.sqrt(counts / counts.sum())

    def sample(self, chosen: IntArray, limit: int) -> tuple[IntArray, FloatArray, float]:
        """Give a few queries' rows and distances, and the mean work that they took."""
        found = self._backend.map(lambda one: self._run(one, limit), chosen[:, None])
        rows, distances, work = map(np.vstack, zip(*found, strict=True))
        return rows, distances, float(work.mean())

    def search(self, limit: int, mean_work: float) -> tuple[IntArray, FloatArray]:
        """Answer every query, opening at most its share of ``limit`` nodes in each tree."""
        distances = np.empty((len(self._queries), self._k))
        rows = np.empty(distances.shape, np.int64)

        def run(part: slice) -> None:
            chosen = self.order[part]
            rows[chosen], distances[chosen], _ = self._run(chosen, limit)

        self._backend.map(run, spans(len(rows), int(_TASK_WORK / mean_work)))
        return rows, distances

    def _run(self, chosen: IntArray, limit: int) -> tuple[IntArray, FloatArray, int]:
        points, n_nodes = self._embedding.points, max(len(tree.lows) for tree in self._trees)
        measure = self._embedding.space.layout, METRIC_CODES[self._embedding.metric]
        queries = self._queries[chosen], self._skipped[chosen]
        heap = np.empty(n_nodes), np.empty(n_nodes, np.int64)
        scratch = Scratch(np.empty(points.shape[1]), np.empty(WIDTH), *heap)
        distances, rows = (np.full((len(chosen), self._k), empty) for empty in (np.inf, -1))
        work = sum(
            search_boxes(*measure, tree, points, *queries, own, scratch, distances, rows)
            for tree, own in zip(
                self._trees, np.ceil(limit * self._shares).astype(int), strict=True
            )
        )
        order = np.lexsort((rows, distances))
        return np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1), work
