from dataclasses import astuple
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import mixcurv as mc


def assert_devices_agree(result, data, **options):
    expected = astuple(mc.evaluate(result, data, **options))
    assert astuple(mc.evaluate(result, data, device="cuda", **options)) == pytest.approx(expected)


def test_ties_count_against_the_embedding():
    line = mc.Embedding(mc.Space("E1"), [[0], [1], [2], [4]])
    scores = mc.evaluate(line, nx.path_graph(4), device="cuda")
    assert astuple(scores)[:3] == pytest.approx((11 / 36, 2, 23 / 24))


@pytest.mark.filterwarnings("ignore:the graph has .* connected components")
def test_rows_of_several_stretches_score_as_on_the_cpu(monkeypatch):
    monkeypatch.setattr("mixcurv._kernels.cuda.scores._STRETCH", 131)
    graph = nx.disjoint_union(nx.gnm_random_graph(140, 700, seed=0), nx.path_graph(3))
    space = mc.Space("H2xS2", [-4, 0.25])
    assert_devices_agree(mc.Embedding(space, space.random_points(143, seed=0)), graph, sources=2)


@pytest.mark.parametrize("neighbors", [None, 1])
def test_any_rows_of_distances_score_against_a_matrix_as_on_the_cpu(neighbors):
    true, found = np.array([[0, 1, 3], [1, 0, 2], [3, 2, 0]]), 2 - 2 * np.eye(3)
    result = SimpleNamespace(labels=[0, 1, 2], distances=lambda sources: found[sources])
    assert_devices_agree(result, true, neighbors=neighbors, sources=2)
