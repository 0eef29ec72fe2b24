"""All distances between two sets of points.

A thread takes one target through its block's few sources. The sources sit in shared memory and the
targets' charts are stored column by column, so a warp reads and writes consecutive addresses.
Reported distances are exact, which is why this is float64 throughout.
"""

import math

import numpy as np
from numba import cuda

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.chart import (
    arc_distance,
    ball_distance,
    careful_distance,
    combine,
    empty_total,
    write_chart,
)
from mixcurv._kernels.compile import shared
from mixcurv._kernels.cuda.runtime import (
    BLOCK_THREADS,
    LAYOUT,
    DeviceArray,
    device_empty,
    device_kernel,
    to_device,
)
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, L2, Layout, squared_gap
from mixcurv._types import FloatArray, IntArray

_SHARED_COORDINATES = 2048  # 16 kB, so that shared memory does not limit the blocks in flight
_BLOCK_SOURCES = 16  # a target's chart is fetched once for this many pairs
_SLAB_PAIRS = 2**24  # the part of the result that is on the device at one time


@device_kernel(f"{LAYOUT}, float64[:, ::1], float64[:, ::1]")
def _write_charts(
    kinds: IntArray, starts: IntArray, radii: FloatArray, points: FloatArray, out: FloatArray
) -> None:
    index = cuda.grid(1)
    if index < len(points):
        write_chart(Layout(kinds, starts, radii), points[index], out[:, index])


@shared
def _chart_distance(layout: Layout, metric: int, source: FloatArray, target: FloatArray) -> float:
    total = empty_total(metric)
    for factor in range(len(layout.kinds)):
        kind, first, last = layout.kinds[factor], layout.starts[factor], layout.starts[factor + 1]
        x, y = source[first:last], target[first:last]
        gap = squared_gap(x, y, 1.0, 1 if kind == HYPERBOLIC else 0)
        if kind == HYPERBOLIC:
            part = ball_distance(gap, x[0], y[0])
        elif kind == FLAT:
            part = math.sqrt(gap)
        else:
            part = arc_distance(gap, squared_gap(x, y, -1.0, 0))
        total = combine(metric, total, part * layout.radii[factor])
    return math.sqrt(total) if metric == L2 else total


@device_kernel(f"{LAYOUT}, int64, float64[:, ::1], float64[:, ::1], int64, float64[:, ::1]")
def _fill(
    kinds: IntArray,
    starts: IntArray,
    radii: FloatArray,
    metric: int,
    sources: FloatArray,
    targets: FloatArray,
    block_sources: int,
    out: FloatArray,
) -> None:
    staged = cuda.shared.array(_SHARED_COORDINATES, np.float64)
    n_columns, n_targets = targets.shape
    target_blocks = (n_targets + BLOCK_THREADS - 1) // BLOCK_THREADS
    target = cuda.blockIdx.x % target_blocks * BLOCK_THREADS + cuda.threadIdx.x
    first = cuda.blockIdx.x // target_blocks * block_sources
    count = min(block_sources, len(out) - first)
    is_staged = n_columns <= _SHARED_COORDINATES
    if is_staged:
        for slot in range(cuda.threadIdx.x, count * n_columns, BLOCK_THREADS):
            column, index = divmod(slot, count)
            staged[index * n_columns + column] = sources[column, first + index]
    cuda.syncthreads()
    if target < n_targets:
        for index in range(count):
            own = slice(index * n_columns, (index + 1) * n_columns)
            source = staged[own] if is_staged else sources[:, first + index]
            out[first + index, target] = _chart_distance(
                Layout(kinds, starts, radii), metric, source, targets[:, target]
            )


@device_kernel(f"{LAYOUT}, int64, float64[:, ::1], float64[:, ::1], float64[:, ::1]")
def _mend(
    kinds: IntArray,
    starts: IntArray,
    radii: FloatArray,
    metric: int,
    x: FloatArray,
    y: FloatArray,
    out: FloatArray,
) -> None:
    """Redo the rare pairs that need care, apart from `_fill`, whose registers they would take."""
    source, target = divmod(cuda.grid(1), len(y))
    if source < len(x) and math.isnan(out[source, target]):
        layout = Layout(kinds, starts, radii)
        out[source, target] = careful_distance(layout, metric, x[source], y[target])


class ResidentPoints:
    """Points that stay on the device while distances to them are asked for."""

    def __init__(self, layout: Layout, metric: int, points: FloatArray) -> None:
        self._layout, self._metric = [to_device(array) for array in layout], metric
        self._points, self._charts = self._upload(points)

    def _upload(self, points: FloatArray) -> tuple[DeviceArray, DeviceArray]:
        on_device, charts = to_device(points), device_empty(points.shape[::-1])
        _write_charts.launch(len(points), *self._layout, on_device, charts)
        return on_device, charts

    def distances_from(self, sources: FloatArray) -> DeviceArray:
        points, charts = self._upload(sources)
        out = device_empty((len(sources), len(self._points)))
        block_sources = max(1, min(_BLOCK_SOURCES, _SHARED_COORDINATES // sources.shape[1]))
        blocks = -(-len(sources) // block_sources) * -(-len(self._points) // BLOCK_THREADS)
        common = (*self._layout, self._metric)
        _fill.launch(blocks * BLOCK_THREADS, *common, charts, self._charts, block_sources, out)
        _mend.launch(out.size, *common, points, self._points, out)
        return out


def pairwise_distances(
    backend: Backend, layout: Layout, metric: int, x: FloatArray, y: FloatArray, out: FloatArray
) -> None:
    if out.size:
        targets = ResidentPoints(layout, metric, y)
        for rows in spans(len(x), _SLAB_PAIRS // max(y.shape)):
            targets.distances_from(x[rows]).copy_to_host(out[rows])
