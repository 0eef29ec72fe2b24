import tracemalloc

import numpy as np
import pytest
from scipy.spatial import KDTree

import mixcurv as mc
from mixcurv.statistics import _clusters, k_means, nearest_neighbors, principal_geodesics

MIXED = mc.Space("H2xE1xS2", [-4, 0, 0.25])


def plain_distances(x, y):
    hyperbolic = np.arccosh(np.maximum(x[:, :3] * [1, -1, -1] @ y[:, :3].T, 1)) / 2
    spherical = np.arccos(np.clip(x[:, 4:] @ y[:, 4:].T, -1, 1)) * 2
    return np.stack([hyperbolic, np.abs(x[:, [3]] - y[:, 3]), spherical])


@pytest.fixture
def emb():
    return mc.Embedding(MIXED, MIXED.random_points(150, seed=0))


@pytest.mark.parametrize("k", [1, 7, 149])
@pytest.mark.parametrize(("metric", "order"), [("l2", 2), ("l1", 1), ("min", -np.inf)])
def test_neighbours_match_a_full_sort(emb, k, metric, order):
    table = np.linalg.norm(plain_distances(emb.points, emb.points), order, axis=0)
    np.fill_diagonal(table, np.inf)
    rows, distances = nearest_neighbors(mc.Embedding(MIXED, emb.points, metric=metric), k)
    np.testing.assert_array_equal(rows, table.argsort(axis=1)[:, :k])
    np.testing.assert_allclose(distances, np.sort(table)[:, :k], atol=1e-9)


def test_ties_go_to_the_earlier_row_and_a_twin_is_a_neighbour():
    line = mc.Embedding(mc.Space("E1"), [[1], [0], [-1], [0], [1]], "abcde")
    assert nearest_neighbors(line, 3, sources=["d"]).rows.tolist() == [[1, 0, 2]]
    assert nearest_neighbors(line, 3, points=[[0]]).rows.tolist() == [[1, 3, 0]]


def test_neighbours_of_thousands_of_points_need_no_square_array():
    points = np.random.default_rng(0).random((5000, 2))
    flat = mc.Embedding(mc.Space("E2"), points)
    nearest_neighbors(flat, sources=[0])
    tracemalloc.start()
    rows = nearest_neighbors(flat, 3, threads=2).rows
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(rows, KDTree(points).query(points, 4)[1][:, 1:])
    assert peak < 8 * 5000**2 / 10


def test_flat_principal_geodesics_are_principal_components():
    points = np.random.default_rng(0).normal(size=(50, 4)) * [1, 3, 2, 0.1] + 7
    left, singular, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    found = principal_geodesics(mc.Embedding(mc.Space("E4"), points), 3)
    np.testing.assert_allclose(np.abs(found.coordinates), np.abs(left * singular)[:, :3])
    np.testing.assert_allclose(found.explained, singular[:3] ** 2 / (singular**2).sum())


def test_points_on_a_geodesic_are_recovered_from_one_coordinate():
    x, y = MIXED.random_points(2, seed=3)
    line = MIXED.geodesic(x, y, np.linspace(0, 1, 7))
    found = principal_geodesics(mc.Embedding(MIXED, line), 1)
    np.testing.assert_allclose(np.abs(np.diff(found.coordinates[:, 0])), MIXED.distance(x, y) / 6)
    np.testing.assert_allclose(found.inverse_transform(found.coordinates), line, atol=1e-9)


def test_all_principal_coordinates_lose_nothing_of_other_points(emb):
    found, others = principal_geodesics(emb, 5), MIXED.random_points(4, seed=9).reshape(2, 2, -1)
    np.testing.assert_allclose(found.inverse_transform(found.transform(others)), others, atol=1e-9)
    assert found.explained.sum() == pytest.approx(1)


def test_k_means_ends_with_nearest_centres_that_are_means(emb):
    found = k_means(emb, 6, seed=0)
    table = np.linalg.norm(plain_distances(emb.points, found.centers), axis=0)
    np.testing.assert_array_equal(found.assignments, table.argmin(axis=1))
    assert found.inertia == pytest.approx((table.min(axis=1) ** 2).sum())
    for cluster, center in enumerate(found.centers):
        assert MIXED.distance(center, MIXED.mean(emb.points[found.assignments == cluster])) < 1e-5


@pytest.mark.parametrize("radius", [6, 19])
def test_k_means_recovers_clusters_far_from_the_origin(radius):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(8), 20)
    radii, angles = (
        radius + rng.random(160),
        truth * np.pi / 4 + rng.normal(size=160) / np.sinh(radius),
    )
    points = np.column_stack(
        [np.cosh(radii), np.sinh(radii) * np.cos(angles), np.sinh(radii) * np.sin(angles)]
    )
    found = k_means(mc.Embedding(mc.Space("H2"), points), 8, seed=0).assignments
    assert len(set(zip(truth, found, strict=True))) == len(set(found)) == 8


def test_k_means_repeats_with_its_seed_on_any_number_of_threads(emb, monkeypatch):
    monkeypatch.setattr(_clusters, "_THREADED_COORDINATES", 0)
    first, second = (k_means(emb, 4, seed=1, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(first.centers, second.centers)


def test_an_emptied_cluster_is_refilled(monkeypatch):
    monkeypatch.setattr(_clusters, "_spread_seeds", lambda *_: np.array([[0.0], [99.0]]))
    assert k_means(mc.Embedding(mc.Space("E1"), [[0], [1], [10], [11]]), 2).inertia == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda emb: nearest_neighbors(emb, 150), "only 149 points"),
        (lambda emb: nearest_neighbors(emb, sources=[0], points=emb.points), "not both"),
        (lambda emb: principal_geodesics(emb, 6), "only 5 dimension"),
        (lambda emb: principal_geodesics(emb).inverse_transform([1, 2, 3]), "2 columns"),
        (lambda emb: k_means(emb, 151), "only 150 points"),
        (lambda emb: k_means(mc.Embedding(MIXED, emb.points[[0, 1, 0]]), 3), "2 distinct"),
    ],
)
def test_asking_for_more_than_there_is_is_refused(emb, call, message):
    with pytest.raises(ValueError, match=message):
        call(emb)


@pytest.mark.parametrize("function", [k_means, nearest_neighbors, principal_geodesics])
def test_a_bare_array_is_refused_with_the_way_to_wrap_it(emb, function):
    with pytest.raises(TypeError, match=r"Embedding\(space, points\)"):
        function(emb.points, 2)
