"""The near pairs: each node's neighbours, and the nodes most easily mistaken for them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.vicinity import search_vicinities
from mixcurv._kernels.trainer import NearPairs
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._derived import nearest_neighbors

DEFAULT_NEIGHBORS = 10  # where there are no edges to go by
_RIVALS = 16  # the non-neighbours listed for each node
_SEARCH_EDGES = 2**27  # shared among all nodes' searches: exact for all but huge or dense graphs
_MIN_SEARCH_EDGES = 128
_TASK_EDGES = 2**23
_THRESHOLD_START = 1.4  # times the furthest neighbour: between one edge and two
_MAX_EMPHASIS = 64  # denser graphs need more weight on ranking, but past this distances would drown
MAX_INVERSE = 1e9  # pairs nearer than this share of the mean distance are beyond float32

_Arcs = tuple[IntArray, IntArray, FloatArray, BoolArray]


@dataclass(frozen=True)
class Vicinity:
    pairs: NearPairs
    thresholds: FloatArray
    importance: FloatArray  # of each pair in a node's ranking: in mAP, every node counts the same


def _arcs_along_edges(backend: Backend, graph: Graph) -> _Arcs:
    adjacency, n_nodes = graph.adjacency, graph.n_nodes
    offsets, heads = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)
    budget = max(_MIN_SEARCH_EDGES, _SEARCH_EDGES // n_nodes)
    across = np.empty(len(heads))
    rivals, apart = np.zeros((n_nodes, _RIVALS), np.int32), np.zeros((n_nodes, _RIVALS))
    backend.map(
        lambda rows: search_vicinities(
            offsets, heads, adjacency.data, budget, rows.start, across, rivals[rows], apart[rows]
        ),
        spans(n_nodes, _TASK_EDGES // budget),
    )
    nodes, found = np.arange(n_nodes, dtype=np.int32), apart > 0
    tails = np.concatenate([nodes.repeat(np.diff(offsets)), nodes.repeat(found.sum(axis=1))])
    distances = np.concatenate([across, apart[found]])
    is_edge = np.arange(len(tails)) < len(heads)
    return tails, np.concatenate([heads, rivals[found]]), distances, is_edge


def _arcs_to_nearest(backend: Backend, graph: Graph, k: int) -> _Arcs:
    arcs = nearest_neighbors(backend, graph, k + _RIVALS).tocoo()
    order = np.lexsort((arcs.data, arcs.row))
    tails, heads, distances = arcs.row[order], arcs.col[order], arcs.data[order]
    first, last = np.searchsorted(tails, tails), np.searchsorted(tails, tails, "right") - 1
    return tails, heads, distances, distances <= distances[np.minimum(first + k - 1, last)]


def neighbor_count(graph: Graph, k: int | None) -> int | None:
    """Give how many nearest nodes are a node's neighbours, or None if its edges say which are."""
    is_complete = graph.n_edges == graph.n_nodes * (graph.n_nodes - 1) // 2
    return DEFAULT_NEIGHBORS if k is None and is_complete else k


def find_vicinity(backend: Backend, graph: Graph, unit: float, k: int | None) -> Vicinity:
    """List the near pairs. Neighbours are the ``k`` nearest nodes, or by default the edges."""
    n_nodes, k = graph.n_nodes, neighbor_count(graph, k)
    if k is None:
        tails, heads, distances, is_neighbor = _arcs_along_edges(backend, graph)
    else:
        tails, heads, distances, is_neighbor = _arcs_to_nearest(backend, graph, k)
    degrees = np.bincount(tails[is_neighbor], minlength=n_nodes)
    furthest = np.zeros(n_nodes)
    np.maximum.at(furthest, tails[is_neighbor], distances[is_neighbor] / unit)
    furthest[degrees == 0] = np.median(furthest[degrees > 0]) if degrees.any() else 1

    # A pair is listed at both its ends, so that both move. The 4 keeps a role of 0 in the matrix.
    shape = n_nodes, n_nodes
    inverses = np.minimum(unit / distances, MAX_INVERSE).astype(np.float32)
    listed = csr_array((inverses, (tails, heads)), shape)
    listed = listed.maximum(listed.T).tocsr().sorted_indices()
    roles = [
        csr_array((4 + bit * is_neighbor.astype(np.int8), (tails, heads)), shape) for bit in (1, 2)
    ]
    both_roles = (roles[0] + roles[1].T).tocsr().sorted_indices().data & 3
    return Vicinity(
        NearPairs(
            listed.indptr.astype(np.int64), listed.indices.astype(np.int32), listed.data, both_roles
        ),
        _THRESHOLD_START * np.maximum(furthest, 1 / MAX_INVERSE),
        min(1 + degrees.mean(), _MAX_EMPHASIS) / np.maximum(degrees, 1),
    )
