"""Where the textbook formulas fail in float64: near zero, near antipodes, and far out."""

import numpy as np
import pytest
import reference_geometry as reference
from numpy.testing import assert_allclose
from reference_geometry import polar

import mixcurv as mc

H2, H4, S2 = mc.Space("H2"), mc.Space("H4"), mc.Space("S2")
RADII = [0, 1e-12, 1e-4, 1, 10, 20, 40, 150, 340]


def both_distances(space, x, y):
    return [space.distance(x, y), space.distance(y, x), space.pairwise_distances(x, y)]


def far_pair(radius, angle, rise):
    """Give two points of H4, in no special direction, this far apart in angle and in radius."""
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 2)))[0]
    return [
        H4.project([0, *frame @ point[1:]])
        for point in (polar(radius, 0), polar(radius + rise, angle))
    ]


def assert_same_vector(found, expected, tolerance):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def test_two_points_at_radius_20_and_a_hair_apart_keep_their_distance():
    assert_allclose(both_distances(H2, polar(20, 0), polar(20, 1e-8)), 2.0484273022, rtol=1e-10)


def test_the_distance_at_radius_20_matches_the_law_of_haversines():
    expected = 0.2419917057207296
    assert_allclose(both_distances(H2, polar(20, 0), polar(20, 1e-9)), expected, rtol=1e-14)


@pytest.mark.parametrize("angle", [1e-100, 1e-15, 1e-9, 1e-4, 1, np.pi / 2, 3, np.pi - 1e-9, np.pi])
def test_unit_vectors_are_their_angle_apart(angle):
    found = both_distances(S2, [1, 0, 0], [np.cos(angle), 0, np.sin(angle)])
    assert_allclose(found, angle, rtol=2e-15)


def test_antipodes_at_curvature_four_are_a_quarter_turn_apart():
    assert_allclose(both_distances(mc.Space("S2", 4), [0, 0.6, 0.8], [0, -0.6, -0.8]), np.pi / 2)


@pytest.mark.parametrize("radius", RADII)
def test_hyperbolic_distance_matches_mpmath_at_any_radius(radius):
    for angle in [0, 1e-13, 1e-7, 5e-4, 0.1, np.pi]:
        for rise in [0, 1e-9, 2]:
            x, y = far_pair(radius, angle, rise)
            assert_allclose(both_distances(H4, x, y), reference.distance(H4, x, y), rtol=1e-12)


@pytest.mark.parametrize("radius", RADII)
@pytest.mark.parametrize(("angle", "rise"), [(1e-9, 1e-9), (1e-9, 1), (2, 1)])
def test_hyperbolic_log_and_geodesics_match_mpmath_at_any_radius(radius, angle, rise):
    x, y = far_pair(radius, angle, rise)
    assert_same_vector(H4.log(x, y)[1:], reference.log(H4, x, y)[1:], 1e-12)
    for t in (0.1, 0.5):
        assert_same_vector(H4.geodesic(x, y, t), reference.geodesic(H4, x, y, t), 1e-12)


@pytest.mark.parametrize("radius", RADII)
def test_inner_products_match_mpmath_at_any_radius(radius):
    x, y = far_pair(radius, 1e-3, 1)
    v = reference.log(H4, x, y)
    assert_allclose(H4.inner(x, v, v), reference.inner(H4, x, v, v), rtol=1e-13)


@pytest.mark.parametrize("radius", RADII[:-1])
@pytest.mark.parametrize("length", [1e-12, 1e-3, 1, 30])
def test_exp_and_transport_match_mpmath_at_any_radius(radius, length):
    x = polar(radius, 0)
    v = length * np.array([0.6 * x[1], 0.6 * x[0], 0.8])
    y = H2.exp(x, v)
    assert_allclose(y, reference.exp(H2, x, v), rtol=1e-13)
    sideways = np.array([0, 0, 1.0])
    assert_same_vector(H2.transport(x, y, sideways), reference.transport(H2, x, y, sideways), 1e-12)


def test_transport_between_the_farthest_points_stays_finite():
    x, y, v = polar(340, 0), polar(340, 2), np.array([0, 0, 1.0])
    assert_same_vector(H2.transport(x, y, v), reference.transport(H2, x, y, v), 1e-12)


@pytest.mark.parametrize("angle", [1e-12, 1e-6, np.pi - 1e-6, np.pi - 1e-12])
def test_spherical_log_and_transport_match_mpmath_near_a_point_and_its_antipode(angle):
    x, v = np.array([1.0, 0, 0]), np.array([0, 1.0, 0])
    y = np.array([np.cos(angle), 0.6 * np.sin(angle), 0.8 * np.sin(angle)])
    assert_same_vector(S2.log(x, y), reference.log(S2, x, y), 1e-14)
    turn_by_rounding = 1e-15 / (np.pi - angle)  # of the geodesic's direction
    assert_same_vector(S2.transport(x, y, v), reference.transport(S2, x, y, v), turn_by_rounding)


def test_a_step_past_the_range_of_float64_is_refused():
    with pytest.raises(ValueError, match="range of float64"):
        H2.exp(H2.origin, [0, 1000, 0])
