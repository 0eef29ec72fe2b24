"""A fit between two steps."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mixcurv._kernels.trainer import Plan, State
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import REACH, make_plan, scaled_space, to_points
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._targets import Targets


@dataclass(frozen=True)
class Start:
    """Positions in the factors of ``space``, with radii of their own in mean distances."""

    space: Space
    positions: FloatArray
    radii: FloatArray
    loss: float = math.inf
    reach: float = REACH
    rate_share: float = 1.0  # of the learning rate; a good start would be shaken apart by all of it
    mobility: FloatArray | float = 1.0  # each node's own multiple of that rate
    thresholds: FloatArray | float = math.nan  # as an earlier fit learned them, or NaN
    weight: float = 1.0  # of the objective's term

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.space, self.reach)

    def in_units(self, unit: float = 1.0) -> tuple[Space, FloatArray]:
        """Give the space with its curvatures, and the points."""
        space = scaled_space(self.space, self.radii * unit)
        return space, to_points(self.plan, self.positions, unit)


@dataclass(frozen=True)
class Snapshot:
    """All that a fit needs to go on. ``space`` gives the factors; their radii are in the state."""

    space: Space
    reach: float
    settings: Settings
    state: State
    step: int
    history: FloatArray  # of the whole loss
    error: float = 0.0  # the loss on distances alone, when it was last measured

    @classmethod
    def first(cls, targets: Targets, settings: Settings, start: Start) -> "Snapshot":
        near, node, factor = targets.neighborhoods, start.positions[:, 0], start.radii
        fresh = near.thresholds if near else np.ones_like(node)
        state = State(
            positions=start.positions,
            momentum=np.zeros(start.positions.shape, np.float32),
            mobility=np.ones_like(node) * start.mobility,
            second_moment=np.zeros_like(node),
            threshold=np.where(np.isnan(start.thresholds), fresh, start.thresholds),
            threshold_moment=np.zeros_like(node),
            weight=start.weight * (near.weights if near else np.ones_like(node)),
            radii=start.radii,
            radius_momentum=np.zeros_like(factor),
            radius_moment=np.zeros_like(factor),
            radius_step=np.zeros_like(factor),
        )
        settings = replace(settings, learning_rate=start.rate_share * settings.learning_rate)
        return cls(start.space, start.reach, settings, state, 0, np.empty(0))

    def resumed(self, targets: Targets) -> "Snapshot":
        """Take the nodes' weights anew. Before format 3 they went with other settings of a term."""
        near = targets.neighborhoods
        return replace(self, state=self.state._replace(weight=near.weights)) if near else self

    def as_start(self, loss: float = math.inf) -> Start:
        positions, radii = self.state.positions, self.state.radii.astype(float)
        if not (np.isfinite(positions).all() and np.isfinite(radii).all()):
            raise ValueError("the fit diverged, and its points are not finite; lower learning_rate")
        return Start(self.space, positions, radii, loss, self.reach)
