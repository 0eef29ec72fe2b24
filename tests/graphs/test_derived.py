import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import mixcurv as mc
from mixcurv._kernels.backend import select_backend
from mixcurv.graphs._graph import merge_coincident

ZERO_EDGES = [(0, 1, 0), (1, 2, 1), (2, 3, 0), (3, 4, 1)]


@pytest.mark.parametrize("data", [ZERO_EDGES, pdist([[0], [0], [1], [1], [2]])])
def test_nodes_at_distance_zero_become_one(data):
    graph = mc.as_graph(data, weights="length")
    merged, rows = merge_coincident(graph)
    assert (merged.labels, rows.tolist()) == ([0, 2, 4], [0, 0, 1, 1, 2])
    np.testing.assert_array_equal(merged.distances()[np.ix_(rows, rows)], graph.distances())


@pytest.mark.parametrize("form", ["matrix", "weighted", "tied"])
def test_near_arcs_are_each_rows_least_distances_and_their_ties(form):
    graph = nx.barabasi_albert_graph(70, 2, seed=0)
    if form != "tied":
        lengths = np.random.default_rng(0).uniform(1, 5, graph.number_of_edges())
        nx.set_edge_attributes(graph, dict(zip(graph.edges, lengths, strict=True)), "weight")
    true = nx.floyd_warshall_numpy(graph)
    data = mc.as_graph(true) if form == "matrix" else mc.as_graph(graph, weights="length")
    tails, heads, distances, is_neighbor = data.source.near_arcs(select_backend("cpu", 1), 3, 2)
    np.testing.assert_allclose(distances, true[tails, heads])
    expected = (true > 0) & (true <= np.sort(true)[:, [3]])
    assert sorted(zip(tails[is_neighbor], heads[is_neighbor], strict=True)) == list(
        zip(*expected.nonzero(), strict=True)
    )
    assert np.bincount(tails).min() >= 5


def test_near_arcs_of_a_huge_star_stay_few():
    tails = mc.as_graph(nx.star_graph(20_000)).source.near_arcs(select_backend(), 5, 16)[0]
    assert len(tails) < 300 * 20_000
