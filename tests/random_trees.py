"""Graphs for the constructions' tests, and their bound, from networkx alone."""

import networkx as nx
import numpy as np


def random_tree(size, seed):
    """Draw a stringy tree for an odd seed, and one with hubs for an even seed."""
    if seed % 2:
        return nx.random_labeled_tree(size, seed=seed)
    return nx.barabasi_albert_graph(size, 1, seed=seed)


def with_lengths(graph, decades, seed):
    rng = np.random.default_rng(seed)
    lengths = {edge: 10 ** rng.uniform(-decades, decades) for edge in graph.edges}
    nx.set_edge_attributes(graph, lengths, "weight")
    return graph


def assert_within_bound(result, graph):
    """Check that distances lie between D/bound and D, and that both ways to get them agree."""
    true, found = nx.floyd_warshall_numpy(graph, result.labels), result.distances()
    assert (found <= true * (1 + 1e-9)).all()
    assert (found * result.bound >= true * (1 - 1e-9)).all()
    last = [result.distance(result.labels[-1], label) for label in result.labels]
    np.testing.assert_allclose(last, found[-1], rtol=1e-11)
