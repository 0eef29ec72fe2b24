"""Quick distances for many pairs, on either device, with a relative error below 1e-12.

A point's *chart* has Poincaré coordinates in each hyperbolic factor, so that every distance
follows from a Euclidean gap. Where rounding has eaten that gap the formulas give NaN, and the pair
is done again by `careful_distance`. Exchanging two points changes no bit of their distance.
"""

import math

from mixcurv._kernels.compile import shared
from mixcurv._kernels.elementary import fma, log1p, minimum, polynomial, sqrt, where
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.manifold import HYPERBOLIC, L2, MIN, Layout, dot, product_distance
from mixcurv._types import FloatArray

# asin(s)/s in s² on [0, ½], to 1e-16 (a Chebyshev fit, lowest power first).
_ASIN = (
    1.0, 0.16666666666664987, 0.07500000000401816, 0.044642856762615, 0.030381963396751827,
    0.022371584779320355, 0.017364281439103527, 0.01380344589589198, 0.013191002571753903,
    -0.002601537848299688, 0.07871611357002127, -0.2968705430689824, 1.0082016650534187,
    -2.4908808126226116, 4.6420689099888435, -6.229299875397985, 5.7579408313146985,
    -3.278933156739812, 0.8892904367638688,
)  # fmt: skip
_TRUSTED_GAP = 1e-7  # squared, as a share of the sum of the points' squared lengths
_LARGEST_SQUARABLE = 1e150


@shared
def write_chart(layout: Layout, point: FloatArray, out: FloatArray) -> None:
    """Write a point's chart. A time coordinate gives way to the *height* (time − 1)/2."""
    for factor in range(len(layout.kinds)):
        first, last = layout.starts[factor], layout.starts[factor + 1]
        is_ball = layout.kinds[factor] == HYPERBOLIC
        shrink = 1 / (1 + point[first]) if is_ball else 1.0
        for column in range(first, last):
            out[column] = point[column] * shrink
        if is_ball:
            out[first] = dot(point[first:last], point[first:last], 1) * shrink / 2


@shared
def ball_distance(squared_gap: Real, height: Real, other_height: Real) -> Real:
    """Give the unit hyperbolic distance, or NaN where it needs more care."""
    both, either = height * other_height, height + other_height
    half_squared = squared_gap * (both + either + 1)  # sinh²(d/2)
    distance = log1p(2 * (half_squared + sqrt(half_squared * (half_squared + 1))))
    distance = where(half_squared < _LARGEST_SQUARABLE, distance, math.nan)
    return where(half_squared < _TRUSTED_GAP * (2 * both + either), math.nan, distance)


@shared
def arc_distance(near: Real, far: Real) -> Real:
    """Give the angle between unit vectors x and y from ‖x − y‖² and ‖x + y‖²."""
    shorter = minimum(near, far)
    arc = sqrt(shorter) * polynomial(shorter * 0.25, _ASIN)
    return where(far < near, math.pi - arc, arc)


@shared
def combine(metric: int, total: Real, part: Real) -> Real:
    """Take one more factor's distance into a total, which for ℓ2 is a square. NaN stays NaN."""
    if metric == MIN:
        return where(total < part, total, part + 0 * total)
    # Left to itself, LLVM may fuse this in some turns of a loop and not in others.
    return fma(part, part, total) if metric == L2 else total + part


@shared
def empty_total(metric: int) -> float:
    return 1e308 if metric == MIN else 0.0  # finite, since `combine` multiplies it by zero


@shared
def careful_distance(layout: Layout, metric: int, x: FloatArray, y: FloatArray) -> float:
    for column in range(len(x)):
        if x[column] != y[column]:
            lower, higher = (x, y) if x[column] < y[column] else (y, x)
            return product_distance(layout, metric, lower, higher)
    return 0.0
