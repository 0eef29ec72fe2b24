"""The losses of a pair, as slopes in its distance d, written once for both devices.

Every objective has the loss on distances, at a weight that may be 0, and at most one more *term*.
A term is a named tuple of its settings at one step. Its method ``slopes(distance, pair)`` gives
the loss's slope in d, and how hard the pair presses the node's own threshold outwards.
``loss(distance, pair)`` gives what the pair costs the node, for the fit's history.
Thresholds move only if the term has a field ``threshold_rate``.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from mixcurv._kernels.compile import INLINE, shared
from mixcurv._kernels.elementary import (
    EXP_LIMIT,
    HALF,
    ONE,
    TINY,
    TWO,
    ZERO,
    clamp,
    inverse_sqrt,
    log1p,
    maximum,
    minimum,
    rough_exp,
    where,
)  # fmt: skip
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.tiles import Table, add, get
from mixcurv._kernels.trainer import (
    INVERSE_THRESHOLD,
    LOSS,
    NODE_WEIGHT,
    PAIRS,
    STRANGER,
    TERM_LOSS,
    THRESHOLD_SLOPE,
    Controls,
)  # fmt: skip

Term: TypeAlias = Any
MAX_RATIO = np.float32(8)  # a pair that is stretched further pulls no harder
_IS_KNOWN = np.float32(4 * STRANGER)
_PER_STRANGER = np.float32(1 / STRANGER)
_REMOTE = np.float32(1e30)
_ITSELF = np.float32(1e-9)
_CONTROLS = Controls._make(np.zeros(len(Controls._fields), np.float32))


class Pair(NamedTuple):
    inverse: Real  # 1/D
    share: Real  # the part of the node's mean loss for which this pair stands
    link: Real  # from the node to its partner, as the objective listed it; 0 if it is not listed
    link_back: Real
    is_listed: bool
    own: Table  # the two charts
    partner: Table


@shared
def _distance_slope(distance: Real, pair: Pair, controls: Controls, sums: Table) -> Real:
    """|r − 1|, |r² − 1| or (r − 1)² of r = d/D, with the corner rounded over a width of 1/gain."""
    ratio = distance * pair.inverse
    # While steps are longer than D, a full weight of 1/D would only shake the node.
    weight = minimum(pair.inverse, controls.max_weight)
    if controls.is_squared:
        weight *= TWO * minimum(ratio, MAX_RATIO)
        ratio *= ratio
    residual = ratio - ONE
    if controls.power > ONE:  # a square has that weight twice
        residual *= weight / maximum(pair.inverse, TINY)
    if controls.is_measuring > ZERO:
        counted = where(pair.inverse > _IS_KNOWN, pair.share, ZERO)
        size = residual * residual if controls.power > ONE else maximum(residual, ONE - ratio)
        add(sums, LOSS, counted * size)
        add(sums, PAIRS, counted)
    return clamp(residual * controls.gain, controls.limit) * weight


class Ranking(NamedTuple):
    """A soft hinge that keeps a node's neighbours, and no others, inside its threshold t.

    With s = 1 for a neighbour and −1 for others, and the excess x = s(d/t − 1), its slope in x is
    clip(½ + x/2m, 0, 1) / (1 + (fx)²), times 1 + fx for a neighbour outside, so that none is given
    up. Each end of a pair has its own t, and its own weight.
    """

    listed_weight: Any
    sampled_weight: Any
    margin: Any  # m
    fade: Any  # f: how soon a pair's force falls off, so that hopeless ones do not rule the fit
    repulsion: Any  # the weight of an intruder beside that of a stray neighbour
    threshold_rate: Any

    def slopes(self, distance: Real, pair: Pair) -> tuple[Real, Real]:
        weight = self.listed_weight if pair.is_listed else self.sampled_weight
        weights = where(pair.inverse > ZERO, weight, ZERO)
        pressure = _pressure(self, distance, pair.link, pair.own) * weights
        back = _pressure(self, distance, pair.link_back, pair.partner) * weights
        slope = pressure * (get(pair.own, NODE_WEIGHT) * get(pair.own, INVERSE_THRESHOLD))
        slope += back * get(pair.partner, NODE_WEIGHT) * get(pair.partner, INVERSE_THRESHOLD)
        return slope, pressure

    def loss(self, distance: Real, pair: Pair) -> Real:
        """Count the pairs on the wrong side of the threshold, of which the hinge is a soft form."""
        weight = self.listed_weight if pair.is_listed else self.sampled_weight
        excess = (TWO * pair.link - ONE) * (distance * get(pair.own, INVERSE_THRESHOLD) - ONE)
        is_wrong = (pair.inverse > ZERO) & (excess > ZERO)
        return where(is_wrong, weight, ZERO) * get(pair.own, NODE_WEIGHT)


@shared
def _pressure(term: Ranking, distance: Real, link: Real, chart: Table) -> Real:
    side = TWO * link - ONE
    excess = side * (distance * get(chart, INVERSE_THRESHOLD) - ONE)
    rise = minimum(maximum(excess * (HALF / term.margin) + HALF, ZERO), ONE)
    remote = excess * term.fade
    tail = ONE + link * maximum(remote, ZERO)
    return rise * maximum(side, -term.repulsion) * tail / (ONE + remote * remote)


class Map(NamedTuple):
    """t-SNE's loss, with a normaliser t for each node: Σ k/t − Σ link·log(k/t).

    The first sum is over all other nodes, and k = 1/(1 + d²/w²). There the width w may be larger,
    since a sample of strangers would seldom fall within a narrow one. Each of them beyond the
    ``frame`` also costs g(d − frame)². All of a node's terms are multiplied by its weight.
    """

    attraction: Any
    repulsion: Any
    exaggeration: Any  # of the attraction, as the points feel it
    inverse_area: Any  # 1/w²
    crowd_inverse_area: Any  # and that of the first sum
    gravity: Any  # g
    frame: Any
    threshold_rate: Any

    def slopes(self, distance: Real, pair: Pair) -> tuple[Real, Real]:
        inverse_area = self.inverse_area if pair.is_listed else self.crowd_inverse_area
        kernel, weight = (
            ONE / (ONE + distance * distance * inverse_area),
            get(pair.own, NODE_WEIGHT),
        )
        decline = kernel * distance * (TWO * inverse_area)  # of log k
        if pair.is_listed:
            pull = (pair.link + pair.link_back) * (self.attraction * self.exaggeration)
            return pull * decline * weight, ZERO * distance - pair.link * self.attraction
        count = where(is_stranger(distance, pair), self.repulsion, ZERO)
        own = kernel * get(pair.own, INVERSE_THRESHOLD)
        push = (own + kernel * get(pair.partner, INVERSE_THRESHOLD)) * decline
        # A node that a long step has thrown far out is pulled no harder, or the fit would diverge.
        beyond = minimum(maximum(distance - self.frame, ZERO), self.frame * MAX_RATIO)
        return (beyond * (TWO * TWO * self.gravity) - push) * count * weight, own * count

    def loss(self, distance: Real, pair: Pair) -> Real:
        inverse_area = self.inverse_area if pair.is_listed else self.crowd_inverse_area
        chance = get(pair.own, INVERSE_THRESHOLD) / (ONE + distance * distance * inverse_area)
        if pair.is_listed:
            return _log(chance) * pair.link * -self.attraction * get(pair.own, NODE_WEIGHT)
        beyond = maximum(distance - self.frame, ZERO)
        cost = (chance + beyond * beyond * self.gravity) * self.repulsion
        return where(is_stranger(distance, pair), cost, ZERO) * get(pair.own, NODE_WEIGHT)


class Links(NamedTuple):
    """The logistic loss of a link y at log-odds s = log t + log t′ − cd: log(1 + eˢ) − ys.

    Its slope in s is p − y. Strangers stand for all pairs, up to a chance of ``cap``. A few likely
    ones would make that estimate jump, so the chance beyond it is counted on listed pairs instead.
    """

    listed_weight: Any
    stranger_weight: Any
    steepness: Any  # c
    cap: Any
    threshold_rate: Any

    def slopes(self, distance: Real, pair: Pair) -> tuple[Real, Real]:
        against = get(pair.own, INVERSE_THRESHOLD) * get(pair.partner, INVERSE_THRESHOLD)
        chance = ONE / (ONE + against * rough_exp(distance * self.steepness))
        surprise = _surprise(self, distance, pair, chance, pair.link) * get(pair.own, NODE_WEIGHT)
        return surprise * self.steepness, surprise

    def loss(self, distance: Real, pair: Pair) -> Real:
        against = get(pair.own, INVERSE_THRESHOLD) * get(pair.partner, INVERSE_THRESHOLD)
        return HALF * _logistic_loss(self, distance, pair, against)  # the partner has the rest


class Ancestry(NamedTuple):
    """`Links` with a direction: the log-odds that a partner is an ancestor are log t − cd."""

    listed_weight: Any
    stranger_weight: Any
    steepness: Any
    cap: Any
    threshold_rate: Any

    def slopes(self, distance: Real, pair: Pair) -> tuple[Real, Real]:
        # Were the odds to stay at the exponential's limit, far nodes would swell the fit for ever.
        exponent = distance * self.steepness
        growth = where(exponent < EXP_LIMIT, rough_exp(exponent), _REMOTE)
        chance = ONE / (ONE + growth * get(pair.own, INVERSE_THRESHOLD))
        back = ONE / (ONE + growth * get(pair.partner, INVERSE_THRESHOLD))
        own = _surprise(self, distance, pair, chance, pair.link) * get(pair.own, NODE_WEIGHT)
        other = _surprise(self, distance, pair, back, pair.link_back)
        return (own + other * get(pair.partner, NODE_WEIGHT)) * self.steepness, own

    def loss(self, distance: Real, pair: Pair) -> Real:
        cost = _logistic_loss(self, distance, pair, get(pair.own, INVERSE_THRESHOLD))
        return cost * get(pair.own, NODE_WEIGHT)


@shared
def _log(value: Real) -> Real:
    size = log1p(maximum(value, ONE / maximum(value, TINY)) - ONE)
    return where(value > ONE, size, ZERO - size)


@shared
def _logistic_loss(term: Term, distance: Real, pair: Pair, against: Real) -> Real:
    """Split log(1 + eˢ) − ys between strangers and listed pairs, as the slope is."""
    odds = ONE / maximum(against * rough_exp(distance * term.steepness), TINY)
    most = term.cap / (ONE - term.cap)
    capped = log1p(minimum(odds, most)) + log1p(maximum(odds / most - ONE, ZERO)) * term.cap
    if pair.is_listed:
        return (log1p(odds) - _log(odds) * pair.link - capped) * term.listed_weight
    return where(is_stranger(distance, pair), capped * _crowd(term, pair), ZERO)


@shared
def _surprise(term: Term, distance: Real, pair: Pair, chance: Real, link: Real) -> Real:
    capped = minimum(chance, term.cap)
    if pair.is_listed:
        return (link + capped - chance) * term.listed_weight
    return where(is_stranger(distance, pair), ZERO - capped * _crowd(term, pair), ZERO)


@shared
def _crowd(term: Term, pair: Pair) -> Real:
    return minimum(pair.inverse, _IS_KNOWN) * _PER_STRANGER * term.stranger_weight


@shared
def is_stranger(distance: Real, pair: Pair) -> Any:
    return (pair.inverse > ZERO) & (pair.inverse < _IS_KNOWN) & (distance > _ITSELF)


def _slopes(self: Term, distance: Real, pair: Pair) -> tuple[Real, Real]:
    return self.slopes(distance, pair)


@overload(_slopes, jit_options=INLINE, strict=False)
def _choose_slopes(self: Any, distance: Any, pair: Any) -> Any:
    return self.instance_class.slopes


def _loss(self: Term, distance: Real, pair: Pair) -> Real:
    return self.loss(distance, pair)


@overload(_loss, jit_options=INLINE, strict=False)
def _choose_loss(self: Any, distance: Any, pair: Any) -> Any:
    return self.instance_class.loss


@shared
def pair_slope(squared: Real, pair: Pair, controls: Controls, term: Term, sums: Table) -> Real:
    """Give the whole loss's slope in d², times the pair's share."""
    inverse_distance = inverse_sqrt(squared + TINY)
    distance = squared * inverse_distance
    slope = _distance_slope(distance, pair, controls, sums)
    if term is not None and not controls.is_term_idle:  # the first is settled at compile time
        more, pressure = _slopes(term, distance, pair)
        add(sums, THRESHOLD_SLOPE, pressure * pair.share)
        slope += more
        if controls.is_measuring > ZERO:
            add(sums, TERM_LOSS, _loss(term, distance, pair) * pair.share)
    return slope * inverse_distance * (HALF * pair.share)


def _read(like: Any, row: Table, start: int) -> Any:
    return like and like._make(row[start + field] for field in range(len(like)))


@intrinsic
def _load_fields(_: Any, like: Any, row: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = builder.gep(context.make_array(row)(context, builder, values[1]).data, [values[2]])
        places = [builder.gep(data, [values[2].type(field)]) for field in range(len(like))]
        return context.make_tuple(builder, like, [builder.load(place) for place in places])

    return like(like, row, types.intp), generate


@overload(_read, jit_options=INLINE, strict=False)
def _choose_read(like: Any, row: Any, start: Any) -> Any:
    if like == types.none:
        return lambda like, row, start: None
    return lambda like, row, start: _load_fields(like, row, start)


@shared
def read_step(row: Table, term: Term) -> tuple[Controls, Term]:
    """Name the entries of a row of a `Schedule`."""
    return _read(_CONTROLS, row, 0), _read(term, row, len(_CONTROLS))
