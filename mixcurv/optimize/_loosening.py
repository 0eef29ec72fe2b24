"""Opening the knots of a large map.

A sample of strangers seldom falls within a knot of close neighbours, so nothing in the fit holds
them apart, and the map would be drawn as dust. Here points flow down their own smoothed density.
That doubles a lone knot in each round, keeps the order within it, and stops where knots meet.
"""

from dataclasses import replace

import numpy as np

from mixcurv._kernels.manifold import FLAT, SPHERICAL
from mixcurv._types import FloatArray
from mixcurv.optimize._state import Start

_CELLS = 2.4  # along the map, for each root of the number of points
_BLUR, _MARGIN = 1.5, 8  # in cells
_OUTLYING = 0.001  # the share at each edge that does not count towards the map's extent


def loosened(start: Start, rounds: int) -> Start:
    """Give a map of one 2-D factor with its knots opened, and any other as it is."""
    if [factor.dim for factor in start.space.factors] != [2]:
        return start
    kind, positions = start.plan.kinds[0], start.positions.copy()
    plane = positions[:, -2:]  # a globe is seen from above its pole
    low, high = np.quantile(plane, [_OUTLYING, 1 - _OUTLYING], axis=0)
    if not (cell := (high - low).max() / (_CELLS * len(plane) ** 0.5)):
        return start
    shape, places = ((high - low) / cell).astype(int) + 2 * _MARGIN, (plane - low) / cell + _MARGIN
    for _ in range(rounds):
        is_inside = ((places >= 0) & (places < shape - 1)).all(axis=1)
        places[is_inside] += _outward(places[is_inside], tuple(shape))
    moved = (places - _MARGIN) * cell + low
    is_kept = (kind == FLAT) | ((moved**2).sum(axis=1) < (plane**2).sum(axis=1).max())
    plane[is_kept] = moved[is_kept]
    if kind == SPHERICAL:
        heights = np.sqrt(np.maximum(1 - (plane**2).sum(axis=1), 0))
        positions[:, 0] = np.copysign(heights, positions[:, 0])
    return replace(start, positions=positions)


def _outward(places: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    """Give each place's offset from the weighted mean of those around it."""
    from scipy.ndimage import gaussian_filter

    corners, beyond = np.divmod(places, 1)
    (x, y), first = beyond.T, np.ravel_multi_index(tuple(corners.astype(int).T), shape)
    cells = first + np.array([0, 1, shape[1], shape[1] + 1])[:, None]
    shares = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    counts = np.bincount(cells.ravel(), shares.ravel(), np.prod(shape)).astype(np.float32)
    logs = np.log(gaussian_filter(counts.reshape(shape), _BLUR) + 1e-12)
    slopes = [(slope.ravel()[cells] * shares).sum(axis=0) for slope in np.gradient(logs)]
    return -(_BLUR**2) * np.column_stack(slopes)
