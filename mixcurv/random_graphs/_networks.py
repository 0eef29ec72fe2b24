"""The two marks of a complex network: its degrees and its clustering."""

import numpy as np
from scipy.sparse import csr_array

from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike

_BLOCK_PATHS = 2**24  # paths of two edges to count at a time


def _links(data: GraphLike) -> csr_array:
    lengths = (data if isinstance(data, Graph) else as_graph(data, weights="ignore")).adjacency
    if lengths is None:
        raise ValueError("this needs a graph with edges, not a distance matrix")
    return csr_array(
        (np.ones(lengths.nnz, np.int32), lengths.indices, lengths.indptr), lengths.shape
    )


def degrees(data: GraphLike) -> IntArray:
    """Give each node's number of neighbours.

    Examples
    --------
    >>> mc.random_graphs.degrees(mc.graphs.tree(branching=2, depth=1))
    array([2, 1, 1])
    """
    return np.diff(_links(data).indptr).astype(np.int64)


def clustering(data: GraphLike) -> FloatArray:
    """Give for each node the share of the pairs of its neighbours that are linked.

    It is 0 for a node with fewer than two neighbours. The mean over nodes is the graph's
    clustering coefficient.

    Examples
    --------
    >>> mc.random_graphs.clustering(mc.graphs.cycle(3))
    array([1., 1., 1.])
    """
    links = _links(data)
    counts = np.diff(links.indptr).astype(np.float64)
    blocks = np.cumsum(links @ counts) // _BLOCK_PATHS
    closed = np.empty(len(counts))
    for rows in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(blocks)) + 1):
        closed[rows] = (links[rows] @ links).multiply(links[rows]).sum(axis=1)
    return closed / np.maximum(counts * (counts - 1), 1)
