"""Listing each node's neighbours, and its rivals: the nodes most easily mistaken for them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mixcurv._kernels.backend import Backend
from mixcurv._kernels.trainer import STRANGER
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._graph import neighbor_count

MAX_INVERSE = 1e9  # pairs nearer than this share of the mean distance are beyond float32
_RIVALS = 16
_THRESHOLD_START = 1.4  # times the furthest neighbour: between one edge and two


class Listing(NamedTuple):
    """What an objective may use to list its pairs."""

    backend: Backend
    graph: Graph
    mean_distance: float
    neighbors: int | None
    seed: int
    moving: IntArray | None  # the only nodes that need lists of their own, if not all do


@dataclass(frozen=True)
class Neighborhoods:
    """Listed pairs, as the kernels' ``ListedPairs``, and two numbers for each node."""

    offsets: IntArray
    partners: IntArray
    values: FloatArray
    thresholds: FloatArray
    weights: FloatArray
    n_partners: int | None = None  # in a node's mean loss, if not its whole component

    @classmethod
    def of(
        cls,
        links: csr_array,
        thresholds: FloatArray,
        weights: FloatArray,
        inverses: csr_array | None = None,
    ) -> "Neighborhoods":
        """List each pair at both its ends, so that both move. By default distances are unknown."""
        inverses = (links != 0) * STRANGER if inverses is None else inverses
        listed = inverses.maximum(inverses.T).tocsr().sorted_indices()
        tails, heads = listed.tocoo().coords
        values = np.empty((listed.nnz, 3), np.float32)
        if listed.nnz:
            values[:, 0], values[:, 1] = listed.data, links[tails, heads]
            values[:, 2] = links[heads, tails]
        offsets, partners = listed.indptr.astype(np.int64), listed.indices.astype(np.int32)
        return cls(offsets, partners, values, thresholds, weights)


def find_neighborhoods(listing: Listing, keeps_order: bool = False) -> Neighborhoods:
    """Link each node to its ``k`` nearest, or by default along its edges.

    With ``keeps_order``, an edge is no link if some other node is truly nearer than its end.
    """
    backend, graph, unit, k, _, moving = listing
    k = neighbor_count(graph, k)
    n_nodes, shape = graph.n_nodes, (graph.n_nodes, graph.n_nodes)
    tails, heads, distances, is_link = graph.source.near_arcs(backend, k, _RIVALS, moving)
    if keeps_order:
        nearest_rivals = np.full(n_nodes, np.inf)
        np.minimum.at(nearest_rivals, tails[~is_link], distances[~is_link])
        is_link &= distances <= nearest_rivals[tails]
    degrees = np.bincount(tails[is_link], minlength=n_nodes)
    furthest = np.zeros(n_nodes)
    np.maximum.at(furthest, tails[is_link], distances[is_link] / unit)
    furthest[degrees == 0] = np.median(furthest[degrees > 0]) if degrees.any() else 1
    # A force goes as one over the threshold, and at a tiny one would drown the distances.
    calm = np.minimum(furthest / np.median(furthest), 1) if keeps_order else 1
    inverses = np.minimum(unit / distances, MAX_INVERSE).astype(np.float32)
    return Neighborhoods.of(
        csr_array((is_link[is_link], (tails[is_link], heads[is_link])), shape),
        _THRESHOLD_START * np.maximum(furthest, 1 / MAX_INVERSE),
        # Nodes count alike, as in mAP. The denser the graph, the harder it is to rank.
        calm * np.sqrt(1 + degrees.mean()) / np.maximum(degrees, 1),
        csr_array((inverses, (tails, heads)), shape),
    )
