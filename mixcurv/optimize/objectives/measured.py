"""A loss on distances, for data that have only some of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mixcurv._checks import warn
from mixcurv._kernels.manifold import HYPERBOLIC
from mixcurv._types import IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._edges import EdgeList, graph_from_edges
from mixcurv.graphs._sources import Matrix, Measured
from mixcurv.optimize._driver import fit
from mixcurv.optimize._init import with_hyperbolic_radii
from mixcurv.optimize._loss import FEW, Sampling
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods, find_neighborhoods
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.base import Objective
from mixcurv.optimize.objectives.distances import OBJECTIVES

_ROWS, _OUTLINE_PART = 128, 10  # of shortest paths; a start spends one step in so many on them
_STARTS, _FEW_DISTANCES = 12, 100  # starts to try, if new nodes have fewer distances than this
_RADIUS, _SETTLED_RATE = 0.3, 0.3  # of a hyperbolic factor's start, in mean paths; and of the rate
_PAIRS_PER_DIM = 2  # for each node; with fewer, a fit would follow their noise


class Completion(Objective):
    """Every measurement is a listed pair, and no other pair counts."""

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        # A step needs some batch, and strangers feel no loss on distances.
        return Sampling(min(n_nodes, _ROWS), sources=0, strangers=FEW, is_outline=True)

    def pairs(self, listing: Listing) -> Neighborhoods:
        near, graph = find_neighborhoods(listing), listing.graph
        return replace(near, n_partners=1 + 2 * graph.n_edges // graph.n_nodes)

    def steps(self, n_nodes: int, largest: int) -> int:
        return super().steps(n_nodes, 0)  # no sample is fitted first

    def search_dim(self, graph: Graph) -> int:
        """Hubs' measurements do not help to place the other nodes."""
        counts = _counts(graph)
        return int(np.clip(min(counts.mean(), np.median(counts)) / 2 / _PAIRS_PER_DIM, 2, 10))

    def check(self, targets: Targets, last: Snapshot) -> None:
        super().check(targets, last)
        graph, dim = targets.graph, last.space.dim
        counts, groups = _counts(graph), graph.source.components
        is_loose = (counts <= dim) & (counts < np.bincount(groups)[groups] - 1)
        if is_loose.any() and last.state.mobility.all():
            warn(
                f"{is_loose.sum():,} of {len(counts):,} nodes, such as "
                f"{graph.labels[np.where(is_loose, counts, dim + 1).argmin()]!r:.50}, have under "
                f"{dim + 1} measurements, too few to fix a place in {dim} dimensions; their other "
                "distances are guesses, however good the score"
            )

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        """Unfold along paths first. Measurements between near nodes alone could not do that."""
        if settings.learn_curvature:
            landmarks = with_hyperbolic_radii(landmarks, np.full(len(landmarks.radii), _RADIUS))
        start, guided = super().spread(targets, settings, landmarks), targets.with_sources(FEW)
        # Paths would choose too strong a curvature, in which no node can find its direction.
        brief = replace(settings, steps=1 + settings.steps // _OUTLINE_PART, learn_curvature=False)
        start = fit(guided, Snapshot.first(guided, brief, start)).as_start()
        share = 1.0
        if targets.listed and targets.graph.n_edges:
            share = min(1.0, float(np.mean(1 / targets.listed.values[:, 0])))  # of a mean path
        if settings.learn_curvature and HYPERBOLIC in start.plan.kinds:
            # Long steps on so few pairs are noisy, and noise flattens such a factor for good.
            first = Snapshot.first(
                targets, replace(brief, steps=3 * brief.steps), replace(start, rate_share=share)
            )
            start, share = fit(targets, first).as_start(), share * _SETTLED_RATE
        return replace(start, rate_share=share)

    def start_new_nodes(self, targets: Targets, draw: Callable[[], Start]) -> Start:
        """Give each node the position that suits its measurements best.

        With few of those, a node that starts on the wrong side of a neighbour would stay there.
        """
        first, listed, n_nodes = draw(), targets.listed, targets.graph.n_nodes
        if listed is None or targets.graph.n_edges > _FEW_DISTANCES * n_nodes:
            return first
        owners = np.arange(n_nodes).repeat(np.diff(listed.offsets))
        least, best = np.full(n_nodes, np.inf), first.positions.copy()
        for start in (draw() for _ in range(_STARTS)):
            space, points = start.in_units()
            misses = (
                space.distance(points[owners], points[listed.partners]) - 1 / listed.values[:, 0]
            )
            errors = np.bincount(owners, abs(misses), n_nodes)
            best[errors < least] = start.positions[errors < least]
            least = np.minimum(least, errors)
        return replace(first, positions=best)


def _counts(graph: Graph) -> IntArray:
    """Give each node's number of measurements."""
    assert isinstance(graph.source, Measured)
    return np.diff(graph.source.paths.adjacency.indptr)


def without_gaps(graph: Graph) -> Graph:
    """Make measured pairs of a matrix in which most of a component's distances are missing."""
    if not isinstance(source := graph.source, Matrix) or source.values.max() < np.inf:
        return graph
    is_known, sizes = np.isfinite(source.values), np.bincount(source.components)
    if 2 * np.count_nonzero(is_known) > sizes @ sizes:
        return graph
    tails, heads = np.triu(is_known, 1).nonzero()
    edges = EdgeList(graph.labels, tails, heads, source.values[tails, heads])
    return graph_from_edges(edges, "measured")


def is_measured(data: object) -> bool:
    return isinstance(data, Graph) and isinstance(data.source, Measured)


def adapted(objective: Objective, graph: Graph) -> Objective:
    """Give the objective in the form that suits measured pairs, if the graph is of those."""
    if not is_measured(graph):
        return objective
    if objective not in OBJECTIVES:
        raise ValueError(
            f'objective="{objective.name}" needs edges or all distances, not measured pairs; '
            'leave it out, or read the pairs as edges with weights="length"'
        )
    return Completion(objective.name, objective.distance)
