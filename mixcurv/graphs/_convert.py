"""Making a `Graph` of whatever holds one."""

import copy
import os
from collections.abc import Iterator, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mixcurv._labels import is_table
from mixcurv.graphs import _edge_objects as edge_objects
from mixcurv.graphs._edges import EdgeList, Weights, graph_from_edges, with_sides
from mixcurv.graphs._finish import Wishes
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import check_no_weights, edges_from_sparse, graph_from_array
from mixcurv.graphs._readers import read_file
from mixcurv.graphs._sources import Measured
from mixcurv.graphs._sources.edges import edge_list
from mixcurv.graphs._tables.sheet import Columns, check_columns

# A Graph, a path, another library's graph or table, a list of edges, or a matrix.
GraphLike: TypeAlias = Any


def as_graph(
    data: GraphLike,
    *,
    weights: Weights = None,
    largest_component: bool = False,
    columns: Sequence[str | int] | None = None,
    bipartite: bool | None = None,
    directed: bool | None = None,
    features: Any = None,
) -> Graph:
    """Make a `Graph` of any supported input.

    Parameters
    ----------
    data : Graph, path, networkx or igraph graph, list of edges, sparse matrix, array or table
        An edge is ``(a, b)`` or ``(a, b, weight)``, and a sparse matrix holds weights; the
        shortest of parallel edges is kept. A dense square array or table
        holds distances, used as given, and so does a vector from ``scipy.spatial.distance.pdist``.
        Only rounding is cleared: entries under 1e-6 of the typical one become 0, with a warning.
        Any other pandas, polars or Arrow table holds edges, in columns found as in a file.
    weights : {"length", "strength", "measured", "ignore"}, optional
        What an edge's weight w means: length w, length 1/w, a measurement of its ends' distance,
        or nothing. Measured pairs are fitted and scored as they are, and no path is taken; they may
        be the cells of a labelled table of any shape. Left out,
        weights are lengths, and unequal ones draw a warning.
    largest_component : bool
        Keep only the largest connected component.
    columns : sequence of str or int, optional
        A table's source, target and perhaps weight, by name or by position from 0. For another
        library's graph only the third counts, and names an edge attribute.
    bipartite : bool, optional
        Whether the two columns, or a sparse matrix's rows and columns, are two kinds of node. If
        they share a label, each becomes ``(side, label)``, where the side is the column's name, or
        ``"left"`` and ``"right"``. With True, weights are strengths unless ``weights`` says
        otherwise. Left out, a graph with ten or more cycles, none of them odd, has two sides.
    directed : bool, optional
        Whether to keep arrows from the first column to the second, for ``"links"``. Left out, they
        are kept if the graph or its file declares itself directed.
    features : DataFrame, array, sparse matrix, mapping or path, optional
        What each node is like, for ``"links"`` and ``"map"``: numbers or text, by label or in the
        order of the labels. Every node needs them, or else every node of one side. A label that has
        features and no edge is a node.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.as_graph(nx.karate_club_graph(), weights="strength")
    Graph(34 nodes, 78 edges)
    >>> mc.as_graph([("a", "b", 2), ("b", "c", 3)], weights="length").distances(["a"])
    array([[0., 2., 5.]])
    """
    wishes = Wishes(weights, largest_component, bipartite, directed, features)
    check_columns(columns)
    if isinstance(data, str | os.PathLike):
        return read_file(data, wishes, columns=columns).graph
    if not isinstance(data, Graph):
        return wishes.settle(wishes.build(_convert(data, wishes, columns)))
    _refuse_columns(columns)
    graph = wishes.build(_reweighted(data, weights))
    if directed and graph.arrows is None:
        raise ValueError("this Graph has lost its arrows; read its edges with directed=True")
    if bipartite is not None or directed is False:
        graph = with_sides(copy.copy(graph), bipartite, graph.sides)
        if directed is False and graph.arrows is not None:
            graph = Graph.rebuilt(graph, np.arange(graph.n_nodes), graph.source)
            graph.arrows = None
    return wishes.settle(graph, None) if largest_component or features is not None else graph


def _reweighted(graph: Graph, weights: Weights) -> Graph:
    """Read a graph's lengths anew, as weights of this kind."""
    source = graph.source
    if weights in (None, "measured" if isinstance(source, Measured) else "length"):
        return graph
    adjacency = (source.paths if isinstance(source, Measured) else source).adjacency
    if adjacency is None:
        check_no_weights(weights)
        return graph
    plain = graph_from_edges(EdgeList(graph.labels, *edge_list(adjacency)), weights)
    return plain if weights == "measured" else graph.rebuilt(np.arange(graph.n_nodes), plain.source)


def _refuse_columns(columns: Columns) -> None:
    if columns is not None:
        raise ValueError("columns is an option for tables and for other libraries' graphs")


def _convert(data: GraphLike, wishes: Wishes, columns: Columns) -> EdgeList | Graph:
    weights = wishes.weights
    if is_table(data):
        return edge_objects.from_table(data, weights, wishes.bipartite, columns)
    if hasattr(data, "is_multigraph"):
        return edge_objects.from_networkx(data, weights, columns)
    if hasattr(data, "get_edgelist"):
        return edge_objects.from_igraph(data, weights, columns)
    if type(data).__name__.endswith(("EdgeView", "EdgeDataView")):  # from networkx
        # A multigraph's bare view lists keys, which would pass for weights.
        data = list(data(data=True) if callable(data) else data)
    elif isinstance(data, Iterator | Set):
        data = list(data)
    if isinstance(data, list | tuple) and edge_objects.lists_edges(data):
        return edge_objects.from_edge_list(data, weights, columns)
    _refuse_columns(columns)
    if sparse.issparse(data):
        return edges_from_sparse(data, None, weights, wishes.bipartite)
    if np.ma.is_masked(data):
        raise ValueError("fill a masked array first; infinity marks a pair with no distance")
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(
            "the rows differ in length; a distance matrix is square, and an edge is a pair or a "
            "triple"
        ) from None
    if array.ndim == 0:
        raise TypeError(
            "data must be a Graph, a path, a networkx or igraph graph, a list of edges, a sparse "
            f"matrix, an array or a table, not {type(data).__name__}"
        )
    return graph_from_array(array, None, weights)
