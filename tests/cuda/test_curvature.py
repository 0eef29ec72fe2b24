import networkx as nx
import numpy as np
import pytest

import mixcurv as mc


@pytest.fixture(params=["ignore", "length"])
def graph(request):
    return mc.as_graph(nx.karate_club_graph(), weights=request.param)


def test_samples_match_the_cpus(graph):
    on_gpu, on_cpu = (mc.sample_xi(graph, 301, seed=0, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-12)


def test_exact_means_match_the_cpus(graph):
    on_gpu, on_cpu = (mc.curvature.node_xi(graph, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-12)


def test_a_cycle_longer_than_a_block_has_its_closed_form():
    assert mc.curvature.graph_xi(mc.graphs.cycle(130), device="cuda") == pytest.approx(1 / 129)
