"""Listing each node's neighbours, and its rivals: the nodes most easily mistaken for them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._derived import near_arcs

DEFAULT_NEIGHBORS = 10  # where there are no edges to go by
MAX_INVERSE = 1e9  # pairs nearer than this share of the mean distance are beyond float32
_RIVALS = 16
_THRESHOLD_START = 1.4  # times the furthest neighbour: between one edge and two
_MAX_EMPHASIS = 64  # denser graphs need more weight on ranking, but past this distances would drown


@dataclass(frozen=True)
class Neighborhoods:
    """Listed pairs, as the kernels' ``ListedPairs``, and two numbers for each node."""

    offsets: IntArray
    partners: IntArray
    values: FloatArray
    thresholds: FloatArray
    weights: FloatArray

    @classmethod
    def of(
        cls, inverses: csr_array, links: csr_array, thresholds: FloatArray, weights: FloatArray
    ) -> "Neighborhoods":
        """List each pair of ``inverses`` at both its ends, so that both move."""
        listed = inverses.maximum(inverses.T).tocsr().sorted_indices()
        tails, heads = listed.tocoo().coords
        values = np.empty((listed.nnz, 3), np.float32)
        if listed.nnz:
            values[:] = np.column_stack([listed.data, links[tails, heads], links[heads, tails]])
        offsets, partners = listed.indptr.astype(np.int64), listed.indices.astype(np.int32)
        return cls(offsets, partners, values, thresholds, weights)


def neighbor_count(graph: Graph, k: int | None) -> int | None:
    """Give how many nearest nodes are a node's neighbours, or None if its edges say which are."""
    is_complete = graph.n_edges == graph.n_nodes * (graph.n_nodes - 1) // 2
    return DEFAULT_NEIGHBORS if k is None and is_complete else k


def find_neighborhoods(backend: Backend, graph: Graph, unit: float, k: int | None) -> Neighborhoods:
    """Link each node to its ``k`` nearest, or by default along its edges."""
    n_nodes, shape = graph.n_nodes, (graph.n_nodes, graph.n_nodes)
    tails, heads, distances, is_link = near_arcs(backend, graph, neighbor_count(graph, k), _RIVALS)
    degrees = np.bincount(tails[is_link], minlength=n_nodes)
    furthest = np.zeros(n_nodes)
    np.maximum.at(furthest, tails[is_link], distances[is_link] / unit)
    furthest[degrees == 0] = np.median(furthest[degrees > 0]) if degrees.any() else 1
    inverses = np.minimum(unit / distances, MAX_INVERSE).astype(np.float32)
    return Neighborhoods.of(
        csr_array((inverses, (tails, heads)), shape),
        csr_array((is_link[is_link], (tails[is_link], heads[is_link])), shape),
        _THRESHOLD_START * np.maximum(furthest, 1 / MAX_INVERSE),
        min(1 + degrees.mean(), _MAX_EMPHASIS) / np.maximum(degrees, 1),  # as mAP weighs them
    )
