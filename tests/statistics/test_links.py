import networkx as nx
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import mixcurv as mc
from mixcurv.statistics import EdgeSplit, link_prediction, split_edges


def unordered(pairs):
    return set(map(frozenset, pairs))


@pytest.mark.parametrize("seed", range(4))
def test_a_split_parts_the_edges_and_keeps_the_graph_connected_and_weighted(seed):
    graph = nx.les_miserables_graph()
    split = split_edges(mc.as_graph(graph, weights="length"), 0.6, seed=seed)
    train = nx.from_scipy_sparse_array(split.train.adjacency)
    train = nx.relabel_nodes(train, dict(enumerate(split.train.labels)))
    assert nx.is_connected(train)
    assert len(unordered(split.edges)) == len(unordered(split.non_edges)) == round(0.6 * 254)
    assert unordered(train.edges) == unordered(graph.edges) - unordered(split.edges)
    assert unordered(split.non_edges) <= unordered(nx.non_edges(graph))
    assert all(graph[a][b]["weight"] == weight for a, b, weight in train.edges(data="weight"))


def test_a_dense_graph_gives_every_non_edge_that_it_has():
    graph = nx.gnm_random_graph(12, 58, seed=0)
    assert unordered(split_edges(graph, 0.5).non_edges) == unordered(nx.non_edges(graph))


def test_scores_match_their_definitions_when_distances_tie():
    graph = nx.gnm_random_graph(30, 150, seed=0)
    split, places = split_edges(graph, 0.3, seed=0), np.random.default_rng(0).integers(0, 6, 30)
    edges, others = (
        np.array([abs(places[a] - places[b]) for a, b in pairs])
        for pairs in (split.edges, split.non_edges)
    )
    precisions = [(edges <= d).sum() / ((edges <= d).sum() + (others <= d).sum()) for d in edges]
    scores = link_prediction(mc.Embedding(mc.Space("E1"), places[:, None]), split)
    assert scores.auc == pytest.approx(mannwhitneyu(others, edges).statistic / 45**2)
    assert scores.average_precision == pytest.approx(np.mean(precisions))


def test_a_construction_can_be_scored_on_ones_own_pairs():
    path = mc.as_graph(nx.path_graph(5))
    split = EdgeSplit(path, edges=[(0, 2)], non_edges=[(0, 1), (0, 3), (0, 4)])
    scores = link_prediction(mc.constructions.tree(path), split)
    assert (scores.auc, scores.average_precision) == pytest.approx((2 / 3, 1 / 2))


@pytest.mark.parametrize(
    ("data", "fraction", "message"),
    [
        (nx.path_graph(9), 0.1, "only 0 can go"),
        (nx.cycle_graph(9), 2, "only 1 can go"),
        (nx.complete_graph(5), 0.1, "complete"),
        (2 - 2 * np.eye(3), 0.1, "distance matrix"),
        (nx.cycle_graph(9), 0, "positive"),
    ],
)
def test_a_graph_that_cannot_be_split_is_refused(data, fraction, message):
    with pytest.raises(ValueError, match=message):
        split_edges(data, fraction)
