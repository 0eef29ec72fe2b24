import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_geometry import polar

import mixcurv as mc
from mixcurv._kernels.cpu import geometry

SPACE = mc.Space("H2xS2xE2", [-4, 0.25, 0])
FLIP_TIME = np.array([-1, 1, 1])


def plain_step(points, gradient, rate):
    """Take a step of Algorithm 1 in SPACE, whose squared radii are 1/4 and 4."""
    (h, s, e), (dh, ds, de) = (np.split(table, [3, 6], axis=1) for table in (points, gradient))
    v = dh * FLIP_TIME
    v = -rate * 4 * (v + (v * FLIP_TIME * h).sum(1, keepdims=True) * h)
    length = np.sqrt((v * FLIP_TIME * v).sum(1, keepdims=True))
    h = np.cosh(length) * h + np.sinh(length) * v / length
    v = -rate / 4 * (ds - (ds * s).sum(1, keepdims=True) * s)
    length = np.linalg.norm(v, axis=1, keepdims=True)
    return np.hstack([h, np.cos(length) * s + np.sin(length) * v / length, e - rate * de])


def test_rsgd_matches_plain_numpy_step_for_step():
    found = expected = SPACE.random_points(30, scale=0.3, seed=0)
    for _ in range(20):
        found = mc.rsgd_step(SPACE, found, np.sin(found + 1), 0.01)
        expected = plain_step(expected, np.sin(expected + 1), 0.01)
        assert_allclose(found, expected, rtol=1e-10, atol=1e-11)


def test_half_a_step_down_the_squared_distance_lands_on_the_target():
    space, x, y = mc.Space("H2"), polar(1, 0), polar(1, np.pi / 2)
    distance = 1.513374006596504
    ambient = -2 * distance / np.sinh(distance) * FLIP_TIME * y
    expected = [2.9850268467, 3.9194455779, -1.6460665761]
    assert_allclose(space.riemannian_gradient(x, ambient), expected, rtol=1e-10)
    assert_allclose(mc.rsgd_step(space, x, ambient, 0.5), y, atol=1e-14)


def test_a_zero_gradient_moves_nothing():
    points = SPACE.random_points(5, seed=0)
    assert_allclose(mc.rsgd_step(SPACE, points, np.zeros(8), 1.0), points, rtol=1e-15)


def test_neither_threads_nor_the_cut_into_tasks_change_a_step(monkeypatch):
    points = SPACE.random_points(50, scale=0.3, seed=0)
    whole = mc.rsgd_step(SPACE, points, np.cos(points[0]), 0.1, threads=1)
    monkeypatch.setattr(geometry, "_TASK_COORDINATES", 56)
    assert_array_equal(mc.rsgd_step(SPACE, points, np.cos(points[0]), 0.1, threads=2), whole)


@pytest.mark.parametrize("rate", [0, -1, np.nan, np.inf])
def test_a_learning_rate_that_is_not_positive_and_finite_is_refused(rate):
    with pytest.raises(ValueError, match="learning_rate"):
        mc.rsgd_step(SPACE, SPACE.origin, np.ones(8), rate)


def test_a_step_that_overflows_names_the_learning_rate():
    with pytest.raises(ValueError, match="lower learning_rate"):
        mc.rsgd_step(SPACE, SPACE.origin, np.ones(8), 1e3)


def test_a_gradient_with_nan_is_refused():
    with pytest.raises(ValueError, match="gradient must be finite"):
        mc.rsgd_step(SPACE, SPACE.origin, np.full(8, np.nan), 0.1)
