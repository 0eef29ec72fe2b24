"""Making a `Graph` of whatever holds one."""

import os
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mixcurv._labels import as_label_list
from mixcurv.graphs._build import Weights, graph_from_edges, graph_from_matrix, settle_components
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._readers import read_graph

# A Graph, a path, a networkx graph, a sparse adjacency matrix, or a dense table of distances.
GraphLike: TypeAlias = Any


def as_graph(data: GraphLike, *, weights: Weights = None, largest_component: bool = False) -> Graph:
    """Make a `Graph` of any supported input.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
        A sparse matrix holds edge weights. A dense square one holds distances, used as given.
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
    if isinstance(data, str | os.PathLike):
        return read_graph(data, weights=weights, largest_component=largest_component)
    if isinstance(data, Graph):
        if weights not in (None, "length") and data.adjacency is not None:
            data = graph_from_edges(data.labels, *data._edges(), weights=weights)
        return settle_components(data, True) if largest_component else data
    if sparse.issparse(data):
        arcs = sparse.coo_array(data)
        graph = graph_from_edges(
            list(range(data.shape[0])), arcs.row, arcs.col, arcs.data, weights=weights
        )
    elif hasattr(data, "adj"):
        index = {label: row for row, label in enumerate(data)}
        edges = list(data.edges(data="weight", default=1))
        tails, heads = ([index[edge[end]] for edge in edges] for end in (0, 1))
        values = [edge[2] for edge in edges]
        graph = graph_from_edges(as_label_list(data), tails, heads, values, weights=weights)
    else:
        graph = graph_from_matrix(np.asarray(data))
    return settle_components(graph, largest_component)
