"""Between a space's float64 points and the float32 rows that the skip-gram kernels train."""

import math

import numpy as np

from mixcurv._kernels.lanes import WIDTH
from mixcurv._kernels.skipgram import Packing
from mixcurv._types import Float32Array, FloatArray
from mixcurv.geometry import Space

_STRIDES = (16, 8, 4, 2, 1)  # on a tie the widest is best: it needs the fewest sums across lanes


def _whole_vectors(n_columns: int) -> int:
    return -(-n_columns // WIDTH) * WIDTH


def plain_packing(dim: int) -> Packing:
    """Lay out ordinary vectors, for a dot-product score."""
    zeros = np.zeros(_whole_vectors(dim), np.float32)
    return Packing(np.zeros((0, 3), np.int64), np.zeros((0, 4), np.int64), zeros, zeros + 1, zeros)


def product_packing(space: Space) -> Packing:
    """Interleave factors of equal dimension, as many to a group as takes the fewest columns."""
    dims = np.array([factor.dim for factor in space.factors])
    groups, factors = [], np.zeros((len(dims), 4), np.int64)
    curvatures, products, singles = [], [], []
    start = 0
    for dim in np.unique(dims).tolist():
        members = np.flatnonzero(dims == dim)
        widths = {stride: WIDTH + _whole_vectors(dim * stride) for stride in _STRIDES}
        totals = [math.ceil(len(members) / stride) * widths[stride] for stride in _STRIDES]
        stride = _STRIDES[np.argmin(totals)]
        is_height = np.arange(widths[stride]) < WIDTH
        share = stride / WIDTH
        for first in range(0, len(members), stride):
            by_lane = np.zeros(stride)
            for lane, member in enumerate(members[first : first + stride]):
                factors[member] = start + lane, start + WIDTH + lane, stride, dim
                by_lane[lane] = space.factors[member].curvature
            curvatures.append(np.resize(by_lane, len(is_height)))
            products.append(np.where(is_height, curvatures[-1] * share, 1))
            singles.append(is_height * -share)
            groups.append((start, start + len(is_height), stride))
            start += len(is_height)
    columns = (np.concatenate(parts, dtype=np.float32) for parts in (curvatures, products, singles))
    return Packing(np.array(groups, np.int64), factors, *columns)


def heights_and_spatial(
    space: Space, points: FloatArray
) -> tuple[list[FloatArray], list[FloatArray]]:
    """Give each factor's heights and spatial coordinates, as `_kernels.skipgram` defines them."""
    heights, spatial = [], []
    for factor, part in zip(space.factors, space.split(points), strict=True):
        if factor.curvature:
            heights.append((1 - part[:, 0]) / factor.curvature)
            spatial.append(part[:, 1:] * factor.radius)
        else:
            heights.append((part**2).sum(axis=1) / 2)
            spatial.append(part)
    return heights, spatial


def pack(space: Space, packing: Packing, points: FloatArray) -> Float32Array:
    table = np.zeros((len(points), len(packing.singles)), np.float32)
    if not len(packing.groups):
        table[:, : space.dim] = points
        return table
    heights, spatial = heights_and_spatial(space, points)
    for factor, (height, first, stride, dim) in enumerate(packing.factors):
        table[:, height:first:stride] = heights[factor][:, None]
        table[:, first::stride][:, :dim] = spatial[factor]
    return table


def unpack(space: Space, packing: Packing, table: Float32Array) -> FloatArray:
    if not len(packing.groups):
        return table[:, : space.dim].astype(np.float64)
    parts = []
    for factor, (height, first, stride, dim) in zip(space.factors, packing.factors, strict=True):
        spatial = table[:, first::stride][:, :dim]
        if factor.curvature:
            parts += [1 - factor.curvature * table[:, height, None], spatial / factor.radius]
        else:
            parts.append(spatial)
    return space.project(np.hstack(parts, dtype=np.float64))
