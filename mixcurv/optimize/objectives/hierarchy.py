"""A likelihood of each node's ancestors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, eye_array

from mixcurv._checks import require_memory, warn
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv._kernels.losses import Ancestry
from mixcurv._kernels.manifold import HYPERBOLIC, SPHERICAL
from mixcurv._kernels.trainer import STRANGER, Plan
from mixcurv._labels import LabelIndex
from mixcurv._search.neighbors import find_neighbors
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.edges import random_steps
from mixcurv.models import Horizons
from mixcurv.models.links import log_loss, sampled_odds
from mixcurv.optimize._coordinates import displace, factor_columns, lengths, within_reach
from mixcurv.optimize._init import at_origin
from mixcurv.optimize._loss import DistanceLoss, Sampling, Sizes, geometric
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.likelihood import Likelihood, odds_of

_RIVALS, _NEAR_PAIRS = 16, 2**23
_WORK, _STEPS, _STRANGERS = 1.3e8, (1000, 4000), 32  # the first is steps times nodes
_BYTES_PER_PAIR = 130.0
_CROWD = 10_000  # nodes
_FACTOR_DIM, _MOST_FACTORS = 3, 3
_WEDGE_DEPTH = 1.6  # at 1, a wedge of any size would be as wide as it is at the root
_PLANAR_RATE = 0.018
_UNIT, _HORIZON_START, _MARGIN = 20.0, 1.0, 0.5  # log-odds
_LEAF_STEP, _SHORTENING = 0.4, 0.12  # a link above s nodes starts s to this power times shorter


class AncestorOdds(Likelihood):
    model, data = Horizons, Hierarchy
    learns_curvature = True
    radii = 0.08, 0.5, 0.5

    def read(self, data: Any) -> Hierarchy:
        """Give every link length 1, since lengths say nothing of is-a."""
        found = as_hierarchy(data)
        if (found.adjacency.data == 1).all():
            return found
        return Hierarchy(found.labels, *found.parent_links.tocoo().coords)

    def grown(self, old: Embedding, data: Any) -> Hierarchy:
        """Data that lack some old nodes are taken to add to the old links."""
        new = as_hierarchy(data)
        known = old.model.known(old) if isinstance(old.model, Horizons) else None
        if known is None or all(label in new.index for label in old.labels):
            return new
        index = LabelIndex(list(dict.fromkeys([*old.labels, *new.labels])))
        links = (index.rows(x.labels)[np.array(x.parent_links.nonzero())] for x in (known, new))
        return Hierarchy(list(index), *np.hstack(list(links)))

    def contents(self, graph: Graph) -> list[tuple[Any, ...]]:
        parents = as_hierarchy(graph).parent_links
        return [*super().contents(graph), (parents.indptr, parents.indices)]

    def signature(self, dim: int | None) -> str:
        """Several parents need several factors, and each factor needs room."""
        dim = dim or 10
        count = int(np.clip(dim // _FACTOR_DIM, 1, _MOST_FACTORS))
        return "x".join(f"H{(dim + at) // count}" for at in reversed(range(count)))

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        """No step needs a path. Only a search does, to screen its candidates."""
        return (
            super()
            .sampling(n_nodes, steps)
            ._replace(rows=min(n_nodes, 128), sources=0, strangers=_STRANGERS)
        )

    def steps(self, n_nodes: int, largest: int) -> int:
        return int(np.clip(round(_WORK / n_nodes, -2), *_STEPS))

    def rate_share(self, n_nodes: int) -> float:
        return 1.8

    def unit(self, graph: Graph, mean_distance: float) -> float:
        return _UNIT

    def pairs(self, listing: Listing) -> Neighborhoods:
        return _find_ancestors(listing)

    def term(self, progress: FloatArray, sizes: Sizes) -> Ancestry:
        # In a crowd a stranger stands for more nodes, and must push more gently.
        crowd = max(sizes.n_nodes / _CROWD, 1)
        cap, rate = geometric(0.004, 0.03, progress) / crowd, 0.12 * crowd**0.4 * (1 - progress)
        return Ancestry(sizes.listed_weight, sizes.stranger_weight, sizes.unit, cap, rate)

    def start(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray, is_given: bool
    ) -> Start:
        start, rng = (
            at_origin(space, radii, targets.graph.n_nodes),
            np.random.default_rng([targets.seed, 4]),
        )
        share = _grow_from_roots(
            as_hierarchy(targets.graph), start.plan, radii, start.positions, rng
        )
        return replace(start, rate_share=share)

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        return self.start(targets, settings, landmarks.space, landmarks.radii, True)

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Horizons:
        """Put each horizon where it errs least, as the learned one does only roughly."""
        above, horizons = as_hierarchy(targets.graph).ancestor_links, np.zeros(len(placed))
        # Past twice as many nodes as it has ancestors, a horizon holds more others than those.
        counts = np.diff(above.indptr)[targets.moving]
        sizes = np.minimum(2 ** np.ceil(np.log2(np.maximum(2 * counts, 16))), len(placed) - 1)
        for size in np.unique(sizes[counts > 0]).astype(int).tolist():
            group = targets.moving[(sizes == size) & (counts > 0)]
            for part in spans(len(group), _NEAR_PAIRS // size):
                rows = group[part]
                near, apart = find_neighbors(
                    targets.backend, placed, placed.points[rows], size, rows
                )
                gains = np.where(above[rows.repeat(size), near.ravel()], 1, -1).reshape(near.shape)
                best = size - 1 - gains.cumsum(axis=1)[:, ::-1].argmax(axis=1)
                ends = np.take_along_axis(
                    np.c_[apart, apart[:, -1] + _MARGIN], np.c_[best, best + 1], 1
                )
                horizons[rows] = np.minimum(ends.mean(axis=1), ends[:, 0] + _MARGIN)
        return Horizons(horizons)

    def completed(self, result: Embedding, graph: Graph) -> Horizons:
        return Horizons(result.model.values, as_hierarchy(graph).parent_links)

    def thresholds(self, values: FloatArray, unit: float) -> FloatArray:
        return odds_of(values)

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        found, above = result(), as_hierarchy(targets.graph).ancestor_links
        return log_loss(*sampled_odds(found.model, found, above, targets.backend.threads))

    def check(self, targets: Targets, last: Snapshot) -> None:
        """Warn if most nodes have more strangers than ancestors within their horizons."""
        space, points = last.as_start().in_units()
        rows = np.arange(len(points))[:: 1 + len(points) // 128]
        apart = space.pairwise_distances(points[rows], points)
        above = as_hierarchy(targets.graph).ancestor_links[rows]
        within = (apart <= (above * apart).max(axis=1).toarray()[:, None]).sum(axis=1) - 1
        if (share := np.mean(within > 2 * above.sum(axis=1))) > 0.5:
            warn(
                f"for {share:.0%} of the nodes, the points put more others than ancestors nearest; "
                f"{space.signature} has too little room, so add dimensions or hyperbolic factors"
            )


def _find_ancestors(listing: Listing) -> Neighborhoods:
    """Link each node to its ancestors. Its rivals are inner nodes that branch off from those."""
    hierarchy, rng = as_hierarchy(listing.graph), np.random.default_rng([listing.seed, 6])
    above, n_nodes = hierarchy.ancestor_links, hierarchy.n_nodes
    require_memory(
        _BYTES_PER_PAIR * above.nnz,
        f"a fit of {above.nnz:,} (node, ancestor) pairs",
        "fit a part of the hierarchy",
    )
    branches = (hierarchy.parent_links.T * (above.sum(axis=0) > 0)).tocsr()
    branches.eliminate_zeros()
    nodes = np.arange(n_nodes).repeat(_RIVALS)
    forks = random_steps(above + eye_array(n_nodes, dtype=bool, format="csr"), nodes, rng)
    has_branch = np.diff(branches.indptr)[forks] > 0
    nodes, rivals = nodes[has_branch], random_steps(branches, forks[has_branch], rng)
    listed = above + csr_array((nodes != rivals, (nodes, rivals)), above.shape)
    thresholds, counts = np.full(n_nodes, np.exp(_HORIZON_START)), np.diff(above.indptr)
    return Neighborhoods.of(above, thresholds, 1 / np.maximum(counts, 1) ** 0.5, listed * STRANGER)


def _grow_from_roots(
    graph: Hierarchy, plan: Plan, radii: FloatArray, positions: FloatArray, rng: Generator
) -> float:
    """Move each node from the origin to a random step beyond its parents, the lowest the longest.

    Give the share of the learning rate that this start can bear.
    """
    parents, counts = graph.parent_links, np.diff(graph.ancestor_links.indptr)
    steps = rng.normal(size=positions.shape)
    steps *= (
        _LEAF_STEP / lengths(steps) / (1 + graph.ancestor_links.sum(axis=0)[:, None]) ** _SHORTENING
    )
    generations = [np.flatnonzero(counts == count) for count in np.unique(counts)]
    steps[generations[0]] *= len(generations[0]) > 1
    for rows in generations:  # a parent has fewer ancestors than its child
        bases = positions[rows]
        if counts[rows[0]]:
            bases = parents[rows] @ positions / parents[rows].sum(axis=1)[:, None]
        for kind, columns in factor_columns(plan):
            bases[:, columns] /= lengths(bases[:, columns]) if kind == SPHERICAL else 1
        positions[rows] = displace(plan, radii, bases, steps[rows])
    for kind, columns in factor_columns(plan):
        if kind == HYPERBOLIC and columns.stop - columns.start == 2:
            positions[:, columns] = within_reach(plan, _wedges(parents, generations, rng))
    return _PLANAR_RATE if positions.shape[1] == 2 and HYPERBOLIC in plan.kinds else 1.0


def _wedges(parents: csr_array, generations: list[Any], rng: Generator) -> FloatArray:
    """Lay out a spanning tree in a Poincaré disk. In a plane, branches that cross never part."""
    count = parents.shape[0]
    above, sizes = np.full(count, count), np.ones(count + 1)  # the roots hang from one more node
    for rows in generations[:0:-1]:
        above[rows] = random_steps(parents, rows, rng)
        np.add.at(sizes, above[rows], sizes[rows])
    order = np.lexsort((rng.random(count), above))
    before = np.cumsum(sizes[order]) - sizes[order]
    turns = np.zeros(count + 1)
    turns[order] = before - before[np.searchsorted(above[order], above[order])]
    for rows in generations[1:]:
        turns[rows] += turns[above[rows]] + 0.5
    angles = 2 * np.pi * (turns + sizes / 2)[:count] / count
    lengths = np.tanh(_WEDGE_DEPTH * np.log(count / sizes[:count]) / 2)
    return lengths[:, None] * np.c_[np.cos(angles), np.sin(angles)]


OBJECTIVES = [AncestorOdds("hierarchy", DistanceLoss(power=2, weight=0.0, nearest=1.0))]
