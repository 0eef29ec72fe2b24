"""Starting from points that the caller already has."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from mixcurv._embedding import Embedding
from mixcurv._kernels.manifold import FLAT
from mixcurv._kernels.trainer import Plan
from mixcurv._types import FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.geometry._frames import reach
from mixcurv.graphs import Graph
from mixcurv.optimize._coordinates import MAX_REACH, REACH, make_plan, to_positions
from mixcurv.optimize._start import Start, scatter

_NUDGE = 1e-4


def radii_in_units(space: Space, unit: float) -> FloatArray:
    layout = space._layout
    radii = np.where(layout.kinds == FLAT, 1.0, layout.radii / unit)
    if not 1e-6 <= radii.min() <= radii.max() <= 1e6:
        raise ValueError(
            f"the radii of {space!r} are more than a million times above or below the data's mean "
            f"distance of {unit:.3g}; curvatures are in the data's own units"
        )
    return radii


def known_rows(graph: Graph, init: Embedding) -> IntArray:
    """Give each node's row in ``init``, or −1."""
    rows = np.array([init._index[label] if label in init else -1 for label in graph.labels])
    if rows.max() < 0:
        raise ValueError(
            f"the embedding and the data have no label in common: they begin with "
            f"{init.labels[:3]} and {graph.labels[:3]}"
        )
    return rows


def _nearest_known(graph: Graph, known: IntArray) -> tuple[IntArray, FloatArray]:
    """Give, for every node, the nearest of the known ones and how far that is."""
    if graph.adjacency is not None:
        gaps, _, nearest = dijkstra(
            graph.adjacency, indices=known, min_only=True, return_predecessors=True
        )
        return np.where(nearest < 0, known[0], nearest), gaps
    nearest, gaps = np.arange(graph.n_nodes), np.zeros(graph.n_nodes)
    for node in np.setdiff1d(nearest, known):
        nearest[node] = known[graph._matrix[node, known].argmin()]
        gaps[node] = graph._matrix[node, nearest[node]]
    return nearest, gaps


def warm_start(
    graph: Graph,
    unit: float,
    space: Space,
    points: FloatArray,
    rows: IntArray,
    rng: np.random.Generator,
) -> tuple[Plan, Start]:
    """Put each node at its row of ``points``; one with row −1 goes near a node that has one."""
    furthest = reach(space._layout, points)
    if furthest > MAX_REACH:
        raise ValueError(
            f"a point lies {furthest:.1f} radii from the origin of a hyperbolic factor, and a fit "
            f"reaches only {MAX_REACH:g}; try .recentered()"
        )
    plan, radii = make_plan(space, max(REACH, furthest)), radii_in_units(space, unit)
    nearest, gaps = _nearest_known(graph, np.flatnonzero(rows >= 0))
    positions = to_positions(plan, space, points[rows[nearest]], unit)
    # Coincident points feel no pull from each other, so they would never part.
    marks = np.einsum("ni,i->n", positions, rng.random(positions.shape[1]))
    _, groups, sizes = np.unique(marks, return_inverse=True, return_counts=True)
    gaps = np.maximum(gaps / unit, _NUDGE * (sizes[groups] > 1))
    return plan, scatter(plan, Start(positions, radii), gaps, rng)
