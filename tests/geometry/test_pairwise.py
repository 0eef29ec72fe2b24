import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import mixcurv as mc
from mixcurv._kernels.cpu import pairwise

SPACE = mc.Space("H3xS2xE2", [-4, 0.25, 0])
METRICS = ["l2", "l1", "min"]


def plain_distances(x, y, metric):
    cosh = np.outer(x[:, 0], y[:, 0]) - x[:, 1:4] @ y[:, 1:4].T
    cos = x[:, 4:7] @ y[:, 4:7].T
    parts = np.array([np.arccosh(cosh) / 2, 2 * np.arccos(cos), cdist(x[:, 7:], y[:, 7:])])
    return {"l2": np.linalg.norm, "l1": np.sum, "min": np.min}[metric](parts, axis=0)


def clustered_points():
    """Give far-flung points, each with companions at gaps from 1 down to exactly 0."""
    centres = SPACE.random_points(20, scale=3, seed=0)
    gaps = np.append(np.logspace(0, -14, 15), 0)[:, None, None]
    noise = np.random.default_rng(1).normal(size=(len(gaps), *centres.shape))
    return SPACE.project(centres * (1 + gaps * noise)).reshape(-1, SPACE.ambient_dim)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("count", [1, 15, 16, 17, 256, 531])
def test_pairwise_distances_match_plain_numpy_at_any_size(metric, count):
    x, y = SPACE.random_points(9, seed=0), SPACE.random_points(count, seed=1)
    found = SPACE.pairwise_distances(x, y, metric=metric)
    assert_allclose(found, plain_distances(x, y, metric), rtol=1e-9)


@pytest.mark.parametrize("metric", METRICS)
def test_near_points_are_as_exact_as_in_paired_distances(metric):
    points = clustered_points()
    expected = SPACE.distance(points[:, None], points, metric=metric)
    assert_allclose(SPACE.pairwise_distances(points, metric=metric), expected, rtol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_the_matrix_is_symmetric_to_the_bit_with_a_zero_diagonal(metric):
    found = SPACE.pairwise_distances(clustered_points(), clustered_points(), metric=metric)
    assert_array_equal(found, found.T)
    assert_array_equal(found.diagonal(), 0)


def test_points_round_a_circle_are_their_angles_apart():
    angles = np.linspace(0, np.pi, 2001)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    assert_allclose(mc.Space("S1").pairwise_distances([1, 0], points), angles, rtol=2e-15)


def test_neither_threads_nor_the_cut_into_tasks_change_a_bit(monkeypatch):
    points = clustered_points()
    whole = SPACE.pairwise_distances(points, points.copy(), threads=1)
    monkeypatch.setattr(pairwise, "_TASK_COORDINATES", 1)
    assert_array_equal(SPACE.pairwise_distances(points, points.copy(), threads=2), whole)
    assert_array_equal(SPACE.pairwise_distances(points, threads=2), whole)


@pytest.mark.parametrize(
    ("x_shape", "y_shape"), [((), ()), ((), (3,)), ((2, 3), (4,)), ((0,), (3,)), ((3,), (0,))]
)
def test_the_result_has_the_leading_axes_of_both_arguments(x_shape, y_shape):
    x, y = (np.tile(SPACE.origin, (*shape, 1)) for shape in (x_shape, y_shape))
    assert SPACE.pairwise_distances(x, y).shape == x_shape + y_shape


def test_pairwise_distances_take_little_memory_beyond_the_result():
    points = SPACE.random_points(1500, seed=0)
    SPACE.pairwise_distances(points[:2])
    tracemalloc.start()
    result = SPACE.pairwise_distances(points, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.05 * result.nbytes
