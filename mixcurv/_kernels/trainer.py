"""The data of a fit, as the kernels of both devices see it. Lengths are in mean distances.

A node's *position* is float64: Poincaré coordinates in a hyperbolic factor, a unit vector in a
spherical one. Its *chart* is the float32 copy from which distances are computed. There each
Poincaré coordinate is a sum of two floats, since one fails beyond a radius of about 12.
"""

from typing import Any, NamedTuple

import numpy as np

# The first rows of a chart; each factor's rows follow.
INVERSE_THRESHOLD, NODE_WEIGHT, CHART_HEAD = range(3)
# The first rows of a hyperbolic factor in a chart: 1/(1 − |u|²), and how the node follows a change
# of curvature. Then come the high and the low part of each coordinate.
CONFORMAL, DRIFT, BALL_HEAD = range(3)
# Rows of the sums that a node gathers from its partners in one step. Three runs of rows follow:
# a factor's derivative in log radius, its pull along the node's own position, and the gradient.
LOSS, PAIRS, TERM_LOSS, THRESHOLD_SLOPE, SUMS_HEAD = range(5)
# Rows of the two tables of `State.pack`.
MOBILITY, SECOND_MOMENT, THRESHOLD, THRESHOLD_MOMENT, WEIGHT, MOMENTUM = range(6)
RADIUS, RADIUS_MOMENTUM, RADIUS_MOMENT, RADIUS_STEP = range(4)

# A step's batch has a column for each source: its row of the table of distances, and its node.
TABLE_ROW, SOURCE_NODE = range(2)
OWN_COMPONENT = -1  # in place of a node: each component has a source of its own in that row
# A pair is described by 1/D. Zero leaves it out, and this value marks a stranger, whose distance
# is not known. Up to twice the value weighs the stranger accordingly.
STRANGER = np.float32(1e-30)
LISTED_SAMPLES = 16  # the most listed pairs that a node visits in a step


class Plan(NamedTuple):
    """Where each factor lies in a position and in a chart."""

    kinds: Any
    starts: Any
    chart_starts: Any
    reach: float  # no point goes further than this from the origin of a unit hyperbolic factor
    max_squared_norm: float  # of Poincaré coordinates at that distance


class ListedPairs(NamedTuple):
    """The pairs that are visited far more often than others, as rows of a sparse matrix."""

    offsets: Any
    partners: Any
    values: Any  # a row for each pair: 1/D, the link to the partner, and the link back
    n_sources: int  # a node's loss is a mean over this many pairs


class Components(NamedTuple):
    """The sources of a graph that is not connected."""

    labels: Any  # each node's component
    shares: Any  # each component's size over the largest's
    sources: Any  # (table rows, components)


class Controls(NamedTuple):
    """The settings of one step, or arrays of them for many."""

    rate: Any = 0.0  # the length of a step
    momentum_blend: Any = 0.0  # the newest gradient's share of the momentum
    moment_blend: Any = 0.0  # and of the second moment; 0 turns Adam's scaling off
    threshold_rate: Any = 0.0
    radius_rate: Any = 0.0
    radius_moment_blend: Any = 0.0
    is_measuring: Any = 0.0  # whether this step sums the loss and moves the radii
    is_term_idle: Any = 0.0  # whether the term is left out
    # Those of the loss on distances:
    power: Any = 0.0
    is_squared: Any = 0.0
    gain: Any = 0.0
    limit: Any = 0.0
    max_weight: Any = 0.0


class Schedule(NamedTuple):
    """A table with a row for each step: its `Controls`, then those of a term like ``term``."""

    table: Any
    term: Any

    @classmethod
    def of(cls, controls: Controls, term: Any) -> "Schedule":
        table = np.stack(np.broadcast_arrays(*controls, *term or ()), axis=1).astype(np.float32)
        return cls(table, term and term._make(np.zeros(len(term), np.float32)))

    @property
    def is_measuring(self) -> Any:
        return self.table[:, Controls._fields.index("is_measuring")] > 0


class State(NamedTuple):
    """All that changes during a fit, on the host. All but the positions are float32."""

    positions: Any  # (nodes, coordinates)
    momentum: Any
    mobility: Any  # each node's multiple of the rate; 0 if it is held in place
    second_moment: Any
    threshold: Any  # the one number that a node learns beside its position
    threshold_moment: Any
    weight: Any  # and one that is fixed; the objective's term says what these two mean
    radii: Any  # for each factor
    radius_momentum: Any
    radius_moment: Any
    radius_step: Any  # the change in log radius that the nodes are about to follow

    def pack(self) -> tuple[Any, Any]:
        """Give the kernels' tables, with a row for each node and a column for each factor."""
        columns = [column[:, None] for column in self[2 : 2 + MOMENTUM]]
        return np.hstack([*columns, self.momentum], dtype=np.float32), np.array(
            self[2 + MOMENTUM :], np.float32
        )

    @classmethod
    def unpack(cls, positions: Any, nodes: Any, factors: Any) -> "State":
        return cls(positions, nodes[:, MOMENTUM:], *nodes[:, :MOMENTUM].T, *factors)
