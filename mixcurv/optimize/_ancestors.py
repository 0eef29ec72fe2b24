"""The pairs and the start of a hierarchy's fit."""

import os
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, eye_array

from mixcurv._kernels.backend import spans
from mixcurv._kernels.manifold import HYPERBOLIC, SPHERICAL
from mixcurv._kernels.trainer import STRANGER, Plan
from mixcurv._types import FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs._hierarchy import Hierarchy, as_hierarchy
from mixcurv.graphs._readers import read_hierarchy
from mixcurv.optimize._coordinates import displace, factor_columns, lengths, within_reach
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods

_RIVALS = 16
_WEDGE_DEPTH = 1.6  # at 1, a wedge of any size would be as wide as it is at the root
_PLANAR_RATE = 0.04
_HORIZON_START, _MARGIN = 5.0, 0.01  # log-odds
_LEAF_STEP, _SHORTENING = 0.37, 0.12  # a link above s nodes starts s to this power times shorter


def read_links(data: Any) -> Hierarchy:
    """Give a hierarchy whose links all have length 1, since their lengths say nothing of is-a."""
    found = read_hierarchy(data) if isinstance(data, str | os.PathLike) else as_hierarchy(data)
    if (found.adjacency.data == 1).all():
        return found
    return Hierarchy(found.labels, *found._parents.tocoo().coords)


def _pick(choices: csr_array, rows: IntArray, rng: Generator) -> IntArray:
    return choices.indices[rng.integers(choices.indptr[rows], choices.indptr[rows + 1])]


def find_ancestors(listing: Listing) -> Neighborhoods:
    """Link each node to its ancestors. Its rivals are inner nodes that branch off from those."""
    hierarchy, rng = as_hierarchy(listing.graph), np.random.default_rng([listing.seed, 6])
    above, n_nodes = hierarchy._ancestors, hierarchy.n_nodes
    branches = (hierarchy._parents.T * (above.sum(axis=0) > 0)).tocsr()
    branches.eliminate_zeros()
    nodes = np.arange(n_nodes).repeat(_RIVALS)
    forks = _pick(above + eye_array(n_nodes, dtype=bool, format="csr"), nodes, rng)
    has_branch = np.diff(branches.indptr)[forks] > 0
    nodes, rivals = nodes[has_branch], _pick(branches, forks[has_branch], rng)
    listed = above + csr_array((nodes != rivals, (nodes, rivals)), above.shape)
    thresholds, counts = np.full(n_nodes, np.exp(_HORIZON_START)), np.diff(above.indptr)
    return Neighborhoods.of(above, thresholds, 1 / np.maximum(counts, 1), listed * STRANGER)


def find_horizons(graph: Any, space: Space, points: FloatArray, _: FloatArray) -> FloatArray:
    """Give a distance just past each node's furthest ancestor. The learned one is less exact."""
    (lower, upper), horizons = graph._ancestors.tocoo().coords, np.zeros(len(points))
    for part in spans(len(lower), 2**16):
        apart = space.distance(points[lower[part]], points[upper[part]])
        np.maximum.at(horizons, lower[part], apart + _MARGIN)
    return horizons


def count_intruders(graph: Any, space: Space, points: FloatArray) -> str | None:
    """Complain if most nodes have more strangers than ancestors within their horizons."""
    rows = np.arange(len(points))[:: 1 + len(points) // 128]
    apart, above = space.pairwise_distances(points[rows], points), graph._ancestors[rows]
    within = (apart <= (above * apart).max(axis=1).toarray()[:, None]).sum(axis=1) - 1
    if (share := np.mean(within > 2 * above.sum(axis=1))) <= 0.5:
        return None
    return (
        f"for {share:.0%} of the nodes, most of what is_a takes for an ancestor is none; "
        f"{space.signature} has too little room, so add dimensions or hyperbolic factors"
    )


def grow_from_roots(
    graph: Any, plan: Plan, radii: FloatArray, positions: FloatArray, rng: Generator
) -> float:
    """Move each node from the origin to a random step beyond its parents, the lowest the longest.

    Give the share of the learning rate that this start can bear.
    """
    parents, counts = graph._parents, np.diff(graph._ancestors.indptr)
    steps = rng.normal(size=positions.shape)
    steps *= (
        _LEAF_STEP / lengths(steps) / (1 + graph._ancestors.sum(axis=0)[:, None]) ** _SHORTENING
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
        above[rows] = _pick(parents, rows, rng)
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
