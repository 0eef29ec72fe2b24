"""Passing messages through a graph by the embedding alone."""

from dataclasses import dataclass

import numpy as np

from mixcurv._checks import check_count
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import spans
from mixcurv._labels import covering_rows
from mixcurv._types import FloatArray, IntArray, Seed
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike

_TARGETS = 1000  # each costs a search of the graph, so pairs share them
_BLOCK_ENTRIES = 2**21


@dataclass(frozen=True)
class Routing:
    """What `greedy_routing` found.

    Attributes
    ----------
    success : float
        The share of messages that arrived.
    stretch : float
        Their routes' mean length, as a multiple of the shortest; NaN if none arrived.
    """

    success: float
    stretch: float


def greedy_routing(
    result: Embedding, data: GraphLike, pairs: int = 10_000, *, seed: Seed = 0
) -> Routing:
    """Send messages between random connected pairs, each time to the neighbour nearest the target.

    A message is lost when it meets a node twice. The pairs share at most 1,000 targets.

    Examples
    --------
    >>> ring = mc.graphs.cycle(12)
    >>> mc.statistics.greedy_routing(mc.embed(ring, "S1", seed=0), ring)
    Routing(success=1.0, stretch=1.0)
    """
    check_embedding(result)
    pairs, graph, rng = check_count("pairs", pairs), as_graph(data), np.random.default_rng(seed)
    if not (graph.adjacency is not None and graph.n_edges):
        raise ValueError(f"greedy_routing needs a graph's edges, and {graph!r} has none")
    rows, labels = covering_rows(result.labels, graph.labels), graph.source.components
    sizes, members = np.bincount(labels), np.argsort(labels, kind="stable")
    others = sizes[labels] - 1
    targets = rng.choice(graph.n_nodes, min(pairs, _TARGETS), p=others / others.sum())
    which = np.arange(pairs) % len(targets)
    ends = targets[which]
    firsts = (np.cumsum(sizes) - sizes)[labels[ends]]
    places = np.argsort(members)[ends] - firsts + rng.integers(1, sizes[labels[ends]])
    starts, stretches = members[firsts + places % sizes[labels[ends]]], []
    for part in spans(len(targets), _BLOCK_ENTRIES // graph.n_nodes):
        sent = np.flatnonzero((which >= part.start) & (which < part.stop))
        apart, row = result.distance_rows(rows[targets[part]])[:, rows], which[sent] - part.start
        apart[np.arange(len(apart)), targets[part]] = -1  # even beside a node at the same point
        lengths = _route(graph, apart, row, starts[sent], ends[sent])
        shortest = graph.distance_rows(targets[part])[row, starts[sent]]
        stretches.append(np.divide(lengths, shortest, out=lengths * 0 + 1, where=shortest > 0))
    arrived = (found := np.concatenate(stretches))[~np.isnan(found)]
    return Routing(len(arrived) / pairs, float(arrived.mean()) if len(arrived) else np.nan)


def _route(
    graph: Graph, apart: FloatArray, row: IntArray, at: IntArray, to: IntArray
) -> FloatArray:
    """Give each route's length, or NaN. With ties broken alike, a loop has just two nodes."""
    offsets, lengths = graph.adjacency.indptr, np.zeros(len(at))
    moving, before = np.arange(len(at)), np.full(len(at), -1)
    while len(moving):
        degrees = offsets[at + 1] - offsets[at]
        firsts = np.cumsum(degrees) - degrees
        arcs = np.arange(degrees.sum()) + (offsets[at] - firsts).repeat(degrees)
        gaps = apart[row[moving].repeat(degrees), graph.adjacency.indices[arcs]]
        least = np.flatnonzero(gaps == np.minimum.reduceat(gaps, firsts).repeat(degrees))
        taken = arcs[least[np.searchsorted(least, firsts)]]
        ahead = graph.adjacency.indices[taken]
        lengths[moving] += np.where(ahead == before, np.nan, graph.adjacency.data[taken])
        goes_on = (ahead != before) & (ahead != to[moving])
        moving, before, at = moving[goes_on], at[goes_on], ahead[goes_on]
    return lengths
