"""A likelihood of a graph's edges, and of the pairs that short random walks join."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from mixcurv._embedding import Embedding
from mixcurv._kernels.losses import Links
from mixcurv._types import FloatArray
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.models import Biases
from mixcurv.models.links import log_loss, sampled_odds
from mixcurv.optimize._coordinates import to_positions
from mixcurv.optimize._loss import DistanceLoss, Sizes
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods
from mixcurv.optimize._packing import pack_components
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.likelihood import Likelihood, coarseness, odds_of

_HOP = 2.5  # in log-odds
_EDGE_SHARE = 0.55  # of a node's links; the rest goes to where walks from it end
_WALKS_PER_NODE, _MOST_WALKS = 40, 2**20
_BRANCHING, _SLOWEST_DECAY, _LEAST_SHARE = 1.9, 0.88, 0.15
_MOST_CHANCE = 0.98


class LinkOdds(Likelihood):
    model = Biases

    def read(self, data: GraphLike) -> Graph:
        if (graph := as_graph(data)).adjacency is None or not graph.adjacency.data.any():
            raise ValueError(
                f'objective="links" needs edges, and {graph!r} has none; pass an edge list, a '
                "networkx graph or a sparse adjacency matrix"
            )
        return graph

    def signature(self, dim: int | None) -> str:
        dim = dim or 16
        return f"H{dim}" if dim < 4 else f"H{dim - dim // 2}xS{dim // 2}"

    def steps(self, n_nodes: int, largest: int) -> int:
        return 600

    def rate_share(self, n_nodes: int) -> float:
        return 0.2

    def unit(self, graph: Graph, mean_distance: float) -> float:
        return _HOP * mean_distance / np.median(graph.adjacency.data)

    def pairs(self, listing: Listing) -> Neighborhoods:
        return _find_walks(listing)

    def term(self, progress: FloatArray, sizes: Sizes) -> Links:
        return Links(
            listed_weight=sizes.listed_weight,
            stranger_weight=sizes.stranger_weight,
            steepness=sizes.unit,  # so that the result's distances are log-odds
            cap=0.3 / coarseness(sizes.n_nodes),
            threshold_rate=0.03 * (1 - progress),
        )

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        start = super().spread(targets, settings, landmarks)
        if not targets.components:
            return start
        space, points = start.in_units(targets.unit)  # they will meet, so they must begin apart
        points = pack_components(targets.graph, targets.unit, space, points)
        return replace(start, positions=to_positions(start.plan, space, points, targets.unit))

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Biases:
        return Biases(np.log(thresholds))

    def thresholds(self, values: FloatArray, unit: float) -> FloatArray:
        return odds_of(values)

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        found, edges = result(), targets.graph.adjacency
        return log_loss(*sampled_odds(found.model, found, edges, targets.backend.threads))


def _find_walks(listing: Listing) -> Neighborhoods:
    """Spread each edge's unit of link over itself and the ends of walks that begin with it.

    So a node's links sum to about its degree. Two steps give the resource allocation index. The
    sparser the graph, the more steps are taken. A short edge is a strong one, and is walked more.
    """
    graph, rng = listing.graph, np.random.default_rng([listing.seed, 6])
    n_nodes, offsets, arcs = graph.n_nodes, graph.adjacency.indptr, graph.adjacency.tocoo()
    degrees = np.maximum(np.diff(offsets), 1)
    strengths = arcs.data.min() / arcs.data
    typical = np.bincount(arcs.row, strengths, n_nodes) / degrees
    weights = strengths / np.sqrt(typical[arcs.row] * typical[arcs.col])
    is_start = np.zeros(n_nodes, bool)
    is_start[slice(None) if listing.moving is None else listing.moving] = True
    tails, heads, weights = (column[is_start[arcs.row]] for column in (*arcs.coords, weights))
    links = csr_array((_EDGE_SHARE * weights, (tails, heads)), arcs.shape)

    shares = min(_BRANCHING / degrees.mean(), _SLOWEST_DECAY) ** np.arange(16)
    shares = shares[shares > _LEAST_SHARE]
    per_node = _WALKS_PER_NODE * (2 - is_start.mean())  # held nodes send no walks back
    repeats = max(1, round(min(per_node * n_nodes / arcs.nnz, _MOST_WALKS / max(len(tails), 1))))
    starts, ends = np.tile(tails, repeats), np.tile(heads, repeats)
    carried = np.tile(weights, repeats) * (1 - _EDGE_SHARE) / shares.sum() / repeats
    # Each node's arcs share a stretch of the line as long as its degree.
    marks = np.cumsum(strengths / typical[arcs.row])
    for share in shares:
        taken = np.searchsorted(marks, offsets[ends] + rng.random(len(ends)) * degrees[ends])
        ends = arcs.col[np.clip(taken, offsets[ends], offsets[ends + 1] - 1)]
        # A walk that has come home counts for its first edge, so that no link is lost.
        partners = np.where(ends == starts, np.tile(heads, repeats), ends)
        links += csr_array((share * carried, (starts, partners)), arcs.shape)
    # A walk is as likely backwards, so a pair takes the mean over those of its ends that start any.
    links += links.T
    n_starts = 1 + np.logical_and(*(is_start[end] for end in links.tocoo().coords))
    links.data = np.minimum(links.data / n_starts, _MOST_CHANCE)
    return Neighborhoods.of(
        links, np.sqrt(degrees / degrees.mean()), 1 / np.sqrt(degrees * degrees.mean())
    )


OBJECTIVES = [LinkOdds("links", DistanceLoss(power=2, weight=0.3, nearest=0.3))]
