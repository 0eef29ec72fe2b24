"""Principal geodesic analysis."""

from dataclasses import dataclass, field

import numpy as np
from numpy.linalg import multi_dot
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from mixcurv._checks import as_floats, check_count
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.geometry._frames import from_normal_coordinates, normal_coordinates
from mixcurv.geometry._rows import as_points, refuse_overflow

# A full solver is cubic, but quicker with so few columns, or so few for each direction.
_FEW_COLUMNS, _FEW_PER_DIRECTION = 512, 16


@dataclass(frozen=True, eq=False)
class PrincipalGeodesics:
    """The geodesics through the mean along which the points vary most.

    Attributes
    ----------
    space : Space
    mean : ndarray, shape (ambient_dim,)
    directions : ndarray, shape (dim, space.dim)
        Orthonormal rows, in the columns of `Embedding.tangent_features`.
    coordinates : ndarray, shape (n, dim)
        Each point's position along them, in the data's units.
    explained : ndarray, shape (dim,)
        Each one's share of the mean squared distance from the mean.
    """

    space: Space
    mean: FloatArray = field(repr=False)
    directions: FloatArray = field(repr=False)
    coordinates: FloatArray = field(repr=False)
    explained: FloatArray

    def transform(self, points: ArrayLike) -> FloatArray:
        """Give the coordinates of other points of the space."""
        given = as_points(self.space.layout, "points", points)
        rows = given.reshape(-1, self.space.ambient_dim)
        found = normal_coordinates(self.space.layout, self.mean, rows) @ self.directions.T
        return found.reshape(*given.shape[:-1], len(self.directions))

    def inverse_transform(self, coordinates: ArrayLike) -> FloatArray:
        """Give the points that have these coordinates and lie on the principal geodesics' span."""
        given, dim = as_floats("coordinates", coordinates), len(self.directions)
        if given.shape[-1:] != (dim,):
            raise ValueError(f"coordinates must have {dim} columns, not shape {given.shape}")
        features = given.reshape(-1, dim) @ self.directions
        points = from_normal_coordinates(self.space.layout, self.mean, features)
        refuse_overflow(points, "use smaller coordinates")
        return points.reshape(*given.shape[:-1], self.space.ambient_dim)


def _leading_directions(features: FloatArray, dim: int) -> FloatArray:
    """Give the scatter matrix's ``dim`` leading eigenvectors as rows, the greatest first."""
    n_points, size = features.shape
    if size <= max(_FEW_COLUMNS, _FEW_PER_DIRECTION * dim):
        return eigh(features.T @ features, subset_by_index=(size - dim, size - 1))[1].T[::-1]
    unit = features / (np.linalg.norm(features) or 1)
    factors = [unit.T @ unit] if n_points > size else [unit.T, unit]
    # Adding the identity changes no eigenvector, and spares Lanczos a matrix of too low a rank.
    scatter = LinearOperator((size, size), lambda v: multi_dot([*factors, v]) + v, dtype=float)
    start = np.random.default_rng(0).normal(size=size)
    return eigsh(scatter, dim, which="LA", v0=start)[1].T[::-1]


def principal_geodesics(embedding: Embedding, dim: int = 2) -> PrincipalGeodesics:
    """Find the ``dim`` directions of greatest variance in the tangent space at the mean.

    This is the usual, linearised principal geodesic analysis: PCA of `Embedding.tangent_features`.

    Examples
    --------
    >>> space = mc.Space("H2xS2")
    >>> line = space.geodesic(*space.random_points(2, seed=0), np.linspace(0, 1, 9))
    >>> mc.statistics.principal_geodesics(mc.Embedding(space, line)).explained.round(6)
    array([1., 0.])
    """
    check_embedding(embedding)
    space = embedding.space
    if check_count("dim", dim) > space.dim:
        raise ValueError(f"dim is {dim}, but {space.signature} has only {space.dim} dimension(s)")
    features = embedding.tangent_features()
    directions = _leading_directions(features, dim)
    # The sign is arbitrary; fix it, so that results repeat from one machine to another.
    directions = directions * np.sign(directions[range(dim), np.abs(directions).argmax(1)])[:, None]
    coordinates = features @ directions.T
    explained = (coordinates**2).sum(axis=0) / (np.vdot(features, features) or 1)
    return PrincipalGeodesics(space, embedding.mean.copy(), directions, coordinates, explained)
