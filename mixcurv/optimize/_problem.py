"""What a fit learns from: a bounded pool of rows of distances, renewed as the fit goes on."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.trainer import NO_PATH
from mixcurv._types import Float32Array, IntArray
from mixcurv.graphs import Graph
from mixcurv.optimize._near import MAX_INVERSE, Vicinity, find_vicinity

COMPLETE_NODES = 5000  # up to here the pool holds every row, in at most 100 MB
GROUP = 64  # rows are renewed this many at a time, which one breadth-first pass can find
LANDMARKS = 256
_POOL_ENTRIES = 2**26 + 2**24
_POOL_GROUPS = 8, 32  # the least and the most
_BLOCK_ENTRIES = 2**21
# Pairs nearer than this share of the mean distance need a visit at every step to settle.
_FINE = 3e-4


def pool_rows(n_nodes: int) -> int:
    if n_nodes <= COMPLETE_NODES:
        return n_nodes
    return GROUP * int(np.clip(_POOL_ENTRIES // (GROUP * n_nodes), *_POOL_GROUPS))


def _shortest(graph: Graph) -> float:
    if graph.adjacency is not None:
        return float(graph.adjacency.data.min(initial=np.inf))
    return min(float(row.min(initial=np.inf, where=row > 0)) for row in graph._matrix)


def to_inverses(distances: Float32Array) -> Float32Array:
    """Turn distances into the trainer's 1/D, in place."""
    is_self = distances == 0
    np.clip(distances, 1 / MAX_INVERSE, 1 / NO_PATH, out=distances)
    np.reciprocal(distances, out=distances)
    distances[is_self] = 0
    return distances


@dataclass(frozen=True)
class Landmarks:
    """A random sample of the nodes, on which starts are tried."""

    nodes: IntArray
    distances: Float32Array  # among themselves
    nearest: IntArray  # for every node, the nearest landmark,
    gaps: Float32Array  # and how far that is


class Problem:
    """A graph without coincident nodes, prepared for any number of fits.

    Attributes
    ----------
    unit : float
        The mean distance. The trainer measures all lengths in it, so the data's units don't matter.
    """

    def __init__(
        self, backend: Backend, graph: Graph, seed: int, *, ranks: bool, neighbors: int | None
    ) -> None:
        self.backend, self.graph, self.seed = backend, graph, seed
        self._order = np.random.default_rng([seed, 0]).permutation(graph.n_nodes)
        self.unit = self._mean_distance()
        self.shortest = _shortest(graph) / self.unit
        self.vicinity: Vicinity | None = None
        if ranks or graph._components.any() or self.shortest < _FINE:
            self.vicinity = find_vicinity(backend, graph, self.unit, neighbors)
        self.n_rows = pool_rows(graph.n_nodes)
        self.pool = backend.kernels("training").Pool(self.n_rows, graph.n_nodes)
        self._groups = np.arange(-(-self.n_rows // GROUP))  # which group each part holds
        self._search: Future[tuple[int, IntArray, Float32Array]] | None = None
        self.landmarks = self._fill_pool()

    def _mean_distance(self) -> float:
        """Average over a few rows, of nodes that are not alone in their components."""
        components = self.graph._components
        connected = self._order[np.bincount(components)[components[self._order]] > 1]
        sources = connected[: max(8, min(GROUP, _BLOCK_ENTRIES // self.graph.n_nodes))]
        if not len(sources):
            return 1.0
        rows = np.empty((len(sources), self.graph.n_nodes))
        self.graph._fill_distances(self.backend, sources, rows)
        return float(rows[(rows > 0) & (rows < np.inf)].mean())

    def _distances(self, sources: IntArray) -> Float32Array:
        rows = np.empty((len(sources), self.graph.n_nodes), np.float32)
        self.graph._fill_distances(self.backend, sources, rows, self.unit)
        return rows

    def _as_pool_rows(self, sources: IntArray, distances: Float32Array) -> Float32Array:
        self.backend.map(
            lambda rows: to_inverses(distances[rows]),
            spans(len(sources), _BLOCK_ENTRIES // 8 // self.graph.n_nodes),
        )
        if self.vicinity is not None:  # near pairs have visits of their own
            offsets, partners = self.vicinity.pairs[:2]
            for row, source in enumerate(sources):
                distances[row, partners[offsets[source] : offsets[source + 1]]] = 0
        return distances

    def _fill_pool(self) -> Landmarks:
        n_nodes, nodes = self.graph.n_nodes, self._order[:LANDMARKS]
        among = np.empty((len(nodes), len(nodes)), np.float32)
        nearest = np.resize(np.arange(len(nodes)), n_nodes)  # any will do where none is in reach
        gaps = np.full(n_nodes, np.inf, np.float32)
        for rows in spans(self.n_rows, GROUP * max(1, _BLOCK_ENTRIES // (GROUP * n_nodes))):
            sources = self._order[rows]
            distances = self._distances(sources)
            for landmark, row in zip(range(rows.start, len(nodes)), distances, strict=False):
                among[landmark] = row[nodes]
                np.putmask(nearest, row < gaps, landmark)
                np.minimum(gaps, row, out=gaps)
            self.pool.write(rows.start, sources, self._as_pool_rows(sources, distances))
        return Landmarks(nodes, among, nearest, gaps)

    def _group(self, group: int) -> tuple[int, IntArray, Float32Array]:
        sources = self._order.take(range(group * GROUP, (group + 1) * GROUP), mode="wrap")
        return group, sources, self._as_pool_rows(sources, self._distances(sources))

    def _replace(self, group: int, sources: IntArray, rows: Float32Array) -> None:
        part = group % len(self._groups)
        self.pool.write(part * GROUP, sources, rows)
        self._groups[part] = group

    def renew(self, renewals: int) -> None:
        """Bring the pool to its contents after that many groups were replaced, oldest first.

        A GPU does not wait for that. It gets a group if one has been found since the last call.
        """
        if self.n_rows == self.graph.n_nodes:
            return
        if self.pool.WAITS_FOR_ROWS:
            for group in range(renewals, renewals + len(self._groups)):
                if group not in self._groups:
                    self._replace(*self._group(group))
        elif self._search is None or self._search.done():
            if self._search is not None:
                self._replace(*self._search.result())
            searcher = ThreadPoolExecutor(1)
            self._search = searcher.submit(self._group, int(self._groups.max()) + 1)
            searcher.shutdown(wait=False)
