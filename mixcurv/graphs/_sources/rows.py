"""Edges between near rows of a table of features."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend, spans
from mixcurv._types import IntArray
from mixcurv.graphs._sources.base import Table
from mixcurv.graphs._sources.edges import Edges
from mixcurv.graphs._sources.features import Features
from mixcurv.graphs._sources.matrix import nearest_in_rows, typical

_NOISE = 0.95  # of the squared distance to the nearest row; all of it would leave one-hot rows none
_FAR = 8  # typical distances, past which an outlier would dwarf all the rest
_BLOCK_ENTRIES = 2**20


class Rows(Edges):
    """Distances are paths, but the overall shape is that of the straight lines between the rows."""

    def __init__(self, adjacency: csr_array, features: Features) -> None:
        super().__init__(adjacency)
        self.features = features

    @cached_property
    def _far(self) -> float:
        sample = self.features.of_rows(
            np.arange(0, len(self.features), 1 + len(self.features) // 256)
        )
        return _FAR * typical(sample.distances(sample.table))

    def neighbors_of(
        self, backend: Backend, sources: IntArray, k: int
    ) -> tuple[IntArray, IntArray]:
        apart = self.features.distances(self.features.table[sources])
        twins = self._twins[sources, None] == self._twins  # whose products may leave some dust
        return nearest_in_rows(np.where(twins, 0, apart), k)

    @cached_property
    def _twins(self) -> IntArray:
        return self.twins()

    def fill_outline(self, backend: Backend, sources: IntArray, out: Table, unit: float) -> None:
        """Leave out the distance to the nearest row, which is noise in many dimensions."""
        for part in spans(len(sources), max(8, _BLOCK_ENTRIES // out.shape[1])):
            own = np.arange(part.stop - part.start), sources[part, 0]
            rows = self.features.distances(self.features.table[own[1]])
            rows *= rows
            rows[own] = np.inf
            rows -= _NOISE * np.nan_to_num(rows.min(axis=1, keepdims=True), posinf=0)
            rows[own] = 0
            out[part] = np.minimum(np.sqrt(rows, out=rows), self._far or np.inf, out=rows) / unit

    def _among(self, rows: IntArray, adjacency: csr_array) -> Self:
        return type(self)(adjacency, self.features.of_rows(rows))
