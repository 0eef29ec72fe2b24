"""All distances between two sets of points, sixteen at a time and exact to rounding.

Every factor's distance follows from a Euclidean gap: between Poincaré coordinates, between points
of the sphere, or in flat space. Where rounding has eaten a Poincaré gap, the pair is done again by
the scalar formula.
"""

import math

import numpy as np

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.elementary import log1p, maximum, minimum, polynomial, sqrt, where
from mixcurv._kernels.lanes import WIDTH, Real, any_lane, load, repeat, store
from mixcurv._kernels.manifold import (
    FLAT,
    HYPERBOLIC,
    L2,
    MIN,
    Layout,
    product_distance,
)
from mixcurv._types import FloatArray

# asin(s)/s in s² on [0, ½], to 1e-16 (a Chebyshev fit, lowest power first).
_ASIN = (
    1.0, 0.16666666666664987, 0.07500000000401816, 0.044642856762615, 0.030381963396751827,
    0.022371584779320355, 0.017364281439103527, 0.01380344589589198, 0.013191002571753903,
    -0.002601537848299688, 0.07871611357002127, -0.2968705430689824, 1.0082016650534187,
    -2.4908808126226116, 4.6420689099888435, -6.229299875397985, 5.7579408313146985,
    -3.278933156739812, 0.8892904367638688,
)  # fmt: skip
_TRUSTED_GAP = 1e-7  # squared, as a share of the point's squared length: an error below 1e-12
_LARGEST_TIME = 1e60  # past this, products of four time coordinates could overflow
_TILE = 16 * WIDTH  # targets whose coordinates stay in the first-level cache
_TASK_COORDINATES = 2**23


@shared
def _write_chart(layout: Layout, point: FloatArray, out: FloatArray) -> None:
    """Copy a point, with Poincaré coordinates and (1 + time)/2 for each hyperbolic factor."""
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        is_ball = layout.kinds[factor] == HYPERBOLIC
        shrink = 1 / (1 + point[first]) if is_ball else 1.0
        for column in range(first, last):
            out[column] = point[column] * shrink
        if is_ball:
            out[first] = (1 + point[first]) / 2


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
    if kind == HYPERBOLIC:
        squared_length = 0.0
        for column in range(first + 1, last):
            squared_length += source[column] * source[column]
        trusted = _TRUSTED_GAP * squared_length if source[first] < _LARGEST_TIME else math.inf
        for lane in range(0, count, WIDTH):
            gap = _squared_gaps(source, tile, lane, first + 1, last, 1.0)
            weight = load(tile, (first, lane))
            half_squared = gap * weight * source[first]  # sinh²(d/2)
            distance = log1p(2 * (half_squared + sqrt(half_squared * (half_squared + 1))))
            distance = where(weight < _LARGEST_TIME, distance, math.nan)
            store(out, lane, where(gap < trusted, math.nan, distance))
    elif kind == FLAT:
        for lane in range(0, count, WIDTH):
            store(out, lane, sqrt(_squared_gaps(source, tile, lane, first, last, 1.0)))
    else:
        for lane in range(0, count, WIDTH):
            near = _squared_gaps(source, tile, lane, first, last, 1.0)
            far = 4 - near
            if any_lane(far < 0.01):  # that difference has lost digits
                far = where(far < 0.01, _squared_gaps(source, tile, lane, first, last, -1.0), far)
            shorter = minimum(near, far)
            arc = sqrt(shorter) * polynomial(shorter * 0.25, _ASIN)
            store(out, lane, where(far < near, math.pi - arc, arc))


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
    parts, totals, check = scratch[0], scratch[1], repeat(0.0)
    for index in range(len(x)):
        _write_chart(layout, x[index], sources[index])
    for start in range(0, len(y), _TILE):
        count = min(_TILE, len(y) - start)
        for target in range(count):
            _write_chart(layout, y[start + target], tile[:, target])
        for index in range(len(x)):
            check = repeat(0.0)
            for factor in range(len(layout.kinds)):
                first, last = layout.starts[factor], layout.starts[factor + 1]
                kind = layout.kinds[factor]
                _write_unit_distances(kind, first, last, sources[index], tile, count, parts)
                for lane in range(0, count, WIDTH):
                    part = load(parts, lane) * layout.radii[factor]
                    total = part * part if metric == L2 else part
                    if factor > 0:
                        before = load(totals, lane)
                        # Adding zero times each keeps a NaN, which `minimum` would drop.
                        least = minimum(before, part) + 0 * (before + part)
                        total = least if metric == MIN else before + total
                    store(totals, lane, total)
            for lane in range(0, count, WIDTH):
                total = load(totals, lane)
                check += total
                store(totals, lane, sqrt(total) if metric == L2 else total)
            written = out[index, first_target + start : first_target + start + count]
            for target in range(count):
                written[target] = totals[target]
            if any_lane(maximum(check, -1.0) < 0):
                for target in range(count):
                    if math.isnan(written[target]):
                        written[target] = product_distance(
                            layout, metric, x[index], y[start + target]
                        )


def pairwise_distances(
    backend: Backend, layout: Layout, metric: int, x: FloatArray, y: FloatArray, out: FloatArray
) -> None:
    n_columns = x.shape[1]

    def run(task: tuple[slice, slice]) -> None:
        rows, targets = task
        sources, tile = np.empty_like(x[rows]), np.zeros((n_columns, _TILE))
        scratch = np.empty((2, _TILE))
        _fill(layout, metric, x[rows], y[targets], sources, tile, scratch, out[rows], targets.start)

    task_pairs = _TASK_COORDINATES // n_columns
    task_rows = max(64, task_pairs // max(len(y), 1))
    task_targets = max(_TILE, task_pairs // 64)
    backend.map(
        run,
        [(rows, part) for rows in spans(len(x), task_rows) for part in spans(len(y), task_targets)],
    )
