"""The three constructions (Gu, Sala, Gunel and Ré 2019, appendix C.3)."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import dijkstra

from mixcurv._checks import check_count, check_positive, require_memory, warn
from mixcurv._embedding import Embedding
from mixcurv._kernels.cpu.trees import peel_leaves
from mixcurv._types import FloatArray, IntArray, Seed
from mixcurv.constructions._base import embed_base
from mixcurv.constructions._forest import RootedTree, plant
from mixcurv.constructions._result import Construction
from mixcurv.geometry import Space
from mixcurv.geometry._signature import MAX_FACTORS
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import merge_coincident, require_edges

_BYTES_PER_PAIR = 48.0  # while min_distance builds
_METRIC_SLACK = 1e-9  # a smaller breach of the triangle inequality is rounding


def _check_options(epsilon: float, dim: int) -> tuple[float, int]:
    Space(f"H{check_count('dim', dim, 2)}")
    return check_positive("epsilon", epsilon), int(dim)


def _contracted(graph: Graph, method: str) -> tuple[Graph, IntArray]:
    """Refuse what a construction cannot take, and merge nodes that are no distance apart."""
    if method != "min_distance":
        require_edges(graph, method, "; min_distance and mixcurv.embed take a distance matrix")
    if count := graph.source.components.max():
        raise ValueError(
            f"{method} needs a connected graph, but this one has {count + 1:,} components; "
            "as_graph(data, largest_component=True) keeps the largest"
        )
    return merge_coincident(graph)


def _peel(graph: Graph) -> RootedTree:
    """Root the trees that hang from a graph's base. A tree's base is its middle node."""
    edges = graph.adjacency
    offsets, neighbors = edges.indptr.astype(np.int64), edges.indices.astype(np.int32, copy=False)
    parents, lengths = np.full(graph.n_nodes, -1), np.zeros(graph.n_nodes)
    queue = np.empty_like(parents)
    peel_leaves(offsets, neighbors, edges.data, np.diff(offsets), queue, parents, lengths)
    return parents, lengths


def tree(data: GraphLike, epsilon: float = 0.1, dim: int = 2) -> Construction:
    """Embed a tree in hyperbolic space with worst-case distortion at most 1 + ε.

    This is Sarkar's construction: the edges at each node are spread apart, and the curvature is
    the weakest at which every path stays nearly straight. Time and memory are linear in the nodes.

    Parameters
    ----------
    data : Graph, path, networkx graph or sparse matrix
        A tree, with or without edge lengths.
    epsilon : float
        Each distance comes out between D/(1 + ε) and D.
    dim : int
        At least 2. More dimensions allow wider angles, and so a weaker curvature.

    Examples
    --------
    >>> graph = mc.graphs.tree(branching=2, depth=6)
    >>> result = mc.constructions.tree(graph, epsilon=0.1)
    >>> round(mc.evaluate(result, graph).worst_case_distortion, 4)
    1.0882
    """
    epsilon, dim = _check_options(epsilon, dim)
    graph = as_graph(data)
    merged, nodes = _contracted(graph, "tree")
    if extra := merged.n_edges - merged.n_nodes + 1:
        raise ValueError(
            f"the graph is not a tree: it has {extra:,} independent cycle(s); hanging_trees and "
            "min_distance take graphs with cycles"
        )
    forest = plant([_peel(merged)], nodes, epsilon, dim)
    return Construction(list(graph.labels), "tree", epsilon, 1 + epsilon, dim, forest)


def _anchors(parents: IntArray) -> IntArray:
    """Give the root above each node."""
    anchors = np.where(parents < 0, np.arange(len(parents)), parents)
    while ((further := anchors[anchors]) != anchors).any():
        anchors = further
    return anchors


def hanging_trees(
    data: GraphLike,
    epsilon: float = 0.1,
    dim: int = 2,
    *,
    base: Embedding | Space | str | None = None,
    seed: Seed = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Construction:
    """Embed a graph as a base and the trees that hang from it, under the ℓ1 distance.

    The base is what is left when leaves are removed again and again. The trees, joined at one
    root, go in a hyperbolic factor of their own. The result's ``bound`` is the larger of 1 + ε
    and the base's worst-case distortion, which is measured over all its pairs.

    Parameters
    ----------
    data : Graph, path, networkx graph or sparse matrix
        A connected graph.
    epsilon, dim
        For the trees, as in `tree`.
    base : Embedding, Space or str, optional
        Points for the base's nodes, in any units, or a signature to fit them in. Left out, a cycle
        goes exactly on a circle, and any other base is fitted in ``"H5xS5"``. Fits minimise
        the stress.
    seed, threads, progress
        For that fit, as in `mixcurv.embed`.

    Examples
    --------
    >>> mc.constructions.hanging_trees(mc.graphs.ring_of_trees(), epsilon=0.01)
    Construction(hanging_trees of 40 nodes in S1xH2, worst-case distortion <= 1.01)
    """
    epsilon, dim = _check_options(epsilon, dim)
    if not isinstance(base, Embedding | Space | str | None):
        raise TypeError(f"base must be an Embedding, a Space or a signature, not {base!r}")
    graph = as_graph(data)
    merged, nodes = _contracted(graph, "hanging_trees")
    parents, lengths = _peel(merged)
    hangs = parents >= 0
    crushed = np.where(hangs, np.cumsum(hangs), 0)  # the whole base becomes node 0
    joined = np.append(-1, crushed[parents[hangs]]), np.append(0, lengths[hangs])
    forest = plant([joined], crushed[nodes], epsilon, dim)
    core = merged.subgraph(np.flatnonzero(~hangs))
    points, distortion = embed_base(
        core, base, epsilon, seed=seed, threads=threads, progress=progress
    )
    anchors = (np.cumsum(~hangs) - 1)[_anchors(parents)[nodes]]
    bound = max(distortion, 1 + epsilon)
    labels = list(graph.labels)
    return Construction(labels, "hanging_trees", epsilon, bound, dim, forest, points, anchors)


def _shortest_path_trees(graph: Graph) -> Iterator[RootedTree]:
    nodes = np.arange(graph.n_nodes)
    for root in range(max(graph.n_nodes - 1, 1)):
        if graph.adjacency is None:
            yield np.where(nodes == root, -1, root), graph.distance_rows(nodes[[root]])[0]
        else:
            parents = dijkstra(graph.adjacency, indices=root, return_predecessors=True)[1]
            yield parents, graph.adjacency[nodes, np.maximum(parents, 0)]


def _worst_shortcut(distances: FloatArray) -> float:
    """Give the largest factor by which a stop on the way shortens a distance."""
    worst = 1.0
    for start, direct in enumerate(distances[:-1]):
        by_way_of = (distances[start + 1 :] + direct).min(axis=1)
        worst = max(worst, float((direct[start + 1 :] / by_way_of).max()))
    return worst


def min_distance(data: GraphLike, epsilon: float = 0.1, dim: int = 2) -> Construction:
    """Embed any connected graph within 1 + ε, under the least of n − 1 hyperbolic distances.

    Each factor holds the tree of shortest paths from one node, so the graph is limited to 4,096
    nodes. Memory, and the time for each row of distances, grow as n². The distances need not obey
    the triangle inequality.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
        A distance matrix that breaks the triangle inequality gets a warning and a larger bound.
    epsilon, dim
        For each tree, as in `tree`.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.constructions.min_distance(nx.petersen_graph(), epsilon=0.05)
    Construction(min_distance of 10 nodes in H2^9, worst-case distortion <= 1.05)
    """
    epsilon, dim = _check_options(epsilon, dim)
    graph = as_graph(data)
    if graph.n_nodes > MAX_FACTORS:
        raise ValueError(
            f"min_distance takes a factor for each node, and {graph.n_nodes:,} nodes are past its "
            f"limit of {MAX_FACTORS:,}; use hanging_trees or mixcurv.embed"
        )
    merged, nodes = _contracted(graph, "min_distance")
    Space(f"H{dim}^{max(merged.n_nodes - 1, 1)}")
    require_memory(_BYTES_PER_PAIR * graph.n_nodes**2, "min_distance", "use mixcurv.embed")
    shortcut = 1.0
    if merged.adjacency is None:
        matrix = merged.distances()
        if np.isinf(matrix).any() or (matrix == 0).sum() > merged.n_nodes:
            raise ValueError(
                "min_distance needs finite distances, with zeros only between identical rows"
            )
        if (shortcut := _worst_shortcut(matrix)) > 1 + _METRIC_SLACK:
            warn(
                f"the distances break the triangle inequality by a factor of up to {shortcut:.4g}, "
                "and the bound on the distortion is larger by as much"
            )
    forest = plant(_shortest_path_trees(merged), nodes, epsilon, dim)
    bound = shortcut * (1 + epsilon)
    return Construction(list(graph.labels), "min_distance", epsilon, bound, dim, forest)
