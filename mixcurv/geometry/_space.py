"""The product manifold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import (
    as_floats,
    check_choice,
    check_count,
    check_positive,
    require_memory,
    warn,
)
from mixcurv._kernels.backend import select_backend
from mixcurv._kernels.cpu import geometry
from mixcurv._kernels.manifold import METRIC_CODES, Layout
from mixcurv._types import BoolArray, Device, FloatArray, Metric, Seed
from mixcurv.geometry import _mean, _models, _rows
from mixcurv.geometry._signature import SIGNS, Factor, format_signature, parse_signature


@dataclass(frozen=True, init=False)
class Space:
    """A product of hyperbolic (H), spherical (S) and flat (E) spaces.

    A point is a float64 row with the factors side by side. A curved factor of dimension d takes
    d + 1 columns on the unit hyperboloid or sphere, time coordinate or pole first; a flat one
    takes d. Tangent vectors have the same layout. Methods broadcast over leading axes.

    Parameters
    ----------
    signature : str
        Such as ``"H5xS5"`` or ``"H2^2xE2xS2^2"``. Letter case and spaces do not matter.
    curvatures : array_like, optional
        One signed curvature for each factor. The default is −1, +1 or 0.

    Attributes
    ----------
    factors : tuple of Factor

    Examples
    --------
    >>> space = mc.Space("E2xS2", [0, 0.25])
    >>> space.dim, space.ambient_dim
    (4, 5)
    >>> print(space.distance([0, 0, 1, 0, 0], [0, 0, 0, 1, 0]))  # a quarter turn at radius 2
    3.141592653589793
    """

    factors: tuple[Factor, ...]

    def __init__(self, signature: str, curvatures: ArrayLike | None = None) -> None:
        shapes = parse_signature(signature)
        default = [SIGNS[kind] for kind, _ in shapes]
        given = np.atleast_1d(
            as_floats("curvatures", default if curvatures is None else curvatures)
        )
        if given.shape != (len(shapes),):
            raise ValueError(
                f"{signature!r} takes one curvature for each of its {len(shapes)} factors "
                f"(0 for E), not {given.size}"
            )
        pairs = zip(shapes, given.tolist(), strict=True)
        object.__setattr__(self, "factors", tuple(Factor(*shape, value) for shape, value in pairs))

    def __repr__(self) -> str:
        curvatures = ", ".join(f"{curvature:.4g}" for curvature in self.curvatures)
        return f"Space({self.signature!r}, curvatures=[{curvatures}])"

    @property
    def signature(self) -> str:
        """The factors' kinds and dimensions, such as ``"H2^5"``."""
        return format_signature((factor.kind, factor.dim) for factor in self.factors)

    @property
    def curvatures(self) -> tuple[float, ...]:
        """Each factor's signed curvature."""
        return tuple(factor.curvature for factor in self.factors)

    @property
    def dim(self) -> int:
        """The dimension of the manifold."""
        return sum(factor.dim for factor in self.factors)

    @property
    def ambient_dim(self) -> int:
        """The number of columns in a point."""
        return sum(factor.ambient_dim for factor in self.factors)

    @property
    def origin(self) -> FloatArray:
        """The point at each hyperboloid's vertex, each sphere's pole and each flat zero."""
        point = np.zeros(self.ambient_dim)
        point[self.layout.starts[:-1]] = np.abs(self.layout.kinds)
        return point

    @cached_property
    def layout(self) -> Layout:
        """:meta private:"""
        return Layout(
            np.array([SIGNS[factor.kind] for factor in self.factors], np.int64),
            np.cumsum([0] + [factor.ambient_dim for factor in self.factors], dtype=np.int64),
            np.array([factor.radius if factor.curvature else 1.0 for factor in self.factors]),
        )

    def _points(self, name: str, values: ArrayLike) -> FloatArray:
        return _rows.as_points(self.layout, name, values)

    def _vectors(self, name: str, values: ArrayLike) -> FloatArray:
        return _rows.as_vectors(self.layout, name, values)

    def split(self, x: ArrayLike) -> list[FloatArray]:
        """Give each factor's columns of points or tangent vectors."""
        return np.split(self._vectors("x", x), self.layout.starts[1:-1], axis=-1)

    def contains(self, x: ArrayLike) -> BoolArray:
        """Tell which rows are points of the manifold, to a relative tolerance of 1e-5."""
        return _rows.strays(self.layout, self._vectors("x", x)) <= _rows.ON_MANIFOLD

    def project(self, x: ArrayLike) -> FloatArray:
        """Put rows on the manifold, by recomputing time coordinates and normalising spheres."""
        points = _rows.settled(self.layout, self._vectors("x", x))
        if np.isnan(points).any():
            raise ValueError("x is zero in a spherical factor, so it has no nearest point there")
        return _rows.refuse_overflow(points, "scale x down")

    def project_tangent(self, x: ArrayLike, v: ArrayLike) -> FloatArray:
        """Give the part of an ambient vector ``v`` that is tangent at ``x``."""
        shape, rows = _rows.broadcast_rows(self._points("x", x), self._vectors("v", v))
        out = np.empty((*shape, self.ambient_dim))
        geometry.tangents(self.layout, rows[0], rows[1], _rows.flatten(out))
        return out

    def random_points(self, count: int, *, scale: float = 1.0, seed: Seed = None) -> FloatArray:
        """Draw points as Exp of Gaussian vectors at the origin.

        ``scale`` is each coordinate's standard deviation, in the units of distance.
        """
        widths = np.diff(self.layout.starts)
        spread = check_positive("scale", scale) / np.repeat(self.layout.radii, widths)
        shape = (check_count("count", count, 0), self.ambient_dim)
        require_memory(24.0 * shape[0] * shape[1], f"{count:,} points", "draw fewer at a time")
        vectors = np.random.default_rng(seed).normal(size=shape) * spread * (1 - self.origin)
        return self.exp(self.origin, vectors)

    def distance(self, x: ArrayLike, y: ArrayLike, *, metric: Metric = "l2") -> FloatArray:
        """Give the distances between matching rows.

        ``metric`` combines the factors' distances: ``"l2"`` is the Riemannian distance, ``"l1"``
        their sum and ``"min"`` the least of them.
        """
        check_choice("metric", metric, METRIC_CODES)
        shape, rows = _rows.broadcast_rows(self._points("x", x), self._points("y", y))
        out = np.empty(shape)
        geometry.distances(self.layout, METRIC_CODES[metric], rows[0], rows[1], out.reshape(-1))
        return out[()]

    def pairwise_distances(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        metric: Metric = "l2",
        device: Device = "cpu",
        threads: int | None = None,
    ) -> FloatArray:
        """Give the distance from every point of ``x`` to every point of ``y``, or of ``x``.

        The result has shape ``x.shape[:-1] + y.shape[:-1]``.
        """
        check_choice("metric", metric, METRIC_CODES)
        backend = select_backend(device, threads)
        x = self._points("x", x)
        y = x if y is None else self._points("y", y)
        sources, targets = _rows.flatten(x), _rows.flatten(y)
        require_memory(
            8.0 * len(sources) * len(targets),
            f"{len(sources):,} × {len(targets):,} distances",
            "pass a slice of the points as x, and all of them as y",
        )
        out = np.empty((len(sources), len(targets)))
        backend.kernels("pairwise").pairwise_distances(
            backend, self.layout, METRIC_CODES[metric], sources, targets, out
        )
        return out.reshape(x.shape[:-1] + y.shape[:-1])

    def inner(self, x: ArrayLike, u: ArrayLike, v: ArrayLike) -> FloatArray:
        """Give the inner product of tangent vectors at ``x``, with the radii included."""
        shape, rows = _rows.broadcast_rows(
            self._points("x", x), self._vectors("u", u), self._vectors("v", v)
        )
        out = np.empty(shape)
        geometry.inners(self.layout, rows[0], rows[1], rows[2], out.reshape(-1))
        return out[()]

    def norm(self, x: ArrayLike, v: ArrayLike) -> FloatArray:
        """Give the length of tangent vectors: ``norm(x, log(x, y))`` is ``distance(x, y)``."""
        return np.sqrt(self.inner(x, v, v))

    def exp(
        self, x: ArrayLike, v: ArrayLike, *, device: Device = "cpu", threads: int | None = None
    ) -> FloatArray:
        """Follow the geodesic that leaves ``x`` with velocity ``v``, for unit time."""
        backend = select_backend(device, threads)
        shape, rows = _rows.broadcast_rows(self._points("x", x), self._vectors("v", v))
        out = np.empty((*shape, self.ambient_dim))
        backend.kernels("geometry").exp(backend, self.layout, *rows, 1.0, False, _rows.flatten(out))
        return _rows.refuse_overflow(out, "use a shorter vector")

    def log(self, x: ArrayLike, y: ArrayLike) -> FloatArray:
        """Give the tangent vector at ``x`` that `exp` takes to ``y``. Antipodes are refused."""
        shape, (start, end) = _rows.broadcast_rows(self._points("x", x), self._points("y", y))
        _rows.refuse_antipodes(self.layout, start, end)
        out = np.empty((*shape, self.ambient_dim))
        geometry.logs(self.layout, start, end, _rows.flatten(out))
        return out

    def geodesic(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> FloatArray:
        """Give the point a fraction ``t`` of the way from ``x`` to ``y``, or beyond either."""
        shape, (start, end, fractions) = _rows.broadcast_rows(
            self._points("x", x), self._points("y", y), as_floats("t", t)[..., None]
        )
        _rows.refuse_antipodes(self.layout, start, end)
        out = np.empty((*shape, self.ambient_dim))
        geometry.geodesics(self.layout, start, end, fractions, _rows.flatten(out))
        return _rows.refuse_overflow(out, "use a smaller t")

    def transport(self, x: ArrayLike, y: ArrayLike, v: ArrayLike) -> FloatArray:
        """Carry the tangent vector ``v`` along the geodesic from ``x`` to ``y``."""
        shape, (start, end, vectors) = _rows.broadcast_rows(
            self._points("x", x), self._points("y", y), self._vectors("v", v)
        )
        _rows.refuse_antipodes(self.layout, start, end)
        out = np.empty((*shape, self.ambient_dim))
        geometry.transports(self.layout, start, end, vectors, _rows.flatten(out))
        return out

    def riemannian_gradient(self, x: ArrayLike, ambient_gradient: ArrayLike) -> FloatArray:
        """Turn a loss's partial derivatives in the columns of ``x`` into a tangent vector.

        ``inner(x, result, v)`` is the loss's derivative along ``v``.
        """
        shape, rows = _rows.broadcast_rows(
            self._points("x", x), self._vectors("ambient_gradient", ambient_gradient)
        )
        out = np.empty((*shape, self.ambient_dim))
        geometry.gradients(self.layout, rows[0], rows[1], _rows.flatten(out))
        return out

    def mean(self, points: ArrayLike, weights: ArrayLike | None = None) -> FloatArray:
        """Give the weighted Karcher mean: the point that minimises Σ wᵢ d(x, pᵢ)².

        It is unique for positive weights, if each sphere's points lie within a hemisphere.
        Otherwise it is the best local mean from several starts. A warning says when two of those
        tie, or when the search has not converged.

        Parameters
        ----------
        points : array_like, shape (..., n, ambient_dim)
        weights : array_like, shape (..., n), optional
            Equal by default. Some may be negative, but their sum must be positive.

        Examples
        --------
        >>> mc.Space("S2").mean([[1, 0, 0], [0, 1, 0]], weights=[2, 1]).round(3)
        array([0.866, 0.5  , 0.   ])
        """
        points = self._points("points", points)
        if points.ndim < 2 or not points.shape[-2]:
            raise ValueError(f"points must hold one or more rows, not shape {points.shape}")
        weights = _mean.normalized_weights(weights, points.shape[-2])
        points, weights = np.broadcast_arrays(points, weights[..., None])
        out = np.empty((*points.shape[:-2], self.ambient_dim))
        for index in np.ndindex(out.shape[:-1]):
            mean = _mean.karcher_mean(self.layout, points[index], weights[index][:, 0])
            out[index] = mean.point
            if not mean.converged:
                warn("the mean has not converged; this is the best point found")
            elif not mean.unique:
                warn("the mean of these points is not unique; this is one of them")
        return _rows.refuse_overflow(out, "use smaller negative weights")

    def to_coordinates(self, points: ArrayLike, model: _models.Model = "poincare") -> FloatArray:
        """Give points in a model with one column for each dimension.

        ``"poincare"`` and ``"stereographic"`` name one projection, which keeps angles. It maps a
        hyperbolic factor into the ball of its own radius, and a sphere onto all of flat space.
        ``"klein"`` keeps geodesics straight, and shows only the half of a sphere around its pole.
        ``"unit_poincare"`` is ``"poincare"`` with each curved factor scaled to radius 1.
        Flat factors stay as they are.

        Examples
        --------
        >>> mc.Space("H2").to_coordinates([5 / 3, 4 / 3, 0], "klein").round(6)
        array([0.8, 0. ])
        """
        check_choice("model", model, _models.MODELS)
        return _models.to_model(self.layout, self._points("points", points), model)

    def from_coordinates(
        self, coordinates: ArrayLike, model: _models.Model = "poincare"
    ) -> FloatArray:
        """Undo `to_coordinates`.

        Examples
        --------
        >>> mc.Space("H2").from_coordinates([0.5, 0], "poincare").round(3)
        array([1.667, 1.333, 0.   ])
        """
        check_choice("model", model, _models.MODELS)
        given = as_floats("coordinates", coordinates)
        if given.shape[-1:] != (self.dim,):
            raise ValueError(f"coordinates must have {self.dim} columns, not shape {given.shape}")
        return _models.from_model(self.layout, given, model)


def as_space(space: Space | str) -> Space:
    return space if isinstance(space, Space) else Space(space)


def rsgd_step(
    space: Space | str,
    points: ArrayLike,
    gradient: ArrayLike,
    learning_rate: float,
    *,
    device: Device = "cpu",
    threads: int | None = None,
) -> FloatArray:
    """Take one step of Riemannian gradient descent (Gu et al. 2019, Algorithm 1).

    Parameters
    ----------
    space : Space or str
    points : array_like, shape (..., ambient_dim)
    gradient : array_like, shape (..., ambient_dim)
        The loss's ordinary partial derivatives in the columns of ``points``.
    learning_rate : float
    device : {"cpu", "cuda", "auto"}
    threads : int, optional

    Returns
    -------
    ndarray
        ``space.exp(points, -learning_rate * space.riemannian_gradient(points, gradient))``.

    Examples
    --------
    >>> mc.rsgd_step(mc.Space("S1"), [1, 0], [0, -1], np.pi / 2).round(6)
    array([0., 1.])
    """
    space, backend = as_space(space), select_backend(device, threads)
    rate = check_positive("learning_rate", learning_rate)
    shape, rows = _rows.broadcast_rows(
        space._points("points", points), space._vectors("gradient", gradient)
    )
    out = np.empty((*shape, space.ambient_dim))
    backend.kernels("geometry").exp(backend, space.layout, *rows, -rate, True, _rows.flatten(out))
    return _rows.refuse_overflow(out, "lower learning_rate")
