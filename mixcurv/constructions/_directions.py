"""Spreading a node's edges apart, and the edge length that their angle calls for."""

import bisect
import functools
import math

import numpy as np

from mixcurv._types import FloatArray

MOST_AXES = 64  # further dimensions would widen the angles too little to be worth their memory


def _ring_divisions(divisions: int) -> list[int]:
    """Give for each latitude 0, π/j, …, π the divisions of its ring that keep points π/j apart."""
    half_chord = math.sin(math.pi / 2 / divisions)
    radii = np.sin(np.arange(1, divisions) * np.pi / divisions)
    inner = (np.pi / 2 / np.arcsin(half_chord / radii) + 1e-9).astype(int)
    return [0, *inner.tolist(), 0]


@functools.cache
def _capacity(dim: int, divisions: int) -> int:
    if dim == 2 or not divisions:
        return max(2 * divisions, 1)
    return sum(_capacity(dim - 1, inner) for inner in _ring_divisions(divisions))


def _rings(dim: int, divisions: int, count: int) -> FloatArray:
    """Give ``count`` unit vectors at least π/divisions apart, on rings around the first axis."""
    if count == 1:
        return np.eye(1, dim)
    if dim == 2:
        return _circle(count)
    parts = []
    for ring, inner in enumerate(_ring_divisions(divisions)):
        if taken := min(count, _capacity(dim - 1, inner)):
            latitude = ring * math.pi / divisions
            around = math.sin(latitude) * _rings(dim - 1, inner, taken)
            parts.append(np.column_stack([np.full(taken, math.cos(latitude)), around]))
            count -= taken
    return np.vstack(parts)


def _circle(count: int) -> FloatArray:
    angles = np.arange(count) * (2 * np.pi / count)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _simplex(count: int, dim: int) -> FloatArray:
    gram = (np.eye(count) * count - 1) / (count - 1)
    corners = np.linalg.cholesky(gram[:-1, :-1])
    return np.pad(np.vstack([corners, -corners.sum(axis=0)]), ((0, 0), (0, dim - count + 1)))


def spread_directions(count: int, dim: int) -> tuple[FloatArray, float]:
    """Give unit vectors, starting with the first axis, and a floor on the angles between them."""
    if count <= 1:
        return np.eye(1, dim), math.pi
    if count <= dim + 1:
        return _simplex(count, dim), math.acos(-1 / (count - 1))
    if dim == 2:
        return _circle(count), 2 * math.pi / count
    enough = 2
    while _capacity(dim, enough) < count:
        enough *= 2
    divisions = bisect.bisect_left(range(enough), count, key=lambda j: _capacity(dim, j))
    return _rings(dim, divisions, count), math.pi / divisions


def mirrors_of(directions: FloatArray) -> FloatArray:
    """Give for each u the m for which I − mmᵀ exchanges the first axis with −u."""
    normals, first = directions.copy(), directions[:, 0]
    rest = (directions[:, 1:] ** 2).sum(axis=1)
    normals[:, 0] = np.where(first < 0, rest / (1 + np.abs(first)), 1 + first)
    squared = (normals**2).sum(axis=1, keepdims=True)
    return normals * np.sqrt(2 / np.where(squared, squared, 1))


def shortest_safe_edge(angle: float, epsilon: float) -> float:
    """Solve cosh(t/2) sin(φ/2) = cosh(t / (2(1 + ε))) for t, from above.

    The hyperplanes that bisect a path's corners are then at least length/(1 + ε) apart along every
    edge, and the geodesic between the path's ends has to cross them all.
    """
    if angle == math.pi:
        return 0.0
    log_sine, share = math.log(math.sin(angle / 2)), epsilon / (1 + epsilon)

    def is_safe(t: float) -> bool:
        tails = math.log1p(math.exp(-t)) - math.log1p(math.exp(-t / (1 + epsilon)))
        return t / 2 * share + tails + log_sine > 0

    low, high = 0.0, 2 * (math.log(2) - log_sine) / share
    while low < (middle := (low + high) / 2) < high:
        low, high = (low, middle) if is_safe(middle) else (middle, high)
    return high
