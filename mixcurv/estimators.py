"""mixcurv as a scikit-learn transformer."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mixcurv._checks import check_count
from mixcurv._embed import embed
from mixcurv._labels import as_label_list
from mixcurv._types import Device, FloatArray, IntArray
from mixcurv.geometry import Space, _frames
from mixcurv.graphs import Graph, as_graph, neighbor_graph
from mixcurv.optimize.objectives import OBJECTIVES, ObjectiveName
from mixcurv.optimize.objectives.maps import affinities

__all__ = ["Embedder"]

_MOVES = 8
_TWIN = 1e-5  # of the distance to the furthest neighbour; a row this near is the same row


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Embed rows of features, through their `neighbor_graph`, and give tangent features.

    ``transform`` puts each new row where its nearest fitted rows lie thickest. It moves no other
    point, and all results are in one frame: that of `Embedding.tangent_features`.

    Parameters
    ----------
    signature : str or Space
    objective : str
        Any of `embed`'s but ``"hierarchy"``, since rows have no parents.
    n_neighbors : int
    metric : str
        As in `neighbor_graph`, or ``"precomputed"`` for distances: a dense matrix, or a sparse one
        of near pairs. ``transform`` then takes distances from new rows to the fitted ones.
    random_state : int or RandomState, optional
    steps, device, threads
        As in `embed`.

    Attributes
    ----------
    embedding_ : Embedding
        Its labels are a DataFrame's index, if that has no repeats, and else the rows' numbers.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(60, 5))
    >>> embedder = mc.estimators.Embedder("H2", random_state=0)
    >>> embedder.fit_transform(rows[:50]).shape, embedder.transform(rows[50:]).shape
    ((50, 2), (10, 2))
    """

    def __init__(
        self,
        signature: str | Space = "H2",
        *,
        objective: ObjectiveName = "map",
        n_neighbors: int = 15,
        metric: str = "euclidean",
        random_state: Any = None,
        steps: int | None = None,
        device: Device = "cpu",
        threads: int | None = None,
    ) -> None:
        self.signature, self.objective, self.n_neighbors = signature, objective, n_neighbors
        self.metric, self.random_state = metric, random_state
        self.steps, self.device, self.threads = steps, device, threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def fit(self, X: Any, y: Any = None) -> "Embedder":  # noqa: N803
        """Fit a point for each row. ``y`` is not used."""
        table = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        k, neighbors = min(check_count("n_neighbors", self.n_neighbors), table.shape[0] - 1), None
        self._index = NearestNeighbors(n_neighbors=k, metric=self.metric)
        if self.metric == "precomputed":
            graph = as_graph(table, weights="length")
            known = OBJECTIVES.get(self.objective)
            if graph.adjacency is None and known and known.takes_neighbors:
                neighbors = k
        else:
            graph = neighbor_graph(table, k, metric=self.metric, seed=seed, threads=self.threads)
            self._index.fit(table)
        if hasattr(X, "iloc") and X.index.is_unique:
            graph = Graph(as_label_list(X.index), graph.source)
        self.embedding_ = embed(
            graph, self.signature, objective=self.objective, neighbors=neighbors,
            steps=self.steps, seed=seed, device=self.device, threads=self.threads,
        )  # fmt: skip
        self._n_features_out = self.embedding_.space.dim
        return self

    def fit_transform(self, X: Any, y: Any = None) -> FloatArray:  # noqa: N803
        """Fit, and give the fitted points' tangent features."""
        return self.fit(X).embedding_.tangent_features()

    def transform(self, X: Any) -> FloatArray:  # noqa: N803
        """Place rows among the fitted ones, each by itself."""
        check_is_fitted(self)
        table = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        distances, rows = self._nearest(table)
        fitted = self.embedding_
        points = _mode(fitted.space, fitted.points[rows], distances)
        return _frames.normal_coordinates(fitted.space.layout, fitted.mean, points)

    def _nearest(self, table: Any) -> tuple[FloatArray, IntArray]:
        if self.metric != "precomputed":
            return self._index.kneighbors(table)
        arcs, k = sparse.coo_array(table), self._index.n_neighbors
        if not sparse.issparse(table):
            rows = np.argsort(table, axis=1, kind="stable")[:, :k]
            return np.take_along_axis(table, rows, axis=1), rows
        counts = np.bincount(arcs.row, minlength=table.shape[0])
        if not counts.all():
            raise ValueError(f"row {counts.argmin()} has no distance to any fitted row")
        # A row with fewer than k goes round them again.
        picks = (np.cumsum(counts) - counts)[:, None] + np.sort(np.arange(k) % counts[:, None])
        picks = np.lexsort((arcs.data, arcs.row))[picks]
        return arcs.data[picks], arcs.col[picks]


def _mode(space: Space, neighbors: FloatArray, distances: FloatArray) -> FloatArray:
    """Give the point that each row's neighbours pull on least, under a map's heavy-tailed loss."""
    count, k = distances.shape
    links = affinities(np.arange(count).repeat(k), distances.ravel()).reshape(count, k)
    apart = np.stack([space.distance(neighbors[:, [at]], neighbors) for at in range(k)], axis=1)
    widths = np.maximum(np.quantile(apart, 0.25, axis=(1, 2)), 1e-100)[:, None]
    costs = np.einsum("nij,nj->ni", np.log1p((apart / widths[..., None]) ** 2), links)
    points = neighbors[np.arange(count), costs.argmin(axis=1)]
    for _ in range(_MOVES):
        pulls = links / (1 + (space.distance(points[:, None], neighbors) / widths) ** 2)
        shifts = np.einsum("nj,njc->nc", pulls, space.log(points[:, None], neighbors))
        points = space.exp(points, shifts / pulls.sum(axis=1, keepdims=True))
    is_twin = distances[:, :1] <= _TWIN * distances[:, -1:]
    return np.where(is_twin, neighbors[:, 0], points)
