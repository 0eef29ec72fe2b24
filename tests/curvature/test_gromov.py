import itertools

import networkx as nx
import numpy as np
import pytest

import mixcurv as mc
from mixcurv.curvature import gromov_delta


def four_point_delta(d, w, x, y, z):
    _, middle, largest = sorted([d[w][x] + d[y][z], d[w][y] + d[x][z], d[w][z] + d[x][y]])
    return (largest - middle) / 2


@pytest.mark.parametrize("seed", range(3))
def test_small_graphs_reach_the_delta_of_brute_force(seed):
    graph = nx.connected_watts_strogatz_graph(18, 3, 0.4, seed=seed)
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) / 7 for edge in graph.edges}, "weight")
    d = dict(nx.all_pairs_dijkstra_path_length(graph))
    deltas = [four_point_delta(d, *nodes) for nodes in itertools.combinations(graph, 4)]
    found = gromov_delta(mc.as_graph(graph, weights="length"), 100_000)
    assert found.lower_bound == pytest.approx(max(deltas))
    assert four_point_delta(d, *found.witness) == pytest.approx(found.lower_bound)
    assert found.mean == pytest.approx(np.mean(deltas), rel=0.03)
    assert "delta >=" in repr(found)


def test_a_tree_has_none():
    found = gromov_delta(nx.balanced_tree(3, 4), 1000)
    assert found.lower_bound == found.mean == 0 and len(set(found.witness)) == 4
    assert found.diameter == 8


def test_few_samples_climb_to_near_a_grids_delta_of_39():
    assert 37 <= gromov_delta(nx.grid_2d_graph(40, 40), 2000).lower_bound <= 39


def test_only_the_largest_component_is_sampled():
    with pytest.warns(mc.MixcurvWarning, match="components"):
        found = gromov_delta(nx.disjoint_union(nx.path_graph(3), nx.cycle_graph(12)), 1000)
    assert (found.lower_bound, found.diameter) == (3, 6) and min(found.witness) >= 3


def test_fewer_than_four_nodes_are_refused():
    with pytest.raises(ValueError, match="four connected nodes"):
        gromov_delta(nx.path_graph(3))
