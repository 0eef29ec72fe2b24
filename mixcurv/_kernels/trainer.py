"""The data of a fit, as the kernels of both devices see it. Lengths are in mean distances.

A node's *position* is float64: Poincaré coordinates in a hyperbolic factor, a unit vector in a
spherical one. Its *chart* is the float32 copy from which distances are computed. There each
Poincaré coordinate is a sum of two floats, since one fails beyond a radius of about 12.
"""

from typing import Any, NamedTuple

import numpy as np

# The first rows of a chart; each factor's rows follow.
INVERSE_THRESHOLD, RANK_WEIGHT, CHART_HEAD = range(3)
# The first rows of a hyperbolic factor in a chart: 1/(1 − |u|²), and how the node follows a change
# of curvature. Then come the high and the low part of each coordinate.
CONFORMAL, DRIFT, BALL_HEAD = range(3)

# A node's float32 traits; its momentum follows.
MOBILITY, SECOND_MOMENT, THRESHOLD, THRESHOLD_MOMENT, IMPORTANCE, MOMENTUM = range(6)

# Rows of the sums that a node gathers from its partners in one step. Three runs of rows follow:
# a factor's derivative in log radius, its pull along the node's own position, and the gradient.
LOSS, PAIRS, THRESHOLD_SLOPE, SUMS_HEAD = range(4)

# Rows of the factors' own table.
RADIUS, RADIUS_MOMENTUM, RADIUS_MOMENT, SWELL, N_FACTOR_ROWS = range(5)

# Columns of the schedule, which has a row for each step.
(
    RATE,  # the length of a step
    MOMENTUM_BLEND,  # the newest gradient's share of the momentum
    MOMENT_BLEND,  # and of the second moment; 0 turns Adam's scaling off
    GAIN,  # the loss's slope is the residual times this,
    LIMIT,  # up to this
    MAX_WEIGHT,  # the most that 1/D may count for
    POWER,  # the loss is |residual| to this power, 1 or 2
    IS_SQUARED,  # whether the residual is (d/D)² − 1
    NEAR_RANKING,  # the weight of the ranking loss for near pairs,
    FAR_RANKING,  # for others,
    APART,  # and for those with no path
    MARGIN,  # its soft margin, as a share of the threshold
    FADE,  # how soon it gives up on a pair beyond that
    REPULSION,  # the weight of an intruder beside that of a stray neighbour
    THRESHOLD_RATE,
    IS_MEASURING,  # whether this step sums the loss and moves the radii
    RADIUS_RATE,
    RADIUS_MOMENT_BLEND,
    N_CONTROLS,
) = range(19)

# A pair is described by 1/D. Zero leaves it out, and this value stands for a pair with no path.
NO_PATH = np.float32(1e-30)
BATCH = 32  # sources in a step, and fewer only if there are fewer nodes
NEAR_SAMPLES = 16  # how many of its near pairs a node visits in a step


class Plan(NamedTuple):
    """Where each factor lies in a position and in a chart."""

    kinds: Any
    starts: Any
    chart_starts: Any
    reach: float  # no point goes further than this from the origin of a unit hyperbolic factor
    wall: float  # the squared Poincaré length at that distance


class NearPairs(NamedTuple):
    """The pairs that are visited far more often than others, as rows of a sparse matrix."""

    offsets: Any
    partners: Any
    inverses: Any
    roles: Any  # 1 if the partner is the node's neighbour, plus 2 if the node is the partner's


class State(NamedTuple):
    """All that changes during a fit, on the host."""

    positions: Any  # (nodes, coordinates) float64
    traits: Any  # (nodes, MOMENTUM + coordinates) float32
    factors: Any  # (N_FACTOR_ROWS, factors) float32
