"""Edges between near rows of a table of features."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._sources.base import Table
from mixcurv.graphs._sources.edges import Edges


class Features(NamedTuple):
    table: Any
    metric: str

    def distances(self, rows: IntArray, others: IntArray | None = None) -> FloatArray:
        from sklearn.metrics import pairwise_distances

        targets = self.table if others is None else self.table[others]
        return pairwise_distances(self.table[rows], targets, metric=self.metric)


class Rows(Edges):
    """Distances are paths, but the overall shape is that of the straight lines between the rows."""

    def __init__(self, adjacency: csr_array, features: Features) -> None:
        super().__init__(adjacency)
        self.features = features

    def fill_outline(self, backend: Backend, sources: IntArray, out: Table, unit: float) -> None:
        """Leave out the distance to the nearest row, which is noise in many dimensions."""
        own = np.arange(len(sources)), sources[:, 0]
        squared = self.features.distances(sources[:, 0]) ** 2
        squared[own] = np.inf
        squared -= np.nan_to_num(squared.min(axis=1, keepdims=True), posinf=0)
        squared[own] = 0
        out[:] = np.sqrt(squared) / unit

    def _among(self, rows: IntArray, adjacency: csr_array) -> Self:
        return type(self)(adjacency, self.features._replace(table=self.features.table[rows]))
