import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_trees import assert_within_bound, random_tree, with_lengths
from scipy.spatial.distance import cdist

import mixcurv as mc
from mixcurv.constructions import hanging_trees, min_distance

seeds, epsilons = st.integers(0, 9999), st.sampled_from([0.01, 0.1, 2.0])


def hang_trees(graph, count, seed):
    rng = np.random.default_rng(seed)
    for leaf in range(count):
        graph.add_edge(list(graph)[rng.integers(len(graph))], f"leaf {leaf}")
    return graph


def worst_case(result, graph):
    apart = ~np.eye(len(graph), dtype=bool)
    ratios = result.distances()[apart] / nx.floyd_warshall_numpy(graph, result.labels)[apart]
    return ratios.max() / ratios.min()


@given(seeds, st.integers(3, 12), st.integers(0, 40), epsilons, st.integers(0, 2))
def test_rings_of_trees_keep_the_bound(seed, ring, leaves, epsilon, decades):
    cycle = nx.cycle_graph(np.random.default_rng(seed).permutation(ring).tolist())
    graph = with_lengths(hang_trees(cycle, leaves, seed), decades, seed)
    result = hanging_trees(mc.as_graph(graph, weights="length"), epsilon)
    assert (result.bound, result.space.signature) == (1 + epsilon, "S1xH2")
    assert sorted(result.base.labels) == list(range(ring))
    assert_within_bound(result, graph)


def test_a_ring_of_nine_has_its_known_scale_and_distortion():
    graph = mc.graphs.ring_of_trees(9)
    result = hanging_trees(graph)
    circle, plane = result.space.factors
    assert (circle.radius, 1 / plane.radius) == pytest.approx((9 / 2 / np.pi, 23.6035), rel=1e-5)
    assert mc.evaluate(result, graph).worst_case_distortion == pytest.approx(1.03125, abs=1e-5)


@given(seeds)
def test_a_tree_hangs_from_one_node(seed):
    graph = random_tree(20, seed)
    result = hanging_trees(graph)
    assert len(result.base) == 1
    assert_within_bound(result, graph)


@pytest.mark.parametrize("unit", [1e-3, 1, 50])
@pytest.mark.parametrize(("metric", "bound"), [("l1", 1.1), ("l2", 2**0.5)])
def test_a_given_base_is_rescaled_and_its_distortion_reported(unit, metric, bound):
    grid = nx.grid_2d_graph(3, 4)
    base = mc.Embedding(mc.Space("E1xE1"), unit * np.array(list(grid)), list(grid), metric)
    graph = hang_trees(grid, 30, 0)
    result = hanging_trees(graph, base=base)
    assert result.bound == pytest.approx(bound)
    assert worst_case(result, graph) <= bound + 1e-9


def test_a_base_that_is_no_cycle_is_fitted():
    graph = hang_trees(nx.petersen_graph(), 30, 1)
    result = hanging_trees(graph)
    assert set(result.base.labels) == set(nx.k_core(graph, 2))
    assert worst_case(result, graph) == pytest.approx(result.bound)
    assert result.bound < 1.6
    assert hanging_trees(graph, base="S4").space.signature == "S4xH2"


def test_a_base_that_collapses_has_no_bound_and_one_that_lacks_a_node_is_refused():
    collapsed = mc.Embedding(mc.Space("E1"), [[0], [0], [1]])
    assert hanging_trees(nx.cycle_graph(3), base=collapsed).bound == np.inf
    with pytest.raises(ValueError, match="no node has the label 3"):
        hanging_trees(nx.cycle_graph(4), base=collapsed)


def test_coordinates_are_refused_for_a_base_whose_metric_is_not_the_trees():
    base = mc.Embedding(mc.Space("E1xE1"), [[0, 0], [0, 1], [1, 1], [1, 0]])
    with pytest.raises(ValueError, match="one metric"):
        hanging_trees(nx.cycle_graph(4), base=base).to_embedding()


@pytest.mark.parametrize(("build", "metric"), [(hanging_trees, "l1"), (min_distance, "min")])
def test_ordinary_coordinates_carry_the_constructions_metric(build, metric):
    result = build(mc.graphs.ring_of_trees(4), epsilon=1)
    emb = result.to_embedding()
    assert (emb.metric, emb.space) == (metric, result.space)
    np.testing.assert_allclose(emb.distances(), result.distances(), rtol=1e-6)


@given(seeds, st.integers(2, 25), st.integers(0, 40), epsilons, st.integers(0, 2))
def test_random_graphs_keep_the_bound_under_the_min_distance(seed, size, extra, epsilon, decades):
    graph = nx.compose(random_tree(size, seed), nx.gnm_random_graph(size, extra, seed=seed))
    with_lengths(graph, decades, seed)
    result = min_distance(mc.as_graph(graph, weights="length"), epsilon)
    assert (result.bound, len(result.space.factors)) == (1 + epsilon, size - 1)
    assert_within_bound(result, graph)


def test_the_min_distance_takes_a_distance_matrix_with_twin_rows():
    points = np.random.default_rng(0).random((12, 3))[[*range(12), 0]]
    true = cdist(points, points)
    found = min_distance(true, 0.05).distances()
    assert (found <= true + 1e-12).all() and (found * 1.05 >= true).all()


def test_a_broken_triangle_inequality_widens_the_bound_aloud():
    matrix = np.array([[0, 1, 1], [1, 0, 3], [1, 3, 0]])
    with pytest.warns(mc.MixcurvWarning, match="up to 1.5"):
        result = min_distance(matrix)
    assert 1.1 < mc.evaluate(result, matrix).worst_case_distortion <= result.bound


def test_the_min_distance_holds_2000_nodes_and_refuses_more_than_4096():
    graph = mc.as_graph(nx.grid_2d_graph(40, 50))
    scores = mc.evaluate(min_distance(graph), graph, sources=2)
    assert 1 < scores.worst_case_distortion <= 1.1
    with pytest.raises(ValueError, match="limit of 4,096"):
        min_distance(mc.graphs.cycle(4097))
