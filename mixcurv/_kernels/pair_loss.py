"""The loss of a pair of nodes and its gradient, in float32, for both devices.

In each factor everything follows from q, the squared half chord: sinh²(δ/2), sin²(δ/2) or δ²/4
for a distance δ on the unit model. The approximations here serve training only.
"""

from typing import TypeAlias

import numpy as np

from mixcurv._kernels.compile import shared
from mixcurv._kernels.elementary import inverse_sqrt, log1p, maximum, minimum, polynomial, where
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.manifold import HYPERBOLIC, SPHERICAL
from mixcurv._kernels.tiles import Table, add, get, put
from mixcurv._kernels.trainer import (
    APART,
    BALL_HEAD,
    CONFORMAL,
    DRIFT,
    FADE,
    GAIN,
    INVERSE_THRESHOLD,
    IS_MEASURING,
    IS_SQUARED,
    LIMIT,
    LOSS,
    MARGIN,
    MAX_WEIGHT,
    NEAR_SAMPLES,
    NO_PATH,
    PAIRS,
    POWER,
    RANK_WEIGHT,
    REPULSION,
    SUMS_HEAD,
    THRESHOLD_SLOPE,
    NearPairs,
    Plan,
)

# For each end of a pair, +1 if the other end is its neighbour and −1 if not; then a weight.
Ranks: TypeAlias = tuple[Real, Real, Real]

# A bare literal would turn a GPU's float32 into float64.
ZERO, QUARTER, HALF, ONE, TWO, FOUR = (np.float32(value) for value in (0, 0.25, 0.5, 1, 2, 4))
TINY = np.float32(1e-24)  # keeps a root's inverse finite for coincident points
MAX_RATIO = np.float32(8)  # a pair that is stretched further pulls no harder
_ANTIPODE = np.float32(1e-8)  # the least cos²(δ/2)
_HAS_PATH = np.float32(2 * NO_PATH)
# acos(c)/√(1 − c²) on [0, 1], to 4e-6 (a Chebyshev fit, lowest power first).
_ARC_OVER_CHORD = tuple(
    np.array([1.5707917, -0.9995424, 0.7777224, -0.6160572, 0.4179156, -0.1924749, 0.0416472], "f4")
)
# Rows of a pair's notes on one factor; the differences of all coordinates follow the last factor.
_PULL, _OUTWARD, _BEND, NOTES_PER_FACTOR = range(4)


@shared
def clamp(value: Real, limit: Real) -> Real:
    return minimum(maximum(value, -limit), limit)


@shared
def _measure_ball(
    own: Table,
    partner: Table,
    chart: int,
    dim: int,
    squared_radius: float,
    is_measuring: bool,
    notes: Table,
    note: int,
    gaps: int,
) -> Real:
    """Give a hyperbolic factor's squared distance, and note what its gradient needs."""
    own_scale, scale = get(own, chart + CONFORMAL), get(partner, chart + CONFORMAL)
    squared_gap = scale * TINY
    for axis in range(dim):
        high = chart + BALL_HEAD + 2 * axis
        gap = (get(own, high) - get(partner, high)) + (get(own, high + 1) - get(partner, high + 1))
        put(notes, gaps + axis, gap)
        squared_gap += gap * gap
    chord = squared_gap * scale * own_scale
    half_sinh_squared = chord * chord + chord
    inverse = inverse_sqrt(half_sinh_squared)
    half_expm1 = half_sinh_squared * inverse + chord
    distance = log1p(TWO * half_expm1)
    scaled = distance * squared_radius
    slope = scaled * (inverse + inverse)
    squared = scaled * distance
    put(notes, note + _PULL, slope * scale)
    put(notes, note + _OUTWARD, slope * chord)
    if is_measuring:
        own_drift, drift = get(own, chart + DRIFT), get(partner, chart + DRIFT)
        growth = chord * (own_drift * (TWO * own_scale - ONE) + drift * (TWO * scale - ONE))
        growth += (own_drift - drift) * (own_scale - scale)
        put(notes, note + _BEND, TWO * squared - slope * growth)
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
    notes: Table,
    note: int,
    gaps: int,
) -> Real:
    gap = get(own, chart) - get(partner, chart)
    put(notes, gaps, gap)
    squared_gap = gap * gap
    for axis in range(1, width):
        gap = get(own, chart + axis) - get(partner, chart + axis)
        put(notes, gaps + axis, gap)
        squared_gap += gap * gap
    if kind != SPHERICAL:
        return squared_gap
    cos_squared = maximum(ONE - QUARTER * squared_gap, _ANTIPODE)
    secant = inverse_sqrt(cos_squared)
    stretch = polynomial(cos_squared * secant, _ARC_OVER_CHORD)
    scaled = stretch * squared_radius
    pull = scaled * (secant + secant)
    squared = scaled * stretch * squared_gap
    put(notes, note + _PULL, pull)
    if is_measuring:
        heights = get(own, chart) + get(partner, chart)
        put(notes, note + _BEND, TWO * squared - HALF * pull * squared_gap * heights)
    return squared


@shared
def measure_factor(
    place: tuple[int, int, int, int, int],
    n_factors: int,
    radius: float,
    own: Table,
    partner: Table,
    is_measuring: bool,
    notes: Table,
) -> Real:
    """Give one factor's squared distance. ``place`` is its (index, kind, start, width, chart)."""
    factor, kind, start, width, chart = place
    note, gaps = NOTES_PER_FACTOR * factor, NOTES_PER_FACTOR * n_factors + start
    if kind == HYPERBOLIC:
        return _measure_ball(
            own, partner, chart, width, radius * radius, is_measuring, notes, note, gaps
        )
    return _measure_sphere_or_flat(
        kind, own, partner, chart, width, radius * radius, is_measuring, notes, note, gaps
    )


@shared
def pull_factor(
    place: tuple[int, int, int, int, int],
    n_factors: int,
    slope: Real,
    is_measuring: bool,
    notes: Table,
    sums: Table,
) -> None:
    """Add one factor's share of a pair's gradient, given the loss's slope in d²."""
    factor, kind, start, width, _ = place
    note, gaps = NOTES_PER_FACTOR * factor, NOTES_PER_FACTOR * n_factors + start
    pull = slope * get(notes, note + _PULL) if kind else slope + slope
    for axis in range(width):
        add(sums, SUMS_HEAD + 2 * n_factors + start + axis, pull * get(notes, gaps + axis))
    if kind == HYPERBOLIC:
        add(sums, SUMS_HEAD + n_factors + factor, slope * get(notes, note + _OUTWARD))
    if is_measuring and kind:
        add(sums, SUMS_HEAD + factor, slope * get(notes, note + _BEND))


@shared
def _distance_slope(
    distance: Real, inverse: Real, share: Real, controls: Table, is_measuring: bool, sums: Table
) -> Real:
    """Give the slope in d of the loss on d/D, with its corner rounded."""
    ratio = distance * inverse
    # While steps are longer than D, a full weight of 1/D would only shake the node.
    weight = minimum(inverse, controls[MAX_WEIGHT])
    if controls[IS_SQUARED]:
        weight *= TWO * minimum(ratio, MAX_RATIO)
        ratio *= ratio
    residual = ratio - ONE
    if is_measuring:
        counted = where(inverse > _HAS_PATH, share, ZERO)
        size = residual * residual if controls[POWER] > ONE else maximum(residual, ONE - ratio)
        add(sums, LOSS, counted * size)
        add(sums, PAIRS, counted)
    return clamp(residual * controls[GAIN], controls[LIMIT]) * weight


@shared
def _pressure(distance: Real, side: Real, node: Table, controls: Table) -> Real:
    """Give the ranking loss's slope in d over one node's threshold.

    It rises across the margin, then fades, so that hopeless pairs do not rule the fit.
    """
    excess = side * (distance * get(node, INVERSE_THRESHOLD) - ONE)
    rise = minimum(maximum(excess * (HALF / controls[MARGIN]) + HALF, ZERO), ONE)
    remote = excess * controls[FADE]
    return rise * maximum(side, -controls[REPULSION]) / (ONE + remote * remote)


@shared
def _ranking_slope(
    distance: Real,
    inverse: Real,
    share: Real,
    ranks: Ranks,
    own: Table,
    partner: Table,
    controls: Table,
    sums: Table,
) -> Real:
    """Give the slope in d of a hinge that keeps neighbours, and no others, inside a threshold.

    Each node has its own threshold, so a pair counts once for each end.
    """
    own_side, side, weight = ranks
    weight = where(inverse > _HAS_PATH, weight, where(inverse > ZERO, controls[APART], ZERO))
    own_part = _pressure(distance, own_side, own, controls) * weight
    part = _pressure(distance, side, partner, controls) * weight
    add(sums, THRESHOLD_SLOPE, own_part * share)
    own_part *= get(own, RANK_WEIGHT) * get(own, INVERSE_THRESHOLD)
    return own_part + part * get(partner, RANK_WEIGHT) * get(partner, INVERSE_THRESHOLD)


@shared
def pair_slope(
    squared: Real,
    inverse: Real,
    share: Real,
    ranks: Ranks | None,
    own: Table,
    partner: Table,
    controls: Table,
    is_measuring: bool,
    sums: Table,
) -> Real:
    """Give the loss's slope in d², times the ``share`` of pairs for which this one stands."""
    inverse_distance = inverse_sqrt(squared + TINY)
    distance = squared * inverse_distance
    slope = _distance_slope(distance, inverse, share, controls, is_measuring, sums)
    if ranks is not None:
        slope += _ranking_slope(distance, inverse, share, ranks, own, partner, controls, sums)
    return slope * inverse_distance * (HALF * share)


@shared
def factor_place(plan: Plan, factor: int) -> tuple[int, int, int, int, int]:
    start = plan.starts[factor]
    width = plan.starts[factor + 1] - start
    return factor, plan.kinds[factor], start, width, plan.chart_starts[factor]


@shared
def visit_pair(
    plan: Plan,
    radii: Table,
    controls: Table,
    ranks: Ranks | None,
    partner: Table,
    inverse: Real,
    share: Real,
    own: Table,
    notes: Table,
    sums: Table,
) -> None:
    """Add a pair's loss and gradient to the sums of its ``own`` end."""
    n_factors, is_measuring = len(plan.kinds), controls[IS_MEASURING] > ZERO
    squared = inverse * ZERO
    for factor in range(n_factors):
        squared += measure_factor(
            factor_place(plan, factor), n_factors, radii[factor], own, partner, is_measuring, notes
        )
    slope = pair_slope(squared, inverse, share, ranks, own, partner, controls, is_measuring, sums)
    for factor in range(n_factors):
        pull_factor(factor_place(plan, factor), n_factors, slope, is_measuring, notes, sums)


@shared
def near_pair(
    near: NearPairs, node: int, turn: int, slot: int, n_nodes: int
) -> tuple[int, tuple[Real, Real, Real, Real]]:
    """Give a partner with its 1/D, its share and the two sides; the node itself for an idle slot.

    Each node goes round its list, ``NEAR_SAMPLES`` in a step.
    """
    first, count = near.offsets[node], near.offsets[node + 1] - near.offsets[node]
    if slot >= count:
        return node, (ZERO, ZERO, ONE, ONE)
    entry = first + np.uint32(turn * NEAR_SAMPLES + slot) % np.uint32(count)
    share = np.float32(max(count, NEAR_SAMPLES)) / np.float32(NEAR_SAMPLES * n_nodes)
    own_side, side = (
        (ONE if near.roles[entry] & 1 else -ONE),
        (ONE if near.roles[entry] & 2 else -ONE),
    )
    return near.partners[entry], (near.inverses[entry], share, own_side, side)
