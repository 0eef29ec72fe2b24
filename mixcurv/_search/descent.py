"""The neighbours of all points, improved round by round from their neighbours' neighbours.

This is NN-descent (Dong, Charikar and Li 2011). It needs nothing of a space but its distances, and
its time grows little faster than the points do, even where boxes can prune nothing.
"""

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.descent import link_both_ways, try_second_neighbors
from mixcurv._kernels.cpu.memory import aligned_zeros
from mixcurv._kernels.cpu.neighbors import write_charts
from mixcurv._kernels.lanes import WIDTH
from mixcurv._kernels.manifold import METRIC_CODES
from mixcurv._search.boxes import BoxIndex
from mixcurv._types import FloatArray, IntArray

_ROUNDING = 1 + 1e-11
_SPARE = 7  # neighbours kept beyond those that are wanted
_FIRST_LIMIT, _TASK_POINTS = 12, 2048
_LEAST_GAIN = 0.93  # a round that leaves more than this share of the misses has stalled


def descend(
    backend: Backend, embedding: Embedding, trial: IntArray, true: FloatArray, most_misses: float
) -> tuple[IntArray, FloatArray] | None:
    """Go on until few of the ``trial`` rows' ``true`` distances are missed, or give None."""
    count, k, furthest = len(embedding), true.shape[1], true[:, -1:] * _ROUNDING
    boxes = BoxIndex(backend, embedding, embedding.points, np.arange(count), k + _SPARE, False)
    order, places = boxes.order, np.argsort(boxes.order)  # near points then lie near in memory
    rows, distances = boxes.search(_FIRST_LIMIT, _FIRST_LIMIT * WIDTH)
    rows, distances, points = places[rows[order]], distances[order], embedding.points[order]
    measure, charts = (
        (embedding.space.layout, METRIC_CODES[embedding.metric]),
        np.empty_like(points),
    )
    write_charts(measure[0], points, charts)
    links, misses = np.full((count, 2 * rows.shape[1]), -1, np.int32), 1.0

    def improve(part: slice) -> None:
        scratch = aligned_zeros(charts.shape[1], WIDTH, dtype=np.float64), np.empty(WIDTH)
        marks = np.full(count, -1, np.int32), np.empty(links.shape[1] ** 2 + WIDTH, np.int32)
        try_second_neighbors(
            *measure, points, charts, links, n_new, part.start, part.stop, *scratch, *marks,
            distances, rows,
        )  # fmt: skip

    while misses > most_misses:
        earlier, links, n_new = links, np.full_like(links, -1), np.empty(count, np.int32)
        link_both_ways(rows, earlier, np.full(count, -1, np.int32), links, n_new)
        backend.map(improve, spans(count, max(_TASK_POINTS, count // 256)))
        before, misses = misses, float((distances[places[trial], :k] > furthest).mean())
        if misses > max(_LEAST_GAIN * before, most_misses):
            return None
    rows, distances = order[rows[places, :k]], distances[places, :k]
    ranks = np.lexsort((rows, distances))
    return np.take_along_axis(rows, ranks, 1), np.take_along_axis(distances, ranks, 1)
