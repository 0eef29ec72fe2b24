"""The trainer's steps against finite differences and plain NumPy optimisers."""

import importlib
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import reference_fit as reference
from scipy.sparse import csr_array

import mixcurv as mc
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.cpu.training import Trainer
from mixcurv._kernels.losses import Ancestry, Links, Map, Ranking
from mixcurv._kernels.trainer import Controls, Schedule
from mixcurv.optimize import _neighborhoods
from mixcurv.optimize._coordinates import make_plan, to_points, to_positions
from mixcurv.optimize._schedule import make_schedule
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives import OBJECTIVES

SPACES = [
    mc.Space("H3", [-0.3]),
    mc.Space("S2", [0.2]),
    mc.Space("E4"),
    mc.Space("H2xE1xS3xH1xS1", [-4, 0, 0.25, -1, 2]),
]
GRAPH = nx.connected_watts_strogatz_graph(16, 4, 0.4, seed=0)
TRUE = nx.floyd_warshall_numpy(GRAPH)
MEAN = TRUE[TRUE > 0].mean()


def describe(space):
    return [(f.kind, f.dim, 1.0 if f.kind == "E" else f.radius) for f in space.factors]


def rsgd(space, points, objective, steps, learning_rate, **options):
    start = mc.Embedding(space, points)
    return mc.embed(
        GRAPH, init=start, objective=objective, optimizer="rsgd", steps=steps,
        learning_rate=learning_rate, learn_curvature=False, seed=0, **options,
    )  # fmt: skip


@pytest.mark.parametrize("objective", reference.LOSSES)
@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
def test_a_step_follows_the_finite_difference_gradient(space, objective):
    points, rate, n = space.random_points(16, seed=1), 1e-3, 16
    moved = rsgd(space, points, objective, 1, rate)
    # Each node follows its mean loss over n sources, with lengths in mean distances.
    gradient = -space.log(points, moved.points) / (rate * MEAN**2) * 2 / (n - 1)
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=points.shape)
        direction = space.project_tangent(points, noise)
        direction /= space.norm(points, direction)[:, None]
        ahead, behind = (
            reference.loss(
                objective,
                describe(space),
                reference.move(describe(space), points, by * direction),
                TRUE,
            )
            for by in (1e-6, -1e-6)
        )
        slope = space.inner(points, gradient, direction).sum()
        assert slope == pytest.approx((ahead - behind) / 2e-6, rel=1e-3, abs=1e-5)
    assert moved.history[0] == pytest.approx(
        reference.loss(objective, describe(space), points, TRUE), rel=1e-4
    )


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
def test_rsgd_on_loss_2_matches_plain_numpy_step_for_step(space):
    points, seen, rate, steps = space.random_points(16, scale=0.5, seed=2), [], 0.05, 20
    rsgd(space, points, "squared_ratio", steps, rate, callback=seen.append, callback_every=1)
    assert len(seen) == steps
    for step, state in enumerate(seen):
        decayed = rate * (1 - step / steps) ** 2 * MEAN**2 / 16
        points = reference.algorithm_1(describe(space), points, TRUE, decayed)
        np.testing.assert_allclose(state.embedding.points, points, rtol=1e-4, atol=1e-4)


def first_snapshot(data, objective, start, unit=None):
    loss = OBJECTIVES[objective]
    targets = Targets(
        Backend("cpu", 1), mc.as_graph(data), loss, loss.sampling(16, 1), 0, unit=unit
    )
    targets.renew(0)
    return targets, Snapshot.first(targets, Settings(objective, "adam", 12_000, 0.15, True), start)


def raw_steps(space, points, data, term=None, objective="stress", steps=1, **controls):
    """Take steps with given controls, in which each node meets every other once."""
    backend, plan = Backend("cpu", 1), make_plan(space)
    start = Start(space, to_positions(plan, space, points, 1.0), space.layout.radii)
    targets, first = first_snapshot(data, objective, start, 1.0)
    trainer = Trainer(backend, plan, first.state, targets.table, targets.listed)
    stress = Controls(momentum_blend=1, power=2, gain=2, limit=np.inf, max_weight=np.inf)
    controls = stress._replace(is_measuring=np.ones(steps), **controls)
    trainer.run(0, targets.batches(np.random.default_rng(0), steps), Schedule.of(controls, term))
    return plan, trainer


@pytest.mark.parametrize("scale", [0.5, 2.0])
def test_the_slope_in_each_log_radius_matches_finite_differences(scale):
    space = mc.Space("H2xS2xH3", [-1.5, 0.3, -0.2])
    points = space.random_points(16, scale=scale, seed=3)
    state = raw_steps(space, points, TRUE, radius_rate=0.1, radius_moment_blend=1)[1].state()
    slopes = np.sign(state.radius_momentum) * np.sqrt(state.radius_moment)
    for index, slope in enumerate(slopes):
        ahead, behind = (
            reference.loss(
                "stress", *reference.change_radius(describe(space), points, index, by), TRUE
            )
            for by in (1e-5, -1e-5)
        )
        assert slope * 16 / 15 == pytest.approx((ahead - behind) / 2e-5, rel=2e-3, abs=1e-5)


def test_momentum_is_carried_by_parallel_transport():
    space = mc.Space("S3")
    points = space.random_points(16, seed=4)
    plan, fit = raw_steps(space, points, TRUE, rate=0.5)
    state = fit.state()
    moved = to_points(plan, state.positions, 1.0)
    # A geodesic carries its own direction, and the step ran against the momentum.
    np.testing.assert_allclose(state.momentum, space.log(moved, points) / 0.5, atol=1e-5)


def test_momentum_in_the_ball_points_back_along_the_step():
    space = mc.Space("H3")
    points = space.random_points(16, scale=0.7, seed=4)
    plan, fit = raw_steps(space, points, TRUE, rate=0.3)
    state = fit.state()
    moved = to_points(plan, state.positions, 1.0)
    back = space.log(moved, points) / 0.3
    in_frame = back[:, 1:] - back[:, :1] * state.positions
    np.testing.assert_allclose(state.momentum, in_frame, atol=1e-5)


def test_the_loss_is_accurate_for_near_points_far_from_the_origin():
    angles = np.arange(16) * 2e-6
    points = np.c_[
        np.full(16, np.cosh(14)), np.sinh(14) * np.c_[np.cos(angles + 1), np.sin(angles + 1)]
    ]
    true = 2 * np.arcsinh(np.sinh(14) * abs(np.sin((angles[:, None] - angles) / 2)))
    loss, pairs, _ = raw_steps(mc.Space("H2"), points, true)[1].take_totals()[0]
    assert np.sqrt(loss / pairs) < 2e-5


def assert_step_follows(space, points, total, data=GRAPH, **options):
    """Compare a step on a term alone with the slopes of its ``total`` over pairs."""
    plan, trainer = raw_steps(space, points, data, rate=1e-3, gain=0, **options)
    gradient = -space.log(points, to_points(plan, trainer.state().positions, 1.0)) / 1e-3 * 16
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(size=points.shape)
        direction = space.project_tangent(points, noise)
        ahead, behind = (
            total(reference.move(describe(space), points, by * direction)) for by in (1e-6, -1e-6)
        )
        slope = space.inner(points, gradient, direction).sum()
        assert slope == pytest.approx((ahead - behind) / 2e-6, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
def test_a_ranking_step_follows_the_slope_of_its_formula(space, monkeypatch):
    monkeypatch.setattr(_neighborhoods, "_RIVALS", 3)  # so that some pairs are not listed
    assert_step_follows(
        space,
        space.random_points(16, seed=5),
        lambda points: reference.ranking_loss(
            describe(space), points, TRUE == 1, np.full(16, 1.4), 0.7, 0.4, 2, 0.3
        ),
        objective="balanced",
        term=Ranking(0.7, 0.7, margin=0.4, fade=2, repulsion=0.3, threshold_rate=0),
    )


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
def test_adam_matches_plain_numpy_step_for_step(space):
    points, steps = space.random_points(16, scale=0.5, seed=6), 6
    targets, first = first_snapshot(GRAPH, "stress", Start(space, points, space.layout.radii))
    usual = Controls(*make_schedule(targets, first, np.arange(steps)).table.T)
    blends = {"momentum_blend": usual.momentum_blend, "moment_blend": usual.moment_blend}
    plan, trainer = raw_steps(space, points, TRUE, steps=steps, rate=0.2, **blends)
    expected = reference.adam(
        describe(space), points, lambda at: reference.loss("stress", describe(space), at, TRUE),
        0.2, steps,
    )  # fmt: skip
    found = to_points(plan, trainer.state().positions, 1.0)
    assert abs(found - points).max() > 0.1
    np.testing.assert_allclose(found, expected, atol=3e-4)


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
def test_a_map_step_follows_the_slope_of_its_formula(space):
    links = (TRUE == 1) / (TRUE == 1).sum(axis=1, keepdims=True)
    assert_step_follows(
        space,
        space.random_points(16, seed=5),
        lambda points: reference.map_loss(
            describe(space), points, links, np.full(16, 2), 2, 3, 0.01, 2
        ),
        objective="map",
        # Of a step's 72 sources, 64 are strangers: each node four times.
        term=Map(
            1,
            72 / 64,
            exaggeration=1,
            inverse_area=1 / 4,
            crowd_inverse_area=1 / 9,
            gravity=0.01,
            frame=2,
            threshold_rate=0,
        ),
    )


@pytest.mark.parametrize("space", SPACES, ids=lambda space: space.signature)
@pytest.mark.parametrize("term", [Links, Ancestry])
def test_a_logistic_step_follows_the_slope_of_its_formula(space, term, monkeypatch):
    rng = np.random.default_rng(0)
    links, bias, weights = rng.random((16, 16)) * (1 - np.eye(16)), rng.normal(size=16), np.ones(16)
    reaches = bias[:, None]
    if term is Links:  # each pair counts once
        links, reaches, share = (links + links.T) / 2, reaches + bias, 0.5
    else:
        weights, share = rng.random(16), 1
    listed = _neighborhoods.Neighborhoods.of(csr_array(links), np.exp(bias), weights)
    monkeypatch.setattr(OBJECTIVES["map"], "pairs", lambda _: listed)
    assert_step_follows(
        space,
        space.random_points(16, seed=5),
        lambda points: (
            share * reference.logistic_loss(describe(space), points, links, reaches, weights, 1.5)
        ),
        objective="map",
        term=term(1, 72 / 64, steepness=1.5, cap=0.1, threshold_rate=0),
    )


def threshold_slopes(points, term, objective):
    """Give the slope of each node's loss in its log threshold, and the loss of all."""
    trainer = raw_steps(
        SPACES[-1], points, GRAPH, term, objective, gain=0, moment_blend=1, threshold_rate=1e-2
    )[1]
    before = raw_steps(SPACES[-1], points, GRAPH, term, objective)[1].state().threshold
    state = trainer.state()
    slopes = np.sign(before - state.threshold) * np.sqrt(state.threshold_moment)
    return 16 * slopes, 16 * trainer.take_totals()[0, 2]


def slopes_by_node(total, log_thresholds):
    ahead, behind = (
        np.array([total(log_thresholds + by * node) for node in np.eye(16)]) for by in (1e-5, -1e-5)
    )
    return (ahead - behind) / 2e-5


def test_a_normalisers_step_and_a_maps_history_follow_their_formula():
    space, points = describe(SPACES[-1]), SPACES[-1].random_points(16, seed=5)
    links, logs = (TRUE == 1) / (TRUE == 1).sum(axis=1, keepdims=True), np.full(16, np.log(2))

    def total(logs):
        return reference.map_loss(space, points, links, np.exp(logs), 2, 3, 0.01, 2)

    slopes, loss = threshold_slopes(points, Map(1, 72 / 64, 1, 1 / 4, 1 / 9, 0.01, 2, 0), "map")
    np.testing.assert_allclose(slopes, slopes_by_node(total, logs), rtol=1e-3)
    assert loss == pytest.approx(total(logs), rel=1e-3)


@pytest.mark.parametrize("term", [Links, Ancestry])
def test_a_bias_or_horizon_and_the_history_follow_their_formula(term, monkeypatch):
    space, points = describe(SPACES[-1]), SPACES[-1].random_points(16, seed=5)
    rng = np.random.default_rng(0)
    links, logs = rng.random((16, 16)) * (1 - np.eye(16)), rng.normal(3, 2, size=16)
    links, weights = (
        ((links + links.T) / 2, np.ones(16)) if term is Links else (links, rng.random(16))
    )

    def total(logs):
        reaches, share = (logs[:, None] + logs, 0.5) if term is Links else (logs[:, None], 1)
        return share * reference.logistic_loss(space, points, links, reaches, weights, 1.5)

    listed = _neighborhoods.Neighborhoods.of(csr_array(links), np.exp(logs), weights)
    monkeypatch.setattr(OBJECTIVES["map"], "pairs", lambda _: listed)
    slopes, loss = threshold_slopes(points, term(1, 72 / 64, 1.5, 0.1, 0), "map")
    np.testing.assert_allclose(slopes, slopes_by_node(total, logs), rtol=3e-3, atol=1e-3)
    assert loss == pytest.approx(total(logs), rel=3e-3)


def test_a_ranking_threshold_moves_until_the_forces_across_it_balance(monkeypatch):
    monkeypatch.setattr(_neighborhoods, "_RIVALS", 3)
    space, points = describe(SPACES[-1]), SPACES[-1].random_points(16, scale=0.4, seed=5)
    slopes, loss = threshold_slopes(points, Ranking(0.7, 0.7, 0.4, 2, 0.3, 0), "balanced")
    ratios, degrees = reference.distances(space, points) / 1.4, (TRUE == 1).sum(axis=1)
    outwards, inwards = (
        reference.ranking_costs(ratios + by, TRUE == 1, 0.4, 2, 0.3).sum(axis=1)
        for by in (1e-5, -1e-5)
    )
    np.testing.assert_allclose(slopes, 0.7 * (inwards - outwards) / 2e-5, rtol=2e-3, atol=1e-3)
    misplaced = ((ratios > 1) == (TRUE == 1)) & (TRUE > 0)
    expected = 0.7 * np.sqrt(1 + degrees.mean()) * (misplaced.sum(axis=1) / degrees).sum()
    assert loss == pytest.approx(expected, rel=1e-4)


def test_the_books_new_objective_works_with_no_other_change(tmp_path, monkeypatch):
    chapter = (Path(__file__).parents[2] / "book" / "architecture.md").read_text("utf-8")
    imports = [
        f"from mixcurv.{name} import *"
        for name in ("_kernels.losses", "optimize._loss", "optimize.objectives")
    ]
    code = imports + re.findall(r"```python\n(.*?)```", chapter, re.DOTALL)
    (tmp_path / "worked_example.py").write_text("\n".join(code))
    monkeypatch.syspath_prepend(tmp_path)
    example, space = importlib.import_module("worked_example"), SPACES[-1]
    monkeypatch.setitem(OBJECTIVES, "roomy", *example.OBJECTIVES)

    def penalty(points):
        overlaps = np.maximum(1 - reference.distances(describe(space), points) / 3, 0)
        return 2 * np.square(np.triu(overlaps, 1)).sum()

    assert_step_follows(
        space, space.random_points(16, seed=7), penalty, term=example.Clearance(2, 3)
    )
    star = nx.star_graph(40)
    plain, roomy = (
        mc.embed(star, "E2", objective=name, seed=0).distances()[np.triu_indices(41, 1)].min()
        for name in ("distortion", "roomy")
    )
    assert roomy > 1.2 * plain
