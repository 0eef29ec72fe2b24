"""All distances between two sets of points, sixteen at a time."""

import math

import numpy as np

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.chart import (
    arc_distance,
    ball_distance,
    careful_distance,
    combine,
    empty_total,
    write_chart,
)
from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.cpu.memory import CACHE_LINE, aligned_zeros
from mixcurv._kernels.elementary import maximum, sqrt, where
from mixcurv._kernels.lanes import WIDTH, Real, any_lane, load, repeat, store
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, L2, Layout
from mixcurv._types import FloatArray

_TILE = 16 * WIDTH  # targets whose coordinates stay in the first-level cache
_PADDING = CACHE_LINE // 8  # puts a tile's rows in different sets of the cache
_MIRROR_ROWS = 16  # as many strided streams as the cache follows
_TASK_COORDINATES = 2**23
_TASK_SOURCES = 64  # at least, to repay the charting of the targets
_NEAR_ANTIPODE = 0.01  # below this, 4 − ‖x − y‖² has lost digits of ‖x + y‖²


@shared
def _squared_gaps(
    source: FloatArray, tile: FloatArray, lane: int, first: int, last: int, sign: float
) -> Real:
    total = repeat(0.0)
    for column in range(first, last):
        gap = load(tile, (column, lane)) - sign * source[column]
        total += gap * gap
    return total


@shared
def _write_unit_distances(
    kind: int,
    first: int,
    last: int,
    source: FloatArray,
    tile: FloatArray,
    count: int,
    out: FloatArray,
) -> None:
    """Write one factor's distances from a source to a tile, or NaN where they need more care."""
    # Gaps first, in a loop of their own: the processor then overlaps the long formulas.
    for lane in range(0, count, WIDTH):
        store(out, lane, _squared_gaps(source, tile, lane, first + (kind == HYPERBOLIC), last, 1.0))
    if kind == HYPERBOLIC:
        for lane in range(0, count, WIDTH):
            heights = load(tile, (first, lane))
            store(out, lane, ball_distance(load(out, lane), heights, source[first]))
    elif kind == FLAT:
        for lane in range(0, count, WIDTH):
            store(out, lane, sqrt(load(out, lane)))
    else:
        for lane in range(0, count, WIDTH):
            near = load(out, lane)
            far = 4 - near
            if any_lane(far < _NEAR_ANTIPODE):
                exact = _squared_gaps(source, tile, lane, first, last, -1.0)
                far = where(far < _NEAR_ANTIPODE, exact, far)
            store(out, lane, arc_distance(near, far))


@shared
def _write_distances(
    layout: Layout,
    metric: int,
    source: FloatArray,
    tile: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
) -> bool:
    """Write the distances from a source to a tile, and tell whether any may be NaN."""
    parts, totals, count = scratch[0], scratch[1], len(out)
    for lane in range(0, count, WIDTH):
        store(totals, lane, empty_total(metric))
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        _write_unit_distances(layout.kinds[factor], first, last, source, tile, count, parts)
        for lane in range(0, count, WIDTH):
            part = load(parts, lane) * layout.radii[factor]
            store(totals, lane, combine(metric, load(totals, lane), part))
    check, whole = repeat(0.0), count - count % WIDTH
    for lane in range(0, count, WIDTH):
        total = load(totals, lane)
        check += total
        store(out if lane < whole else totals, lane, sqrt(total) if metric == L2 else total)
    for target in range(whole, count):
        out[target] = totals[target]
    return any_lane(maximum(check, -1.0) < 0)


@kernel
def _fill(
    layout: Layout,
    metric: int,
    x: FloatArray,
    y: FloatArray,
    sources: FloatArray,
    tile: FloatArray,
    scratch: FloatArray,
    out: FloatArray,
    first_target: int,
) -> None:
    for index in range(len(x)):
        write_chart(layout, x[index], sources[index])
    for start in range(0, len(y), _TILE):
        count = min(_TILE, len(y) - start)
        for target in range(count):
            write_chart(layout, y[start + target], tile[:, target])
        for index in range(len(x)):
            written = out[index, first_target + start : first_target + start + count]
            if _write_distances(layout, metric, sources[index], tile, scratch, written):
                for target in range(count):
                    if math.isnan(written[target]):
                        written[target] = careful_distance(
                            layout, metric, x[index], y[start + target]
                        )


@kernel
def _mirror(out: FloatArray, first: int, last: int, first_target: int, last_target: int) -> None:
    for start in range(first, last, _MIRROR_ROWS):
        block = out[start : min(start + _MIRROR_ROWS, last), first_target:last_target]
        for target in range(block.shape[1]):
            image = out[first_target + target, start:]
            for source in range(len(block)):
                image[source] = block[source, target]


def pairwise_distances(
    backend: Backend, layout: Layout, metric: int, x: FloatArray, y: FloatArray, out: FloatArray
) -> None:
    n_columns = x.shape[1]
    task_pairs = _TASK_COORDINATES // n_columns
    task_rows = max(_TASK_SOURCES, task_pairs // max(len(y), 1))
    task_targets = max(_TILE, task_pairs // _TASK_SOURCES)
    # The lower triangle is computed, so that its image lands in pages that are already mapped.
    is_symmetric = x.__array_interface__ == y.__array_interface__

    def run(task: tuple[slice, slice]) -> None:
        rows, targets = task
        room = aligned_zeros(n_columns + 2, _TILE + _PADDING, dtype=np.float64)
        sources, tile, scratch = np.empty_like(x[rows]), room[2:], room[:2]
        _fill(layout, metric, x[rows], y[targets], sources, tile, scratch, out[rows], targets.start)
        if is_symmetric and targets.start < rows.start:
            _mirror(out, rows.start, rows.stop, targets.start, min(targets.stop, rows.start))

    tasks = [
        (rows, targets)
        for rows in spans(len(x), task_rows)
        for targets in spans(rows.stop if is_symmetric else len(y), task_targets)
    ]
    backend.map(run, tasks)
