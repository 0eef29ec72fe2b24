"""The mathematics of skip-gram training, in float32, for lanes and GPU threads alike.

In a factor of curvature K, a point at distance r from the origin is stored as its spatial
coordinates x and its *height* u = (1 − cos √K r)/K. The *cost* of two points d apart is then

    (1 − cos √K d)/K = u + u′ − K u u′ − x·x′,

which is cosh d − 1 on the unit hyperboloid, 1 − cos d on the unit sphere and d²/2 in flat space.
So no formula here asks for a factor's kind, and different kinds can share one vector of lanes.

The *words* around a centre are all scored against the same *targets*: the centre, and one draw of
negatives. A window's *slots* list its targets and then its words, and its *pairs* run word by word.
"""

from typing import NamedTuple

import numpy as np

from mixcurv._kernels.compile import shared
from mixcurv._kernels.elementary import inverse_sqrt, log1p, maximum, minimum, sqrt, where
from mixcurv._kernels.lanes import Real
from mixcurv._types import Float32Array, IntArray

SUM, COSH, DOT, PROBABILITY = 0, 1, 2, 3
SCORE_CODES = {"sum": SUM, "cosh": COSH, "dot": DOT, "probability": PROBABILITY}
BREAK = -1  # stands between sentences in a run of tokens

# Bare literals would turn a GPU's float32 arithmetic into float64.
ZERO, HALF, ONE, TWO, FOUR, SIX = (np.float32(number) for number in (0, 0.5, 1, 2, 4, 6))
_SIXTH, _QUARTER, _SIXTY_FOURTH = (np.float32(1 / number) for number in (6, 4, 64))
_TINY = np.float32(1e-12)
_SATURATED = np.float32(16)  # the sigmoid is 0 or 1 to float32 beyond this
_FARTHEST_PAIR = np.float32(8)  # bounds the slope sinh d / d of the cosh score
_NEAR_ANTIPODE = np.float32(1e-3)  # bounds the slope d / sin d on a sphere
_INVERSE_SQUARED_REACH = np.float32(1e-4)  # sinh r ≤ 100; float32 costs are noise much beyond
_PROBABILITY_FLOOR = np.float32(0.1)  # bounds the slope 1/z of log z


class Packing(NamedTuple):
    """Where factors lie in a row of the float32 table, in groups of whole vectors of lanes.

    A group interleaves ``stride`` factors: column c belongs to its factor number c % stride. Its
    first vector holds the heights, repeated to fill it, and the rest hold spatial coordinates.
    Dot-product scores have no groups.
    """

    groups: IntArray  # (first column, end column, stride) of each
    factors: IntArray  # (column of the height, first spatial column, stride, dimension) of each
    curvatures: Float32Array  # of each column's factor
    # The summed costs of rows x and y are −Σ (x·y·products + (x + y)·singles) over columns.
    products: Float32Array
    singles: Float32Array


class Model(NamedTuple):
    score: int
    theta: np.float32
    context_offset: int  # the row of the first context point: 0 when words share one table


class Batch(NamedTuple):
    """A run of text with every random choice made. Each array has a row for each token."""

    tokens: IntArray
    reaches: IntArray
    negatives: IntArray
    rates: Float32Array


@shared
def window(tokens: IntArray, position: int, reach: int) -> tuple[int, int]:
    """Give the first and last position within reach, and within the sentence."""
    first = last = position
    if tokens[position] != BREAK:
        while first > 0 and position - first < reach and tokens[first - 1] != BREAK:
            first -= 1
        while last + 1 < len(tokens) and last - position < reach and tokens[last + 1] != BREAK:
            last += 1
    return first, last


@shared
def window_row(
    tokens: IntArray, negatives: IntArray, context_offset: int, position: int, first: int, slot: int
) -> int:
    """Give the table's row for a slot of the window that starts at ``first``."""
    n_targets = negatives.shape[1] + 1
    if slot < n_targets:
        return (negatives[position, slot - 1] if slot else tokens[position]) + context_offset
    place = first + slot - n_targets
    return tokens[place + (place >= position)]


@shared
def partners(slot: int, n_targets: int, n_words: int) -> tuple[int, int, int, int]:
    """Give the range of a slot's partners, its first pair, and the gap between its pairs."""
    if slot < n_targets:
        return n_targets, n_targets + n_words, slot, n_targets
    return 0, n_targets, (slot - n_targets) * n_targets, 1


@shared
def cost(curvature: Real, height: Real, other_height: Real, spatial_product: Real) -> Real:
    return height + other_height - curvature * height * other_height - spatial_product


@shared
def squared_distance_and_slope(curvature: Real, pair_cost: Real) -> tuple[Real, Real]:
    """Give a factor's d², and the derivative of d²/2 in its cost, which is d / sin d.

    Simpson's rule for sin t / t = ∫₀¹ cos(st) ds, at t = d/2, stands in for acos and acosh.
    The distance is then right to 0.04% at d = 2, and to 0.3% at d = π.
    """
    cos_half = sqrt(maximum(ONE - HALF * curvature * pair_cost, _NEAR_ANTIPODE))
    arc_per_chord = SIX / (ONE + cos_half + FOUR * sqrt(HALF + HALF * cos_half))
    return TWO * pair_cost * arc_per_chord * arc_per_chord, arc_per_chord / cos_half


@shared
def _exp(value: Real) -> Real:
    """Raise a series for exp(value/64) to the 64th power: good to 1e-4 for values up to 16."""
    small = value * _SIXTY_FOURTH
    tail = HALF + small * _SIXTH * (ONE + small * _QUARTER)
    power = ONE + small * (ONE + small * tail)
    for _ in range(6):
        power = power * power
    return power


@shared
def weight_and_loss(kind: int, theta: Real, measure: Real, label: Real) -> tuple[Real, Real]:
    """Give the slope of a pair's log-likelihood in its closeness, and the loss.

    ``measure`` is d² for the cosh score, whose closeness is −d²/2. Otherwise it is the closeness
    itself: minus the summed costs, or the dot product. ``label`` is 1, or −1 for a negative.
    """
    if kind == PROBABILITY:
        likelihood = where(label > ZERO, measure, ONE - measure)
        bounded = minimum(maximum(likelihood, _PROBABILITY_FLOOR), ONE)
        return where(likelihood < ONE, label / bounded, ZERO), log1p(ONE / bounded - ONE)
    score, slope = measure, label
    if kind == SUM:
        score = measure + (theta - ONE)
    elif kind == COSH:
        distance = minimum(sqrt(maximum(measure, ZERO)), _FARTHEST_PAIR)
        growth = _exp(distance)
        cosh = HALF * (growth + ONE / growth)
        score = theta - cosh
        slope = label * (ONE + cosh + FOUR * sqrt(HALF + HALF * cosh)) * _SIXTH  # sinh d / d
    odds_against = _exp(minimum(maximum(ZERO - label * score, -_SATURATED), _SATURATED))
    return slope * odds_against / (ONE + odds_against), log1p(odds_against)


@shared
def step(
    curvature: Real, height: Real, total: Real, pull_height: Real, xx: Real, xp: Real, pp: Real
) -> tuple[Real, Real, Real]:
    """Step down the Riemannian gradient of a weighted sum of costs, in one factor.

    The *pull* p is the weighted sum of the partners' rows, and ``total`` the sum of the weights;
    ``xx``, ``xp`` and ``pp`` are spatial dot products. The new point has spatial coordinates
    a·x + b·p, and this gives a, b and its height. A step is at most 1 long, and at most one radius.
    """
    costs = total * height + pull_height - curvature * height * pull_height - xp
    normal = total - curvature * costs  # the tangent vector is p − normal·x
    rise = pull_height - normal * height - costs
    squared = maximum(pp - normal * (TWO * xp - normal * xx) + curvature * rise * rise, ZERO)
    sharpness = maximum(maximum(curvature, ZERO - curvature), ONE)
    of_pull = inverse_sqrt(maximum(squared * sharpness, ONE))
    cosine = ONE - HALF * curvature * squared * of_pull * of_pull  # Exp, to second order
    of_point = cosine - of_pull * normal
    spatial = maximum(
        of_point * (of_point * xx + TWO * of_pull * xp) + of_pull * of_pull * pp, ZERO
    )

    # Settle on the manifold: rescale a sphere's point, and recompute any other's height.
    pole = cosine * (ONE - curvature * height) - curvature * of_pull * rise
    on_sphere = curvature > ZERO
    overreach = maximum(ZERO - curvature * spatial * _INVERSE_SQUARED_REACH, ONE)
    length = maximum(pole * pole + curvature * spatial, _TINY)
    shrink = inverse_sqrt(where(on_sphere, length, overreach))
    spatial = spatial * shrink * shrink
    time = sqrt(maximum(ONE - curvature * spatial, ONE))
    height = where(on_sphere, ONE - pole * shrink, spatial) / where(
        on_sphere, curvature, ONE + time
    )
    return of_point * shrink, of_pull * shrink, height
