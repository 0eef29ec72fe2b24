"""Exact float64 geometry of one factor, and of a product, for both devices.

A factor's ``kind`` is the sign of its curvature. Points are on the unit model, time coordinate or
pole first. A product is a ``Layout``: factor ``f`` takes columns ``starts[f]:starts[f + 1]``.

At distance r from the origin, hyperboloid coordinates have size e^r and Minkowski products of them
cancel. So the hyperbolic formulas here use sums of positive terms and exact wedge products instead.
"""

import math
from typing import NamedTuple

from mixcurv._kernels.compile import shared
from mixcurv._kernels.elementary import fma
from mixcurv._types import FloatArray, IntArray

HYPERBOLIC, FLAT, SPHERICAL = -1, 0, 1
L2, L1, MIN = 0, 1, 2
METRIC_CODES = {"l2": L2, "l1": L1, "min": MIN}


class Layout(NamedTuple):
    kinds: IntArray
    starts: IntArray
    radii: FloatArray  # 1 for a flat factor


@shared
def dot(x: FloatArray, y: FloatArray, first: int) -> float:
    total = 0.0
    for axis in range(first, len(x)):
        total += x[axis] * y[axis]
    return total


@shared
def squared_gap(x: FloatArray, y: FloatArray, sign: float, first: int) -> float:
    """Give ‖x − sign·y‖² over the coordinates from ``first`` on."""
    total = 0.0
    for axis in range(first, len(x)):
        gap = x[axis] - sign * y[axis]
        total += gap * gap
    return total


@shared
def _determinant(a: float, b: float, c: float, d: float) -> float:
    """Give ad − bc without cancellation (Kahan's algorithm)."""
    product = b * c
    return fma(a, d, -product) - fma(b, c, -product)


@shared
def _across(x: FloatArray, u: FloatArray, v: FloatArray) -> float:
    """Give the dot product of the spatial parts of u and v at right angles to that of x."""
    pivot = 1
    for axis in range(2, len(x)):
        if abs(x[axis]) > abs(x[pivot]):
            pivot = axis
    squared_length = dot(x, x, 1)
    if squared_length == 0.0:
        return 0.0
    # Subtracting multiples of x clears the pivot, and leaves vectors far from parallel to x.
    u_dot_v = x_dot_u = x_dot_v = 0.0
    for axis in range(1, len(x)):
        u_rest = _determinant(x[pivot], x[axis], u[pivot], u[axis]) / x[pivot]
        v_rest = _determinant(x[pivot], x[axis], v[pivot], v[axis]) / x[pivot]
        u_dot_v += u_rest * v_rest
        x_dot_u += x[axis] * u_rest
        x_dot_v += x[axis] * v_rest
    return u_dot_v - x_dot_u / squared_length * x_dot_v


@shared
def sinh_half_squared(x: FloatArray, y: FloatArray) -> float:
    """Give sinh²(d/2) for two points of the hyperboloid."""
    spatial = dot(x, y, 1)
    x_squared, y_squared = dot(x, x, 1), dot(y, y, 1)
    times = x[0] * y[0]
    if spatial <= 0.0:
        times_less_one = (x_squared + y_squared) / (times + 1) + x_squared / (times + 1) * y_squared
        return (times_less_one - spatial) / 2
    scale = 2 * (1 + times + spatial)
    return squared_gap(x, y, 1.0, 1) / scale + x_squared / scale * _across(x, y, y)


@shared
def unit_distance(kind: int, x: FloatArray, y: FloatArray) -> float:
    if kind == HYPERBOLIC:
        return 2 * math.asinh(math.sqrt(sinh_half_squared(x, y)))
    chord = math.sqrt(squared_gap(x, y, 1.0, 0))
    if kind == SPHERICAL:
        return 2 * math.atan2(chord, math.sqrt(squared_gap(x, y, -1.0, 0)))
    return chord


@shared
def unit_inner(kind: int, x: FloatArray, u: FloatArray, v: FloatArray) -> float:
    """Give the inner product of two tangent vectors at x."""
    if kind != HYPERBOLIC:
        return dot(u, v, 0)
    return dot(u, v, 1) / x[0] / x[0] + dot(x, x, 1) / x[0] / x[0] * _across(x, u, v)


@shared
def settle(kind: int, x: FloatArray) -> None:
    """Put x on the manifold: recompute the time coordinate, or rescale to unit length."""
    if kind == HYPERBOLIC:
        x[0] = math.sqrt(1 + dot(x, x, 1))
    elif kind == SPHERICAL:
        length = math.sqrt(dot(x, x, 0))
        for axis in range(len(x)):
            x[axis] /= length


@shared
def cos_and_sinc(kind: int, length: float) -> tuple[float, float]:
    """Give (cos t, sin t / t), or their hyperbolic or flat counterparts."""
    if kind == FLAT or length == 0.0:
        return 1.0, 1.0
    if kind == HYPERBOLIC:
        return math.cosh(length), math.sinh(length) / length
    return math.cos(length), math.sin(length) / length


@shared
def unit_exp(kind: int, x: FloatArray, v: FloatArray, scale: float, out: FloatArray) -> None:
    """Write Exp_x(scale·v); ``out`` may be x or v."""
    along, sinc = cos_and_sinc(kind, abs(scale) * math.sqrt(unit_inner(kind, x, v, v)))
    for axis in range(len(x)):
        out[axis] = along * x[axis] + sinc * scale * v[axis]
    settle(kind, out)


@shared
def _toward(kind: int, x: FloatArray, y: FloatArray, scale: float, out: FloatArray) -> None:
    """Write a multiple of the part of y that is tangent at x, whose length is sin d, sinh d or d.

    Scaling afterwards would be too late to keep far points from overflowing.
    """
    side, versine = 1.0, 0.0
    if kind == HYPERBOLIC:
        versine = -2 * sinh_half_squared(x, y)
    elif kind == SPHERICAL:
        side = 1.0 if dot(x, y, 0) >= 0 else -1.0  # measure from x or its antipode, the nearer
        for axis in range(len(x)):
            versine -= (y[axis] - side * x[axis]) * x[axis]
    for axis in range(len(x)):
        out[axis] = scale * (y[axis] - side * x[axis]) + scale * versine * x[axis]


@shared
def unit_log(kind: int, x: FloatArray, y: FloatArray, out: FloatArray) -> float:
    """Write Log_x(y) and give the distance. At antipodes it writes zero."""
    distance = unit_distance(kind, x, y)
    _toward(kind, x, y, 1 / cos_and_sinc(kind, distance)[1] if kind == HYPERBOLIC else 1.0, out)
    if kind == SPHERICAL:
        length = math.sqrt(dot(out, out, 0))  # near the antipode, sin d has lost its digits
        stretch = distance / length if length > 0.0 else 0.0
        for axis in range(len(x)):
            out[axis] *= stretch
    return distance


@shared
def unit_geodesic(kind: int, x: FloatArray, y: FloatArray, t: float, out: FloatArray) -> None:
    if kind == SPHERICAL:
        unit_log(kind, x, y, out)
        unit_exp(kind, x, out, t, out)
        return
    # Weights on the two ends: walking from a far point towards the origin would cancel.
    distance = unit_distance(kind, x, y)
    whole = cos_and_sinc(kind, distance)[1]
    x_weight = (1 - t) * cos_and_sinc(kind, (1 - t) * distance)[1] / whole
    y_weight = t * cos_and_sinc(kind, t * distance)[1] / whole
    for axis in range(len(x)):
        out[axis] = x_weight * x[axis] + y_weight * y[axis]
    settle(kind, out)


@shared
def unit_transport(kind: int, x: FloatArray, y: FloatArray, v: FloatArray, out: FloatArray) -> None:
    """Write v, carried along the geodesic from x to y; ``out`` may not be v."""
    turn = 0.0
    if kind != FLAT:
        cos_half_squared = (
            1 + sinh_half_squared(x, y) if kind == HYPERBOLIC else squared_gap(x, y, -1.0, 0) / 4
        )
        _toward(kind, x, y, 0.5 / cos_half_squared, out)
        turn = -kind * unit_inner(kind, x, out, v)
    for axis in range(len(x)):
        out[axis] = v[axis] + turn * (x[axis] + y[axis])


@shared
def unit_tangent(
    kind: int, x: FloatArray, v: FloatArray, time_sign: float, out: FloatArray
) -> None:
    """Project v on the tangent space at x, after multiplying its time coordinate by a sign."""
    first = time_sign * v[0] if kind == HYPERBOLIC else v[0]
    normal = kind * dot(x, v, 1) + abs(kind) * x[0] * first
    out[0] = first - normal * x[0]
    for axis in range(1, len(x)):
        out[axis] = v[axis] - normal * x[axis]


@shared
def product_distance(layout: Layout, metric: int, x: FloatArray, y: FloatArray) -> float:
    total = math.inf if metric == MIN else 0.0
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        part = layout.radii[factor] * unit_distance(
            layout.kinds[factor], x[first:last], y[first:last]
        )
        if metric == MIN:
            total = min(total, part)
        else:
            total += part * part if metric == L2 else part
    return math.sqrt(total) if metric == L2 else total


@shared
def product_exp(
    layout: Layout, x: FloatArray, v: FloatArray, scale: float, out: FloatArray
) -> None:
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        unit_exp(layout.kinds[factor], x[first:last], v[first:last], scale, out[first:last])


@shared
def product_gradient(layout: Layout, x: FloatArray, ambient: FloatArray, out: FloatArray) -> None:
    """Raise an ambient gradient's index with the metric, then project it (in that order)."""
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        unit_tangent(
            layout.kinds[factor], x[first:last], ambient[first:last], -1.0, out[first:last]
        )
        for column in range(first, last):
            out[column] /= layout.radii[factor] * layout.radii[factor]


@shared
def row(rows: FloatArray, index: int) -> int:
    """Give the row of a table to use; a single row stands for every index."""
    return index if len(rows) > 1 else 0
