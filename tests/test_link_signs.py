"""Learning from hidden links what each sign of a link is worth."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from link_graphs import GRAPHS, papers, programs
from scipy import sparse
from scipy.special import expit

import mixcurv as mc
from mixcurv._kernels.backend import select_backend
from mixcurv.optimize import _likeness, _link_terms

stats = mc.statistics
pytestmark = pytest.mark.filterwarnings("ignore:the graph has")


def test_features_that_are_noise_do_no_harm():
    graph, rng = nx.planted_partition_graph(12, 25, 0.3, 0.003, seed=0), np.random.default_rng(0)
    aucs = []
    for features in (None, rng.normal(size=(300, 20))):
        split = stats.split_edges(mc.as_graph(graph, features=features), 0.2, seed=0)
        aucs.append(
            stats.link_prediction(mc.embed(split.train, objective="links", seed=0), split).auc
        )
    assert aucs[1] > aucs[0] - 0.02


@pytest.mark.parametrize("has_features", [False, True])
def test_look_alikes_do_not_replace_what_a_node_points_to(has_features):
    arrows, texts = programs()
    graph = mc.as_graph(arrows, directed=True, features=texts if has_features else None)
    split = stats.split_edges(graph, seed=0)
    top = stats.predict_links(mc.embed(split.train, objective="links", seed=0), split.train, 250)
    assert all(a[:3] == "app" and b[:3] == "lib" for a, b, _ in top)
    assert all(a.split()[1] == b.split()[1] for a, b, _ in top)
    # Of a family's open pairs, 9% of all were hidden, and 10% never were arrows.
    assert np.mean(expit([score for *_, score in top])) == pytest.approx(9 / 19, abs=0.15)


def test_a_new_node_points_where_its_look_alikes_do_and_only_it_is_searched(tmp_path, monkeypatch):
    arrows, texts = programs()
    old = mc.as_graph(arrows, directed=True, features=texts)
    mc.embed(old, objective="links", seed=0).save(tmp_path / "fit.npz")
    emb, asked, search = mc.load(tmp_path / "fit.npz"), [], _likeness.likely_alike

    def spy(backend, rows, *rest):
        asked.append(rows.shape[0])
        return search(backend, rows, *rest)

    monkeypatch.setattr(_likeness, "likely_alike", spy)
    monkeypatch.delattr(_likeness, "most_alike")
    new = {f"new {x}": texts[f"app {x} 0"][:8] for x in range(3)}
    graph = mc.as_graph([*arrows, ("app 9 0", "lib 8 0")], directed=True, features=texts | new)
    grown = mc.add_nodes(emb, graph, seed=0)
    for family, own in enumerate(stats.recommend(grown, graph, 5, sources=new).values()):
        assert set(dict(own)) == {f"lib {family} {x}" for x in range(5)}
    assert set(asked) == {3}
    kept, moved = ([(f"app {x} 0", f"lib 8 {y}") for y in range(1, 5)] for x in (20, 9))
    np.testing.assert_allclose(stats.link_scores(grown, kept), stats.link_scores(emb, kept))
    assert (stats.link_scores(grown, moved) > stats.link_scores(emb, moved)).all()


def test_an_edge_scores_the_same_both_ways_before_and_after_growth():
    edges, words = papers()
    old = mc.as_graph(
        [x for x in edges if 7 not in x], features={x: words[x] for x in words if x != 7}
    )
    emb = mc.embed(old, objective="links", seed=0)
    for fit in (emb, mc.add_nodes(emb, mc.as_graph(edges, features=words), seed=0)):
        pairs = np.array(list(permutations(fit.labels[-80:], 2)))
        there, back = (
            stats.link_scores(fit, map(tuple, x.tolist())) for x in (pairs, pairs[:, ::-1])
        )
        np.testing.assert_allclose(there, back, atol=1e-5)


@pytest.mark.parametrize("edges", [[(0, 1, 1)], [(0, 1, 0), (1, 2, 1), (2, 3, 2), (3, 0, 1)]])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("signature", [None, "H2"])
def test_a_graph_too_small_to_learn_from_is_scored(edges, directed, signature):
    texts = dict(enumerate(["red fox", "red hen", "", "blue", "red"]))
    graph = mc.as_graph(edges, directed=directed, weights="length", features=texts)
    emb = mc.embed(graph, signature, objective="links", seed=0)
    assert np.isfinite(stats.link_scores(emb, permutations(range(5), 2))).all()


def test_a_handful_of_edges_does_not_overrule_the_features():
    texts = ["curved trees", "trees that curve", "tree curvature"]
    texts += ["protein folding", "folded proteins", "proteins misfold", "how a protein folds"]
    graph = mc.as_graph([(x, x + 1) for x in range(5)], features=dict(enumerate(texts)))
    best = stats.recommend(mc.embed(graph, objective="links", seed=0), graph, 2)[6]
    assert set(dict(best)) <= {3, 4, 5}


def test_neither_a_callback_nor_the_threads_change_the_scores():
    graph, pairs = GRAPHS["all"](), list(permutations(range(60), 2))
    first, second = (
        stats.link_scores(mc.embed(graph, objective="links", seed=0, steps=40, **more), pairs)
        for more in ({"threads": 1}, {"threads": 2, "callback": id, "callback_every": 20})
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("kind", ["exact", "sparse", "dense"])
def test_look_alikes_are_those_of_a_search_of_all(kind, monkeypatch):
    monkeypatch.setattr(_likeness, "_EXACT_PAIRS", 10**9 * (kind == "exact"))
    monkeypatch.setattr(_likeness, "_BLOCK_ENTRIES", 5000)
    edges, words = papers()
    numbers = dict(enumerate(np.random.default_rng(0).normal(size=(240, 4))))
    graph = mc.as_graph(edges, features=numbers if kind == "dense" else words)
    cosines = sparse.csr_array(graph.features @ graph.features.T).toarray() - 2 * np.eye(240)
    found = _likeness.look_alikes(select_backend(), graph, np.arange(240)).toarray()
    np.testing.assert_allclose(np.sort(found)[:, -21:-20], 0)
    np.testing.assert_allclose(np.sort(found)[:, -20:], np.sort(cosines)[:, -20:], atol=1e-5)


def test_worths_recover_a_known_logistic_law():
    rng = np.random.default_rng(0)
    table, offsets = rng.normal(size=(40_000, 3)), rng.normal(-2, 1, 40_000)
    chances = expit(offsets + table @ [2, -1, 0])
    is_hidden = rng.random(40_000) < chances / (1 + chances)
    kept = is_hidden | (rng.random(40_000) < 0.5)
    found = _link_terms.logistic_fit(table[kept], is_hidden[kept], offsets[kept], 0.5)
    np.testing.assert_allclose(found, [2, -1, 0], atol=0.1)
