from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import networkx as nx
import numpy as np
import pytest

import mixcurv as mc

RING = mc.graphs.ring_of_trees()


@pytest.mark.parametrize(
    "truth",
    [
        mc.Space("H3xS2", [-1, 0.5]),
        mc.Space("H2xS2^2", [-2, 0.25, 1]),
        mc.Space("H2xE2", [-1, 0]),
        mc.Space("S4", [4]),
        mc.Space("E3"),
    ],
    ids=str,
)
def test_the_product_of_sampled_points_is_found(truth):
    matrix = truth.pairwise_distances(truth.random_points(150, scale=1.5, seed=0))
    found = mc.select_signature(matrix, truth.dim, seed=0).space
    assert found.signature == truth.signature
    np.testing.assert_allclose(sorted(found.curvatures), sorted(truth.curvatures), rtol=0.2)


def test_auto_is_the_search_s_winner_and_beats_the_single_spaces():
    search = mc.select_signature(RING, 3, seed=0)
    auto = mc.embed(RING, "auto", dim=3, seed=0)
    np.testing.assert_array_equal(auto.points, search.embedding.points)
    assert auto.labels == RING.labels
    scores = mc.evaluate(auto, RING)
    assert search.leaderboard[0].score == pytest.approx(scores.distortion, rel=0.1)
    for single in ["E3", "H3", "S3"]:
        assert scores.distortion < mc.evaluate(mc.embed(RING, single, seed=0), RING).distortion


def test_auto_honours_the_objective():
    graph = nx.barabasi_albert_graph(100, 2, seed=0)
    plain, ranked = (
        mc.evaluate(mc.embed(graph, dim=4, objective=objective, steps=600, seed=0), graph)
        for objective in ["distortion", "neighbors"]
    )
    assert ranked.map > plain.map + 0.05


def test_auto_reports_to_a_callback_and_resumes_without_a_search(tmp_path):
    seen, call = [], {"dim": 3, "steps": 100, "checkpoint": tmp_path / "fit.npz"}
    first = mc.embed(RING, "auto", **call, callback=seen.append)
    assert seen[-1].step == 100
    np.testing.assert_array_equal(mc.embed(RING, "auto", **call).points, first.points)


@pytest.mark.parametrize("dim", [1, 2, 7, 11, 24])
def test_every_candidate_has_the_dimension_asked_for(dim):
    search = mc.select_signature(nx.cycle_graph(8), dim, steps=20, seed=0)
    assert {entry.space.dim for entry in search.leaderboard} == {dim}


def test_the_leaderboard_lists_the_given_candidates_winner_first():
    search = mc.select_signature(nx.cycle_graph(20), candidates=["H2", "s1", "E2", "S1"], seed=0)
    lines = str(search).splitlines()
    assert lines[0].split() == ["signature", "stage", "score", "curvatures"]
    assert lines[1].split()[:2] == ["S1", "final"]
    assert len(lines) == 4


@pytest.mark.parametrize(
    "make", [lambda: ThreadPoolExecutor(2), lambda: ProcessPoolExecutor(1, get_context("spawn"))]
)
def test_an_executor_gives_the_local_result(make):
    with make() as executor:
        remote = mc.select_signature(RING, 4, steps=200, seed=3, executor=executor)
    local = mc.select_signature(RING, 4, steps=200, seed=3)
    assert remote.leaderboard == local.leaderboard
    np.testing.assert_array_equal(remote.embedding.points, local.embedding.points)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dim": 0}, ValueError, "dim must be at least 1"),
        ({"dim": 10**9}, ValueError, "dim must be at most"),
        ({"candidates": []}, ValueError, "empty"),
        ({"candidates": "H2"}, TypeError, "list of signatures"),
        ({"executor": 4}, TypeError, "executor"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        mc.select_signature(RING, **options)
