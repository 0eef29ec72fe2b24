"""Embedding the base from which a graph's trees hang."""

import math
from typing import Any

import numpy as np
from scipy.sparse.csgraph import depth_first_order

from mixcurv._embed import embed
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv.geometry import Space
from mixcurv.graphs import Graph

DEFAULT_SIGNATURE = "H5xS5"
_BLOCK_PAIRS = 2**21


def _on_circle(cycle: Graph) -> Embedding:
    order = depth_first_order(cycle.adjacency, 0, return_predecessors=False)
    arcs = np.cumsum(cycle.adjacency[np.roll(order, 1), order])
    angles = np.empty(len(order))
    angles[order] = 2 * np.pi * (arcs - arcs[0]) / arcs[-1]
    circle = Space("S1", [(2 * np.pi / arcs[-1]) ** 2])
    return Embedding(circle, np.column_stack([np.cos(angles), np.sin(angles)]), cycle.labels)


def _extreme_ratios(points: Embedding, core: Graph, threads: int | None) -> tuple[float, float]:
    """Give the least and the greatest ratio of embedded to true distance, over all pairs."""
    least, greatest = math.inf, 0.0
    for part in spans(core.n_nodes, max(64, _BLOCK_PAIRS // core.n_nodes)):
        rows = np.arange(part.start, part.stop)
        true = core.distance_rows(rows, threads=threads)
        true[rows - part.start, rows] = np.nan
        ratios = points.distance_rows(rows, threads=threads) / true
        least, greatest = min(least, np.nanmin(ratios)), max(greatest, np.nanmax(ratios))
    return float(least), float(greatest)


def _rescaled(base: Embedding, factor: float) -> Embedding:
    space = Space(base.space.signature, np.array(base.space.curvatures) / factor**2)
    stretches = [factor if part.kind == "E" else 1.0 for part in space.factors]
    points = base.points * np.repeat(stretches, [part.ambient_dim for part in space.factors])
    return Embedding(space, points, base.labels, base.metric, history=base.history, info=base.info)


def _restricted(given: Embedding, core: Graph) -> Embedding:
    try:
        rows = given.index.rows(core.labels)
    except KeyError as error:
        raise ValueError(
            f"base needs a point for each of the {core.n_nodes:,} nodes that are left when leaves "
            f"are removed again and again, but {error.args[0]}"
        ) from None
    return Embedding(given.space, given.points[rows], core.labels, given.metric, info=given.info)


def embed_base(
    core: Graph, base: Embedding | Space | str | None, epsilon: float, **options: Any
) -> tuple[Embedding, float]:
    """Give the base's points, scaled to suit the trees, and their worst-case distortion."""
    if core.n_nodes == 1:
        return Embedding(Space("E1"), [[0]], core.labels), 1.0
    if base is None and core.n_edges == core.n_nodes:
        return _on_circle(core), 1.0
    if isinstance(base, Embedding):
        points = _restricted(base, core)
    else:
        # Squared errors spare the worst pairs, which are all that the bound depends on.
        signature = DEFAULT_SIGNATURE if base is None else base
        points = embed(core, signature, objective="stress", **options)
    least, greatest = _extreme_ratios(points, core, options["threads"])
    if not least:
        return points, math.inf
    # The trees' ratios lie in [1/(1 + ε), 1]. The bound needs one range to hold the other, and
    # the factor nearest to 1 that does so spares the base's average distortion.
    limits = 1 / greatest, 1 / ((1 + epsilon) * least)
    return _rescaled(points, float(np.clip(1, min(limits), max(limits)))), greatest / least
