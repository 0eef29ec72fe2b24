"""Choosing and running the shortest-path search that suits a graph."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu import paths
from mixcurv._types import IntArray

# In a deeper graph, searches seldom reach a node together, so sharing a pass gains nothing.
_SHALLOW_DEPTH = 64
_TASK_EDGES = 2**20


class PathSearch:
    def __init__(self, adjacency: csr_array, components: IntArray) -> None:
        self._offsets = adjacency.indptr.astype(np.int64)
        self._neighbors = adjacency.indices.astype(np.int32, copy=False)
        self._lengths = adjacency.data
        self.is_uniform = adjacency.nnz > 0 and 0 < self._lengths.min() == self._lengths.max()
        self._is_shallow = False
        if self.is_uniform:
            roots = np.unique(components, return_index=True)[1]
            depths = csgraph.dijkstra(adjacency, indices=roots, unweighted=True, min_only=True)
            self._is_shallow = depths.max() <= _SHALLOW_DEPTH

    def fill(
        self, backend: Backend, rows: IntArray, out: NDArray[np.floating], unit: float
    ) -> None:
        sources = np.ascontiguousarray(rows if rows.ndim == 2 else rows[:, None], np.int64)
        search: Callable[..., None] = paths.dijkstra
        size = _TASK_EDGES // (len(self._neighbors) + len(self._offsets))
        if self._is_shallow and len(sources) > 4:
            search = paths.shared_breadth_first
            size = min(paths.SHARED_SOURCES, -(-len(sources) // backend.threads))
        elif self.is_uniform:
            search = paths.breadth_first
        lengths = (self._lengths[0] if self.is_uniform else self._lengths) / unit
        backend.map(
            lambda part: search(self._offsets, self._neighbors, lengths, sources[part], out[part]),
            spans(len(sources), size),
        )
