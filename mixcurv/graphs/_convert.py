"""Making a `Graph` of whatever holds one."""

import os
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mixcurv._checks import warn
from mixcurv._labels import as_label_list
from mixcurv.graphs._build import Weights, check_weights, graph_from_edges, settle_components
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import (
    check_no_weights,
    graph_from_array,
    graph_from_frame,
    graph_from_networkx,
    graph_from_sparse,
    point_out_unread_weights,
)
from mixcurv.graphs._readers import read_graph

# A Graph, a path, a networkx graph, a sparse adjacency matrix, or a dense table of distances.
GraphLike: TypeAlias = Any


def as_graph(data: GraphLike, *, weights: Weights = None, largest_component: bool = False) -> Graph:
    """Make a `Graph` of any supported input.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
        A sparse matrix holds edge weights, as does a networkx graph's ``"weight"``; direction is
        dropped, and the shortest of parallel edges is kept. A dense square array or DataFrame
        holds distances, used as given, and so does a vector from ``scipy.spatial.distance.pdist``.
        Only rounding is cleared: entries under 1e-6 of the typical one become 0, with a warning.
        A DataFrame with columns such as ``source``, ``target`` and ``weight`` holds edges.
    weights : {"length", "strength", "ignore"}, optional
        What an edge's weight w means: length w, length 1/w, or nothing. Left out, weights are
        lengths, and unequal ones draw a warning.
    largest_component : bool
        Keep only the largest connected component.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.as_graph(nx.karate_club_graph(), weights="strength")
    Graph(34 nodes, 78 edges)
    """
    check_weights(weights)
    if isinstance(data, str | os.PathLike):
        return read_graph(data, weights=weights, largest_component=largest_component)
    if not isinstance(data, Graph):
        return settle_components(_convert(data, weights), largest_component)
    if not data.has_edges:
        check_no_weights(weights)
    elif weights not in (None, "length"):
        data = graph_from_edges(data.labels, *data._edges(), weights=weights)
    return settle_components(data, True) if largest_component else data


def _convert(data: GraphLike, weights: Weights) -> Graph:
    # By their attributes, so that neither networkx nor pandas need be imported.
    if sparse.issparse(data):
        return graph_from_sparse(data, None, weights)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return graph_from_frame(data, weights)
    if hasattr(data, "is_multigraph"):
        if data.is_directed() and any(not data.has_edge(b, a) for a, b in data.edges()):
            warn(
                'the graph\'s direction was dropped. To keep it, use objective="hierarchy" or '
                "mc.hierarchies.as_hierarchy; to confirm, pass data.to_undirected()"
            )
        point_out_unread_weights(data, weights)
        return graph_from_networkx(data, as_label_list(data), weights, "weight")
    if np.ma.is_masked(data):
        raise ValueError("fill a masked array first; infinity marks a pair with no distance")
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(
            "a distance matrix must be square, but its rows differ in length"
        ) from None
    if array.ndim == 0:
        raise TypeError(
            "data must be a Graph, a path, a networkx graph, a sparse matrix, an array or a "
            f"DataFrame, not {type(data).__name__}"
        )
    return graph_from_array(array, None, weights)
