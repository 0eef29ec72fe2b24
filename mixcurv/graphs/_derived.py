"""Graphs made from other graphs."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mixcurv._kernels.backend import Backend, spans
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._build import symmetric_adjacency, twin_rows
from mixcurv.graphs._graph import Graph

_BLOCK_ENTRIES = 2**22


def merge_coincident(graph: Graph) -> tuple[Graph, IntArray]:
    """Make one node of those at distance zero. Give that graph, and each old node's row in it."""
    if graph.adjacency is None:
        groups = twin_rows(graph._matrix)
    elif graph.adjacency.data.all():
        groups = np.arange(graph.n_nodes)
    else:
        tails, heads, lengths = graph._edges()
        zero = lengths == 0
        joins = symmetric_adjacency(graph.n_nodes, tails[zero], heads[zero], lengths[zero] + 1)
        groups = connected_components(joins, directed=False)[1]
    kept, rows = np.unique(groups, return_index=True, return_inverse=True)[1:]
    if len(kept) == graph.n_nodes:
        return graph, np.arange(graph.n_nodes)
    if graph.adjacency is None:
        return graph._subgraph(kept), rows
    adjacency = symmetric_adjacency(len(kept), rows[tails], rows[heads], lengths)
    return Graph([graph.labels[row] for row in kept.tolist()], adjacency), rows


def nearest_in_rows(distances: FloatArray, k: int) -> tuple[IntArray, IntArray]:
    """Give the row and column of each row's ``k`` least distances, and of any tied with those.

    Zeros and infinities are left out.
    """
    positive = np.where(distances > 0, distances, np.inf)
    place = min(k, distances.shape[1]) - 1
    near = (positive <= np.partition(positive, place)[:, [place]]) & (positive < np.inf)
    rows, columns = near.nonzero()
    return rows, columns


def nearest_neighbors(backend: Backend, graph: Graph, k: int) -> csr_array:
    """Give the distances from each node to its ``k`` nearest, as rows of a sparse matrix."""
    found = []
    for part in spans(graph.n_nodes, max(64, _BLOCK_ENTRIES // graph.n_nodes)):
        block = np.empty((part.stop - part.start, graph.n_nodes))
        graph._fill_distances(backend, np.arange(part.start, part.stop), block)
        rows, columns = nearest_in_rows(block, k)
        found.append((block[rows, columns], rows + part.start, columns))
    distances, rows, columns = map(np.concatenate, zip(*found, strict=True))
    return csr_array((distances, (rows, columns)), shape=(graph.n_nodes, graph.n_nodes))
