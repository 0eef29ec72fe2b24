"""The links objective, and the calls that rank pairs and route messages."""

import csv
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import mixcurv as mc
from mixcurv.cli import main

stats = mc.statistics
GRAPH = nx.Graph(nx.random_geometric_graph(300, 0.13, seed=0).edges)


@pytest.fixture(scope="module")
def fit():
    return mc.embed(GRAPH, "H3xS3", objective="links", seed=0)


@pytest.mark.parametrize("signature", ["H2", "E4", "auto"])
def test_hidden_edges_are_found(signature):
    split = stats.split_edges(GRAPH, seed=0)
    dim = 3 if signature == "auto" else None
    emb = mc.embed(split.train, signature, dim=dim, objective="links", seed=0)
    assert stats.link_prediction(emb, split).auc > 0.98
    top = {frozenset(pair[:2]) for pair in stats.predict_links(emb, split.train, len(split.edges))}
    assert len(top & set(map(frozenset, split.edges))) > 0.5 * len(top)


@pytest.mark.filterwarnings("ignore:the graph has")
@pytest.mark.parametrize(
    "graph",
    [
        GRAPH,
        nx.barabasi_albert_graph(400, 3, seed=0),
        nx.disjoint_union_all([nx.path_graph(9)] * 30),
    ],
    ids=["geometric", "hubs", "chains"],
)
def test_a_nodes_probabilities_sum_to_about_its_degree(graph):
    emb = mc.embed(graph, "H4xS4", objective="links", seed=0)
    sums = [expit(stats.link_scores(emb, [(a, b) for b in graph if b != a])).sum() for a in graph]
    ratios = np.divide(sums, [degree for _, degree in graph.degree])
    assert 0.75 < np.quantile(ratios, 0.1) < np.quantile(ratios, 0.9) < 1.4


def test_a_strong_edge_is_likelier_than_a_weak_one():
    ring = nx.Graph((at, (at + 1) % 60, {"weight": 1 + 9 * (at % 2)}) for at in range(60))
    emb = mc.embed(mc.as_graph(ring, weights="strength"), "E4", objective="links", seed=0)
    scores = stats.link_scores(emb, [(at, at + 1) for at in range(58)])
    assert scores[1::2].min() > scores[::2].max()


@pytest.mark.parametrize("signature", ["H2xS2xE1", "H3"])
@pytest.mark.parametrize("has_bias", [False, True])
@pytest.mark.parametrize("k", [1, 40, 10**6])
def test_the_top_pairs_are_those_of_a_search_of_all(signature, has_bias, k, monkeypatch):
    monkeypatch.setattr("mixcurv.statistics._ranking._BLOCK_PAIRS", 3000)
    monkeypatch.setattr("mixcurv.statistics._ranking._TILE", 32)
    space, graph = mc.Space(signature), nx.gnp_random_graph(120, 0.2, seed=0)
    bias = np.random.default_rng(0).normal(size=120) * has_bias
    points = space.random_points(120, scale=2, seed=0)
    emb = mc.Embedding(
        space, points[::-1], range(119, -1, -1), bias=bias[::-1] if has_bias else None
    )
    table = bias[:, None] + bias - space.pairwise_distances(points)
    ranked = sorted(set(combinations(graph, 2)) - set(graph.edges), key=lambda pair: -table[pair])
    found = stats.predict_links(emb, graph, k)
    assert [tuple(sorted(link[:2])) for link in found] == ranked[:k]
    np.testing.assert_allclose([link[2] for link in found], [table[pair] for pair in ranked[:k]])
    own = [(7, sum(pair) - 7) for pair in ranked if 7 in pair]
    assert [link[:2] for link in stats.predict_links(emb, graph, k, source=7)] == own[:k]


def test_the_bias_survives_saving_moving_and_new_nodes(fit, tmp_path):
    fit.save(tmp_path / "fit.npz")
    grown = mc.add_nodes(fit, nx.compose(GRAPH, nx.Graph(("twin", b) for b in GRAPH[5])), seed=0)
    for other in (mc.load(tmp_path / "fit.npz"), fit.recentered(5), grown):
        np.testing.assert_array_equal(other.bias[: len(fit)], fit.bias)
    near = {
        b
        for _, b, _ in stats.predict_links(
            grown, nx.compose(GRAPH, nx.Graph([("twin", 5)])), 5, source="twin"
        )
    }
    assert near <= set(GRAPH[5])
    assert mc.embed(GRAPH, "E2", steps=5).bias is None


def test_bad_input_is_named(fit):
    with pytest.raises(ValueError, match="needs edges"):
        mc.embed(1 - np.eye(3) / 1 + np.diag([1, 1], 1) + np.diag([1, 1], -1), objective="links")
    with pytest.raises(KeyError, match="nobody"):
        stats.link_scores(fit, [(0, "nobody")])
    with pytest.raises(TypeError, match="list of pairs"):
        stats.link_scores(fit, (0, 1))


def test_routing_agrees_with_a_plain_walk():
    graph = nx.connected_watts_strogatz_graph(14, 4, 0.5, seed=0)
    space = mc.Space("H2")
    emb, stretches = mc.Embedding(space, space.random_points(14, seed=0)), []
    for start, target in permutations(graph, 2):
        route = [start]
        while route[-1] != target and route[-1] not in route[:-1]:
            route.append(min(graph[route[-1]], key=lambda node: emb.distance(node, target)))
        if route[-1] == target:
            stretches.append((len(route) - 1) / nx.shortest_path_length(graph, start, target))
    found = stats.greedy_routing(emb, graph, 40_000)
    assert found.success == pytest.approx(len(stretches) / 182, abs=0.02)
    assert found.stretch == pytest.approx(np.mean(stretches), abs=0.02)


def test_the_command_reports_an_auc_and_saves_pairs_as_text(tmp_path, capsys):
    named = nx.relabel_nodes(GRAPH, lambda node: f"={node}")
    nx.write_edgelist(named, tmp_path / "edges.txt", data=False)
    output = tmp_path / "likely.csv"
    assert main(["links", str(tmp_path / "edges.txt"), "--top", "7", "--output", str(output)]) == 0
    assert "AUC 0.9" in capsys.readouterr().out
    header, *rows = csv.reader(output.read_text("utf-8").splitlines())
    assert (header[:2], len(rows)) == (["source", "target"], 7)
    assert all(a[0] == b[0] == "'" and not named.has_edge(a[1:], b[1:]) for a, b, *_ in rows)


def test_the_command_ranks_a_trees_pairs_without_an_auc(capsys):
    assert main(["links", "tree", "--source", "3", "--top", "2"]) == 0
    printed = capsys.readouterr()
    assert "no AUC" in printed.err
    assert [line.split("\t")[1] for line in printed.out.splitlines()[1:]] == ["3", "3"]
