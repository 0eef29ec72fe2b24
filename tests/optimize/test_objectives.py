"""Defaults, and what each objective keeps, reports and starts from."""

import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixcurv as mc
from mixcurv.cli import main

GRAPH = nx.powerlaw_cluster_graph(200, 3, 0.6, seed=0)
LINKS = [(child, (child - 1) // 3) for child in range(1, 121)]
DATA = {"balanced": GRAPH, "map": GRAPH, "links": GRAPH, "hierarchy": LINKS}
SAVED = Path(__file__).parents[1] / "saved"


@pytest.fixture(scope="module", params=DATA)
def fitted(request):
    signature = "H4xS4" if request.param == "balanced" else None
    return request.param, mc.embed(DATA[request.param], signature, objective=request.param, seed=0)


def test_edges_keep_their_neighbours_by_default_and_a_matrix_its_distances():
    plain = mc.embed(GRAPH, "H5xS5", objective="distortion", seed=0)
    emb = mc.embed(GRAPH, "H5xS5", seed=0)
    usual, found = mc.evaluate(plain, GRAPH), mc.evaluate(emb, GRAPH)
    assert found.map > usual.map + 0.15 and found.distortion < 1.15 * usual.distortion
    matrix = mc.embed(nx.floyd_warshall_numpy(GRAPH), "H2", steps=5)
    assert (emb.info["objective"], matrix.info["objective"]) == ("balanced", "distortion")


@pytest.mark.parametrize(
    ("objective", "dim", "signature"),
    [
        ("map", None, "H2"), ("map", 3, "H3"), ("links", None, "H8xS8"), ("links", 5, "H3xS2"),
        ("links", 1, "H1"), ("hierarchy", None, "H4xH3^2"), ("hierarchy", 4, "H4"),
    ],
)  # fmt: skip
def test_each_job_takes_one_fit_in_its_own_space(objective, dim, signature):
    call = {"data": DATA[objective], "objective": objective, "steps": 20, "seed": 0}
    found, named = mc.embed(**call, dim=dim), mc.embed(**call, signature=signature)
    assert found.space == named.space
    np.testing.assert_array_equal(found.points, named.points)


def test_the_history_is_the_objectives_own_and_falls(fitted):
    objective, emb = fitted
    start, end = np.array_split(emb.history, 10)[:: 10 - 1]
    assert 0 < end.mean() < start.mean()
    if objective == "hierarchy":  # its loss on distances has no weight
        assert end.mean() < 0.5 * start.mean()


def test_a_warm_start_keeps_what_was_learned_even_through_a_file(fitted, tmp_path):
    objective, emb = fitted
    emb.save(tmp_path / "fit.npz")
    again = mc.embed(
        DATA[objective], init=mc.load(tmp_path / "fit.npz"), objective=objective, steps=20, seed=0
    )
    assert type(again.model) is type(emb.model)
    assert np.corrcoef(again.model.values, emb.model.values)[0, 1] > 0.95
    assert abs(again.model.values - emb.model.values).mean() < 0.3 * emb.model.values.std()


def test_a_warm_start_matches_biases_by_label():
    emb = mc.embed(GRAPH, objective="links", seed=0)
    rest = mc.Embedding(emb.space, emb.points[:9:-1], emb.labels[:9:-1], bias=emb.bias[:9:-1] + 0.5)
    again = mc.embed(GRAPH, init=rest, objective="links", steps=1, seed=0)
    np.testing.assert_allclose(again.bias[10:], emb.bias[10:] + 0.5, atol=0.04)


def test_the_model_follows_a_move_and_new_nodes(fitted):
    objective, emb = fitted
    data = [*LINKS, ("new", 5)] if objective == "hierarchy" else [*GRAPH.edges, ("new", 5)]
    grown = mc.add_nodes(emb.recentered(), data, seed=0)
    assert type(grown.model) is type(emb.model)
    np.testing.assert_array_equal(grown.model.values[:-1], emb.model.values)
    assert 5 in [label for label, _ in grown.nearest("new", 5)]


def test_distances_in_other_units_are_noticed_whatever_the_fit(fitted):
    emb = fitted[1]
    true = emb.distances(labels=emb.labels[:1])[0, 1:40] + 1e-3
    mc.add_nodes(emb, distances={"new": dict(zip(emb.labels[1:], true, strict=False))}, seed=0)
    with pytest.warns(mc.MixcurvWarning, match="other units"):
        mc.add_nodes(
            emb, distances={"new": dict(zip(emb.labels[1:], true / 1000, strict=False))}, seed=0
        )


def test_a_map_notices_a_grown_graph_in_other_units():
    emb = mc.embed(GRAPH, objective="map", seed=0)
    grown = mc.as_graph([(a, b, 1000) for a, b in [*GRAPH.edges, ("new", 5)]])
    with pytest.warns(mc.MixcurvWarning, match="other units"):
        mc.add_nodes(emb, grown, seed=0)


def test_horizons_are_exported_and_taken_back(tmp_path):
    emb = mc.embed(LINKS, objective="hierarchy", seed=0)
    emb.to_csv(tmp_path / "terms.csv")
    table = pd.read_csv(tmp_path / "terms.csv", index_col="label")
    names = [f"term {label}" for label in table.index]
    copy = mc.Embedding(emb.space, table.to_numpy()[:, :-1], names, horizons=table["horizon"])
    assert (
        mc.hierarchies.is_a(copy, [("term 13", "term 1"), ("term 13", "term 2")]) > 0
    ).tolist() == [True, False]
    grown = mc.add_nodes(copy, [(f"term {a}", f"term {b}") for a, b in [*LINKS, (121, 13)]], seed=0)
    assert mc.hierarchies.is_a(grown, [("term 121", "term 1")]) > 0
    with pytest.raises(ValueError, match="not both"):
        mc.Embedding(emb.space, emb.points, bias=emb.horizons, horizons=emb.horizons)


@pytest.mark.parametrize(
    ("objective", "word"),
    [("map", "torn="), ("links", "auc="), ("hierarchy", "mean_rank=")],
)
def test_the_command_prints_the_objectives_own_scores(objective, word, tmp_path, capsys):
    (path := tmp_path / "links.csv").write_text("".join(f"{a},{b}\n" for a, b in LINKS))
    assert main(["embed", str(path), "--objective", objective, "--steps", "50"]) == 0
    printed = capsys.readouterr().out
    assert word in printed and "distortion" not in printed


@pytest.mark.parametrize("options", [{"weights": "ignore"}, {"largest_component": True}])
def test_a_hierarchy_stays_one_when_it_is_read_again(options):
    terms = mc.hierarchies.as_hierarchy([*LINKS, ("pebble", "stone")])
    again = mc.as_graph(terms, **options)
    assert again.ancestors(13) == [4, 1, 0]
    assert ("stone" in again.roots) == ("weights" in options)


def test_there_is_no_step_where_a_sample_is_fitted_first():
    below, above = (
        mc.evaluate(mc.embed(star, "H2", objective="distortion", seed=0), star, sources=200)
        for star in map(mc.as_graph, map(nx.star_graph, (16_000, 17_000)))
    )
    assert above.distortion < 1.2 * below.distortion


@pytest.mark.parametrize(
    ("name", "options", "objective"),
    [
        ("defaults", {}, "distortion"),
        ("map", {"objective": "map"}, "map"),
        ("balanced", {"objective": "balanced", "signature": "H5xS5"}, "balanced"),
    ],
)
def test_a_checkpoint_of_format_2_resumes_under_its_own_defaults(
    name, options, objective, tmp_path
):
    path, seen = shutil.copy(SAVED / f"checkpoint-{name}-2.npz", tmp_path), []
    call = {"data": mc.graphs.tree(), "steps": 400, "seed": 0, "checkpoint": path, **options}
    emb = mc.embed(**call, callback=seen.append)
    assert (seen[0].step, emb.info["objective"]) == (40, objective)
    scores = mc.evaluate(emb, mc.graphs.tree())
    assert scores.map > 0.9 and (objective == "map" or scores.distortion < 0.04)
    np.testing.assert_array_equal(mc.embed(**call).points, emb.points)


def test_the_default_keeps_the_distances_of_a_tree_with_lengths_of_all_sizes():
    rng = np.random.default_rng(0)
    edges = [(node, int(rng.integers(node)), rng.lognormal(sigma=2)) for node in range(1, 400)]
    tree = mc.as_graph(edges, weights="length")
    plain, usual = (
        mc.evaluate(mc.embed(tree, "H5xS5", objective=name, seed=0), tree, neighbors=3)
        for name in ("distortion", None)
    )
    assert usual.distortion < 1.3 * plain.distortion and usual.map > plain.map
