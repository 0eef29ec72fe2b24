"""The weighted Karcher mean. Squared distances add over factors, so each is solved alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import as_floats
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL, Layout
from mixcurv._types import FloatArray
from mixcurv.geometry._frames import (
    ROUNDING,
    factor_columns,
    row_norms,
    unit_coordinates,
    unit_points,
)
from mixcurv.geometry._models import ACCURATE_REACH

_MAX_STEPS = 200
_LONGEST_STEP = {HYPERBOLIC: 4.0, SPHERICAL: 1.0}  # in radii; the quadratic model ends about here
_TOLERANCE = 1e-12  # on the gradient, as a share of the points' spread
_NOISE = 16 * ROUNDING  # of a sum, or of a position, relative to its size
_EXTRA_STARTS = 8  # tried where the variance is not convex
_TIED = 1e-10  # variances this close, relatively, belong to equally good means
_DISTINCT = 1e-4  # radians between two means that are not the same one


class Mean(NamedTuple):
    point: FloatArray
    converged: bool = True
    unique: bool = True


@dataclass
class _View:
    """The weighted points of one curved factor, as seen from a candidate for their mean."""

    kind: int
    center: FloatArray
    points: FloatArray
    weights: FloatArray

    def __post_init__(self) -> None:
        self.logs = unit_coordinates(self.kind, self.center, self.points)
        self.angles = row_norms(self.logs)
        self.variance = float(self.weights @ self.angles**2)
        self.spread = math.sqrt(np.abs(self.weights) @ self.angles**2)
        self.pull = self.weights @ self.logs
        self.resolution = _NOISE * max(self.center[0], 1.0)
        self.is_resolved = bool(self.center[0] < math.cosh(ACCURATE_REACH))

    def moved(self, step: FloatArray) -> "_View":
        center = unit_points(self.kind, self.center, step[None])[0]
        return _View(self.kind, center, self.points, self.weights)

    def newton_step(self) -> FloatArray:
        """Solve Σ w [uuᵀ + θ coth θ (I − uuᵀ)] step = pull by conjugate gradients (cot on S).

        The step stops at the longest allowed, which it also takes where the variance is concave.
        """
        angles = np.maximum(self.angles, 1e-8)
        across = angles / (np.tanh(angles) if self.kind == HYPERBOLIC else np.tan(angles))
        isotropic, radial = self.weights @ across, self.weights * (1 - across) / angles**2
        longest = _LONGEST_STEP[self.kind]
        step, residual, direction = np.zeros_like(self.pull), self.pull, self.pull
        for _ in self.pull:
            image = isotropic * direction + (radial * (self.logs @ direction)) @ self.logs
            bend, remaining = direction @ image, residual @ residual
            if bend <= 0:
                step = step + direction * (longest / np.linalg.norm(direction))
                break
            stride = remaining / bend
            step, residual = step + stride * direction, residual - stride * image
            if np.linalg.norm(residual) <= 1e-4 * np.linalg.norm(self.pull):
                break
            direction = residual + (residual @ residual) / remaining * direction
        return step * min(1.0, longest / float(np.linalg.norm(step)))


def _descend(view: _View) -> tuple[_View, bool]:
    """Take Newton steps, halved until they lower the variance. Say whether they converged."""
    for _ in range(_MAX_STEPS):
        if np.linalg.norm(view.pull) <= _TOLERANCE * view.spread + view.resolution:
            return view, view.is_resolved
        step = view.newton_step()
        while (trial := view.moved(step)).variance > view.variance + _NOISE * view.spread**2:
            step = step / 2
            if np.linalg.norm(step) <= view.resolution:
                return view, view.is_resolved  # no float64 point nearby is better
        if np.linalg.norm(step) <= view.resolution:
            return trial, trial.is_resolved
        view = trial
    return view, False


def _first_guess(kind: int, points: FloatArray, weights: FloatArray) -> FloatArray:
    if kind == SPHERICAL:
        centroid = weights @ points
        length = np.linalg.norm(centroid)
        return centroid / length if length > _NOISE else points[0]
    origin, positive = np.eye(1, points.shape[1])[0], np.maximum(weights, 0)
    average = positive @ unit_coordinates(kind, origin, points) / positive.sum()
    return unit_points(kind, origin, average[None])[0]


def _circle_mean(points: FloatArray, weights: FloatArray) -> Mean:
    """Try every cut of the circle between two points: one of them unrolls it correctly."""
    angles = np.arctan2(points[:, 1], points[:, 0])
    order = np.argsort(angles)
    angles, weights = angles[order], weights[order]
    means = weights @ angles + 2 * np.pi * np.cumsum(weights)
    variances = np.cumsum(weights * (angles + np.pi)) * 4 * np.pi + weights @ angles**2 - means**2
    best = means[variances.argmin()]
    rivals = means[variances <= variances.min() + _TIED]
    unique = bool((np.abs(np.sin((rivals - best) / 2)) < _DISTINCT).all())
    return Mean(np.array([math.cos(best), math.sin(best)]), unique=unique)


def _factor_mean(kind: int, points: FloatArray, weights: FloatArray) -> Mean:
    if kind == FLAT:
        return Mean(weights @ points)
    if len(points) == 1:
        return Mean(points[0])
    positive = weights.min() > 0
    first = _first_guess(kind, points, weights)
    view, converged = _descend(_View(kind, first, points, weights))
    if positive and (kind == HYPERBOLIC or view.angles.max() < np.pi / 2 - _DISTINCT):
        return Mean(view.center, converged)  # convex, or within a hemisphere: the only minimum
    if positive and points.shape[1] == 2:
        return _circle_mean(points, weights)
    # Opposite pairs of starts, which fall on both sides of a saddle.
    offsets = np.random.default_rng(0).normal(size=(_EXTRA_STARTS // 2, len(view.pull)))
    offsets *= (np.linspace(0.5, 2.5, len(offsets)) / row_norms(offsets))[:, None]
    found = [(view, converged)] + [_descend(view.moved(step)) for step in [*offsets, *-offsets]]
    least = min(view.variance for view, _ in found) + _TIED * view.spread**2
    tied = [pair for pair in found if pair[0].variance <= least]
    best, converged = tied[0]
    gaps = unit_coordinates(kind, best.center, np.array([view.center for view, _ in tied]))
    return Mean(best.center, converged, bool(row_norms(gaps).max() < _DISTINCT))


def karcher_mean(layout: Layout, points: FloatArray, weights: FloatArray | None = None) -> Mean:
    """Minimise Σ w d² over the product. The weights, equal by default, must sum to 1."""
    if weights is None:
        weights = np.full(len(points), 1 / len(points))
    points, weights = points[weights != 0], weights[weights != 0]
    means = [
        _factor_mean(kind, np.ascontiguousarray(points[:, part]), weights)
        for kind, _, part in factor_columns(layout)
    ]
    parts, converged, unique = zip(*means, strict=True)
    return Mean(np.concatenate(parts), all(converged), all(unique))


def normalized_weights(weights: ArrayLike | None, count: int) -> FloatArray:
    given = np.ones(count) if weights is None else as_floats("weights", weights)
    if given.shape[-1:] != (count,):
        raise ValueError(f"there are weights of shape {given.shape} for {count} points")
    totals = given.sum(axis=-1, keepdims=True)
    if (totals <= _NOISE * np.abs(given).sum(axis=-1, keepdims=True)).any():
        raise ValueError("weights must have a positive sum, or no point minimises the variance")
    return given / totals
