"""Between the public points of a `Space` and the trainer's positions."""

import math
from collections.abc import Iterator

import numpy as np

from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._kernels.trainer import BALL_HEAD, CHART_HEAD, Plan
from mixcurv._types import FloatArray
from mixcurv.geometry import Space

# How far points may go from the origin of a unit hyperbolic factor. Other tools' plain Minkowski
# products turn to noise at about 18.
REACH = 16.0
MAX_REACH = 22.0  # further out, sinh² of a distance overflows float32


def make_plan(space: Space, reach: float = REACH) -> Plan:
    kinds = space.layout.kinds
    widths = np.diff(space.layout.starts) - (kinds == HYPERBOLIC)
    chart_widths = np.where(kinds == HYPERBOLIC, BALL_HEAD + 2 * widths, widths)
    return Plan(
        kinds,
        np.cumsum([0, *widths], dtype=np.int64),
        np.cumsum([CHART_HEAD, *chart_widths], dtype=np.int64),
        reach,
        math.tanh(reach / 2) ** 2,
    )


def factor_columns(plan: Plan) -> Iterator[tuple[int, slice]]:
    for factor, kind in enumerate(plan.kinds):
        yield kind, slice(plan.starts[factor], plan.starts[factor + 1])


def lengths(rows: FloatArray) -> FloatArray:
    """Give each row's length as a column, never quite zero."""
    return np.sqrt(np.square(rows).sum(axis=1, keepdims=True) + 1e-300)


def within_reach(plan: Plan, ball: FloatArray) -> FloatArray:
    return ball * np.minimum(1, math.sqrt(plan.max_squared_norm) / lengths(ball))


def to_positions(plan: Plan, space: Space, points: FloatArray, unit: float) -> FloatArray:
    parts = []
    for kind, part in zip(plan.kinds, space.split(points), strict=True):
        if kind == HYPERBOLIC:
            parts.append(within_reach(plan, part[:, 1:] / (1 + part[:, :1])))
        else:
            parts.append(part / (unit if kind == FLAT else lengths(part)))
    return np.hstack(parts)


def to_points(plan: Plan, positions: FloatArray, unit: float) -> FloatArray:
    parts = []
    for kind, columns in factor_columns(plan):
        part = positions[:, columns]
        if kind == HYPERBOLIC:
            spatial = 2 * part / (1 - np.square(part).sum(axis=1, keepdims=True))
            parts += [np.hypot(1, lengths(spatial)), spatial]
        else:
            parts.append(part / lengths(part) if kind == SPHERICAL else part * unit)
    return np.hstack(parts)


def displace(plan: Plan, radii: FloatArray, positions: FloatArray, by: FloatArray) -> FloatArray:
    """Move positions along vectors whose lengths are distances."""
    moved = np.empty_like(positions)
    for radius, (kind, columns) in zip(radii, factor_columns(plan), strict=True):
        at, step = positions[:, columns], by[:, columns] / radius
        if kind == SPHERICAL:
            step = step - at * (at * step).sum(axis=1, keepdims=True)
            angle = lengths(step)
            moved[:, columns] = np.cos(angle) * at + np.sin(angle) / angle * step
        elif kind == HYPERBOLIC:
            step = within_reach(plan, step * np.tanh(lengths(step) / 2) / lengths(step))
            at_squared, step_squared = lengths(at) ** 2, lengths(step) ** 2
            divisor = 1 + 2 * (at * step).sum(axis=1, keepdims=True) + at_squared * step_squared
            shift = (1 - at_squared) * (step + step_squared * at) / divisor
            moved[:, columns] = within_reach(plan, at + shift)
        else:
            moved[:, columns] = at + step
    return moved


def default_radii(space: Space, radii: tuple[float, ...] = (0.5, 0.5, 0.5)) -> FloatArray:
    """Give each hyperbolic factor, each sphere and each circle one of these three radii."""
    kinds, dims = space.layout.kinds, np.array([factor.dim for factor in space.factors])
    return np.select([kinds == FLAT, kinds == HYPERBOLIC, dims > 1, True], [1.0, *radii])


def scaled_space(space: Space, radii: FloatArray) -> Space:
    return Space(space.signature, space.layout.kinds / radii**2)
