import networkx as nx
import numpy as np
import pytest

import mixcurv as mc
from mixcurv.optimize import _targets
from mixcurv.optimize._loss import Sampling
from mixcurv.optimize.objectives import OBJECTIVES, maps

# 37 nodes leave most of a second block spare.
GRAPH = nx.connected_watts_strogatz_graph(37, 4, 0.2, seed=0)


def assert_devices_agree(data, signature, steps, **options):
    start = mc.embed(data, signature, init="random", steps=10, seed=0)
    cpu, gpu = (
        mc.embed(
            data, init=start, steps=steps, learning_rate=0.02, seed=0, device=device, **options
        )
        for device in ("cpu", "cuda")
    )
    assert gpu.info["device"] == "cuda"
    assert abs(cpu.distances() - start.distances()).max() > 0.01
    np.testing.assert_allclose(gpu.distances(), cpu.distances(), atol=1e-3)
    np.testing.assert_allclose(gpu.space.curvatures, cpu.space.curvatures, rtol=2e-3)
    np.testing.assert_allclose(gpu.history, cpu.history, rtol=2e-3)


@pytest.mark.parametrize(
    ("objective", "optimizer"),
    [
        ("distortion", "adam"),
        ("squared_ratio", "rsgd"),
        ("stress", "adam"),
        ("balanced", "adam"),
        ("map", "adam"),
    ],
)
def test_steps_match_the_cpu(objective, optimizer):
    assert_devices_agree(GRAPH, "H2xS2xE1", 4, objective=objective, optimizer=optimizer)


@pytest.mark.filterwarnings("ignore::mixcurv.MixcurvWarning")
def test_ranking_with_several_components_matches_the_cpu():
    graph = nx.disjoint_union(nx.path_graph(6), nx.star_graph(4))
    assert_devices_agree(graph, "H2", 6, objective="neighbors")


@pytest.mark.parametrize("signature", ["H1^5xS1^4", "H80"])
def test_layouts_too_large_for_registers_or_shared_memory_match_the_cpu(signature):
    assert_devices_agree(nx.path_graph(4), signature, 2)


def test_a_small_fit_learns():
    path = nx.path_graph(4)
    emb = mc.embed(path, "H2", init="random", steps=150, seed=0, device="cuda")
    assert emb.history[0] > 0.5
    assert mc.evaluate(emb, path).distortion < 0.02


def test_the_table_takes_new_rows_once_the_host_has_found_them():
    graph, backend = mc.graphs.cycle(300), mc._kernels.backend.select_backend("cuda")
    sampling = Sampling(2 * _targets.GROUP)
    targets = _targets.Targets(backend, graph, OBJECTIVES["distortion"], sampling, 0)
    assert targets.landmarks.distances  # which fills the table
    before = targets.table.sources.copy()
    targets.renew(0)
    targets._search.result()
    targets.renew(1)
    targets.table.stream.synchronize()
    assert (targets.table.sources != before).sum() == _targets.GROUP
    true = graph.distances(targets.table.sources[:-1, 0]) / targets.unit
    np.testing.assert_allclose(targets.table.rows.copy_to_host()[:-1] * true, true > 0, rtol=1e-6)


@pytest.mark.parametrize("objective", ["links", "hierarchy"])
def test_the_logistic_objectives_match_the_cpu(objective):
    tree = nx.bfs_tree(nx.balanced_tree(2, 2), 0).reverse()
    data = tree if objective == "hierarchy" else tree.to_undirected()
    cpu, gpu = (
        mc.embed(data, "H2xS1", objective=objective, steps=4, seed=0, device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.distances(), cpu.distances(), rtol=5e-3, atol=1e-2)
    np.testing.assert_allclose(gpu.history, cpu.history, rtol=5e-3)
    np.testing.assert_allclose(gpu.model.values, cpu.model.values, rtol=5e-3, atol=1e-2)


def test_biases_move_alike_on_both_devices():
    start = mc.embed(GRAPH, "H2xS1", objective="links", steps=50, seed=0)
    start = mc.Embedding(start.space, start.points, start.labels, bias=np.zeros(len(start)))
    cpu, gpu = (
        mc.embed(
            GRAPH, init=start, objective="links", steps=4, learning_rate=0.01, seed=0, device=device
        )
        for device in ("cpu", "cuda")
    )
    assert np.ptp(cpu.bias) > 0.05
    np.testing.assert_allclose(gpu.bias, cpu.bias, atol=2e-3)


def test_measured_pairs_match_the_cpu():
    pairs = mc.as_graph([(a, b, 1 + (a + b) % 3) for a, b in GRAPH.edges], weights="measured")
    assert_devices_agree(pairs, "H2xE1", 4)


def test_a_map_from_a_coarser_graph_matches_the_cpu(monkeypatch):
    monkeypatch.setattr(maps, "_COARSEST", 20)
    monkeypatch.setattr(maps, "_REFINING_ROWS", 8)
    monkeypatch.setattr(maps, "NETWORK", maps.NETWORK._replace(strangers=8))
    cpu, gpu = (
        mc.embed(GRAPH, objective="map", steps=2, seed=0, device=device)
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(gpu.distances(), cpu.distances(), atol=1e-2)


def test_long_lists_match_the_cpu():
    assert_devices_agree(nx.wheel_graph(23), "H2", 3, objective="balanced")


def test_the_host_stays_one_launch_ahead(monkeypatch):
    from numba import cuda

    waits, event = [], type(cuda.event())
    monkeypatch.setattr(event, "synchronize", lambda self: waits.append(self))
    path, options = nx.path_graph(4), {"callback": lambda _: None, "callback_every": 1}
    mc.embed(path, "E1", init="random", steps=4, seed=0, device="cuda", **options)
    assert len(set(map(id, waits))) == 3
