"""The distance of a pair of nodes and the gradient of its loss, in float32, for both devices.

In each factor everything follows from q, the squared half chord: sinh²(δ/2), sin²(δ/2) or δ²/4
for a distance δ on the unit model. The approximations here serve training only.
"""

from typing import Any

import numpy as np

from mixcurv._kernels.compile import shared
from mixcurv._kernels.elementary import (
    HALF,
    ONE,
    QUARTER,
    TINY,
    TWO,
    ZERO,
    inverse_sqrt,
    log1p,
    maximum,
    polynomial,
)  # fmt: skip
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.losses import Pair, Term, pair_slope
from mixcurv._kernels.manifold import HYPERBOLIC, SPHERICAL
from mixcurv._kernels.tiles import Table, add, get, put
from mixcurv._kernels.trainer import (
    BALL_HEAD,
    CONFORMAL,
    DRIFT,
    LISTED_SAMPLES,
    SUMS_HEAD,
    Controls,
    ListedPairs,
    Plan,
)  # fmt: skip

_ANTIPODE = np.float32(1e-8)  # the least cos²(δ/2)
# acos(c)/√(1 − c²) on [0, 1], to 4e-6 (a Chebyshev fit, lowest power first).
_ARC_OVER_CHORD = tuple(
    np.array([1.5707917, -0.9995424, 0.7777224, -0.6160572, 0.4179156, -0.1924749, 0.0416472], "f4")
)
# What a factor saves for the gradient. The differences of all coordinates follow the last factor.
_PULL, _OUTWARD, _RADIUS_SLOPE, SAVED_PER_FACTOR = range(4)


@shared
def _measure_ball(
    own: Table,
    partner: Table,
    chart: int,
    dim: int,
    squared_radius: float,
    is_measuring: bool,
    saved: Table,
    row: int,
    gaps: int,
) -> Real:
    """Give a hyperbolic factor's squared distance, and save what its gradient needs."""
    own_scale, scale = get(own, chart + CONFORMAL), get(partner, chart + CONFORMAL)
    squared_gap = scale * TINY
    for axis in range(dim):
        high = chart + BALL_HEAD + 2 * axis
        gap = (get(own, high) - get(partner, high)) + (get(own, high + 1) - get(partner, high + 1))
        put(saved, gaps + axis, gap)
        squared_gap += gap * gap
    chord = squared_gap * scale * own_scale
    half_sinh_squared = chord * chord + chord
    inverse = inverse_sqrt(half_sinh_squared)
    half_expm1 = half_sinh_squared * inverse + chord
    distance = log1p(TWO * half_expm1)
    scaled = distance * squared_radius
    slope = scaled * (inverse + inverse)
    squared = scaled * distance
    put(saved, row + _PULL, slope * scale)
    put(saved, row + _OUTWARD, slope * chord)
    if is_measuring:
        own_drift, drift = get(own, chart + DRIFT), get(partner, chart + DRIFT)
        growth = chord * (own_drift * (TWO * own_scale - ONE) + drift * (TWO * scale - ONE))
        growth += (own_drift - drift) * (own_scale - scale)
        put(saved, row + _RADIUS_SLOPE, TWO * squared - slope * growth)
    return squared


@shared
def _measure_sphere_or_flat(
    kind: int,
    own: Table,
    partner: Table,
    chart: int,
    width: int,
    squared_radius: float,
    is_measuring: bool,
    saved: Table,
    row: int,
    gaps: int,
) -> Real:
    gap = get(own, chart) - get(partner, chart)
    put(saved, gaps, gap)
    squared_gap = gap * gap
    for axis in range(1, width):
        gap = get(own, chart + axis) - get(partner, chart + axis)
        put(saved, gaps + axis, gap)
        squared_gap += gap * gap
    if kind != SPHERICAL:
        return squared_gap
    cos_squared = maximum(ONE - QUARTER * squared_gap, _ANTIPODE)
    secant = inverse_sqrt(cos_squared)
    stretch = polynomial(cos_squared * secant, _ARC_OVER_CHORD)
    scaled = stretch * squared_radius
    pull = scaled * (secant + secant)
    squared = scaled * stretch * squared_gap
    put(saved, row + _PULL, pull)
    if is_measuring:
        heights = get(own, chart) + get(partner, chart)
        put(saved, row + _RADIUS_SLOPE, TWO * squared - HALF * pull * squared_gap * heights)
    return squared


@shared
def measure_factor(
    place: tuple[int, int, int, int, int],
    n_factors: int,
    radius: float,
    own: Table,
    partner: Table,
    is_measuring: bool,
    saved: Table,
) -> Real:
    """Give one factor's squared distance. ``place`` is its (index, kind, start, width, chart)."""
    factor, kind, start, width, chart = place
    row, gaps = SAVED_PER_FACTOR * factor, SAVED_PER_FACTOR * n_factors + start
    if kind == HYPERBOLIC:
        return _measure_ball(
            own, partner, chart, width, radius * radius, is_measuring, saved, row, gaps
        )
    return _measure_sphere_or_flat(
        kind, own, partner, chart, width, radius * radius, is_measuring, saved, row, gaps
    )


@shared
def pull_factor(
    place: tuple[int, int, int, int, int],
    n_factors: int,
    slope: Real,
    is_measuring: bool,
    saved: Table,
    sums: Table,
) -> None:
    """Add one factor's share of a pair's gradient, given the loss's slope in d²."""
    factor, kind, start, width, _ = place
    row, gaps = SAVED_PER_FACTOR * factor, SAVED_PER_FACTOR * n_factors + start
    pull = slope * get(saved, row + _PULL) if kind else slope + slope
    for axis in range(width):
        add(sums, SUMS_HEAD + 2 * n_factors + start + axis, pull * get(saved, gaps + axis))
    if kind == HYPERBOLIC:
        add(sums, SUMS_HEAD + n_factors + factor, slope * get(saved, row + _OUTWARD))
    if is_measuring and kind:
        add(sums, SUMS_HEAD + factor, slope * get(saved, row + _RADIUS_SLOPE))


@shared
def factor_place(plan: Plan, factor: int) -> tuple[int, int, int, int, int]:
    start = plan.starts[factor]
    width = plan.starts[factor + 1] - start
    return factor, plan.kinds[factor], start, width, plan.chart_starts[factor]


@shared
def visit_pair(
    plan: Plan, radii: Table, controls: Controls, term: Term, pair: Pair, saved: Table, sums: Table
) -> None:
    """Add a pair's loss and gradient to the sums of its own end."""
    n_factors, is_measuring = len(plan.kinds), controls.is_measuring > ZERO
    squared = pair.inverse * ZERO
    for factor in range(n_factors):
        place = factor_place(plan, factor)
        squared += measure_factor(
            place, n_factors, radii[factor], pair.own, pair.partner, is_measuring, saved
        )
    slope = pair_slope(squared, pair, controls, term, sums)
    for factor in range(n_factors):
        pull_factor(factor_place(plan, factor), n_factors, slope, is_measuring, saved, sums)


@shared
def listed_turn(listed: ListedPairs, node: int, turn: int) -> tuple[Any, Any, Any, Real]:
    """Give a node's pairs for this step, as a range of entries, and the share of each.

    Each node goes round its list, ``LISTED_SAMPLES`` in a step. Where it goes past the end, the
    range stops there, and the third number is how many at its start give way to the list's first.
    """
    first, last = listed.offsets[node], listed.offsets[node + 1]
    count = max(last - first, LISTED_SAMPLES)
    at = first + np.int64(np.uint32(turn * LISTED_SAMPLES) % np.uint32(count))
    begin = max(min(at, last - LISTED_SAMPLES), first)
    share = np.float32(count) / np.float32(LISTED_SAMPLES * listed.n_sources)
    return begin, min(begin + LISTED_SAMPLES, last), at - begin, share
