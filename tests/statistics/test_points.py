import tracemalloc

import mpmath
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import mixcurv as mc
from mixcurv._search import boxes as _boxes
from mixcurv._search import neighbors as _neighbors
from mixcurv.statistics import (
    _clusters,
    k_means,
    nearest_neighbors,
    principal_geodesics,
)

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


@pytest.fixture(params=[False, True], ids=["one tree", "shells"])
def indexed(request, monkeypatch):
    """Search through each kind of index, however few the points."""
    monkeypatch.setattr(_neighbors, "BoxIndex", lambda *a: _boxes.BoxIndex(*a[:-1], request.param))
    monkeypatch.setattr(_boxes, "_SHELL_ENDS", np.array([3, 40, 500]))
    monkeypatch.setattr(_neighbors, "_INDEXED", 0)
    monkeypatch.setattr(_neighbors, "_PAIRS_PER_WORK", 1e-3)
    monkeypatch.setattr(_neighbors, "search", pytest.fail)


@pytest.mark.usefixtures("indexed")
@pytest.mark.parametrize("count", [9, 16, 17, 700])
@pytest.mark.parametrize(("metric", "order"), [("l2", 2), ("l1", 1), ("min", -np.inf)])
def test_the_index_matches_a_full_sort(count, metric, order):
    points, others = (MIXED.random_points(n, scale=2, seed=n) for n in (count, 40))
    emb = mc.Embedding(MIXED, points, metric=metric)
    table = np.linalg.norm(plain_distances(np.r_[points, others], points), order, axis=0)
    np.fill_diagonal(table, np.inf)
    found = zip(nearest_neighbors(emb, 8), nearest_neighbors(emb, 8, points=others), strict=True)
    rows, distances = map(np.vstack, found)
    np.testing.assert_array_equal(rows, table.argsort(axis=1)[:, :8])
    np.testing.assert_allclose(distances, np.sort(table)[:, :8], atol=1e-7)


@pytest.mark.usefixtures("indexed")
def test_the_index_gives_ties_to_the_earlier_row_among_many_twins():
    places = np.random.default_rng(0).integers(5, size=(900, 2)) ** 2
    table = cdist(places, places) + np.diag(np.full(900, np.inf))
    for k in (3, 60):
        rows = nearest_neighbors(mc.Embedding(mc.Space("E2"), places), k).rows
        np.testing.assert_array_equal(rows, table.argsort(axis=1, kind="stable")[:, :k])


@pytest.mark.usefixtures("indexed")
@pytest.mark.parametrize("radius", [10, 22, 33, 60])
def test_the_index_is_exact_among_near_twins_far_from_the_origin(radius):
    rng = np.random.default_rng(0)
    spreads = 10.0 ** rng.integers(-8, 1, 120)
    radii = radius + spreads * rng.normal(size=120)
    angles = rng.integers(3, size=120) + spreads * rng.normal(size=120) / np.sinh(radius)
    spatial = np.sinh(radii)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    emb = mc.Embedding(mc.Space("H2"), np.c_[np.cosh(radii), spatial])
    found = nearest_neighbors(emb, 4).distances
    with mpmath.workdps(120):
        exact = [(mpmath.hypot(1, mpmath.hypot(x, y)), x, y) for x, y in mp_rows(spatial)]
        for row, (t, x, y) in list(enumerate(exact))[::6]:
            nearest = sorted(t * s - x * u - y * v for s, u, v in exact[:row] + exact[row + 1 :])
            expected = [float(mpmath.acosh(cosh).real) for cosh in nearest[:4]]
            np.testing.assert_allclose(found[row], expected, rtol=1e-9, atol=1e-20)


def mp_rows(table):
    return [map(mpmath.mpf, row) for row in table.tolist()]


@pytest.mark.usefixtures("indexed")
def test_a_search_that_stops_early_keeps_its_recall_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(_neighbors, "_EXACT_PAIRS", 0)
    monkeypatch.setattr(_neighbors, "_EXACT_WORK", 16)
    monkeypatch.setattr(_neighbors, "_LEAST_LIMIT", 12)
    points = np.random.default_rng(0).normal(size=(4000, 8))
    emb, true = mc.Embedding(mc.Space("E8"), points), KDTree(points).query(points, 6)[1][:, 1:]
    rows, distances = nearest_neighbors(emb, threads=2)
    assert 0.95 <= (rows[:, :, None] == true[:, None]).any(axis=2).mean() < 1
    np.testing.assert_allclose(distances, np.linalg.norm(points[rows] - points[:, None], axis=2))
    np.testing.assert_array_equal(nearest_neighbors(emb, threads=1).rows, rows)
    np.testing.assert_array_equal(nearest_neighbors(emb, recall=1).rows, true)


def test_points_that_fill_many_dimensions_get_their_exact_neighbours():
    points = np.random.default_rng(0).normal(size=(2100, 40))
    rows = nearest_neighbors(mc.Embedding(mc.Space("E40"), points), 3).rows
    np.testing.assert_array_equal(rows, cdist(points, points).argsort()[:, 1:4])


@pytest.mark.parametrize("count", [2, 60, 700])
def test_principal_geodesics_of_many_dimensions_match_an_svd(count):
    points = np.random.default_rng(0).normal(size=(count, 600))
    _, singular, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    found, rank = principal_geodesics(mc.Embedding(mc.Space("E600"), points), 2), min(count - 1, 2)
    np.testing.assert_allclose(np.abs(found.directions[:rank]), np.abs(axes[:rank]), atol=1e-9)
    np.testing.assert_allclose(found.directions @ found.directions.T, np.eye(2), atol=1e-12)
    np.testing.assert_allclose(found.explained, singular[:2] ** 2 / sum(singular**2), atol=1e-12)


@pytest.mark.parametrize("lengths", [[0, 0, 0], [1, 1, 1], [2, 2, *np.linspace(1.9, 1, 200)]])
def test_equal_variances_in_many_dimensions_are_all_found(lengths):
    axes = np.eye(len(lengths), 600) * np.c_[lengths]
    found = principal_geodesics(mc.Embedding(mc.Space("E600"), np.r_[axes, -axes]), 3)
    np.testing.assert_allclose((found.coordinates**2).sum(axis=0), 2 * np.square(lengths[:3]))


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


def test_flat_k_means_ends_where_lloyds_algorithm_does(monkeypatch):
    points = np.random.default_rng(0).normal(size=(2000, 3))
    monkeypatch.setattr(_clusters, "_spread_seeds", lambda *_: points[:12])
    expected = KMeans(12, init=points[:12], n_init=1, tol=0).fit(points)
    found = k_means(mc.Embedding(mc.Space("E3"), points), 12, restarts=1)
    np.testing.assert_array_equal(found.assignments, expected.labels_)
    np.testing.assert_allclose(found.centers, expected.cluster_centers_)


def test_one_cluster_has_the_mean_for_its_centre(emb):
    assert MIXED.distance(k_means(emb, 1, seed=0).centers[0], MIXED.mean(emb.points)) < 1e-5


@pytest.mark.parametrize("radius", [6, 19, 30])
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
        (lambda emb: nearest_neighbors(emb, recall=95), "recall must be at most 1"),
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


def test_descent_reaches_its_recall_with_exact_distances_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(_neighbors, "_DESCENT_WORK", 1)
    points = np.random.default_rng(0).normal(size=(3000, 12))
    one, two = (nearest_neighbors(mc.Embedding(mc.Space("E12"), points), threads=x) for x in (1, 2))
    apart = cdist(points, points) + np.diag(np.full(3000, np.inf))
    np.testing.assert_array_equal(one.rows, two.rows)
    np.testing.assert_allclose(one.distances, np.take_along_axis(apart, one.rows, 1))
    assert 0.95 < np.mean(one.distances <= np.sort(apart)[:, 4:5] + 1e-9) < 1
    assert all(len(set(rows)) == 5 for rows in one.rows.tolist())
