"""Seeing a space from one of its points: the isometry to the origin, and normal coordinates."""

from collections.abc import Callable, Iterator

import numpy as np

from mixcurv._kernels.cpu.centering import move_to_origin
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, Layout
from mixcurv._types import FloatArray

ROUNDING = float(np.finfo(float).eps)


def factor_columns(layout: Layout) -> Iterator[tuple[int, float, slice]]:
    """Give each factor's kind, radius and columns."""
    starts = layout.starts.tolist()
    columns = map(slice, starts, starts[1:])
    return zip(layout.kinds.tolist(), layout.radii.tolist(), columns, strict=True)


def row_norms(rows: FloatArray) -> FloatArray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows))


def _mirrored(kind: int, points: FloatArray) -> FloatArray:
    """Reflect points of one factor through the origin."""
    mirrored = -points
    if kind != FLAT:
        mirrored[..., 0] *= -1
    return mirrored


def _unit_recenter(kind: int, center: FloatArray, points: FloatArray) -> FloatArray:
    if kind == FLAT:
        return points - center
    out = np.empty(points.shape)
    move_to_origin(kind, np.ascontiguousarray(center), np.ascontiguousarray(points), out)
    return out


def unit_coordinates(kind: int, center: FloatArray, points: FloatArray) -> FloatArray:
    """Give Log at ``center`` in an orthonormal basis. An antipode lies along the first axis."""
    moved = _unit_recenter(kind, center, points)
    if kind == FLAT:
        return moved
    spatial = moved[:, 1:]
    sines = row_norms(spatial)
    angles = np.arcsinh(sines) if kind == HYPERBOLIC else np.arctan2(sines, moved[:, 0])
    on_axis = sines == 0
    spatial[on_axis, 0] = sines[on_axis] = 1
    return spatial * (angles / sines)[:, None]


def unit_points(kind: int, center: FloatArray, coordinates: FloatArray) -> FloatArray:
    """Undo `unit_coordinates`."""
    if kind == FLAT:
        return center + coordinates
    angles = row_norms(coordinates)[:, None]
    cos, sin = (np.cosh, np.sinh) if kind == HYPERBOLIC else (np.cos, np.sin)
    with np.errstate(over="ignore", invalid="ignore"):
        local = np.hstack([cos(angles), coordinates * (sin(angles) / np.where(angles, angles, 1))])
    return _unit_recenter(kind, _mirrored(kind, center), local)


def _by_factor(
    operation: Callable[[int, FloatArray, FloatArray], FloatArray],
    layout: Layout,
    center: FloatArray,
    points: FloatArray,
) -> list[FloatArray]:
    return [
        operation(kind, center[part], points[:, part]) for kind, _, part in factor_columns(layout)
    ]


def recenter(layout: Layout, center: FloatArray, points: FloatArray) -> FloatArray:
    """Move rows of points by the isometry that slides ``center`` to the origin."""
    return np.hstack(_by_factor(_unit_recenter, layout, center, points))


def reflect(layout: Layout, center: FloatArray, points: FloatArray) -> FloatArray:
    """Send rows of points through ``center``, and as far again."""

    def through(kind: int, center: FloatArray, points: FloatArray) -> FloatArray:
        beyond = _mirrored(kind, _unit_recenter(kind, center, points))
        return _unit_recenter(kind, _mirrored(kind, center), beyond)

    return np.hstack(_by_factor(through, layout, center, points))


def normal_coordinates(layout: Layout, center: FloatArray, points: FloatArray) -> FloatArray:
    """Give one column a dimension, so that a row's length is its distance from ``center``."""
    parts = _by_factor(unit_coordinates, layout, center, points)
    return np.hstack([radius * part for radius, part in zip(layout.radii, parts, strict=True)])


def split_intrinsic(layout: Layout, coordinates: FloatArray) -> list[FloatArray]:
    """Give each factor's share of rows that have one column a dimension."""
    dims = np.diff(layout.starts) - np.abs(layout.kinds)
    return np.split(coordinates, np.cumsum(dims)[:-1], axis=-1)


def from_normal_coordinates(layout: Layout, center: FloatArray, features: FloatArray) -> FloatArray:
    parts = zip(factor_columns(layout), split_intrinsic(layout, features), strict=True)
    return np.hstack(
        [unit_points(kind, center[part], own / radius) for (kind, radius, part), own in parts]
    )


def reach(layout: Layout, points: FloatArray) -> float:
    """Give the greatest distance from the origin in any hyperbolic factor, in its radii."""
    times = points[..., layout.starts[:-1][layout.kinds == HYPERBOLIC]]
    return float(np.arccosh(times.max(initial=1.0)))
