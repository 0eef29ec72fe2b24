"""mixcurv as a scikit-learn transformer."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mixcurv._checks import check_count
from mixcurv._embed import embed
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend, spans
from mixcurv._labels import as_label_list
from mixcurv._types import Device, FloatArray, IntArray
from mixcurv.geometry import Space, _frames
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._features import as_feature_table, search_rows
from mixcurv.optimize.objectives import OBJECTIVES, ObjectiveName

__all__ = ["Embedder"]

_PLACED_ROWS = 4096  # at a time
_TWIN = 1e-5  # of the distance to the furthest neighbour; a row this near is the same row


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Embed rows of features, through their `neighbor_graph`, and give tangent features.

    ``transform`` places each new row by the fit's objective: in a map, where its nearest fitted
    rows lie thickest, and else by its distances. It moves no other point, and all results are in
    one frame: that of `Embedding.tangent_features`.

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
        self._k = k
        if self.metric == "precomputed":
            graph = as_graph(_without_diagonal(table), weights="length")
            known = OBJECTIVES.get(self.objective)
            if graph.adjacency is None and known and known.takes_neighbors:
                neighbors = k
        else:
            backend = select_backend("cpu", self.threads)
            graph, self._search, self._rows = search_rows(
                as_feature_table(table), k, self.metric, None, seed, backend
            )
        if hasattr(X, "iloc") and X.index.is_unique:
            graph = Graph(as_label_list(X.index), graph.source)
        self.embedding_ = embed(
            graph, self.signature, objective=self.objective, neighbors=neighbors,
            steps=self.steps, seed=seed, device=self.device, threads=self.threads,
        )  # fmt: skip
        self._graph = graph
        self._n_features_out = self.embedding_.space.dim
        return self

    def fit_transform(self, X: Any, y: Any = None) -> FloatArray:  # noqa: N803
        """Fit, and give the fitted points' tangent features."""
        return self.fit(X).embedding_.tangent_features()

    def transform(self, X: Any) -> FloatArray:  # noqa: N803
        """Place rows among the fitted ones, each by itself."""
        points = self.place(X).points
        return _frames.normal_coordinates(
            self.embedding_.space.layout, self.embedding_.mean, points
        )

    def place(self, X: Any) -> Embedding:  # noqa: N803
        """Do as `transform` does, but give points of the fitted space, such as a picture takes."""
        check_is_fitted(self)
        table = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        (lengths, rows), fitted = self._nearest(table), self.embedding_
        place = partial(OBJECTIVES[fitted.info["objective"]].place_rows, fitted, self._graph)
        parts = spans(len(rows), _PLACED_ROWS)
        points = np.vstack([place(rows[part], lengths[part]) for part in parts])
        is_twin = lengths[:, :1] <= _TWIN * lengths[:, -1:]
        labels = X.index if hasattr(X, "iloc") and X.index.is_unique else None
        return Embedding(fitted.space, np.where(is_twin, fitted.points[rows[:, 0]], points), labels)

    def _nearest(self, table: Any) -> tuple[FloatArray, IntArray]:
        if self.metric != "precomputed":
            queries = self._search.features.prepared(as_feature_table(table), range(table.shape[0]))
            found, lengths = self._search.nearest(queries)
            return lengths, self._rows[found]
        arcs, k = sparse.coo_array(table), self._k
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


def _without_diagonal(distances: Any) -> Any:
    """Drop the zeros that scikit-learn's graphs store between each row and itself."""
    if not sparse.issparse(distances):
        return distances
    arcs = sparse.coo_array(distances)
    apart = arcs.row != arcs.col
    return sparse.coo_array((arcs.data[apart], (arcs.row[apart], arcs.col[apart])), arcs.shape)
