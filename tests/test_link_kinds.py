"""Links with two sides, arrows and features."""

import csv
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from link_graphs import GRAPHS, likes, papers, votes
from scipy import sparse
from scipy.special import expit

import mixcurv as mc
from mixcurv.cli import main
from mixcurv.models import Biases

stats = mc.statistics
pytestmark = pytest.mark.filterwarnings("ignore:the graph has")


@pytest.fixture(scope="module", params=GRAPHS)
def fitted(request):
    graph = GRAPHS[request.param]()
    return graph, mc.embed(graph, objective="links", seed=0)


def open_pairs(graph):
    linked = (graph.adjacency != 0 if graph.arrows is None else graph.arrows).toarray()
    for a, b in permutations(range(graph.n_nodes), 2):
        if not linked[a, b] and (graph.sides is None or graph.sides[a] != graph.sides[b]):
            yield graph.labels[a], graph.labels[b]


def test_rankings_are_those_of_a_search_of_all_possible_pairs(fitted, monkeypatch):
    monkeypatch.setattr("mixcurv.statistics._ranking._BLOCK_PAIRS", 8000)
    monkeypatch.setattr("mixcurv.statistics._ranking._TILE", 32)
    graph, emb = fitted
    pairs = list(open_pairs(graph))
    scores = dict(zip(pairs, stats.link_scores(emb, pairs), strict=True))
    top = stats.predict_links(emb, graph, 40)
    best = sorted(scores.values(), reverse=True)[:: 1 if graph.arrows is not None else 2][:40]
    np.testing.assert_allclose([link[2] for link in top], best, atol=1e-4)
    np.testing.assert_allclose([scores[link[:2]] for link in top], best, atol=1e-4)
    lists = stats.recommend(emb, graph, 3)
    assert len(lists) == (graph.n_nodes if graph.sides is None else 120)
    for source in list(lists)[::37]:
        own = sorted((b for a, b in pairs if a == source), key=lambda b: -scores[source, b])
        assert [partner for partner, _ in lists[source]] == own[:3]


def test_a_model_is_saved_whole(fitted, tmp_path):
    graph, emb = fitted
    emb.save(tmp_path / "fit.npz")
    pairs = list(permutations(graph.labels, 2))[::7]
    for other in (mc.load(tmp_path / "fit.npz"), emb.recentered()):
        np.testing.assert_allclose(
            stats.link_scores(other, pairs), stats.link_scores(emb, pairs), atol=1e-6
        )


@pytest.mark.parametrize("keep_connected", [True, False])
def test_a_split_keeps_the_graphs_kind_and_draws_only_possible_pairs(fitted, keep_connected):
    graph = fitted[0]
    split = stats.split_edges(graph, 0.1, keep_connected=keep_connected, seed=0)
    assert set(split.non_edges) <= set(open_pairs(graph))
    assert set(split.edges) <= set(open_pairs(split.train)) - set(open_pairs(graph))
    emb = mc.embed(split.train, objective="links", seed=0)
    assert stats.link_prediction(emb, split).auc > 0.75


def test_shared_labels_take_their_sides_names_and_others_stay():
    graph = mc.as_graph(pd.DataFrame({"who": [1, 2], "what": [2, 3]}), bipartite=True)
    assert graph.labels == [("who", 1), ("who", 2), ("what", 2), ("what", 3)]
    assert mc.as_graph([("a", "x"), ("b", "x")], bipartite=True).sides.tolist() == [0, 1, 0]
    table = mc.as_graph(sparse.csr_array([[1, 0, 4], [0, 2, 0]]), bipartite=True)
    assert table.distances([("left", 0)])[0, table.labels.index(("right", 2))] == 1 / 4


def test_two_kinds_with_the_same_numbers_are_asked_about(tmp_path):
    for header in (True, False):
        likes().to_csv(tmp_path / "likes.csv", index=False, header=header)
        with pytest.raises(ValueError, match="bipartite=True"):
            mc.read_graph(tmp_path / "likes.csv")
    for names in [("follower_id", "followee_id"), ("user_id", "friend_id"), ("citing", "cited")]:
        assert mc.as_graph(pd.DataFrame([(1, 2), (2, 3)], columns=names)).n_nodes == 3


def test_sides_are_found_where_many_cycles_are_even():
    grid = nx.grid_2d_graph(14, 14)
    assert mc.as_graph(grid).sides.tolist() == [sum(node) % 2 == 1 for node in grid]
    for graph in (nx.cycle_graph(8), nx.balanced_tree(2, 5), nx.petersen_graph()):
        assert mc.as_graph(graph).sides is None
    assert mc.as_graph(grid, bipartite=False).sides is None
    with pytest.raises(ValueError, match="odd length"):
        mc.as_graph(nx.petersen_graph(), bipartite=True)
    split = stats.split_edges(grid, seed=0)
    top = stats.predict_links(mc.embed(split.train, objective="links", seed=0), split.train, 36)
    assert [(sum(a) % 2, sum(b) % 2) for a, b, _ in top] == [(0, 1)] * 36


def test_a_user_is_recommended_items_of_their_own_group():
    graph = GRAPHS["sides"]()
    emb = mc.embed(graph, objective="links", seed=0)
    lists = stats.recommend(emb, graph, 5)
    assert (
        np.mean(
            [item // 20 == user % 4 for (_, user), own in lists.items() for (_, item), _ in own]
        )
        > 0.95
    )
    items = [label for label in graph.labels if label[0] == "item"]
    sums = [expit(stats.link_scores(emb, [(user, x) for x in items])).sum() for user in lists]
    assert 0.8 < np.mean(sums) / (len(likes()) / 120) < 1.25
    assert stats.link_scores(emb, [(("user", 0), ("user", 4))])[0] == -np.inf


def test_predicted_arrows_point_from_those_who_send_and_answers_are_learned():
    emb = mc.embed(votes(), objective="links", seed=0)
    assert all(a < 120 <= b for a, b, _ in stats.predict_links(emb, votes(), 30))
    friends = nx.random_geometric_graph(200, 0.13, seed=0).to_directed()
    unanswered = [(a, b) for a, b in friends.edges if a < b][::10]
    friends.remove_edges_from(unanswered)
    top = stats.predict_links(
        mc.embed(friends, objective="links", seed=0), friends, len(unanswered)
    )
    assert len({link[:2] for link in top} & set(unanswered)) > 0.7 * len(unanswered)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek])
def test_a_file_that_declares_itself_directed_keeps_its_arrows(write, tmp_path):
    for kind in (nx.DiGraph, nx.Graph):
        write(kind(["ab", "bc"]), tmp_path / "graph")
        arrows = mc.read_graph(tmp_path / "graph").arrows
        assert (
            arrows is None if kind is nx.Graph else np.array_equal(arrows.toarray(), np.eye(3, k=1))
        )
    assert mc.as_graph(nx.DiGraph(["ab"]), directed=False).arrows is None


@pytest.mark.parametrize("objective", ["links", "map"])
@pytest.mark.parametrize("is_added", [False, True])
def test_a_node_with_features_and_no_edge_lands_in_its_group(objective, is_added):
    edges, words = papers()
    edges = [edge for edge in edges if edge[0] % 10 and edge[1] % 10]
    graph = mc.as_graph(edges, features=words)
    old = mc.as_graph(edges, features={node: words[node] for node in words if node % 10})
    emb = mc.embed(old if is_added else graph, objective=objective, seed=0)
    emb = mc.add_nodes(emb, graph, seed=0) if is_added else emb
    assert (
        np.mean([emb.nearest(node, 1)[0][0] // 40 == node // 40 for node in range(0, 240, 10)])
        > 0.9
    )


def test_an_item_that_nobody_has_liked_is_recommended_by_its_features():
    kinds = pd.DataFrame(
        np.eye(4)[np.arange(81) // 20 % 4] + np.random.default_rng(0).normal(0, 0.1, (81, 4))
    )
    graph = mc.as_graph(likes(), bipartite=True, features=kinds)
    fans = stats.recommend(
        mc.embed(graph, objective="links", seed=0), graph, sources=[("item", 80)]
    )
    assert [user % 4 for (_, user), _ in fans["item", 80]] == [0] * 10


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("k", [1, 60, 3000])
def test_bounds_lose_no_pair_that_features_or_corrections_lift(directed, k, monkeypatch):
    monkeypatch.setattr("mixcurv.statistics._ranking._BLOCK_PAIRS", 3000)
    monkeypatch.setattr("mixcurv.statistics._ranking._TILE", 32)
    rng, graph = np.random.default_rng(0), nx.gnp_random_graph(150, 0.1, 0, directed)
    space, (bias, sending, receiving) = mc.Space("H2xS2"), rng.normal(size=(3, 150))
    points, features = space.random_points(150, scale=2, seed=0), rng.normal(size=(150, 2))
    lifts = rng.normal(0, 4, (150, 150)) * (rng.random((150, 150)) < 0.03)
    receiving, lifts = (receiving, lifts) if directed else (sending, lifts + lifts.T)
    model = Biases(bias, 3.0, None, sending, receiving, features, sparse.csr_array(lifts))
    table = (bias + sending)[:, None] + bias + receiving + features @ features.T + lifts
    table -= 3 * space.pairwise_distances(points)
    pairs = [(a, b) for a, b in permutations(graph, 2) if b not in graph[a] and (directed or a < b)]
    found = stats.predict_links(mc.Embedding(space, points).with_model(model), graph, k)
    assert [link[:2] for link in found] == sorted(pairs, key=lambda pair: -table[pair])[:k]


def test_features_are_the_same_from_a_file_a_table_and_an_array(tmp_path):
    edges, values = [("a", "b"), ("b", "c")], [[1.0, 5], [2, 3], [4, 4]]
    table = pd.DataFrame(values, pd.Index([*"abc"], name="id"), ["x", "y"])[::-1]
    table.to_csv(tmp_path / "rows.csv")
    standard = np.c_[(values - np.mean(values, axis=0)) / np.std(values, axis=0), np.ones(3)]
    for given in (values, table, table.reset_index(), tmp_path / "rows.csv"):
        found = mc.as_graph(edges, features=given).features
        np.testing.assert_allclose(
            found, standard / np.linalg.norm(standard, axis=1)[:, None], atol=1e-6
        )


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ({"a": "x", "b": "y"}, "no row for 1 node.*'c'"),
        (np.ones((4, 2)), "4 rows for 3 nodes"),
        ([[1, 2], [3, np.nan], [1, 1]], "row 'b', column 1"),
        ({"a": "x", "b": None, "c": "z"}, "'b' are None"),
    ],
)
def test_bad_features_are_named(features, message):
    with pytest.raises(ValueError, match=message):
        mc.as_graph([("a", "b"), ("b", "c")], features=features)


def test_new_nodes_need_the_kind_of_graph_that_was_fitted():
    emb = mc.embed(votes(), objective="links", steps=5, seed=0)
    with pytest.raises(ValueError, match="directed=True"):
        mc.add_nodes(emb, votes().to_undirected())


@pytest.mark.parametrize(
    "weights", [lambda rng, n: rng.lognormal(0, 2.5, n), lambda _, n: np.r_[1e-9, np.ones(n - 1)]]
)
def test_widely_spread_weights_do_no_harm(weights):
    edges = list(nx.random_geometric_graph(300, 0.12, seed=0).edges)
    listed = [
        (*edge, x)
        for edge, x in zip(edges, weights(np.random.default_rng(0), len(edges)), strict=True)
    ]
    aucs = []
    for meaning in ("strength", "ignore"):
        split = stats.split_edges(mc.as_graph(listed, weights=meaning), seed=0)
        emb = mc.embed(split.train, objective="links", seed=0)
        aucs.append(stats.link_prediction(emb, split).auc)
        assert np.median(expit(stats.link_scores(emb, split.non_edges))) < 0.01
    assert aucs[0] > aucs[1] - 0.01


@pytest.mark.parametrize(
    "graph", [nx.random_geometric_graph(300, 0.12, seed=0), nx.grid_2d_graph(17, 17)]
)
def test_planted_edges_are_the_most_doubtful(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    apart = dict(nx.shortest_path_length(graph))
    pairs = map(tuple, np.random.default_rng(0).integers(289, size=(200, 2)).tolist())
    planted = [(a, b) for a, b in pairs if apart[a].get(b, 0) in (7, 9)][:8]
    graph.add_edges_from(planted)
    worst = stats.doubtful_links(mc.embed(graph, objective="links", seed=0), graph, 10)
    assert len({frozenset(link[:2]) for link in worst} & set(map(frozenset, planted))) >= 7


def test_the_command_recommends_to_each_user_and_compares_itself_with_a_heuristic(tmp_path, capsys):
    likes().to_csv(path := tmp_path / "likes.csv", index=False)
    assert main(["links", str(path)]) != 0
    assert "--bipartite" in capsys.readouterr().err
    output = tmp_path / "next.csv"
    assert (
        main(["links", str(path), "--bipartite", "--each", "--top", "2", "--output", str(output)])
        == 0
    )
    _, fit, paths, _ = capsys.readouterr().out.splitlines()
    assert "hit(s) of" in fit and paths.endswith("paths of three steps")
    rows = list(csv.reader(output.read_text("utf-8").splitlines()))[1:]
    assert [row[0] for row in rows] == [str(user // 2) for user in range(240)]


def test_a_picture_colours_the_sides_and_gives_arrows_heads():
    graph = mc.as_graph(likes(8), bipartite=True, directed=True)
    figure = mc.plot.embedding(mc.embed(graph, "E2", steps=20, seed=0), graph)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["user", "item"]
    assert [x.N for x in figure.axes[0].collections if hasattr(x, "N")] == [len(likes(8))]


def test_a_table_of_two_sides_serves_for_recommending_as_its_graph_does():
    table = pd.DataFrame({"user_id": [1, 1, 2, 2, 3], "item_id": [1, 2, 2, 3, 1]})
    likes = mc.as_graph(table, bipartite=True)
    emb = mc.embed(likes, objective="links", seed=0)
    found = mc.statistics.recommend(emb, table)
    assert [item for item, _ in found["user_id", 1]] == [("item_id", 3)]
