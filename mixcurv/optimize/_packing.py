"""Setting components side by side. Each moves by an isometry, so its own distances stay."""

import math

import numpy as np

from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._types import BoolArray, FloatArray
from mixcurv.geometry import Space
from mixcurv.geometry._frames import factor_columns, row_norms, unit_coordinates, unit_points
from mixcurv.graphs import Graph
from mixcurv.graphs._sources.edges import edge_list
from mixcurv.optimize._coordinates import MAX_REACH, REACH

_SINES = {FLAT: float, HYPERBOLIC: math.sinh, SPHERICAL: math.sin}
_LIMITS = {FLAT: math.inf, HYPERBOLIC: REACH, SPHERICAL: math.pi}
_FAR_RING = 10.0  # radii; a hyperbolic circle this large has room for thousands of trees


def _shape(kind: int, points: FloatArray) -> FloatArray:
    """Give normal coordinates at the points' centroid."""
    center = points.mean(axis=0)
    if kind != FLAT:
        squared = center[0] ** 2 + kind * np.square(center[1:]).sum()
        center = center / math.sqrt(squared) if squared > 1e-6 else points[0]
    return unit_coordinates(kind, center, points)


def _face_outwards(shape: FloatArray, angle: float) -> None:
    """Turn a shape so that the widest gap between its branches looks back at the origin."""
    plane = shape[:, 0] + 1j * shape[:, 1]
    bearings = np.sort(np.angle(plane))
    gaps = np.diff(bearings, append=bearings[0] + 2 * np.pi)
    plane *= np.exp(1j * (angle + np.pi - (bearings + gaps / 2)[gaps.argmax()]))
    shape[:, 0], shape[:, 1] = plane.real, plane.imag


def _rings(kind: int, dim: int, inner: float, sizes: FloatArray) -> FloatArray | None:
    """Give the radius and angle of each disc, in rings round a disc of radius ``inner``."""
    polar, ring, turn, sine = np.empty((len(sizes), 2)), 0.0, math.inf, _SINES[kind]

    def width(size: float) -> float:
        return 2 * math.asin(min(1, sine(size) / sine(ring))) if dim > 1 else math.pi

    for disc in np.argsort(-sizes, kind="stable"):
        size = float(sizes[disc])
        if not ring or turn + width(size) > 2 * math.pi:
            ring, inner, turn = inner + size, inner + 2 * size, 0.0
        if inner > _LIMITS[kind]:
            return None
        polar[disc] = ring, turn + width(size) / 2 - math.pi / 2
        turn += width(size)
    return polar


def _arrange(
    kind: int, dim: int, inner: float, shapes: list[FloatArray], margins: FloatArray
) -> tuple[float, FloatArray]:
    """Give the share of the room asked for that one factor has, and the centres in it."""
    extents, room = np.array([row_norms(shape).max() for shape in shapes]), 1.0
    while (polar := _rings(kind, dim, room * inner, room * (extents + margins))) is None:
        room *= 0.85
        if kind == HYPERBOLIC and dim > 1:
            # Shapes this large are thin, and discs round them would waste nearly all the room.
            rings = np.minimum(np.maximum(REACH - extents, _FAR_RING), MAX_REACH - 0.1 - extents)
            polar = np.c_[rings, inner + np.linspace(0, 2 * np.pi, len(shapes), endpoint=False)]
            for shape, angle in zip(shapes, polar[:, 1], strict=True):
                _face_outwards(shape, angle)
            break
    centers = polar[:, :1] * np.c_[np.cos(polar[:, 1]), np.sin(polar[:, 1])]
    return room, np.pad(centers, [(0, 0), (0, dim)])[:, :dim]


def pack_components(
    graph: Graph, unit: float, space: Space, points: FloatArray, is_held: BoolArray | None = None
) -> FloatArray:
    """Lay components in rings, in the factor that has most room. Those with a held node stay.

    Each keeps the length of its longest edge clear. Where there is no room for that, they close up.
    """
    labels, counts = graph.source.components, np.bincount(graph.source.components)
    stays = 2 * counts > len(labels) if is_held is None else np.bincount(labels, is_held) > 0
    if stays.all():
        return points
    margins = np.full(len(counts), unit)
    if graph.adjacency is not None and graph.n_edges:
        tails, _, lengths = edge_list(graph.adjacency)
        margins[:] = np.median(lengths)
        np.maximum.at(margins, labels[tails], lengths)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    moving, layouts = [members[component] for component in np.flatnonzero(~stays)], []
    for kind, radius, columns in factor_columns(space.layout):
        part, origin = points[:, columns], space.origin[columns]
        shapes, dim = [_shape(kind, part[rows]) for rows in moving], len(origin) - abs(kind)
        inner = row_norms(unit_coordinates(kind, origin, part[stays[labels]])).max(initial=0)
        inner += margins[stays].max(initial=0) / radius
        room, centers = _arrange(kind, dim, inner, shapes, margins[~stays] / radius)
        layouts.append(((room, dim), kind, columns, unit_points(kind, origin, centers), shapes))
    _, kind, columns, centers, shapes = max(layouts, key=lambda layout: layout[0])
    points = points.copy()
    for rows, center, shape in zip(moving, centers, shapes, strict=True):
        points[rows, columns] = unit_points(kind, center, shape)
    return points
