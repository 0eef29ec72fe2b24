"""The law of a random hyperbolic graph (Krioukov et al. 2010), in the native model of H²."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import as_floats, check_count, check_up_to
from mixcurv._types import FloatArray
from mixcurv.graphs._convert import GraphLike
from mixcurv.random_graphs._networks import degrees

MAX_RADIUS = 60.0  # beyond, neighbours on the rim are too few roundings of an angle apart
MAX_ALPHA = 10.0
_MIN_RADIUS = 1e-3
_MAX_NATIVE_RADIUS = 350.0  # sinh² overflows
_DENSEST = 1 - 3 * math.sqrt(3) / (4 * math.pi)  # the share of linked pairs as the radius vanishes
_ALPHAS = np.geomspace(0.25, MAX_ALPHA, 17)
_QUADRATURE_NODES = 96
_FIT_QUANTILES = 256  # of radii and of degrees; the distance found is good to about 1/256


def native_distance(
    radius: ArrayLike, angle: ArrayLike, other_radius: ArrayLike, other_angle: ArrayLike
) -> FloatArray:
    """Give the distance x between points of H² in polar coordinates. Arguments broadcast.

    The law of cosines cancels for near points far from the origin, so this uses the equivalent
    sinh²(x/2) = sinh²((r − r′)/2) + sinh r sinh r′ sin²((θ − θ′)/2).

    Examples
    --------
    >>> print(mc.random_graphs.native_distance(20, 0, 20, 1e-9).round(10))
    0.2419917057
    """
    first, second = as_floats("radius", radius), as_floats("other_radius", other_radius)
    if not all(((radii >= 0) & (radii <= _MAX_NATIVE_RADIUS)).all() for radii in (first, second)):
        raise ValueError(f"a radius must be between 0 and {_MAX_NATIVE_RADIUS:g}")
    turn = as_floats("angle", angle) - as_floats("other_angle", other_angle)
    across = np.sqrt(np.sinh(first) * np.sinh(second)) * np.sin(turn / 2)
    return 2 * np.arcsinh(np.hypot(np.sinh((first - second) / 2), across))


def radius_quantiles(shares: FloatArray, radius: float, alpha: float) -> FloatArray:
    return 2 / alpha * np.arcsinh(np.sqrt(shares) * math.sinh(alpha * radius / 2))


def _radial_density(radii: FloatArray, radius: float, alpha: float) -> FloatArray:
    return alpha * np.sinh(alpha * radii) / (2 * math.sinh(alpha * radius / 2) ** 2)


@functools.cache
def _quadrature() -> tuple[FloatArray, FloatArray]:
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_NODES)
    return (nodes + 1) / 2, weights / 2


def _link_chances(radii: FloatArray, radius: float, alpha: float) -> FloatArray:
    """Give the chance that a node at each radius is linked to a random other node."""
    nodes, weights = _quadrature()
    sure = (np.sinh(alpha * (radius - radii) / 2) / math.sinh(alpha * radius / 2)) ** 2
    # Past radius − r the linked angle falls like a square root, which squaring the nodes undoes.
    own = radii[:, None]
    others = radius - own + own * nodes**2
    room = math.sinh(radius / 2) ** 2 - np.sinh((own - others) / 2) ** 2
    angles = 2 * np.arcsin(np.sqrt(np.clip(room / (np.sinh(own) * np.sinh(others)), 0, 1)))
    linked = _radial_density(others, radius, alpha) * angles / math.pi
    return np.minimum(sure + (linked * 2 * own * nodes) @ weights, 1)


def _edge_density(radius: float, alpha: float) -> float:
    nodes, weights = _quadrature()
    radii = radius * nodes
    chances = _link_chances(radii, radius, alpha)
    return float(radius * (_radial_density(radii, radius, alpha) * chances) @ weights)


def expected_degree(n_nodes: int, radius: float, alpha: float) -> float:
    """Give the expected mean degree of a random hyperbolic graph, by numerical integration.

    Examples
    --------
    >>> round(mc.random_graphs.expected_degree(1000, radius=10, alpha=0.75), 1)
    30.8
    """
    radius = check_up_to("radius", radius, MAX_RADIUS)
    alpha = check_up_to("alpha", alpha, MAX_ALPHA)
    return (check_count("n_nodes", n_nodes) - 1) * _edge_density(radius, alpha)


def radius_for_degree(n_nodes: int, mean_degree: float, alpha: float) -> float:
    from scipy.optimize import brentq

    density = mean_degree / max(n_nodes - 1, 1)
    if density >= _edge_density(_MIN_RADIUS, alpha):
        raise ValueError(
            f"a mean degree of {mean_degree:g} among {n_nodes:,} nodes is too dense: a random "
            f"hyperbolic graph links at most {_DENSEST:.2%} of the pairs"
        )
    if density <= _edge_density(MAX_RADIUS, alpha):
        raise ValueError(
            f"a mean degree of {mean_degree:g} among {n_nodes:,} nodes needs a radius past the "
            f"limit of {MAX_RADIUS:g} at alpha={alpha:g}; raise alpha or the degree"
        )
    return brentq(lambda r: math.log(_edge_density(r, alpha) / density), _MIN_RADIUS, MAX_RADIUS)


@dataclass(frozen=True)
class HyperbolicFit:
    """The random hyperbolic graph whose degrees are most like a given graph's.

    Attributes
    ----------
    radius, alpha : float
    ks_distance : float
        The largest gap that is left between the two cumulative distributions of degree.
    """

    radius: float
    alpha: float
    ks_distance: float

    def __repr__(self) -> str:
        return (
            f"HyperbolicFit(radius={self.radius:.3f}, alpha={self.alpha:.3f}, "
            f"ks_distance={self.ks_distance:.3f})"
        )


def fit_hyperbolic(data: GraphLike) -> HyperbolicFit:
    """Choose the radius and α of a random hyperbolic graph to fit a graph's degrees.

    For each α between 0.25 and 10 the radius gives the right mean degree, and α minimises the
    Kolmogorov–Smirnov distance. The model's degrees are an exact mixture of binomials, so nothing
    is sampled.

    Examples
    --------
    >>> graph = mc.random_graphs.hyperbolic(5000, mean_degree=40, alpha=1.0, seed=0)
    >>> round(mc.random_graphs.fit_hyperbolic(graph).alpha, 1)
    1.0
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import bdtr

    observed = np.sort(degrees(data))
    n_nodes = len(observed)
    if not observed.any():
        raise ValueError("the graph has no edges, so there are no degrees to fit")
    shares = (np.arange(_FIT_QUANTILES) + 0.5) / _FIT_QUANTILES
    steps = observed[(shares * n_nodes).astype(int)]
    probes = np.union1d(steps, np.maximum(steps - 1, 0))
    cumulative = np.searchsorted(observed, probes, side="right") / n_nodes

    def fit_at(alpha: float) -> HyperbolicFit:
        radius = radius_for_degree(n_nodes, float(observed.mean()), alpha)
        chances = _link_chances(radius_quantiles(shares, radius, alpha), radius, alpha)
        modelled = bdtr(probes[:, None], n_nodes - 1, chances).mean(axis=1)
        return HyperbolicFit(radius, float(alpha), float(np.abs(modelled - cumulative).max()))

    density = observed.mean() / (n_nodes - 1)
    alphas = [alpha for alpha in _ALPHAS if _edge_density(MAX_RADIUS, alpha) < density]
    best = int(np.argmin([fit_at(alpha).ks_distance for alpha in alphas]))
    bounds = alphas[max(best - 1, 0)], alphas[min(best + 1, len(alphas) - 1)]
    refined = minimize_scalar(
        lambda alpha: fit_at(alpha).ks_distance, bounds=bounds, options={"xatol": 1e-3}
    )
    return fit_at(refined.x)
