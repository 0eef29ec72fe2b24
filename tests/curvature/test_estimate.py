import networkx as nx
import numpy as np
import pytest

import mixcurv as mc
from mixcurv.cli import main
from mixcurv.curvature import match_moments


def test_equal_dimensions_give_one_pair_in_both_orders():
    estimate = match_moments([2 / 9, 65 / 297])
    np.testing.assert_allclose([root.curvatures for root in estimate.roots], [[-1, 2], [2, -1]])
    assert estimate.space.signature == "H5xS5"
    assert "swapped" in repr(estimate)


@pytest.mark.parametrize(("third", "order"), [(2.408991, 1), (2.637006, -1)])
def test_the_third_moment_chooses_between_unequal_roots(third, order):
    estimate = match_moments([11 / 9, 1.66127946, third], (2, 8))
    expected = [[-1, 2], [12.910828, 1.503185]][::order]
    np.testing.assert_allclose([root.curvatures for root in estimate.roots], expected, 1e-5)
    assert repr(estimate.space) in repr(estimate) and repr(estimate.roots[1]) in repr(estimate)


def test_too_little_variance_falls_back_and_says_so():
    estimate = match_moments([-1, 1])
    assert estimate.roots == () and "no root" in repr(estimate)
    np.testing.assert_allclose(estimate.space.curvatures, [-2.25, -2.25])
    small, large = match_moments([-1, 1], (2, 8)).space.curvatures
    assert (2 * small + 56 * large) / 90 == pytest.approx(-1)
    assert small / large == pytest.approx(34 / 10)


def test_a_cycle_is_read_as_mixed_and_a_path_as_flat():
    cycle = mc.estimate_signature(nx.cycle_graph(40)).space
    np.testing.assert_allclose(cycle.curvatures, [-0.5226, 0.6380], atol=0.01)
    assert mc.estimate_signature(nx.path_graph(9), 7, samples=100).space == mc.Space("E3xE4")


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_curvatures_are_in_the_datas_units(scale):
    graph = mc.graphs.ring_of_trees()
    plain, scaled = (
        mc.estimate_signature(data, samples=1000).space.curvatures
        for data in (graph, graph.adjacency * scale)
    )
    np.testing.assert_allclose(np.array(scaled) * scale**2, plain)


@pytest.mark.parametrize(
    ("name", "curvatures", "mean"),
    [
        ("cs-phds", (-2.60, 1.09), -0.336015),
        ("power", (-2.09, 1.95), -0.032371),
        ("facebook", (-0.64, 1.29), 0.1447),
    ],
)
def test_the_papers_graphs_give_the_corrected_table(data_folder, name, curvatures, mean):
    graph = mc.datasets.load(name)
    np.testing.assert_allclose(mc.estimate_signature(graph).space.curvatures, curvatures, atol=0.02)
    assert mc.curvature.graph_xi(graph) == pytest.approx(mean, abs=1e-3 if mean > 0 else 1e-6)


@pytest.mark.parametrize(
    ("dim", "message"), [(3, "at least 4"), ((1, 9), "at least 2"), ((2, 2, 2), "two factors")]
)
def test_dimensions_that_two_moments_cannot_fix_are_refused(dim, message):
    with pytest.raises(ValueError, match=message):
        mc.estimate_signature(nx.cycle_graph(5), dim)


def test_the_command_prints_the_estimate_and_a_bound(capsys):
    assert main(["curvature", "cycle", "--samples", "5000", "--dim", "6"]) == 0
    printed = capsys.readouterr().out
    assert repr(mc.estimate_signature(nx.cycle_graph(40), 6, samples=5000)) in printed
    assert "at least 10, with a diameter of at least 20" in printed


def test_the_command_says_in_one_line_that_an_edge_has_no_curvature(tmp_path, capsys):
    (tmp_path / "edge.txt").write_text("a b\n")
    assert main(["curvature", str(tmp_path / "edge.txt")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "two neighbours" in line
