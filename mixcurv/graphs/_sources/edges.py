"""Distances that are shortest paths along edges."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.neighborhoods import search_neighborhoods
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._paths import PathSearch
from mixcurv.graphs._sources.base import Arcs, Source, Table

_TASK_WORK = 2**23
_SEARCH_EDGES = 2**27  # shared among all nodes' searches: exact for all but huge or dense graphs
_EDGES_PER_NODE = 8  # the least that a search may follow, for each node that it looks for
_RANDOM_TURNS = 8  # of a path; where paths are longer, there are no hubs
_MAX_TIES = 256  # or all the leaves of a hub would list one another


def symmetric_adjacency(
    n_nodes: int, tails: IntArray, heads: IntArray, lengths: FloatArray
) -> csr_array:
    """Make undirected edges of arcs: drop loops, and keep the shortest between each pair."""
    proper = tails != heads
    low = np.minimum(tails, heads)[proper].astype(np.int64)
    high, lengths = np.maximum(tails, heads)[proper], lengths[proper]
    keys = np.concatenate([low * n_nodes + high, high.astype(np.int64) * n_nodes + low])
    order = np.argsort(keys)
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    shortest = np.minimum.reduceat(np.tile(lengths, 2)[order], firsts)
    rows, columns = np.divmod(keys[firsts], n_nodes)
    offsets = np.searchsorted(rows, np.arange(n_nodes + 1)).astype(np.int32)
    return csr_array((shortest, columns.astype(np.int32), offsets), shape=(n_nodes, n_nodes))


def edge_list(adjacency: csr_array) -> tuple[IntArray, IntArray, FloatArray]:
    """Give each edge once: its lower row, its higher row and its length."""
    arcs = adjacency.tocoo()
    upward = arcs.row < arcs.col
    return arcs.row[upward], arcs.col[upward], arcs.data[upward]


def pattern(matrix: csr_array) -> csr_array:
    """Mark the stored entries, zeros included."""
    return csr_array((np.ones(matrix.nnz, bool), matrix.indices, matrix.indptr), matrix.shape)


def random_steps(links: csr_array, nodes: IntArray, rng: np.random.Generator) -> IntArray:
    """Follow one of each node's links. Each must have one."""
    return links.indices[rng.integers(links.indptr[nodes], links.indptr[nodes + 1])]


class Edges(Source):
    """A symmetric matrix of lengths, in which a stored zero is an edge of length 0."""

    def __init__(self, adjacency: csr_array) -> None:
        if adjacency.indices.dtype != np.int32:  # the searches of SciPy 1.14 take no other
            places = (x.astype(np.int32) for x in (adjacency.indices, adjacency.indptr))
            adjacency = csr_array((adjacency.data, *places), adjacency.shape)
        self._adjacency, self._n_nodes = adjacency, adjacency.shape[0]

    @property
    def adjacency(self) -> csr_array:
        return self._adjacency

    @property
    def n_pairs(self) -> int:
        return int(self.adjacency.nnz // 2)

    @cached_property
    def components(self) -> IntArray:
        return connected_components(self.adjacency, directed=False)[1]

    @cached_property
    def search(self) -> PathSearch:
        return PathSearch(self.adjacency, self.components)

    def describe(self) -> str:
        return f"{self.n_pairs:,} edges"

    def contents(self) -> tuple[Any, ...]:
        return edge_list(self.adjacency)

    def fill(self, backend: Backend, sources: IntArray, out: Table, unit: float = 1.0) -> None:
        self.search.fill(backend, sources, out, unit)

    def shortest(self) -> float:
        return float(self.adjacency.data.min(initial=np.inf, where=self.adjacency.data > 0))

    def nearest_of(self, known: IntArray) -> tuple[IntArray, FloatArray]:
        """Each node goes down its own random shortest path, or a hub's leaves would pick alike."""
        found = dijkstra(self.adjacency, indices=known, min_only=True, return_predecessors=True)
        gaps, arcs, rng = found[0], self.adjacency.tocoo(), np.random.default_rng(0)
        is_down = (gaps[arcs.col] + arcs.data <= gaps[arcs.row]) & (gaps[arcs.col] < gaps[arcs.row])
        offsets = np.searchsorted(arcs.row[is_down], np.arange(self._n_nodes + 1))
        heads, at = arcs.col[is_down], np.arange(self._n_nodes)
        walking = np.flatnonzero(np.diff(offsets))
        for _ in range(_RANDOM_TURNS):
            at[walking] = heads[rng.integers(offsets[at[walking]], offsets[at[walking] + 1])]
            walking = walking[offsets[at[walking] + 1] > offsets[at[walking]]]
        return np.maximum(found[2][at], 0), gaps

    def near_arcs(
        self, backend: Backend, k: int | None, n_rivals: int = 0, only: IntArray | None = None
    ) -> Arcs:
        sources = np.arange(self._n_nodes) if k or only is None else only
        tails, heads, distances, across = self._search_round(backend, k or 0, n_rivals, sources)
        if k:
            return Arcs.ranked(tails, heads, distances, k)
        edges = self.adjacency.tocoo()
        is_edge = np.arange(edges.nnz + len(tails)) < edges.nnz
        ends = np.r_[edges.row, tails], np.r_[edges.col, heads]
        return Arcs(*ends, np.r_[across, distances], is_edge)

    def neighbors_of(
        self, backend: Backend, sources: IntArray, k: int
    ) -> tuple[IntArray, IntArray]:
        return self.adjacency[sources].nonzero()

    def _search_round(
        self, backend: Backend, k: int, n_rivals: int, sources: IntArray
    ) -> list[Any]:
        """Give the arcs to each source's nearest nodes, and the distance across every edge."""
        adjacency, k = self.adjacency, min(k, self._n_nodes)
        arcs = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32), adjacency.data
        budget = max(_SEARCH_EDGES // self._n_nodes, _EDGES_PER_NODE * (k + n_rivals))
        budget = min(budget, adjacency.nnz)
        across, width = adjacency.data.copy(), k + n_rivals + _MAX_TIES * (k > 0)

        def search(part: slice) -> tuple[Any, ...]:
            apart = np.zeros((part.stop - part.start, width))
            others = np.zeros(apart.shape, np.int32)
            size = self._n_nodes + budget
            scratch = np.empty((2, size)), np.full((3, size), -1, np.int32)
            outputs = across, others, apart
            search_neighborhoods(*arcs, k, n_rivals, budget, sources[part], *outputs, *scratch)
            tails = sources[part].astype(np.int32).repeat((apart > 0).sum(axis=1))
            return tails, others[apart > 0], apart[apart > 0]

        found = backend.map(search, spans(len(sources), _TASK_WORK // max(budget, width)))
        return [*map(np.concatenate, zip(*found, strict=True)), across]

    def restricted(self, rows: IntArray) -> Self:
        return self._among(rows, self.adjacency[rows][:, rows].sorted_indices())

    def twins(self) -> IntArray:
        if self.adjacency.data.all():
            return np.arange(self._n_nodes)
        tails, heads, lengths = edge_list(self.adjacency)
        zero = lengths == 0
        joins = symmetric_adjacency(self._n_nodes, tails[zero], heads[zero], lengths[zero] + 1)
        return connected_components(joins, directed=False)[1]

    def merged(self, kept: IntArray, rows: IntArray) -> Self:
        tails, heads, lengths = edge_list(self.adjacency)
        return self._among(kept, symmetric_adjacency(len(kept), rows[tails], rows[heads], lengths))

    def _among(self, rows: IntArray, adjacency: csr_array) -> Self:
        return type(self)(adjacency)
