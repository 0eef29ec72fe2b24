import mpmath
import numpy as np
import pytest
from scipy.optimize import minimize

import mixcurv as mc
from mixcurv.geometry import _mean

H2, S2, S1 = mc.Space("H2"), mc.Space("S2"), mc.Space("S1")


def polar(radius, angle):
    return [np.cosh(radius), np.sinh(radius) * np.cos(angle), np.sinh(radius) * np.sin(angle)]


def on_circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


def exact_gradient_norm(mean, points, weights):
    with mpmath.workdps(80):

        def lift(point):
            spatial = [mpmath.mpf(value) for value in point[1:]]
            return mpmath.matrix([mpmath.sqrt(1 + mpmath.fdot(spatial, spatial)), *spatial])

        def minkowski(x, y):
            return mpmath.fdot(x, y) - 2 * x[0] * y[0]

        x, total = lift(mean), mpmath.zeros(len(mean), 1)
        for point, weight in zip(map(lift, points), weights, strict=True):
            angle = mpmath.acosh(-minkowski(x, point))
            total += (point - mpmath.cosh(angle) * x) * (angle / mpmath.sinh(angle) * float(weight))
        return float(mpmath.sqrt(minkowski(total, total)))


def test_the_mean_of_one_point_is_the_point_and_of_two_their_midpoint():
    space = mc.Space("H2xE2xS3", [-4, 0, 0.25])
    x, y = space.random_points(2, seed=0)
    np.testing.assert_array_equal(space.mean([x]), x)
    np.testing.assert_allclose(space.mean([x, x, x]), x, atol=1e-12)
    middle = space.mean([x, y])
    np.testing.assert_allclose(space.distance(middle, [x, y]), space.distance(x, y) / 2)


@pytest.mark.parametrize("radius", [5, 20])
def test_four_points_on_the_axes_have_the_origin_as_mean(radius):
    points = [polar(radius, turn * np.pi / 2) for turn in range(4)]
    np.testing.assert_allclose(H2.mean(points), [1, 0, 0], atol=1e-12)


def test_the_mean_converges_where_unit_steps_fail():
    mean = H2.mean([polar(5, 0), polar(3, 2), polar(4, 4)], [5, 3, 2])
    np.testing.assert_allclose(mean, [1.630053874, 1.2864864987, 0.0450346623], atol=1e-9)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("angular_spread", [1, 1e-4, 1e-8])
def test_the_gradient_vanishes_at_the_mean_of_points_as_far_out_as_20(seed, angular_spread):
    rng = np.random.default_rng(seed)
    count, dim = rng.integers(2, 9), rng.integers(2, 6)
    directions = rng.normal(size=dim) + angular_spread * 3 * rng.normal(size=(count, dim))
    radii = rng.uniform(10, 20, (count, 1))
    spatial = directions / np.linalg.norm(directions, axis=1, keepdims=True) * np.sinh(radii)
    points, weights = np.hstack([np.cosh(radii), spatial]), rng.dirichlet(np.ones(count))
    mean = mc.Space(f"H{dim}").mean(points, weights)
    assert exact_gradient_norm(mean, points, weights) < 1e-10 + 1e-13 * mean[0]


@pytest.mark.parametrize("seed", range(8))
def test_points_all_over_a_sphere_get_a_mean_as_good_as_a_grid_search(seed):
    rng = np.random.default_rng(seed)
    points, grid = (S2.project(rng.normal([0.3, 0, 0], size=(n, 3))) for n in (60, 4000))

    def variance(x):
        return (np.arccos(np.clip(x @ points.T, -1, 1)) ** 2).mean(axis=-1)

    start = grid[variance(grid).argmin()]
    best = minimize(lambda x: variance(x / np.linalg.norm(x)), start).fun
    assert variance(S2.mean(points)) <= best + 1e-9


@pytest.mark.parametrize("seed", range(8))
def test_the_mean_on_a_circle_is_the_global_one(seed):
    rng = np.random.default_rng(seed)
    points, weights = on_circle(rng.uniform(0, 7, 40)), rng.random(40)

    def variance(x):
        return np.arccos(np.clip(x @ points.T, -1, 1)) ** 2 @ weights

    grid = on_circle(np.linspace(0, 2 * np.pi, 5000))
    assert variance(S1.mean(points, weights)) <= variance(grid).min() + 1e-9


@pytest.mark.parametrize(
    ("space", "points"),
    [
        (S1, on_circle(np.arange(5) * 2 * np.pi / 5)),
        (S1, [[1, 0], [-1, 0]]),
        (S2, [[1, 0, 0], [-1, 0, 0]]),
        (S2, np.column_stack([np.zeros(6), on_circle(np.arange(6) * np.pi / 3)])),
        (S2, np.vstack([np.eye(3), -np.eye(3)])),
    ],
)
def test_symmetric_points_draw_a_warning_and_get_one_of_their_means(space, points):
    with pytest.warns(mc.MixcurvWarning, match="not unique"):
        mean = space.mean(points)
    trials = space.random_points(2000, scale=2, seed=0)
    variances = (np.arccos(np.clip([mean, *trials] @ np.transpose(points), -1, 1)) ** 2).mean(1)
    assert variances[0] <= variances.min() + 1e-9


def test_negative_weights_give_a_local_mean_and_not_the_saddle():
    with pytest.warns(mc.MixcurvWarning, match="not unique"):
        mean = H2.mean([polar(4, 0), polar(4, np.pi), polar(0, 0)], [-0.5, -0.5, 2])
    np.testing.assert_allclose(np.abs(mean), [13.4443, 0, 13.4071], atol=1e-4)


def test_a_negative_weight_extrapolates_along_a_geodesic():
    np.testing.assert_allclose(H2.mean([polar(1, 1), polar(2, 1)], [-1, 2]), polar(3, 1))


def test_a_search_that_is_cut_short_warns(monkeypatch):
    monkeypatch.setattr(_mean, "_MAX_STEPS", 1)
    with pytest.warns(mc.MixcurvWarning, match="not converged"):
        H2.mean([polar(5, 0), polar(3, 2), polar(4, 4)])


def test_a_mean_too_far_out_for_float64_warns():
    with pytest.warns(mc.MixcurvWarning, match="not converged"):
        H2.mean([polar(1, 1), polar(2, 1)], [-1000, 1001])


def test_means_broadcast_over_sets_of_points_and_of_weights():
    points = H2.random_points(3, seed=0)
    np.testing.assert_allclose(H2.mean(points, np.eye(3)), points)
    np.testing.assert_allclose(H2.mean(points[:, None]), points)


@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [
        (np.empty((0, 3)), None, "one or more rows"),
        ([1, 0, 0], None, "one or more rows"),
        ([[1, 0, 0]], [1, 2], "for 1 points"),
        ([[1, 0, 0]] * 2, [1, -1], "positive sum"),
        ([[1, 0, 0]], [np.nan], "finite"),
        ([[1, 1, 0]], None, "off the manifold"),
    ],
)
def test_bad_input_to_the_mean_is_named(points, weights, message):
    with pytest.raises(ValueError, match=message):
        H2.mean(points, weights)
