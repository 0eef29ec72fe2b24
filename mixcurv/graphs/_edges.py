"""Edges as a reader found them, and the `Graph` that the caller's options make of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from mixcurv._checks import check_choice, warn
from mixcurv._types import BoolArray, FloatArray, IntArray, Label
from mixcurv.graphs._graph import Graph, two_coloring
from mixcurv.graphs._matrices import check_units
from mixcurv.graphs._sources import Edges, Measured, symmetric_adjacency
from mixcurv.graphs._tables.names import name_two_kinds

Weights: TypeAlias = Literal["length", "strength", "measured", "ignore"] | None
WEIGHTS = "length", "strength", "measured", "ignore"
SIDES = "left", "right"
_FEW_NODES = 20


@dataclass
class EdgeList:
    labels: list[Label]
    tails: Any  # rows of the labels
    heads: Any
    values: Any = None
    locate: Callable[[int], str] | None = None  # names an edge's place in its file
    columns: tuple[str, str] | None = None  # their names, if tails and heads came from two
    # What the input declares:
    is_directed: bool = False
    sides: BoolArray | None = None
    weights: Weights = None

    def meaning(self, weights: Weights, bipartite: bool | None) -> Weights:
        """Give what the weights mean, by the caller's word or else the input's."""
        return weights or self.weights or ("strength" if bipartite else None)


def check_options(weights: Weights, bipartite: bool | None, directed: bool | None) -> None:
    if weights is not None:
        check_choice("weights", weights, WEIGHTS)
    for name, value in [("bipartite", bipartite), ("directed", directed)]:
        if not isinstance(value, bool | np.bool_ | None):
            raise TypeError(f"{name} must be True or False, not {value!r}")


def graph_from_edges(
    edges: EdgeList,
    weights: Weights = None,
    bipartite: bool | None = None,
    directed: bool | None = None,
) -> Graph:
    if not edges.labels:
        raise ValueError("the graph has no nodes")
    edges = replace(
        edges, tails=np.asarray(edges.tails, np.int64), heads=np.asarray(edges.heads, np.int64)
    )
    if edges.columns and edges.sides is None and bipartite:
        edges = split_sides(edges, edges.columns)
    elif edges.columns and edges.sides is None and bipartite is None and not directed:
        _check_one_kind(edges, edges.columns)
    weights = edges.meaning(weights, bipartite)
    count, tails, (heads, lengths) = len(edges.labels), edges.tails, _lengths(edges, weights)
    if weights == "measured":
        return Graph(edges.labels, _average_measurements(count, tails, heads, lengths))
    adjacency = symmetric_adjacency(count, tails, heads, lengths)
    check_units(adjacency.data.max(initial=0.0))
    _report_dropped_arcs(adjacency, tails, heads, lengths)
    if weights is None and adjacency.nnz and adjacency.data.min() != adjacency.data.max():
        warn(
            "the edge weights were read as lengths, so a larger weight means further apart. Pass "
            'weights="strength" to read_graph or as_graph if it means closer, weights="measured" '
            'to fit these pairs alone, weights="ignore" to leave them out, or weights="length" to '
            "confirm"
        )
    graph = Graph(edges.labels, Edges(adjacency))
    graph._end_names = edges.columns or ()
    if directed or (directed is None and edges.is_directed):
        arrows = csr_array((tails != heads, (tails, heads)), adjacency.shape)
        arrows.eliminate_zeros()
        graph.arrows = arrows if directed or arrows.nnz < adjacency.nnz else None
    return with_sides(graph, bipartite, edges.sides)


def with_sides(graph: Graph, bipartite: bool | None, declared: BoolArray | None) -> Graph:
    """Settle a new graph's sides, unless they are to be found when they are first asked for."""
    if bipartite is not None or declared is not None:
        graph.sides = None if bipartite is not None and not bipartite else declared
    if bipartite and declared is None:
        graph.sides = two_coloring(graph.source)
        if graph.sides is None:
            raise ValueError("bipartite=True, but the graph has a cycle of odd length")
    graph.has_declared_sides = vars(graph).get("sides") is not None
    return graph


def _check_one_kind(edges: EdgeList, names: tuple[str, str]) -> None:
    """Refuse columns that seem to number two kinds of node, each from the start."""
    count = len(edges.labels)
    is_tail, is_head = (np.bincount(end, minlength=count) > 0 for end in (edges.tails, edges.heads))
    shared = np.flatnonzero(is_tail & is_head)
    if not (len(shared) and all(str(edges.labels[row]).isdecimal() for row in shared[:100])):
        return
    # Unnamed columns show it by loops, and by one's numbers being the first of the other's.
    fewer, more = sorted([is_tail, is_head], key=np.sum)
    is_nested = _FEW_NODES < len(shared) == fewer.sum() < 0.9 * more.sum()
    is_nested = is_nested and max(int(str(edges.labels[row])[:18]) for row in shared[:100]) <= len(
        shared
    )
    if name_two_kinds(*names) or (
        names == SIDES and is_nested and (edges.tails == edges.heads).any()
    ):
        what = "the two columns" if names == SIDES else f"{names[0]!r} and {names[1]!r}"
        raise ValueError(
            f"{what} both hold {edges.labels[shared[0]]}; pass bipartite=True to read_graph or "
            "as_graph if they number two kinds of node, or bipartite=False if that is one node"
        )


def split_sides(edges: EdgeList, names: tuple[str, str], always: bool = False) -> EdgeList:
    """Put heads on the second side. If a label is on both, all labels take their side's name."""
    count = len(edges.labels)
    is_tail, is_head = (np.bincount(end, minlength=count) > 0 for end in (edges.tails, edges.heads))
    if not (always or (is_tail & is_head).any()):
        return replace(edges, sides=is_head)
    names = names if all(names) and names[0] != names[1] else SIDES
    labels, ends = list[Label](), []
    for name, column in zip(names, (edges.tails, edges.heads), strict=True):
        firsts = np.full(count, len(column))
        firsts[column[::-1]] = np.arange(len(column))[::-1]
        rows = np.argsort(firsts)[: np.count_nonzero(firsts < len(column))]
        firsts[rows] = len(labels) + np.arange(len(rows))  # in the order of their own column
        labels += [(name, edges.labels[row]) for row in rows.tolist()]
        ends.append(firsts[column])
    sides = np.arange(len(labels)) >= is_tail.sum()
    return replace(edges, labels=labels, tails=ends[0], heads=ends[1], sides=sides)


def _lengths(edges: EdgeList, weights: Weights) -> tuple[IntArray, FloatArray]:
    """Also give the heads. That of an unmeasured pair is its tail, so that it is dropped."""
    if weights == "measured" and edges.values is None:
        raise ValueError('weights="measured" needs a distance for each pair, and these have none')
    if edges.values is None or weights == "ignore":
        return edges.heads, np.ones(len(edges.heads))
    given = np.asarray(edges.values, np.float64)
    is_unmeasured = (weights == "measured") & (np.isnan(given) | (given == np.inf))
    heads = np.where(is_unmeasured, edges.tails, edges.heads)
    with np.errstate(divide="ignore", over="ignore"):
        lengths = 1 / given if weights == "strength" else given
    refused = ~(np.isfinite(given) & np.isfinite(lengths) & (given >= 0)) & (edges.tails != heads)
    if refused.any():
        arc = int(refused.argmax())
        rule = (
            "a strength must be positive"
            if weights == "strength"
            else "a length must be at least 0"
        )
        raise ValueError(
            f"{edges.locate(arc) + ': ' if edges.locate else ''}the edge between "
            f"{edges.labels[edges.tails[arc]]!r} and {edges.labels[heads[arc]]!r} has weight "
            f'{given[arc]}; {rule} and finite (weights="ignore" leaves the weights out)'
        )
    return heads, lengths


def _average_measurements(
    n_nodes: int, tails: IntArray, heads: IntArray, distances: FloatArray
) -> Measured:
    """Take the mean of a pair's measurements, in either direction: the least would be biased."""
    proper = tails != heads
    keys = (np.minimum(tails, heads) * n_nodes + np.maximum(tails, heads))[proper]
    keys, pairs, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.bincount(pairs, distances[proper] / counts[pairs]).astype(float)
    check_units(means.max(initial=0.0))
    return Measured(Edges(symmetric_adjacency(n_nodes, *np.divmod(keys, n_nodes), means)))


def _report_dropped_arcs(
    adjacency: csr_array, tails: IntArray, heads: IntArray, lengths: FloatArray
) -> None:
    """Warn of loops and repeats. An arc with an equal one coming back is just an edge."""
    proper = tails != heads
    n_loops = len(tails) - int(proper.sum())
    n_repeats = 0
    if len(tails) - n_loops > adjacency.nnz // 2:
        tails, heads, lengths = tails[proper], heads[proper], lengths[proper]
        kept = lengths == adjacency[tails, heads]
        keys = np.sort(tails[kept] * adjacency.shape[0] + heads[kept])
        n_repeats = len(tails) - 1 - int(np.count_nonzero(np.diff(keys)))
    notes = [f"dropped {n_loops:,} self-loop(s)"] * bool(n_loops)
    notes += [f"merged {n_repeats:,} repeated edge(s), keeping the shortest"] * bool(n_repeats)
    if notes:
        warn(" and ".join(notes))
