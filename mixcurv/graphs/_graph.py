"""The input of every fit: labelled nodes and the distances between them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import dijkstra

from mixcurv._checks import require_memory
from mixcurv._kernels.backend import select_backend
from mixcurv._labels import LabelIndex
from mixcurv._types import BoolArray, FloatArray, IntArray, Label
from mixcurv.graphs._sources import Edges, Rows, Source

_DEFAULT_NEIGHBORS = 10  # where there are no edges to go by
_MANY_CYCLES = 10  # by chance, all of so many would be even once in a thousand graphs


class Graph:
    """Labels with edges, or labels with distances. `read_graph` and `as_graph` make one.

    With edges, distances are shortest paths. Without, they are a matrix or measured pairs, used
    as given.

    Attributes
    ----------
    labels : list
        In the order of the input.
    adjacency : scipy.sparse.csr_array or None
        The symmetric matrix of edge lengths, in which a stored zero is an edge of length 0.
        None without edges.
    sides : array of bool or None
        In a graph with two kinds of node, True for each of the second kind.
    arrows : scipy.sparse.csr_array or None
        In a directed graph, True where a row's node points to a column's.
    features : array, sparse matrix or None
        A row of length 1 for each node that is described, whose products say how alike two are.

    Examples
    --------
    >>> graph = mc.graphs.cycle(5)
    >>> graph
    Graph(5 nodes, 5 edges)
    >>> graph.distances([0])
    array([[0., 1., 2., 2., 1.]])
    """

    has_declared_sides = False  #: :meta private:
    arrows: Any = None
    features: Any = None

    def __init__(self, labels: list[Label], source: Source) -> None:
        self.labels, self.source = labels, source
        self.adjacency: Any = source.adjacency
        self._end_names: tuple[str, ...] = ()  # of the columns that gave the edges

    def __repr__(self) -> str:
        return f"Graph({self.n_nodes:,} nodes, {self.source.describe()})"

    @cached_property
    def sides(self) -> BoolArray | None:
        """:meta private:"""
        if self.adjacency is None or isinstance(self.source, Rows):
            return None
        n_cycles = self.n_edges - self.n_nodes + self.source.components.max() + 1
        return two_coloring(self.source) if n_cycles >= _MANY_CYCLES else None

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.labels)

    @property
    def n_edges(self) -> int:
        """The number of undirected edges; without edges, the number of pairs given."""
        return self.source.n_pairs

    def distances(
        self,
        sources: Iterable[Label] | None = None,
        *,
        labels: Iterable[Label] | None = None,
        threads: int | None = None,
    ) -> FloatArray:
        """Give a row of distances to every node, for each source or for all of them.

        An integer in ``sources`` is a row (a position in `labels`), and anything else is a label.
        In ``labels``, integers are labels too. A pair with no path, or no measurement, gets
        infinity.
        """
        return self.distance_rows(self.index.source_rows(sources, labels), threads)

    def distance_rows(self, rows: IntArray, threads: int | None = None) -> FloatArray:
        """:meta private:"""
        require_memory(
            8.0 * len(rows) * self.n_nodes,
            f"{len(rows):,} rows of {self.n_nodes:,} distances",
            "pass fewer sources",
        )
        out = np.empty((len(rows), self.n_nodes))
        self.source.fill(select_backend("cpu", threads), rows, out)
        return out

    @cached_property
    def index(self) -> LabelIndex:
        """:meta private:"""
        return LabelIndex(self.labels)

    def subgraph(self, rows: IntArray) -> "Graph":
        """Keep these nodes, in this order. :meta private:"""
        return self.rebuilt(rows, self.source.restricted(rows))

    def rebuilt(self, rows: IntArray, source: Source) -> "Graph":
        """Give a graph of the same kind, of these nodes with new distances. :meta private:"""
        graph = Graph([self.labels[row] for row in rows.tolist()], source)
        graph.features = None if self.features is None else self.features[rows]
        graph.arrows = None if self.arrows is None else self.arrows[rows][:, rows].sorted_indices()
        graph.has_declared_sides = self.has_declared_sides
        if "sides" in vars(self):
            graph.sides = None if self.sides is None else self.sides[rows]
        return graph

    def with_nodes(self, labels: list[Label]) -> "Graph":
        """Add nodes that have no edge and no features, on the first side. :meta private:"""
        count = self.n_nodes + len(labels)
        graph = Graph([*self.labels, *labels], Edges(padded(self.adjacency, count)))
        graph.arrows = None if self.arrows is None else padded(self.arrows, count)
        graph.sides = None if self.sides is None else np.pad(self.sides, (0, len(labels)))
        graph.has_declared_sides = self.has_declared_sides
        graph.features = self.padded_features(len(labels))
        return graph

    def padded_features(self, count: int) -> Any:
        """:meta private:"""
        if self.features is None:
            return None
        return (
            eye_array(self.n_nodes + count, self.n_nodes, dtype=np.float32).tocsr() @ self.features
        )


def padded(square: csr_array, count: int) -> csr_array:
    offsets = np.pad(square.indptr, (0, count - square.shape[0]), "edge")
    return csr_array((square.data, square.indices, offsets), (count, count))


def two_coloring(source: Source) -> BoolArray | None:
    """Mark the nodes at odd hops from their component's first, unless a cycle is odd."""
    edges, firsts = source.adjacency, np.unique(source.components, return_index=True)[1]
    parents = dijkstra(
        edges, indices=firsts, min_only=True, unweighted=True, return_predecessors=True
    )[1]
    is_odd, above = parents >= 0, np.where(parents >= 0, parents, np.arange(len(parents)))
    while (above != above[above]).any():
        is_odd, above = is_odd ^ is_odd[above], above[above]
    return is_odd if (is_odd.repeat(np.diff(edges.indptr)) != is_odd[edges.indices]).all() else None


def merge_coincident(graph: Graph) -> tuple[Graph, IntArray]:
    """Make one node of those at distance zero. Give that graph, and each old node's row in it."""
    kept, rows = np.unique(graph.source.twins(), return_index=True, return_inverse=True)[1:]
    if len(kept) == graph.n_nodes:
        return graph, np.arange(graph.n_nodes)
    return Graph.rebuilt(graph, kept, graph.source.merged(kept, rows)), rows


def neighbor_count(graph: Graph, k: int | None) -> int | None:
    """Give how many nearest nodes are a node's neighbours, or None if its edges say which are."""
    is_complete = 2 * graph.n_edges == graph.n_nodes * (graph.n_nodes - 1)
    return _DEFAULT_NEIGHBORS if k is None and (graph.adjacency is None or is_complete) else k


def require_edges(graph: Graph, purpose: str, advice: str = "") -> None:
    if graph.adjacency is None:
        raise ValueError(f"{purpose} needs a graph's edges, and {graph!r} has none{advice}")
