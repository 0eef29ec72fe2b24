"""Predicting held-out edges."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from mixcurv._checks import check_positive
from mixcurv._result import ResultLike
from mixcurv._types import IntArray, Label, Seed
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import require_edges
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
    """Number all pairs, and draw from the numbers that no edge has."""
    low, high, _ = edge_list(graph.adjacency)
    firsts = np.cumsum(np.arange(graph.n_nodes)) - np.arange(graph.n_nodes)
    taken = np.sort(firsts[high] + low)
    free = graph.n_nodes * (graph.n_nodes - 1) // 2 - len(taken)
    if not free:
        raise ValueError("the graph is complete, so there are no non-edges to tell edges from")
    ranks = rng.choice(free, min(count, free), replace=False)
    numbers = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
    higher = np.searchsorted(firsts, numbers, "right") - 1
    return numbers - firsts[higher], higher


def split_edges(data: GraphLike, fraction: float = 0.1, *, seed: Seed = None) -> EdgeSplit:
    """Hold out a random share of the edges, and draw as many non-edges uniformly.

    A random spanning forest is never held out, so nodes that were connected stay so.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.statistics.split_edges(nx.grid_2d_graph(5, 5), 0.2, seed=0)
    EdgeSplit(train=Graph(25 nodes, 32 edges), 8 held-out edges, 8 non-edges)
    """
    fraction, graph = check_positive("fraction", fraction), as_graph(data)
    require_edges(graph, "split_edges")
    rng, (tails, heads, lengths) = np.random.default_rng(seed), edge_list(graph.adjacency)
    tails, heads = tails.astype(np.int32), heads.astype(np.int32)
    order = rng.permutation(len(tails))
    ranked = csr_array(
        (1.0 + np.arange(len(order)), (tails[order], heads[order])), graph.adjacency.shape
    )
    spare = np.delete(order, minimum_spanning_tree(ranked).data.astype(np.int64) - 1)
    count = max(1, round(fraction * len(tails)))
    if count > len(spare):
        raise ValueError(
            f"cannot hold out {count:,} of {len(tails):,} edges: only {len(spare):,} can go "
            "without cutting the graph apart; lower fraction"
        )
    held = rng.choice(spare, count, replace=False)
    kept = np.delete(tails, held), np.delete(heads, held), np.delete(lengths, held)
    train = Graph(list(graph.labels), Edges(symmetric_adjacency(graph.n_nodes, *kept)))

    def labelled(first: IntArray, second: IntArray) -> Pairs:
        return [(graph.labels[a], graph.labels[b]) for a, b in zip(first, second, strict=True)]

    non_edges = labelled(*_draw_non_edges(graph, count, rng))
    return EdgeSplit(train, labelled(tails[held], heads[held]), non_edges)


def spare_edges(graph: Graph) -> int:
    """Count the edges that can go without cutting the graph apart, unless it is complete."""
    is_complete = 2 * graph.n_edges == graph.n_nodes * (graph.n_nodes - 1)
    return (
        0 if is_complete else graph.n_edges - graph.n_nodes + int(graph.source.components.max()) + 1
    )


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
    nearer, no_further = (np.searchsorted(others, edges, side) for side in ("left", "right"))
    hits = np.searchsorted(edges, edges, "right")
    auc = 1 - (nearer + no_further).mean() / 2 / len(others)
    return LinkScores(float(auc), float((hits / (hits + no_further)).mean()))
