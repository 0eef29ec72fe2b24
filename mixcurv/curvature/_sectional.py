"""The sectional curvature of a product (Gu et al. 2019, appendix C.2).

A plane's curvature is Σ wᵢKᵢ, where wᵢ is the squared area of a unit square's shadow on factor i.
For a uniformly random plane and k factors of dimensions dᵢ, the areas √wᵢ and what they leave of 1
follow the Dirichlet law with parameters d₁ − 1, …, d_k − 1 and k − 1.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import factorial, poch

from mixcurv._checks import check_count
from mixcurv._types import FloatArray, Seed
from mixcurv.curvature._xi import check_samples
from mixcurv.geometry import Space
from mixcurv.geometry._rows import as_vectors
from mixcurv.geometry._space import as_space

_PARALLEL = 1e-12  # sin² of the angle between vectors, below which rounding decides their plane
_MAX_ORDER = 16


def sectional(space: Space | str, x: ArrayLike, u: ArrayLike, v: ArrayLike) -> FloatArray:
    """Give the curvature of the plane that tangent vectors ``u`` and ``v`` span at ``x``.

    This is equation (6) of Gu et al., for any number of factors. It lies between the least and
    the greatest of 0 and the factors' curvatures (their Lemma 1). Arguments broadcast.

    Examples
    --------
    >>> space, axes = mc.Space("H2xS2", [-1, 4]), np.eye(6)
    >>> mc.curvature.sectional(space, space.origin, axes[[1, 4, 1]], axes[[2, 5, 4]])
    array([-1.,  4.,  0.])
    """
    space = _space_with_planes(space)

    def squared_area(u: FloatArray, v: FloatArray) -> FloatArray:
        return space.inner(x, u, u) * space.inner(x, v, v) - space.inner(x, u, v) ** 2

    u, v = as_vectors(space.layout, "u", u), as_vectors(space.layout, "v", v)
    whole = squared_area(u, v)
    if (whole <= _PARALLEL * space.inner(x, u, u) * space.inner(x, v, v)).any():
        raise ValueError("u and v span no plane: they are parallel, or one is zero")
    owners = np.repeat(np.arange(len(space.factors)), np.diff(space.layout.starts))
    total = np.zeros_like(whole)
    for index, factor in enumerate(space.factors):
        if factor.curvature and factor.dim > 1:
            inside = owners == index
            total += factor.curvature * np.maximum(squared_area(u * inside, v * inside), 0)
    return total / whole


def sample_sectional(
    space: Space | str, samples: int = 100_000, *, seed: Seed = None
) -> FloatArray:
    """Sample the curvature of uniformly random planes.

    This is the distribution of Gu et al.'s Algorithm 2, with χ²(d) for its χ²(d − 1) and with the
    cross term that its β lacks, extended to any number of factors.

    Examples
    --------
    >>> values = mc.curvature.sample_sectional(mc.Space("H5xS5", [-1, 2]), seed=0)
    >>> print(values.min() > -1, values.max() < 2, values.mean().round(2))
    True True 0.22
    """
    space, rng = _space_with_planes(space), np.random.default_rng(seed)
    check_samples(samples)
    total, weighted = rng.standard_gamma(len(space.factors) - 1, samples), np.zeros(samples)
    for factor in space.factors:
        area = rng.standard_gamma(factor.dim - 1, samples)
        total += area
        weighted += factor.curvature * area**2
    return weighted / total**2


def sectional_moments(space: Space | str, order: int = 3) -> FloatArray:
    """Give E K, E K², … up to ``order`` (at most 16) of `sample_sectional`, in closed form.

    Examples
    --------
    >>> mc.curvature.sectional_moments(mc.Space("H5xS5", [-1, 2]), 2) * 297
    array([66., 65.])
    """
    space = _space_with_planes(space)
    if check_count("order", order) > _MAX_ORDER:
        raise ValueError(f"order must be at most {_MAX_ORDER}, not {order}")
    return raw_moments([factor.dim for factor in space.factors], space.curvatures, order)


def raw_moments(dims: ArrayLike, curvatures: ArrayLike, order: int) -> FloatArray:
    """Multiply the factors' exponential generating functions."""
    powers = np.arange(order + 1)
    series = np.ones(1)
    for dim, curvature in np.broadcast(dims, curvatures):
        terms = poch(dim - 1, 2 * powers) * curvature**powers / factorial(powers)
        series = np.convolve(series, terms)[: order + 1]
    return (series * factorial(powers) / poch(np.sum(dims) - 1, 2 * powers))[1:]


def _space_with_planes(space: Space | str) -> Space:
    space = as_space(space)
    if space.dim < 2:
        raise ValueError(f"{space.signature} has one dimension, so it holds no plane to be curved")
    return space
