import tracemalloc
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import mixcurv as mc
from mixcurv import _metrics

pytestmark = pytest.mark.filterwarnings("ignore:the graph has .* connected components")


def plain_scores(embedded, true, is_neighbor):
    """Give distortion, worst-case distortion and mAP, straight from their definitions."""
    scored = (true > 0) & (true < np.inf)
    ratios = embedded[scored] / true[scored]
    precisions = [
        np.mean([(row[near] <= reach).sum() / (row[others] <= reach).sum() for reach in row[near]])
        for row, near, others in zip(embedded, is_neighbor & scored, scored, strict=True)
        if near.any()
    ]
    worst = ratios.max() / ratios.min() if ratios.min() else np.inf
    return np.abs(ratios - 1).mean(), worst, np.mean(precisions)


def plain_graph_scores(embedded, graph):
    is_edge = nx.to_numpy_array(graph, weight=None) > 0
    return plain_scores(embedded, nx.floyd_warshall_numpy(graph), is_edge)


def figures(scores):
    return pytest.approx((scores.distortion, scores.worst_case_distortion, scores.map), rel=1e-11)


def flat(points, labels=None):
    points = np.reshape(points, (len(points), -1))
    return mc.Embedding(mc.Space(f"E{points.shape[1]}"), points, labels)


def scattered(count, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 2))


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([0, 1, 2], (0, 1, 1)),
        ([0, 0, 0], (1, np.inf, 2 / 3)),
        ([0, 1, 2, 3], (0, 1, 1)),
        ([0, 2, 1, 3], (1 / 2, 4, 13 / 24)),
        ([0, 1, 2, 4], (11 / 36, 2, 23 / 24)),
        ([0, 0, 0, 0], (1, np.inf, 1 / 2)),
    ],
)
def test_a_path_on_a_line_has_the_scores_worked_by_hand(positions, expected):
    assert figures(mc.evaluate(flat(positions), nx.path_graph(len(positions)))) == expected


@given(st.integers(2, 25), st.integers(1, 40), st.integers(0, 1000))
def test_scores_match_their_definitions_with_ties_and_components(n_nodes, n_edges, seed):
    graph = nx.gnm_random_graph(n_nodes, n_edges, seed=seed)
    points = np.random.default_rng(seed).integers(4, size=(n_nodes, 2))
    expected = plain_graph_scores(cdist(points, points), graph)
    assert figures(mc.evaluate(flat(points), graph)) == expected


@pytest.mark.parametrize("metric", ["l2", "l1", "min"])
def test_a_product_is_scored_in_its_own_metric(metric):
    graph, space = nx.les_miserables_graph(), mc.Space("H2xS2xE1", [-4, 0.25, 0])
    points = space.random_points(len(graph), seed=0)
    embedding = mc.Embedding(space, points, list(graph), metric)
    expected = plain_graph_scores(space.distance(points[:, None], points, metric=metric), graph)
    assert figures(mc.evaluate(embedding, mc.as_graph(graph, weights="length"))) == expected


def test_nodes_joined_by_length_zero_are_no_pair_and_no_neighbours():
    graph, points = nx.cycle_graph(6), scattered(6)
    nx.set_edge_attributes(graph, 1, "weight")
    graph[0][1]["weight"] = 0
    true = np.array([[row[node] for node in graph] for row in nx.floyd_warshall(graph).values()])
    expected = plain_scores(cdist(points, points), true, nx.to_numpy_array(graph, weight=None) > 0)
    assert figures(mc.evaluate(flat(points), mc.as_graph(graph, weights="length"))) == expected


def test_a_distance_matrix_has_no_map_unless_neighbors_is_given():
    true = cdist(scattered(9), scattered(9))
    scores = mc.evaluate(flat(2 * scattered(9)), true)
    assert (scores.distortion, scores.worst_case_distortion) == pytest.approx((1, 1))
    assert scores.map is None


@pytest.mark.parametrize("k", [1, 3, 100])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_neighbors_takes_the_k_nearest_and_their_ties(k, as_matrix):
    graph = nx.disjoint_union(nx.balanced_tree(2, 3), nx.cycle_graph(3))
    true, points = nx.floyd_warshall_numpy(graph), scattered(len(graph))
    is_near = true <= np.sort(true)[:, [min(k, len(true) - 1)]]
    scores = mc.evaluate(flat(points), true if as_matrix else graph, neighbors=k)
    assert figures(scores) == plain_scores(cdist(points, points), true, is_near)


def test_the_result_may_hold_the_labels_in_any_order_and_more_of_them():
    graph, points = nx.cycle_graph("abcde"), scattered(6)
    order = [3, 5, 0, 4, 2, 1]
    labels = ["abcdez"[row] for row in order]
    table = cdist(points[order], points[order])
    expected = plain_graph_scores(cdist(points[:5], points[:5]), graph)
    assert figures(mc.evaluate(flat(points[order], labels), graph)) == expected
    anything = SimpleNamespace(labels=labels, distances=lambda sources: table[sources])
    assert figures(mc.evaluate(anything, graph)) == expected


def test_a_graph_with_components_is_a_perfect_embedding_of_itself():
    graph = mc.as_graph(nx.disjoint_union(nx.path_graph(3), nx.cycle_graph(4)))
    assert figures(mc.evaluate(graph, graph)) == (0, 1, 1)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_scores_do_not_depend_on_the_unit_of_length(unit):
    graph, points = nx.petersen_graph(), scattered(10)
    expected = plain_graph_scores(cdist(points, points), graph)
    nx.set_edge_attributes(graph, unit, "weight")
    assert figures(mc.evaluate(flat(points * unit), graph)) == expected


def test_neither_threads_nor_the_cut_into_blocks_change_the_scores(monkeypatch):
    graph, embedding = mc.graphs.tree(3, 6), flat(scattered(1093))
    whole = mc.evaluate(embedding, graph, threads=2)
    monkeypatch.setattr(_metrics, "_BLOCK_PAIRS", 1)
    assert mc.evaluate(embedding, graph, threads=1) == whole


def test_scoring_every_source_has_no_standard_error():
    scores = mc.evaluate(flat(scattered(9)), nx.cycle_graph(9), sources=100)
    assert not scores.sampled
    assert (scores.n_sources, scores.distortion_error, scores.map_error) == (9, 0, 0)
    assert "+/-" not in repr(scores)


@pytest.mark.parametrize("sources", [30, 120])
def test_the_standard_error_is_the_spread_over_samples(sources):
    graph = mc.as_graph(nx.disjoint_union(nx.balanced_tree(3, 4), nx.cycle_graph(40)))
    embedding = flat(3 * scattered(graph.n_nodes))
    exact = mc.evaluate(embedding, graph)
    samples = [mc.evaluate(embedding, graph, sources=sources, seed=seed) for seed in range(300)]
    for name in ("distortion", "map"):
        misses = np.array([getattr(sample, name) - getattr(exact, name) for sample in samples])
        errors = np.array([getattr(sample, f"{name}_error") for sample in samples])
        assert np.mean(misses**2) == pytest.approx(np.mean(errors**2), rel=0.3)
        assert abs(misses.mean()) < 0.2 * misses.std()
    assert max(sample.worst_case_distortion for sample in samples) <= exact.worst_case_distortion


def test_a_large_graph_is_sampled_without_a_square_array_and_says_so():
    graph, embedding = mc.graphs.tree(3, 9), flat(scattered(29_524))
    mc.evaluate(embedding, graph, sources=64)
    tracemalloc.start()
    scores = mc.evaluate(embedding, graph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.01 * 8 * graph.n_nodes**2
    assert scores.sampled and 0 < scores.distortion_error < 0.01
    assert "sampled from 1,024 of 29,524 sources" in repr(scores)


def test_a_missing_label_is_named():
    with pytest.raises(ValueError, match=r"does not cover the data.*'c'"):
        mc.evaluate(flat([0, 1], ["a", "b"]), nx.path_graph("abc"))


@pytest.mark.parametrize("graph", [nx.path_graph(3), mc.graphs.cycle(3)])
def test_arguments_in_the_wrong_order_are_refused(graph):
    with pytest.raises(TypeError, match="embedding first"):
        mc.evaluate(graph, flat([0, 1, 2]))


@pytest.mark.parametrize(
    ("table", "message"), [(np.ones((2, 3)), "shape"), (np.full((3, 3), np.nan), "finite")]
)
def test_rows_that_are_no_distances_are_refused(table, message):
    broken = SimpleNamespace(labels=[0, 1, 2], distances=lambda sources: table)
    with pytest.raises(ValueError, match=message):
        mc.evaluate(broken, nx.path_graph(3))


def test_a_graph_without_edges_has_nothing_to_score():
    with pytest.raises(ValueError, match="nothing to score"):
        mc.evaluate(flat([0, 1]), nx.empty_graph(2))


@pytest.mark.parametrize("option", [{"neighbors": 0}, {"sources": 1}, {"threads": 0}])
def test_a_count_that_is_too_small_is_refused_by_name(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        mc.evaluate(flat([0, 1]), nx.path_graph(2), **option)
