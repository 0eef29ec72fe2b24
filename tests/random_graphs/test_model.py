import mpmath
import networkx as nx
import numpy as np
import pytest
from scipy.stats import kstest

import mixcurv as mc
from mixcurv.random_graphs import (
    clustering,
    degrees,
    expected_degree,
    fit_hyperbolic,
    hyperbolic,
    native_distance,
)


@pytest.mark.parametrize(
    "pair", [(20, 0, 20, 1e-9), (1, 0, 1 + 1e-12, 0), (0, 1, 5, 2), (300, 0, 340, 3), (2, 6, 3, 0)]
)
def test_distance_is_the_law_of_cosines_in_high_precision(pair):
    with mpmath.workdps(400):
        r, t, s, u = map(mpmath.mpf, pair)
        cosh = mpmath.cosh(r) * mpmath.cosh(s) - mpmath.sinh(r) * mpmath.sinh(s) * mpmath.cos(t - u)
        expected = float(mpmath.acosh(cosh))
    assert native_distance(*pair) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("n_nodes", [1, 2, 900])
@pytest.mark.parametrize(("radius", "alpha"), [(0.1, 1), (3, 10), (10, 0.75), (14, 0.5), (60, 0.1)])
def test_edges_equal_brute_force(n_nodes, radius, alpha, monkeypatch):
    monkeypatch.setattr("mixcurv.random_graphs._generate._BLOCK", 100)
    graph = hyperbolic(n_nodes, radius=radius, alpha=alpha, seed=n_nodes)
    r, angle = graph.radii[:, None], graph.angles[:, None]
    cosh = np.cosh(r - r.T) + 2 * np.sinh(r) * np.sinh(r.T) * np.sin((angle - angle.T) / 2) ** 2
    expected = (cosh <= np.cosh(radius)) & ~np.eye(n_nodes, dtype=bool)
    assert np.array_equal(graph.adjacency.toarray(), expected)
    assert graph.adjacency.has_canonical_format


def test_points_follow_the_models_law():
    graph = hyperbolic(20_000, radius=10, alpha=0.75, seed=0)
    assert kstest(graph.radii, lambda r: (np.cosh(0.75 * r) - 1) / (np.cosh(7.5) - 1)).pvalue > 0.01
    assert kstest(graph.angles / (2 * np.pi), "uniform").pvalue > 0.01
    assert np.median(graph.radii) == pytest.approx(9.0772766, abs=0.03)


def test_a_seed_repeats_and_the_points_reconstruct_the_graph():
    graph, again = (hyperbolic(300, mean_degree=30, seed=1) for _ in range(2))
    assert np.array_equal(graph.radii, again.radii)
    assert mc.evaluate(graph.to_embedding(), graph).map == pytest.approx(1)


def test_expected_degree_has_its_reference_values():
    assert expected_degree(1000, 10, 0.75) == pytest.approx(30.81, abs=0.01)
    assert expected_degree(2, 1e-3, 1) == pytest.approx(1 - 3 * 3**0.5 / (4 * np.pi), abs=1e-5)
    sparse_limit = 2 / np.pi * (2 / 1.5) ** 2 * np.exp(-20)
    assert expected_degree(2, 40, 2) == pytest.approx(sparse_limit, rel=1e-3)


@pytest.mark.parametrize("alpha", [0.8, 1.5])
def test_the_fit_recovers_the_parameters_of_a_drawn_graph(alpha):
    graph = hyperbolic(20_000, mean_degree=30, alpha=alpha, seed=0)
    assert degrees(graph).mean() == pytest.approx(30, rel=0.1)
    fit = fit_hyperbolic(graph)
    assert fit.alpha == pytest.approx(alpha, rel=0.08)
    assert fit.radius == pytest.approx(graph.radius, abs=0.3)
    assert fit.ks_distance < 0.02


def test_degrees_and_clustering_agree_with_networkx(monkeypatch):
    monkeypatch.setattr("mixcurv.random_graphs._networks._BLOCK_PATHS", 200)
    graph = nx.karate_club_graph()
    assert degrees(graph).tolist() == [degree for _, degree in graph.degree]
    np.testing.assert_allclose(clustering(graph), list(nx.clustering(graph).values()))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: hyperbolic(10), ValueError, "exactly one of"),
        (lambda: hyperbolic(10, radius=5, mean_degree=2), ValueError, "exactly one of"),
        (lambda: hyperbolic(100, mean_degree=60), ValueError, "at most 58.65%"),
        (lambda: hyperbolic(100, mean_degree=1e-20), ValueError, "past the limit of 60"),
        (lambda: hyperbolic(10, radius=61), ValueError, "radius must be at most 60"),
        (lambda: hyperbolic(10, radius=5, alpha=0), ValueError, "alpha must be positive"),
        (lambda: hyperbolic(10**7, radius=5), MemoryError, "a larger radius"),
        (lambda: native_distance(-1, 0, 1, 0), ValueError, "between 0 and 350"),
        (lambda: fit_hyperbolic(nx.complete_graph(9)), ValueError, "too dense"),
        (lambda: fit_hyperbolic(hyperbolic(3, radius=50, seed=0)), ValueError, "no edges"),
        (lambda: clustering(mc.as_graph([[0, 2], [2, 0]])), ValueError, "distance matrix"),
    ],
)
def test_impossible_requests_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
