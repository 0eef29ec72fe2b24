"""Turning users' arrays into the checked tables of rows that kernels take."""

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import as_floats, require_memory
from mixcurv._kernels.cpu.geometry import measure_strays, settle_rows
from mixcurv._kernels.manifold import SPHERICAL, Layout
from mixcurv._types import FloatArray

ON_MANIFOLD = 1e-5  # relative, and wide enough for points that were once float32
_ROUNDING = 1e-14
_ANTIPODAL = 1e-14  # nearer to the antipode than this, rounding picks the direction


def as_vectors(layout: Layout, name: str, values: ArrayLike) -> FloatArray:
    array = as_floats(name, values)
    if array.shape[-1:] != (layout.starts[-1],):
        raise ValueError(
            f"{name} has shape {array.shape}, but this space takes {layout.starts[-1]} columns: "
            "a curved factor of dimension d takes d + 1, and a flat one d"
        )
    return array


def flatten(array: FloatArray) -> FloatArray:
    return array.reshape(-1, array.shape[-1])


def strays(layout: Layout, points: FloatArray) -> FloatArray:
    """Give each point's relative distance from the manifold."""
    out = np.empty(points.shape[:-1])
    measure_strays(layout, flatten(points), out.reshape(-1))
    return out


def settled(layout: Layout, points: FloatArray) -> FloatArray:
    copy = points.copy()
    settle_rows(layout, flatten(copy))
    return copy


def as_points(layout: Layout, name: str, values: ArrayLike) -> FloatArray:
    """Check points, and mend those that were rounded. The input is never modified."""
    points = as_vectors(layout, name, values)
    errors = strays(layout, points)
    worst = errors.max(initial=0.0)
    if worst > ON_MANIFOLD:
        position = f"{name}{np.argwhere(errors == worst)[0].tolist()}" if errors.ndim else name
        raise ValueError(
            f"{position} is off the manifold by {worst:.2g}. Curved factors lie on the unit model, "
            "time coordinate or pole first; Space.project puts points there"
        )
    return settled(layout, points) if worst > _ROUNDING else points


def broadcast_rows(*arrays: FloatArray) -> tuple[tuple[int, ...], list[FloatArray]]:
    """Give the common leading shape, and each array as one row or as a row for every index."""
    try:
        shape = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise ValueError(f"arrays of shapes {shapes} do not broadcast together") from None
    require_memory(
        8.0 * np.prod(shape, dtype=float) * sum(array.shape[-1] for array in arrays),
        f"broadcasting to shape {shape}",
        "work in slices, or use pairwise_distances",
    )
    return shape, [
        flatten(
            array
            if array.shape[:-1] == shape or array.size == array.shape[-1]
            else np.broadcast_to(array, (*shape, array.shape[-1])).copy()
        )
        for array in arrays
    ]


def refuse_antipodes(layout: Layout, x: FloatArray, y: FloatArray) -> None:
    for factor in np.flatnonzero(layout.kinds == SPHERICAL):
        columns = slice(layout.starts[factor], layout.starts[factor + 1])
        if (np.abs(x[:, columns] + y[:, columns]).max(axis=1) < _ANTIPODAL).any():
            raise ValueError(
                f"two points are antipodal in factor {factor}, so no one geodesic joins them"
            )


def refuse_overflow(result: FloatArray, remedy: str) -> FloatArray:
    if not np.isfinite(result).all():
        raise ValueError(
            "the result is past the range of float64, which ends about 350 radii from the origin "
            f"of a hyperbolic factor; {remedy}"
        )
    return result
