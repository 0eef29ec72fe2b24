"""Predicting held-out edges."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from mixcurv._checks import check_positive
from mixcurv._result import ResultLike
from mixcurv._types import FloatArray, IntArray, Label, Seed
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import require_edges
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.edges import Edges, edge_list, symmetric_adjacency
from mixcurv.statistics._prediction import link_scores

Pairs = list[tuple[Label, Label]]


@dataclass(frozen=True)
class EdgeSplit:
    """A graph to fit, and the pairs of labels to test the fit on.

    Attributes
    ----------
    train : Graph
        Every node, and the edges that were not held out.
    edges : list of pairs
        The held-out edges.
    non_edges : list of pairs
        As many pairs with no edge in the whole graph, or all such pairs if there are fewer.
    """

    train: Graph
    edges: Pairs
    non_edges: Pairs

    def __repr__(self) -> str:
        return (
            f"EdgeSplit(train={self.train!r}, {len(self.edges):,} held-out edges, "
            f"{len(self.non_edges):,} non-edges)"
        )


@dataclass(frozen=True)
class LinkScores:
    """How well a score predicts an edge.

    Attributes
    ----------
    auc : float
        The chance that an edge scores higher than a non-edge, with a tie as a half.
    average_precision : float
        The share of edges among the pairs that score as high as an edge, averaged over edges.
    """

    auc: float
    average_precision: float

    def __repr__(self) -> str:
        return f"LinkScores(auc={self.auc:.4f}, average_precision={self.average_precision:.4f})"


def _draw_non_edges(
    graph: Graph, count: int, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Number all pairs that could be edges, and draw from the numbers that no edge has."""
    nodes, sides = np.arange(graph.n_nodes), graph.sides
    order = nodes if sides is None else np.argsort(sides, kind="stable")
    n_first = graph.n_nodes if sides is None else int((~sides).sum())
    # In that order, each node's possible partners are one run, and are numbered after the last's.
    lows, highs = np.zeros_like(nodes), nodes
    tails, heads = links_of(graph)[:2]
    if sides is not None:
        is_one_way = graph.arrows is None or not sides[tails].any()
        lows = np.where(nodes < n_first, n_first, 0)
        highs = np.where(nodes < n_first, graph.n_nodes, 0 if is_one_way else n_first)
    elif graph.arrows is not None:
        highs = np.full(graph.n_nodes, graph.n_nodes)
        if isinstance(graph, Hierarchy):
            tails, heads = (graph.ancestor_links + graph.ancestor_links.T).tocoo().coords
        tails, heads = np.r_[tails, nodes], np.r_[heads, nodes]
    else:
        tails, heads = heads, tails
    firsts, places = np.r_[0, np.cumsum(highs - lows)], np.argsort(order)
    taken = np.sort(firsts[places[tails]] + places[heads] - lows[places[tails]])
    if not (free := firsts[-1] - len(taken)):
        raise ValueError("the graph is complete, so there are no non-edges to tell edges from")
    ranks = rng.choice(free, min(count, free), replace=False)
    numbers = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
    own = np.searchsorted(firsts, numbers, "right") - 1
    a, b = order[own], order[numbers - firsts[own] + lows[own]]
    return (b, a) if sides is None and graph.arrows is None else (a, b)


def links_of(graph: Graph) -> tuple[IntArray, IntArray, FloatArray]:
    """Give each arrow, or else each edge from the first side, with its length."""
    tails, heads, lengths = edge_list(graph.adjacency)
    if graph.arrows is not None:
        tails, heads = graph.arrows.tocoo().coords
        lengths = graph.adjacency[tails, heads] if len(tails) else lengths
    elif graph.sides is not None:
        tails, heads = np.where(graph.sides[tails], [heads, tails], [tails, heads])
    return tails.astype(np.int32), heads.astype(np.int32), lengths


def split_edges(
    data: GraphLike, fraction: float = 0.1, *, keep_connected: bool = True, seed: Seed = None
) -> EdgeSplit:
    """Hold out a random share of the edges, and draw as many non-edges uniformly.

    In a directed graph, edges are arrows and pairs are ordered. With two sides, every non-edge
    joins them. The graph to fit keeps its sides, arrows and features.

    Parameters
    ----------
    data : Graph, path, networkx graph or sparse matrix
    fraction : float
    keep_connected : bool
        Never hold out a random spanning forest. False gives the uniform split that papers use,
        which leaves some nodes with no edge, and so gives a lower AUC on a sparse graph.
    seed : int or Generator, optional

    Examples
    --------
    >>> import networkx as nx
    >>> mc.statistics.split_edges(nx.grid_2d_graph(5, 5), 0.2, seed=0)
    EdgeSplit(train=Graph(25 nodes, 32 edges), 8 held-out edges, 8 non-edges)
    """
    fraction, graph = check_positive("fraction", fraction), as_graph(data)
    require_edges(graph, "split_edges")
    rng, (tails, heads, lengths) = np.random.default_rng(seed), links_of(graph)
    spare = order = rng.permutation(len(tails))
    if keep_connected:
        ranks = 1.0 + np.arange(len(order))
        ranked = csr_array((ranks, (tails[order], heads[order])), graph.adjacency.shape)
        spare = np.delete(order, minimum_spanning_tree(ranked).data.astype(np.int64) - 1)
    count = max(1, round(fraction * len(tails)))
    if count > len(spare):
        raise ValueError(
            f"cannot hold out {count:,} of {len(tails):,} edges: only {len(spare):,} can go"
            + " without cutting the graph apart; pass keep_connected=False, or" * keep_connected
            + " lower fraction"
        )
    held = rng.choice(spare, count, replace=False)
    kept = np.delete(tails, held), np.delete(heads, held), np.delete(lengths, held)
    if isinstance(graph, Hierarchy):
        train: Graph = Hierarchy(list(graph.labels), *kept)
    else:
        train = Graph(list(graph.labels), Edges(symmetric_adjacency(graph.n_nodes, *kept)))
        if graph.arrows is not None:
            train.arrows = csr_array((np.ones(len(kept[0]), bool), kept[:2]), graph.arrows.shape)
    train.sides, train.features = graph.sides, graph.features

    def labelled(first: IntArray, second: IntArray) -> Pairs:
        return [(graph.labels[a], graph.labels[b]) for a, b in zip(first, second, strict=True)]

    non_edges = labelled(*_draw_non_edges(graph, count, rng))
    return EdgeSplit(train, labelled(tails[held], heads[held]), non_edges)


def spare_edges(graph: Graph) -> int:
    """Count the edges that can go without cutting the graph apart, unless it is complete."""
    n_links, count, sides = len(links_of(graph)[0]), graph.n_nodes, graph.sides
    n_pairs = count * (count - 1) // (1 if graph.arrows is not None else 2)
    n_pairs = n_pairs if sides is None else int(sides.sum()) * int((~sides).sum())
    return 0 if n_links >= n_pairs else n_links - count + int(graph.source.components.max()) + 1


def link_prediction(result: ResultLike, split: EdgeSplit) -> LinkScores:
    """Score how well `link_scores` tell the held-out edges from the non-edges.

    Parameters
    ----------
    result : Embedding, a construction, or anything with ``distance(a, b)``
        Made from ``split.train`` alone.
    split : EdgeSplit

    Examples
    --------
    >>> import networkx as nx
    >>> grid = nx.grid_2d_graph(5, 5)
    >>> split = mc.statistics.split_edges(grid, 0.2, seed=0)
    >>> mc.statistics.link_prediction(mc.Embedding(mc.Space("E2"), list(grid), grid), split)
    LinkScores(auc=1.0000, average_precision=1.0000)
    """
    if not (hasattr(result, "distance") and isinstance(split, EdgeSplit)):
        raise TypeError("link_prediction takes an embedding, then the result of split_edges")
    if not (len(split.edges) and len(split.non_edges)):
        raise ValueError("link prediction needs at least one edge and one non-edge")
    edges, others = (
        np.sort(-link_scores(result, pairs)) for pairs in (split.edges, split.non_edges)
    )
    no_further, hits = (np.searchsorted(x, edges, "right") for x in (others, edges))
    return LinkScores(area_under_curve(-edges, -others), float((hits / (hits + no_further)).mean()))


def area_under_curve(edges: FloatArray, others: FloatArray) -> float:
    others = np.sort(others)
    return float(
        np.mean([np.searchsorted(others, edges, x) for x in ("left", "right")]) / len(others)
    )
