"""One suite of laws, over many signatures and curvatures."""

import numpy as np
import pytest
import reference_geometry as reference
from numpy.testing import assert_allclose, assert_array_equal

import mixcurv as mc

SPACES = [
    mc.Space("H1"),
    mc.Space("S1", 0.25),
    mc.Space("E1"),
    mc.Space("H2", -4),
    mc.Space("S2"),
    mc.Space("E2xS2", [0, 0.25]),
    mc.Space("H5xS5", [-0.3, 7]),
    mc.Space("H2^5", [-0.01, -0.5, -1, -4, -100]),
    mc.Space("S3xH1xE4xS1xH3", [2, -2, 0, 0.1, -0.1]),
    mc.Space("H3xS2", [-1e-18, 1e-18]),
    mc.Space("H3xS2", [-1e18, 1e18]),
    mc.Space("H70xS33xE17"),
]
COUNT = 25
METRICS = ["l2", "l1", "min"]

pytestmark = pytest.mark.parametrize("space", SPACES, ids=repr)


def draw(space, seed, length=1.0):
    """Give points, and vectors there, of about this length in each factor's unit model."""
    unit = mc.Space(space.signature)
    widths = [factor.ambient_dim for factor in space.factors]
    noise = np.random.default_rng(seed).normal(size=(2, COUNT, space.ambient_dim))
    noise /= np.sqrt(np.repeat(widths, widths))
    points = unit.exp(unit.origin, 1.5 * noise[0] * (1 - unit.origin))
    return points, length * unit.transport(unit.origin, points, noise[1] * (1 - unit.origin))


def test_distance_matches_mpmath_in_every_metric(space):
    x, y = draw(space, 0)[0][:2], draw(space, 1)[0][:2]
    for metric in METRICS:
        expected = [reference.distance(space, *pair, metric) for pair in zip(x, y, strict=True)]
        assert_allclose(space.distance(x, y, metric=metric), expected, rtol=1e-13)


def test_maps_match_mpmath(space):
    (x, v), (y, _) = ([table[0] for table in draw(space, seed)] for seed in (0, 1))
    close = {"rtol": 1e-12, "atol": 1e-13}
    assert_allclose(space.exp(x, v), reference.exp(space, x, v), **close)
    assert_allclose(space.log(x, y), reference.log(space, x, y), **close)
    assert_allclose(space.transport(x, y, v), reference.transport(space, x, y, v), **close)
    assert_allclose(space.geodesic(x, y, 0.3), reference.geodesic(space, x, y, 0.3), **close)
    assert_allclose(space.inner(x, v, v), reference.inner(space, x, v, v), rtol=1e-13)


def test_a_point_is_at_distance_exactly_zero_from_itself(space):
    x, _ = draw(space, 0)
    assert_array_equal(space.distance(x, x), 0)
    assert_array_equal(space.log(x, x), 0)


@pytest.mark.parametrize("metric", ["l2", "l1"])
def test_distance_is_symmetric_and_obeys_the_triangle_inequality(space, metric):
    x, y, z = (draw(space, seed)[0] for seed in range(3))
    direct = space.distance(x, z, metric=metric)
    assert_allclose(space.distance(z, x, metric=metric), direct, rtol=1e-13)
    detour = space.distance(x, y, metric=metric) + space.distance(y, z, metric=metric)
    assert (direct <= detour * (1 + 1e-13)).all()


def test_exp_undoes_log(space):
    x, y = draw(space, 0)[0], draw(space, 1)[0]
    assert_allclose(space.exp(x, space.log(x, y)), y, rtol=1e-10, atol=1e-10)


def test_log_undoes_exp_within_half_a_turn(space):
    x, v = draw(space, 0, length=0.7)
    assert_allclose(space.log(x, space.exp(x, v)), v, rtol=1e-11, atol=1e-11)


def test_the_length_of_log_is_the_distance(space):
    x, y = draw(space, 0)[0], draw(space, 1)[0]
    assert_allclose(space.norm(x, space.log(x, y)), space.distance(x, y), rtol=1e-12)


@pytest.mark.parametrize("t", [0, 0.25, 1])
def test_a_geodesic_divides_the_distance_in_proportion(space, t):
    x, y = draw(space, 0)[0], draw(space, 1)[0]
    between, whole = space.geodesic(x, y, t), space.distance(x, y)
    assert_allclose(space.distance(x, between) / whole, t, atol=1e-11)
    assert_allclose(space.distance(between, y) / whole, 1 - t, atol=1e-11)


@pytest.mark.parametrize("t", [-0.5, 1.5])
def test_a_geodesic_goes_on_beyond_its_ends(space, t):
    x, y = draw(space, 0)[0], draw(space, 1)[0]
    expected = space.exp(x, t * space.log(x, y))
    assert_allclose(space.geodesic(x, y, t), expected, rtol=1e-9, atol=1e-9)


def test_transport_keeps_inner_products_and_comes_back(space):
    (x, u), (y, _) = draw(space, 0), draw(space, 1)
    v = np.roll(u, 1, axis=0)
    v = space.project_tangent(x, v)
    moved_u, moved_v = space.transport(x, y, u), space.transport(x, y, v)
    size = space.norm(x, u) * space.norm(x, v)
    assert_allclose(
        space.inner(y, moved_u, moved_v) / size, space.inner(x, u, v) / size, atol=1e-11
    )
    assert_allclose(space.project_tangent(y, moved_u), moved_u, rtol=1e-10, atol=1e-10)
    assert_allclose(space.transport(y, x, moved_u), u, rtol=1e-10, atol=1e-10)


def test_transport_carries_a_geodesics_velocity(space):
    x, y = draw(space, 0)[0], draw(space, 1)[0]
    arriving = space.transport(x, y, space.log(x, y))
    assert_allclose(arriving, -space.log(y, x), rtol=1e-10, atol=1e-10)


def test_projection_lands_on_the_manifold_and_stays_there(space):
    points = space.project(np.random.default_rng(0).normal(size=(COUNT, space.ambient_dim)))
    assert space.contains(points).all()
    assert_allclose(space.project(points), points, rtol=1e-15)
    for factor, part in zip(space.factors, space.split(points), strict=True):
        sign = np.sign(factor.curvature)
        if sign:
            assert_allclose(part[:, 0] ** 2 + sign * (part[:, 1:] ** 2).sum(axis=1), 1)


def test_the_riemannian_gradient_gives_finite_differences_along_geodesics(space):
    x, v = draw(space, 0)
    weights = np.random.default_rng(1).normal(size=space.ambient_dim)

    def loss(points):
        return np.sin(points) @ weights

    gradient = space.riemannian_gradient(x, np.cos(x) * weights)
    slopes = (loss(space.exp(x, 1e-6 * v)) - loss(space.exp(x, -1e-6 * v))) / 2e-6
    assert_allclose(space.inner(x, gradient, v), slopes, rtol=1e-6, atol=1e-7)
    size = np.abs(gradient).max()
    assert_allclose(space.project_tangent(x, gradient) / size, gradient / size, atol=1e-11)


@pytest.mark.parametrize("metric", METRICS)
def test_pairwise_distances_are_the_distances_of_all_pairs(space, metric):
    x, y = draw(space, 0)[0][:7], draw(space, 1)[0]
    expected = space.distance(x[:, None], y, metric=metric)
    assert_allclose(space.pairwise_distances(x, y, metric=metric), expected, rtol=1e-12)
