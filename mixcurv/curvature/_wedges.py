"""A graph's wedges: each node with two of its neighbours."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from mixcurv._checks import check_count
from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.curvature import near_distances
from mixcurv._progress import progress_bar
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._graph import merge_coincident
from mixcurv.graphs._sources import Edges, Matrix, symmetric_adjacency

_MATRIX_NEIGHBORS = 10
_BLOCK_ENTRIES = 2**22
_TASK_ARCS = 2**24  # that a task's searches would visit if none of them stopped early
_BETWEEN = 1e-9  # relative slack in d(m, v) + d(v, b) = d(m, b), for rounding


class Wedges:
    """The neighbours that ξ looks at, in a graph whose coincident nodes have been merged.

    ``rows`` gives each of the original nodes' row in ``graph``.
    """

    def __init__(self, backend: Backend, graph: Graph, neighbors: int | None) -> None:
        if neighbors is not None:
            check_count("neighbors", neighbors, 2)
        self.backend = backend
        self.graph, self.rows = merge_coincident(graph)
        self.adjacency = self.graph.adjacency
        if self.adjacency is None:
            _refuse_gaps(self.graph)
        self._uses_edges = self.adjacency is not None and neighbors is None
        if not self._uses_edges:
            self.adjacency = self._nearest_neighbor_graph(neighbors or _MATRIX_NEIGHBORS)
        self.degrees = np.diff(self.adjacency.indptr)
        if self.degrees.max() < 2:
            raise ValueError(
                "there is no curvature to measure: ξ needs a node with two neighbours, and "
                f"{graph!r} has none"
            )
        # Algorithm 3 draws m, b and c again when b = c, so m survives with this probability.
        self.weights = 1 - 1 / np.maximum(self.degrees, 1)

    @property
    def mean_length(self) -> float:
        return float(self.adjacency.data.mean())

    def distances(self, tails: IntArray, heads: IntArray) -> FloatArray:
        """Measure pairs of different nodes that are at most two neighbours apart."""
        source, edges = self.graph.source, self.graph.adjacency
        if isinstance(source, Matrix):
            return source.values[tails, heads]
        if self._uses_edges and isinstance(source, Edges) and source.search.is_uniform:
            return 2 * edges.data[0] - edges[tails, heads]
        order = np.argsort(tails, kind="stable")
        tails, heads = tails[order].astype(np.int64), heads[order].astype(np.int64)
        firsts = np.flatnonzero(np.diff(tails, prepend=-1))[:: max(1, _TASK_ARCS // edges.nnz)]
        arcs = edges.indptr.astype(np.int64), edges.indices.astype(np.int32), edges.data
        found, out = np.empty(len(tails)), np.empty(len(tails))
        self.backend.map(
            lambda part: near_distances(*arcs, tails[part], heads[part], found[part]),
            map(slice, firsts, [*firsts[1:], len(tails)]),
        )
        out[order] = found
        return out

    def row_blocks(
        self, references: IntArray, progress: bool | None
    ) -> Iterator[tuple[IntArray, FloatArray]]:
        """Give the references a block at a time, with their rows of distances."""
        n_nodes = self.graph.n_nodes
        with progress_bar(len(references), "Measuring ξ", "node", progress) as bar:
            for part in spans(len(references), max(64, _BLOCK_ENTRIES // n_nodes)):
                rows = np.empty((part.stop - part.start, n_nodes))
                self.graph.source.fill(self.backend, references[part], rows)
                yield references[part], rows
                bar.update(len(rows))

    def draw_centers(self, rng: np.random.Generator, count: int) -> IntArray:
        return rng.choice(len(self.weights), count, p=self.weights / self.weights.sum())

    def draw_ends(self, rng: np.random.Generator, centers: IntArray) -> tuple[IntArray, IntArray]:
        """Draw two different neighbours of each centre."""
        degrees, offsets = self.degrees[centers], self.adjacency.indptr[centers]
        first, second = rng.integers(degrees), rng.integers(degrees - 1)
        second += second >= first
        return self.adjacency.indices[offsets + first], self.adjacency.indices[offsets + second]

    def draw_references(
        self, rng: np.random.Generator, centers: IntArray, pool: int | None
    ) -> IntArray:
        """Draw another node of each centre's component, from a pool of about ``pool`` if given.

        Each component's pool is a uniform sample, so every draw is still uniform by itself.
        """
        components = self.graph.source.components
        sizes = np.bincount(components)
        shuffled = np.lexsort((rng.random(len(components)), components))
        starts = (np.cumsum(sizes) - sizes)[components[centers]]
        if pool is not None:
            sizes = np.minimum(sizes, np.maximum(2, pool * sizes // len(components)))
        sizes = sizes[components[centers]]
        places = np.argsort(shuffled)[centers] - starts
        drawn = rng.integers(sizes - (places < sizes))
        return shuffled[starts + drawn + (drawn >= places)]

    def _nearest_neighbor_graph(self, k: int) -> csr_array:
        """Join each node to its ``k`` nearest, except those that lie behind a nearer one.

        So points on a line make a path, and an unweighted graph's distances give back its edges.
        """
        tails, heads, lengths, _ = self.graph.source.near_arcs(self.backend, k)
        nearest = np.searchsorted(tails, tails)
        arcs = np.arange(len(tails))
        for rank in range(min(k, self.graph.n_nodes) - 1):
            via = np.minimum(nearest[arcs] + rank, arcs)
            tested = np.flatnonzero(lengths[via] < lengths[arcs])
            via, direct = via[tested], arcs[tested]
            detour = lengths[via] + self.distances(heads[via], heads[direct])
            arcs = np.delete(arcs, tested[detour <= lengths[direct] * (1 + _BETWEEN)])
        return symmetric_adjacency(self.graph.n_nodes, tails[arcs], heads[arcs], lengths[arcs])


def _refuse_gaps(graph: Graph) -> None:
    """Refuse the zeros and infinities that only a matrix, and no metric, can hold."""
    if not isinstance(graph.source, Matrix):
        raise ValueError(
            f'ξ needs the distance of every pair, and {graph!r} lacks some; with weights="length", '
            "shortest paths stand in for them"
        )
    for row, distances in enumerate(graph.source.values):
        gaps = ((distances == 0) | np.isinf(distances)) & (
            graph.source.components == graph.source.components[row]
        )
        gaps[row] = False
        if gaps.any():
            column = gaps.argmax()
            raise ValueError(
                f"the distance from {graph.labels[row]!r} to {graph.labels[column]!r} is "
                f"{distances[column]}, which their distances to other nodes contradict; ξ needs "
                "a positive, finite one"
            )
