"""The isometry that carries a chosen point of one factor to the origin."""

import math

from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.manifold import HYPERBOLIC, _determinant, dot, settle
from mixcurv._types import FloatArray


@shared
def _write_across(
    center: FloatArray, length: float, pivot: int, x: FloatArray, out: FloatArray
) -> None:
    """Write the spatial part of x at right angles to that of the centre, without cancellation."""
    along = 0.0
    for axis in range(1, len(x)):
        out[axis] = _determinant(center[pivot], center[axis], x[pivot], x[axis]) / center[pivot]
        along += out[axis] * (center[axis] / length)
    for axis in range(1, len(x)):
        out[axis] -= along * (center[axis] / length)


@shared
def _along_after_boost(center: FloatArray, length: float, x: FloatArray, across: float) -> float:
    """Give c₀·x∥ − ‖c‖·x₀, whose terms nearly cancel for a point on the centre's side."""
    along = dot(x, center, 1) / length
    if along <= 0.0:
        return center[0] * along - length * x[0]
    lead = 0.0
    for axis in range(1, len(x)):
        lead += (x[axis] - center[axis]) * (center[axis] / length)
    conjugate = center[0] * along + length * x[0]
    return lead * ((along + length) / conjugate) - length / conjugate * length * across


@kernel
def move_to_origin(kind: int, center: FloatArray, points: FloatArray, out: FloatArray) -> None:
    """Slide a curved factor along the geodesic from ``center`` to the origin."""
    length = math.sqrt(dot(center, center, 1))
    pivot = 1
    for axis in range(2, len(center)):
        if abs(center[axis]) > abs(center[pivot]):
            pivot = axis
    for index in range(len(points)):
        x, moved = points[index], out[index]
        if length == 0.0:  # the origin, or a sphere's other pole: then half a turn
            for axis in range(len(x)):
                moved[axis] = x[axis] * (center[0] if axis < 2 else 1.0)
            continue
        _write_across(center, length, pivot, x, moved)
        if kind == HYPERBOLIC:
            along = _along_after_boost(center, length, x, dot(moved, moved, 1))
        else:
            along = 0.0
            for axis in range(1, len(x)):
                along += (center[0] * x[axis] - x[0] * center[axis]) * (center[axis] / length)
            moved[0] = dot(center, x, 0)
        for axis in range(1, len(x)):
            moved[axis] += along * (center[axis] / length)
        settle(kind, moved)
