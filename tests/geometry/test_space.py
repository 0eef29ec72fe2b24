"""What `Space` accepts, and what it refuses."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mixcurv as mc

SPACE = mc.Space("H2xS2xE1", [-4, 0.25, 0])
X = np.array([[3.0, 2, 2, 0, 1, 0, 5], [1, 0, 0, 0, 0, 1, -2]])
Y = np.array([[9.0, 4, -8, 1, 0, 0, 0], [3, -2, 2, 0, 1, 0, 1]])
V = np.array([[0.0, 1, -1, 1, 0, 1, 2], [0, 1, 0, 1, 1, 0, 3]])
OPERATIONS = {
    "distance": lambda x, y, v: SPACE.distance(x, y),
    "pairwise_distances": lambda x, y, v: SPACE.pairwise_distances(x, y),
    "exp": lambda x, y, v: SPACE.exp(x, v),
    "log": lambda x, y, v: SPACE.log(x, y),
    "geodesic": lambda x, y, v: SPACE.geodesic(x, y, 0.3),
    "transport": lambda x, y, v: SPACE.transport(x, y, v),
    "inner": lambda x, y, v: SPACE.inner(x, v, v),
    "norm": lambda x, y, v: SPACE.norm(x, v),
    "project_tangent": lambda x, y, v: SPACE.project_tangent(x, y),
    "riemannian_gradient": lambda x, y, v: SPACE.riemannian_gradient(x, y),
    "rsgd_step": lambda x, y, v: mc.rsgd_step(SPACE, x, v, 0.01),
}
every_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = [
    np.copy,
    np.asfortranarray,
    read_only,
    lambda array: array.astype(np.float32),
    lambda array: array.astype(np.int16),
    lambda array: array.astype(">f8"),
    lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    np.ndarray.tolist,
]


@every_operation
def test_any_kind_of_array_is_computed_in_float64_and_never_modified(operation):
    expected = operation(X, Y, V)
    for form in FORMS:
        given = [form(array) for array in (X, Y, V)]
        found = operation(*given)
        assert found.dtype == np.float64
        assert_array_equal(found, expected)
        assert_array_equal(given, [X, Y, V])


@every_operation
def test_no_rows_give_no_results(operation):
    assert len(operation(X[:0], Y[:0], V[:0])) == 0


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name != "pairwise_distances"])
def test_operations_broadcast_like_numpy(name):
    operation = OPERATIONS[name]
    points = np.vstack([X[1], Y[1], SPACE.origin])
    vectors = SPACE.project_tangent(points, V[0])
    expected = [
        [operation(x, y, v) for y in (Y[0], X[0])] for x, v in zip(points, vectors, strict=True)
    ]
    targets = np.array([Y[0], X[0]])
    found = operation(points[:, None], targets, np.stack([vectors, vectors], axis=1))
    assert_array_equal(found, expected)
    assert_array_equal(operation(points[0], targets, vectors[[0, 0]]), expected[0])


@every_operation
@pytest.mark.parametrize(
    ("points", "message"),
    [(X[:, :5], "7 columns"), (X * 1.1, "off the manifold"), (X * np.nan, "must be finite")],
)
def test_bad_points_are_refused_with_the_cause(operation, points, message):
    with pytest.raises(ValueError, match=message):
        operation(points, Y, V)


def test_shapes_that_do_not_broadcast_are_named():
    with pytest.raises(ValueError, match=r"\(2, 7\) and \(4, 7\)"):
        SPACE.distance(X, np.vstack([X, Y]))


@pytest.mark.parametrize("method", [SPACE.distance, SPACE.pairwise_distances])
def test_an_unknown_metric_is_refused_with_the_choices(method):
    with pytest.raises(ValueError, match="'l2', 'l1', 'min'"):
        method(X, Y, metric="cosine")


def test_a_plane_times_a_sphere_has_dimension_four_and_five_columns():
    space = mc.Space("E2xS2")
    assert (space.dim, space.ambient_dim) == (4, 5)
    assert space.origin.tolist() == [0, 0, 1, 0, 0]
    assert [part.shape for part in space.split(space.random_points(6))] == [(6, 2), (6, 3)]


def test_no_one_geodesic_joins_antipodes():
    space, x, y = mc.Space("E1xS2"), [0, 0, 0.6, 0.8], [0, 0, -0.6, -0.8]
    assert space.distance(x, y) == np.pi
    for call in (
        lambda: space.log(x, y),
        lambda: space.geodesic(x, y, 0.5),
        lambda: space.transport(x, y, [0, 1, 0, 0]),
    ):
        with pytest.raises(ValueError, match="antipodal in factor 1"):
            call()


def test_the_tolerance_of_the_manifold_is_relative():
    points = [[1e8, 1e8, 0], [1e8 + 1, 1e8, 0], [2e8, 1e8, 0], [-1, 0, 0], [0.5, 0, 0]]
    assert mc.Space("H2").contains(points).tolist() == [True, True, False, False, False]


def test_points_rounded_to_float32_keep_their_distances():
    points = SPACE.random_points(20, seed=0)
    found = SPACE.pairwise_distances(points.astype(np.float32))
    assert_allclose(found, SPACE.pairwise_distances(points), rtol=1e-5)


def test_random_points_follow_their_seed_and_spread_by_their_scale():
    points = SPACE.random_points(4000, scale=0.3, seed=0)
    assert_array_equal(points, SPACE.random_points(4000, scale=0.3, seed=0))
    squares = SPACE.distance(SPACE.origin, points) ** 2
    assert squares.mean() == pytest.approx(SPACE.dim * 0.3**2, rel=0.05)


def test_a_space_is_an_immutable_value():
    assert {SPACE: 1}[pickle.loads(pickle.dumps(SPACE))] == 1
    assert mc.Space("H2xS2xE1") != SPACE
    with pytest.raises(AttributeError):
        SPACE.factors = ()
