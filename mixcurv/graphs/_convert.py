"""Making a `Graph` of whatever holds one."""

import os
from collections.abc import Iterator, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mixcurv._labels import is_table
from mixcurv.graphs import _edge_objects as edge_objects
from mixcurv.graphs._build import Weights, check_weights, graph_from_edges, settle_components
from mixcurv.graphs._files.columns import Columns, check_columns
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import check_no_weights, graph_from_array, graph_from_sparse
from mixcurv.graphs._readers import read_graph
from mixcurv.graphs._sources import Measured
from mixcurv.graphs._sources.edges import edge_list

# A Graph, a path, another library's graph or table, a list of edges, or a matrix.
GraphLike: TypeAlias = Any


def as_graph(
    data: GraphLike,
    *,
    weights: Weights = None,
    largest_component: bool = False,
    columns: Sequence[str | int] | None = None,
) -> Graph:
    """Make a `Graph` of any supported input.

    Parameters
    ----------
    data : Graph, path, networkx or igraph graph, list of edges, sparse matrix, array or table
        An edge is ``(a, b)`` or ``(a, b, weight)``, and a sparse matrix holds weights; direction
        is dropped, and the shortest of parallel edges is kept. A dense square array or table
        holds distances, used as given, and so does a vector from ``scipy.spatial.distance.pdist``.
        Only rounding is cleared: entries under 1e-6 of the typical one become 0, with a warning.
        Any other pandas, polars or Arrow table holds edges, in columns found as in a file.
    weights : {"length", "strength", "measured", "ignore"}, optional
        What an edge's weight w means: length w, length 1/w, a measurement of its ends' distance,
        or nothing. Measured pairs are fitted and scored as they are, and no path is taken. Left
        out, weights are lengths, and unequal ones draw a warning.
    largest_component : bool
        Keep only the largest connected component.
    columns : sequence of str or int, optional
        A table's source, target and perhaps weight, by name or by position from 0. For another
        library's graph only the third counts, and names an edge attribute.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.as_graph(nx.karate_club_graph(), weights="strength")
    Graph(34 nodes, 78 edges)
    >>> mc.as_graph([("a", "b", 2), ("b", "c", 3)], weights="length").distances(["a"])
    array([[0., 2., 5.]])
    """
    check_weights(weights)
    check_columns(columns)
    if isinstance(data, str | os.PathLike):
        return read_graph(
            data, weights=weights, largest_component=largest_component, columns=columns
        )
    if not isinstance(data, Graph):
        return settle_components(_convert(data, weights, columns), largest_component)
    _refuse_columns(columns)
    data = _reweighted(data, weights)
    return settle_components(data, True) if largest_component else data


def _reweighted(graph: Graph, weights: Weights) -> Graph:
    """Read a graph's lengths anew, as weights of this kind."""
    source = graph.source
    if weights in (None, "measured" if isinstance(source, Measured) else "length"):
        return graph
    adjacency = (source.paths if isinstance(source, Measured) else source).adjacency
    if adjacency is None:
        check_no_weights(weights)
        return graph
    plain = graph_from_edges(graph.labels, *edge_list(adjacency), weights=weights)
    return plain if weights == "measured" else graph.rebuilt(np.arange(graph.n_nodes), plain.source)


def _refuse_columns(columns: Columns) -> None:
    if columns is not None:
        raise ValueError("columns is an option for tables and for other libraries' graphs")


def _convert(data: GraphLike, weights: Weights, columns: Columns) -> Graph:
    if is_table(data):
        return edge_objects.graph_from_table(data, weights, columns)
    if hasattr(data, "is_multigraph"):
        return edge_objects.graph_from_networkx(data, weights, columns)
    if hasattr(data, "get_edgelist"):
        return edge_objects.graph_from_igraph(data, weights, columns)
    if type(data).__name__.endswith(("EdgeView", "EdgeDataView")):  # from networkx
        # A multigraph's bare view lists keys, which would pass for weights.
        data = list(data(data=True) if callable(data) else data)
    elif isinstance(data, Iterator | Set):
        data = list(data)
    if isinstance(data, list | tuple) and edge_objects.lists_edges(data):
        return edge_objects.graph_from_edge_list(data, weights, columns)
    _refuse_columns(columns)
    if sparse.issparse(data):
        return graph_from_sparse(data, None, weights)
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
