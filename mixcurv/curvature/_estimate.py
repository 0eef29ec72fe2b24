"""Choosing two factors' curvatures so that their sectional curvature has the moments of ξ."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import as_floats, check_count
from mixcurv._kernels.backend import select_backend
from mixcurv._types import Device, FloatArray, Seed
from mixcurv.curvature._sectional import raw_moments
from mixcurv.curvature._wedges import Wedges
from mixcurv.curvature._xi import check_samples, draw_xi
from mixcurv.geometry import Space
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike

_FLAT = 1e-9  # a curvature this small, with edges of length 1, is rounding


@dataclass(frozen=True, repr=False)
class SignatureEstimate:
    """Two factors whose sectional curvature has the mean and the variance of a graph's ξ.

    Attributes
    ----------
    space : Space
        The first root, or the fallback.
    roots : tuple of Space
        Both solutions, the one with the nearer third moment first; for equal dimensions they are
        one pair swapped. Empty if ξ varies less than the curvature of any such product with its
        mean. Then `space` is the product of that mean which varies least.
    moments : tuple of float
        The means of ξ, ξ² and ξ³.
    xi : ndarray
        The samples, as multiples of `unit`.
    unit : float
        The mean edge's length. The spaces are in the data's units, so their curvatures are those
        that match `moments` over ``unit**2``.
    """

    space: Space
    roots: tuple[Space, ...]
    moments: tuple[float, ...]
    xi: FloatArray = field(default_factory=lambda: np.empty(0), compare=False)
    unit: float = 1.0

    def __repr__(self) -> str:
        mean, square = self.moments[:2]
        summary = f"mean {mean:.3g}, standard deviation {math.sqrt(max(square - mean**2, 0)):.3g}"
        summary += f", from {len(self.xi):,} samples" * bool(len(self.xi))
        summary += f", in units of the mean edge ({self.unit:.4g})" * (self.unit != 1)
        if not self.roots:
            other = "no root      ξ varies too little; this is the product of least variance"
        elif self.roots[0].factors == self.roots[1].factors[::-1]:
            other = "other root   the same factors, swapped"
        else:
            other = f"other root   {self.roots[1]!r}"
        return f"estimate     {self.space!r}\n{other}\nxi           {summary}"


def estimate_signature(
    data: GraphLike,
    dim: int | tuple[int, int] = 10,
    *,
    samples: int = 1_000_000,
    neighbors: int | None = None,
    seed: Seed = 0,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> SignatureEstimate:
    """Estimate a product of two factors from the graph's ξ (Gu et al. 2019, section 3.2).

    This is quick and fits nothing, but it reads any spread in ξ as mixed curvature, even on a
    plain cycle. `select_signature` chooses by trial fits.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    dim : int or pair of int
        The total dimension, which is split evenly, or each factor's. A factor needs at least 2.
    samples, neighbors, seed, device, threads, progress
        As in `sample_xi`.

    Examples
    --------
    >>> estimate = mc.estimate_signature(mc.graphs.tree(branching=10, depth=2))
    >>> estimate.space.signature
    'H5^2'
    """
    dims = _split(dim)
    check_samples(samples)
    wedges = Wedges(select_backend(device, threads), as_graph(data), neighbors)
    unit = wedges.mean_length
    xi = draw_xi(wedges, samples, np.random.default_rng(seed), progress) / unit
    moments = [xi.mean(), (xi * xi).mean(), (xi * xi * xi).mean()]
    return replace(_match(np.array(moments), dims, unit), xi=xi)


def match_moments(moments: ArrayLike, dim: int | tuple[int, int] = 10) -> SignatureEstimate:
    """Find two factors whose sectional curvature has the given raw moments.

    Parameters
    ----------
    moments : array_like
        E K and E K², and optionally E K³, which decides the order of the roots.
    dim : int or pair of int
        As in `estimate_signature`.

    Examples
    --------
    >>> mc.curvature.match_moments([2 / 9, 65 / 297]).space
    Space('H5xS5', curvatures=[-1, 2])
    """
    values = as_floats("moments", moments)
    if values.shape not in ((2,), (3,)):
        raise ValueError(f"moments must be two or three numbers, not of shape {values.shape}")
    if values[1] < 0:
        raise ValueError(f"the second moment is a mean of squares, so it cannot be {values[1]}")
    return _match(values, _split(dim), 1.0)


def _split(dim: int | tuple[int, int]) -> tuple[int, int]:
    if not isinstance(dim, tuple | list):
        if check_count("dim", dim) < 4:
            raise ValueError(f"two curved factors need dim of at least 4, not {dim}")
        dim = (dim // 2, dim - dim // 2)
    if len(dim) != 2:
        raise ValueError(f"two moments determine two factors, but dim lists {len(dim)}")
    first, second = (check_count("a factor's dimension", value, 2) for value in dim)
    Space(f"E{first}xE{second}")  # refuses dimensions past the limit before any sampling
    return first, second


def _match(moments: FloatArray, dims: tuple[int, int], unit: float) -> SignatureEstimate:
    """Intersect the line Σ pᵢKᵢ = ``line`` with the ellipse Σ pᵢsᵢKᵢ² = ``ellipse``."""
    sizes, total = np.array(dims, float), float(sum(dims))
    planes, spreads = sizes * (sizes - 1), 4 * sizes + 2
    line = total * (total - 1) * moments[0]
    ellipse = (total - 1) * total * (total + 1) * (total + 2) * moments[1] - line**2
    least = line / spreads / (planes / spreads).sum()
    along = np.array([-planes[1], planes[0]])
    excess = (ellipse - planes * spreads @ least**2) / (planes * spreads @ along**2)
    roots = [least + sign * math.sqrt(excess) * along for sign in (1, -1) if excess >= 0]
    if len(moments) > 2 and dims[0] != dims[1]:
        roots.sort(key=lambda root: abs(raw_moments(dims, root, 3)[2] - moments[2]))

    def as_space(curvatures: FloatArray) -> Space:
        curvatures = np.where(np.abs(curvatures) < _FLAT, 0, curvatures)
        kinds = ["HES"[int(sign) + 1] for sign in np.sign(curvatures)]
        return Space(f"{kinds[0]}{dims[0]}x{kinds[1]}{dims[1]}", curvatures / unit**2)

    spaces = tuple(map(as_space, roots))
    best = spaces[0] if spaces else as_space(least)
    return SignatureEstimate(best, spaces, tuple(moments.tolist()), unit=unit)
