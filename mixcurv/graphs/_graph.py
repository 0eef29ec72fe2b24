"""The input of every fit: labelled nodes and the distances between them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from mixcurv._checks import require_memory
from mixcurv._kernels.backend import select_backend
from mixcurv._labels import LabelIndex
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._sources import Source

_DEFAULT_NEIGHBORS = 10  # where there are no edges to go by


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

    Examples
    --------
    >>> graph = mc.graphs.cycle(5)
    >>> graph
    Graph(5 nodes, 5 edges)
    >>> graph.distances([0])
    array([[0., 1., 2., 2., 1.]])
    """

    def __init__(self, labels: list[Label], source: Source) -> None:
        self.labels, self.source = labels, source
        self.adjacency: Any = source.adjacency

    def __repr__(self) -> str:
        return f"Graph({self.n_nodes:,} nodes, {self.source.describe()})"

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
        return Graph([self.labels[row] for row in rows.tolist()], source)


def merge_coincident(graph: Graph) -> tuple[Graph, IntArray]:
    """Make one node of those at distance zero. Give that graph, and each old node's row in it."""
    kept, rows = np.unique(graph.source.twins(), return_index=True, return_inverse=True)[1:]
    if len(kept) == graph.n_nodes:
        return graph, np.arange(graph.n_nodes)
    return Graph(
        [graph.labels[row] for row in kept.tolist()], graph.source.merged(kept, rows)
    ), rows


def neighbor_count(graph: Graph, k: int | None) -> int | None:
    """Give how many nearest nodes are a node's neighbours, or None if its edges say which are."""
    is_complete = 2 * graph.n_edges == graph.n_nodes * (graph.n_nodes - 1)
    return _DEFAULT_NEIGHBORS if k is None and (graph.adjacency is None or is_complete) else k


def require_edges(graph: Graph, purpose: str, advice: str = "") -> None:
    if graph.adjacency is None:
        raise ValueError(f"{purpose} needs a graph's edges, and {graph!r} has none{advice}")
