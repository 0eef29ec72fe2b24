import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import mixcurv as mc
from mixcurv._kernels.backend import select_backend
from mixcurv.graphs._derived import merge_coincident, nearest_neighbors

ZERO_EDGES = nx.Graph([(0, 1, {"weight": 0}), (1, 2), (2, 3, {"weight": 0}), (3, 4)])


@pytest.mark.parametrize("data", [ZERO_EDGES, pdist([[0], [0], [1], [1], [2]])])
def test_nodes_at_distance_zero_become_one(data):
    graph = mc.as_graph(data, weights="length")
    merged, rows = merge_coincident(graph)
    assert (merged.labels, rows.tolist()) == ([0, 2, 4], [0, 0, 1, 1, 2])
    np.testing.assert_array_equal(merged.distances()[np.ix_(rows, rows)], graph.distances())


def test_nearest_neighbors_are_each_rows_least_distances():
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(70, 2))))
    found = nearest_neighbors(select_backend("cpu", 1), mc.as_graph(matrix), 3)
    expected = np.where(matrix <= np.sort(matrix)[:, [3]], matrix, 0)
    np.testing.assert_array_equal(found.toarray(), expected)
