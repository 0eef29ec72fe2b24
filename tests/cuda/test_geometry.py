import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_geometry import polar

import mixcurv as mc

SPACE = mc.Space("H3xS2xE1", [-4, 0.25, 0])


@pytest.mark.parametrize(
    ("metric", "n_sources", "n_targets"), [("l2", 17, 5), ("l1", 2, 131), ("min", 1, 1)]
)
def test_pairwise_distances_match_the_cpu(metric, n_sources, n_targets):
    x, y = SPACE.random_points(n_sources, seed=0), SPACE.random_points(n_targets, seed=1)
    found = SPACE.pairwise_distances(x, y, metric=metric, device="cuda")
    assert_allclose(found, SPACE.distance(x[:, None], y, metric=metric), rtol=1e-12)


def test_near_and_far_points_keep_their_distances():
    points = [polar(0, 0), polar(1e-9, 0), polar(20, 0), polar(20, 1e-8), polar(300, np.pi)]
    found = mc.Space("H2").pairwise_distances(points, device="cuda")
    assert_allclose(found[[0, 2, 2], [1, 3, 4]], [1e-9, 2.0484273022, 320], rtol=1e-10)
    assert_array_equal(found, found.T)
    assert_array_equal(found.diagonal(), 0)


def test_points_too_wide_for_shared_memory_match_the_cpu():
    space = mc.Space("H2xE2100")
    x = space.random_points(2, seed=0)
    found = space.pairwise_distances(x, device="cuda")
    assert_allclose(found, space.distance(x[:, None], x), rtol=1e-12)


@pytest.mark.parametrize(("signature", "count"), [("H3xS2xE1", 131), ("H20xS20", 50), ("H70", 3)])
def test_rsgd_step_matches_the_cpu(signature, count):
    space = mc.Space(signature)
    points = space.random_points(count, scale=0.2, seed=0)
    found = mc.rsgd_step(space, points, np.cos(points), 0.03, device="cuda")
    assert_allclose(found, mc.rsgd_step(space, points, np.cos(points), 0.03), atol=1e-12, rtol=0)


def test_exp_broadcasts_one_point_and_matches_the_cpu():
    x = SPACE.random_points(1, seed=0)[0]
    v = SPACE.log(x, SPACE.random_points(3, seed=1))
    assert_allclose(SPACE.exp(x, v, device="cuda"), SPACE.exp(x, v), rtol=1e-9)


def test_results_larger_than_a_slab_come_back_whole(monkeypatch):
    monkeypatch.setattr("mixcurv._kernels.cuda.pairwise._SLAB_PAIRS", 16)
    monkeypatch.setattr("mixcurv._kernels.cuda.geometry._SLAB_COORDINATES", 16)
    x = SPACE.random_points(3, scale=0.3, seed=0)
    assert_allclose(SPACE.pairwise_distances(x, device="cuda"), SPACE.pairwise_distances(x))
    assert_allclose(mc.rsgd_step(SPACE, x, x, 0.1, device="cuda"), mc.rsgd_step(SPACE, x, x, 0.1))


def test_no_points_give_an_empty_result():
    nothing = np.empty((0, SPACE.ambient_dim))
    assert SPACE.pairwise_distances(nothing, SPACE.origin, device="cuda").shape == (0,)
    assert SPACE.exp(nothing, nothing, device="cuda").shape == nothing.shape
