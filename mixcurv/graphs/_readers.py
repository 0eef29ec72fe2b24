"""Reading graphs from files."""

import numpy as np

from mixcurv._types import FilePath, Label
from mixcurv.graphs._build import Weights, graph_from_edges, graph_from_matrix, settle_components
from mixcurv.graphs._graph import Graph


def read_graph(
    path: FilePath, *, weights: Weights = None, largest_component: bool = False
) -> Graph:
    """Read a plain edge list or a square distance matrix."""
    table = np.loadtxt(path, str, ndmin=2)
    if table.shape[1] > 3:
        return settle_components(graph_from_matrix(table), largest_component)
    index: dict[Label, int] = {}
    ends = np.array([index.setdefault(name, len(index)) for name in table[:, :2].ravel().tolist()])
    values = table[:, 2].astype(float) if table.shape[1] == 3 else None
    graph = graph_from_edges(list(index), ends[::2], ends[1::2], values, weights=weights)
    return settle_components(graph, largest_component)
