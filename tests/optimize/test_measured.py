"""Completing distances of which only some were measured."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist, squareform

import mixcurv as mc

TRIANGLE = [("a", "b", 1), ("b", "c", 1), ("a", "c", 5)]


def measure(true, partners):
    pairs = [(a, int(b), true[a, b]) for a, row in enumerate(partners) for b in row]
    return mc.as_graph(pairs, weights="measured")


def median_error(emb, true):
    found = emb.distances(labels=range(len(true)))[:, np.argsort(emb.labels)]
    return np.median(abs(found[true > 0] / true[true > 0] - 1))


def test_no_path_is_taken_or_scored():
    graph = mc.as_graph([*TRIANGLE, ("c", "d", 2)], weights="measured")
    assert repr(graph) == "Graph(4 nodes, 4 measured pairs)"
    assert graph.distances(["a"]).tolist() == [[0, 1, 5, np.inf]]
    line = mc.Embedding(mc.Space("E1"), [[0], [1], [2], [5]], "abcd")
    assert mc.evaluate(line, graph).distortion == pytest.approx((0 + 0 + 3 / 5 + 1 / 2) / 4)
    assert mc.as_graph(graph, weights="length").distances(["a"]).tolist() == [[0, 1, 2, 4]]


def test_repeats_are_averaged_and_failures_left_out(tmp_path):
    (tmp_path / "pings.csv").write_text("from,to,ms\na,b,10\nb,a,14\nb,c,3\na,c,nan\nc,a,inf\n")
    graph = mc.read_graph(tmp_path / "pings.csv", weights="measured")
    assert graph.distances(["a"]).tolist() == [[0, 12, np.inf]]


@pytest.mark.parametrize("form", ["pairs", "matrix"])
def test_a_plane_is_recovered_from_near_pairs_alone(form):
    points = np.random.default_rng(0).random((800, 2))
    true = cdist(points, points)
    data = measure(true, KDTree(points).query(points, 11)[1][:, 1:])
    if form == "matrix":
        order = np.argsort(data.labels)
        data = np.nan_to_num(data.distances()[np.ix_(order, order)], posinf=np.nan)
    emb = mc.embed(data, "E2", seed=0)
    assert emb.info["objective"] == "distortion"
    assert median_error(emb, true) < 0.01


def test_a_sphere_and_its_radius_are_recovered_from_random_pairs():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(400, 3))
    true = 7 * np.arccos(np.clip(1 - squareform(pdist(points, "cosine")), -1, 1))
    emb = mc.embed(measure(true, rng.integers(400, size=(400, 10))), "S2", seed=0)
    assert emb.space.factors[0].radius == pytest.approx(7, rel=0.01)
    assert median_error(emb, true) < 0.01


def test_memory_follows_the_pairs():
    rng, count = np.random.default_rng(0), 20_000
    pairs = pd.DataFrame(
        {"source": np.arange(4 * count) // 4, "target": rng.integers(count, size=4 * count)}
    )
    graph = mc.as_graph(pairs.assign(weight=1 + rng.random(len(pairs))), weights="measured")
    mc.embed(mc.as_graph(TRIANGLE, weights="measured"), "E2", steps=5)  # compiles
    tracemalloc.start()
    mc.embed(graph, "E2", steps=5, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * count**2 / 20


def test_nan_in_a_matrix_is_the_same_as_infinity(tmp_path):
    true = squareform(pdist(np.random.default_rng(0).random((12, 2))))
    true[[0, 11, 1, 11, 1, 10, 3, 4], [11, 0, 11, 1, 10, 1, 4, 3]] = np.inf
    names = [f"host{at}" for at in range(12)]
    gaps = pd.DataFrame(np.nan_to_num(true, posinf=np.nan), names, names)
    gaps.to_csv(tmp_path / "gaps.csv")
    one_way = np.where(np.tri(12), true, np.nan)
    for data in (gaps, gaps.to_numpy(), tmp_path / "gaps.csv", one_way):
        np.testing.assert_array_equal(mc.as_graph(data).distances(), true)


def test_a_file_with_most_cells_blank_is_still_a_matrix(tmp_path):
    true = abs(np.arange(9.0) - np.arange(9)[:, None])
    names = list("abcdefghi")
    pd.DataFrame(np.where(true < 3, true, np.nan), names, names).to_csv(tmp_path / "few.csv")
    found = mc.read_graph(tmp_path / "few.csv").distances()
    np.testing.assert_array_equal(found, np.where(true < 3, true, np.inf))


def test_a_measurement_of_zero_joins_two_nodes():
    emb = mc.embed(mc.as_graph([("a", "b", 0), ("b", "c", 2)], weights="measured"), "E1", seed=0)
    assert (emb.distance("a", "b"), emb.distance("a", "c")) == (0, pytest.approx(2, rel=0.01))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: mc.as_graph([("a", "b"), ("b", "c")], weights="measured"), "have none"),
        (lambda _: mc.as_graph([("a", "b", -1)], weights="measured"), "'a' and 'b' has weight -1"),
        (lambda graph: mc.embed(graph, objective="map"), "not measured pairs"),
        (lambda graph: mc.embed(graph, objective="balanced"), "not measured pairs"),
        (mc.sample_xi, "every pair"),
        (mc.statistics.split_edges, "needs a graph's edges"),
    ],
)
def test_what_measured_pairs_cannot_do_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(mc.as_graph(TRIANGLE, weights="measured"))


def test_sixteen_measurements_a_host_predict_the_rest_of_planetlab(data_folder):
    true, rng = np.loadtxt(data_folder / "measured" / "planetlab.txt.gz"), np.random.default_rng(0)
    graph = measure(true, [rng.choice(490, 16, replace=False) for _ in true])
    order = np.argsort(graph.labels)
    hidden = np.where(np.isinf(graph.distances()[np.ix_(order, order)]), true, 0)
    assert median_error(mc.embed(graph, "H5", seed=0), hidden) < 0.077


def test_hubs_do_not_raise_the_dimension_and_loose_nodes_are_named():
    points = np.random.default_rng(0).random((100, 2))
    true, hubs = cdist(points, points), range(40)
    graph = measure(true, [*(np.delete(hubs, hub) for hub in hubs), *[range(6)] * 59, [0]])
    with pytest.warns(mc.MixcurvWarning, match="1 of 100 nodes, such as 99, have under 3"):
        assert mc.embed(graph, seed=0).space.dim == 2
