"""Starts for every node: at random, near landmarks, or from points that the caller has."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mixcurv._embedding import Embedding
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.geometry._frames import reach
from mixcurv.graphs import Graph
from mixcurv.optimize._coordinates import (
    MAX_REACH,
    REACH,
    displace,
    factor_columns,
    lengths,
    make_plan,
    to_positions,
    within_reach,
)
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets

_SCATTER = 0.3  # how far a node starts from its landmark, as a share of the true distance
_CLOUD = 0.05  # the size of a random start
_NUDGE = 1e-4
_EDGE_SHARE, _ERROR_SHARE = 0.25, 0.5  # of a node's shortest edge and of a fit's usual error


def radii_in_units(space: Space, unit: float) -> FloatArray:
    layout = space.layout
    radii = np.where(layout.kinds == FLAT, 1.0, layout.radii / unit)
    if not 1e-6 <= radii.min() <= radii.max() <= 1e6:
        raise ValueError(
            f"the radii of {space!r} are more than a million times above or below the data's mean "
            f"distance of {unit:.3g}; curvatures are in the data's own units"
        )
    return radii


def at_origin(space: Space, radii: FloatArray, count: int) -> Start:
    position = to_positions(make_plan(space), space, space.origin[None], 1.0)
    return Start(space, position.repeat(count, axis=0), radii)


def displaced(start: Start, by: FloatArray) -> Start:
    return replace(start, positions=displace(start.plan, start.radii, start.positions, by))


def with_hyperbolic_radii(start: Start, radii: FloatArray) -> Start:
    """Change the hyperbolic factors' radii, while points keep their distances from the origin."""
    plan, positions = start.plan, start.positions.copy()
    for growth, (kind, columns) in zip(radii / start.radii, factor_columns(plan), strict=True):
        if kind == HYPERBOLIC:
            size = lengths(part := positions[:, columns])
            part[:] = within_reach(plan, part / size * np.tanh(np.arctanh(size) / growth))
    radii = np.where(plan.kinds == HYPERBOLIC, radii, start.radii)
    return replace(start, positions=positions, radii=radii)


def random_start(space: Space, radii: FloatArray, count: int, rng: Generator) -> Start:
    start = at_origin(space, radii, count)
    return displaced(start, rng.normal(scale=_CLOUD, size=start.positions.shape))


def start_near(known: Start, nearest: IntArray, gaps: FloatArray, rng: Generator) -> Start:
    """Put each node near the ``nearest`` known position, ``gaps`` away; for −1, near the origin."""
    positions = np.vstack([known.positions, at_origin(known.space, known.radii, 1).positions])
    spread = _SCATTER * np.minimum(gaps, 2) / math.sqrt(positions.shape[1])
    shifts = rng.normal(size=(len(nearest), positions.shape[1]))
    shifts *= np.where(nearest < 0, _CLOUD, spread)[:, None]
    return displaced(replace(known, positions=positions[nearest]), shifts)


def part_twins(targets: Targets, last: Snapshot) -> Start:
    """Nudge the nodes of a fit that saw too few rows to tell siblings apart.

    They feel the same pulls, and end on one point. A nudge within the fit's usual error parts
    them, and adds one or two hundredths of the distortion.
    """
    start, graph = last.as_start(), targets.graph
    if targets.n_rows >= targets.n_sources or targets.listed or graph.adjacency is None:
        return start
    error = last.error ** (1 / targets.loss.distance.power)
    sizes, arcs = np.full(graph.n_nodes, _ERROR_SHARE * error), graph.adjacency.tocoo()
    np.minimum.at(sizes, arcs.row, arcs.data * (_EDGE_SHARE / targets.unit))
    is_free, positions = last.state.mobility > 0, start.positions.copy()
    nudges = np.random.default_rng([targets.seed, 7]).normal(size=positions[is_free].shape)
    nudges *= sizes[is_free, None] / math.sqrt(positions.shape[1])
    positions[is_free] = displace(start.plan, start.radii, positions[is_free], nudges)
    return replace(start, positions=positions)


def stretch_components(graph: Graph, unit: float, start: Start, is_moved: BoolArray) -> Start:
    """Draw components out along one axis, from one end. On a line, none could unfold later."""
    # A sphere is the last choice: a tree that is wound round one stays so.
    unwound = [columns for kind, columns in factor_columns(start.plan) if kind != SPHERICAL]
    axis = unwound[-1].stop - 1 if unwound else -1
    labels = graph.source.components
    gaps = graph.source.nearest_of(np.unique(labels, return_index=True)[1])[1]
    ends = np.lexsort((gaps, labels))[np.cumsum(np.bincount(labels)) - 1]
    gaps = np.nan_to_num(graph.source.nearest_of(ends)[1] / unit, posinf=0)
    shifts = np.zeros_like(start.positions)
    shifts[:, axis] = is_moved * (gaps - (np.bincount(labels, gaps) / np.bincount(labels))[labels])
    return displaced(start, shifts)


def known_rows(graph: Graph, init: Embedding) -> IntArray:
    """Give each node's row in ``init``, or −1."""
    rows = np.array([init.index.get(label, -1) for label in graph.labels])
    if rows.max() < 0:
        raise ValueError(
            f"the embedding and the data have no label in common: they begin with "
            f"{init.labels[:3]} and {graph.labels[:3]}; pass the whole graph, read as the first was"
        )
    return rows


def warm_start(
    graph: Graph, unit: float, space: Space, points: FloatArray, rows: IntArray, rng: Generator
) -> Start:
    """Put each node at its row of ``points``; one with row −1 goes near a node that has one."""
    furthest = reach(space.layout, points)
    if furthest > MAX_REACH:
        raise ValueError(
            f"a point lies {furthest:.1f} radii from the origin of a hyperbolic factor, and a fit "
            f"reaches only {MAX_REACH:g}; try .recentered()"
        )
    limit = max(REACH, furthest)
    positions = to_positions(make_plan(space, limit), space, points, unit)
    nearest, gaps = graph.source.nearest_of(np.flatnonzero(rows >= 0))
    nearest = np.where(gaps < np.inf, rows[nearest], -1)
    # Coincident points feel no pull from each other, so they would never part.
    marks = np.einsum("ni,i->n", positions, rng.random(positions.shape[1]))[nearest]
    _, groups, sizes = np.unique(marks, return_inverse=True, return_counts=True)
    gaps = np.maximum(gaps / unit, _NUDGE * (sizes[groups] > 1))
    known = Start(space, positions, radii_in_units(space, unit), reach=limit)
    return start_near(known, nearest, gaps, rng)
