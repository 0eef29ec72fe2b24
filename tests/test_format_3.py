"""A saved file of each kind in format 3. Users keep such files, so never write these again."""

import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import mixcurv as mc

SAVED = Path(__file__).parent / "saved"
CLIQUES = nx.restricted_view(nx.barbell_graph(4, 0), [], [(0, 1)])
KINDS = {"red fox": "fox", "grey fox": "fox", "fox": "animal", "red deer": "animal"}


def opened(name):
    with np.load(SAVED / f"{name}-3.npz") as file:
        return mc.load(SAVED / f"{name}-3.npz"), dict(file)


def dense(members, name):
    parts = tuple(members[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return csr_array(parts, tuple(members[f"{name}.shape"])).toarray()


@pytest.mark.parametrize(
    ("name", "array"), [("balanced", "thresholds"), ("map", "normalizers"), ("sides", "bias")]
)
def test_an_embedding_opens_with_what_its_nodes_learned(name, array):
    emb, members = opened(name)
    np.testing.assert_allclose(emb.points, members["points"])
    np.testing.assert_array_equal(emb.model.values, members[array])
    np.testing.assert_array_equal(emb.history, members["history"])


def test_a_model_of_two_sides_never_joins_one_to_itself():
    emb, _ = opened("sides")
    across, within = mc.statistics.link_scores(emb, [("ann", "soul"), ("ann", "bo")])
    assert np.isfinite(across) and within == -np.inf


@pytest.mark.parametrize("name", ["arrows", "curation"])
def test_a_model_of_links_scores_by_all_its_terms(name):
    emb, members = opened(name)
    expected = dense(members, "bias.corrections") - members["bias.steepness"] * emb.distances()
    expected += (members["bias"] + members["bias.sending"])[:, None]
    expected += members["bias"] + members["bias.receiving"]
    if name == "curation":
        expected += dense(members, "bias.features") @ dense(members, "bias.features").T
    found = mc.statistics.link_scores(emb, [(a, b) for a in emb.labels for b in emb.labels])
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-4)


def test_a_model_of_arrows_and_features_keeps_what_new_nodes_need():
    emb, members = opened("arrows")
    np.testing.assert_array_equal(emb.model.worths, members["bias.worths"])
    np.testing.assert_array_equal(
        emb.model.look_alikes.toarray(), dense(members, "bias.look_alikes")
    )


def test_a_hierarchy_opens_with_its_links():
    emb, members = opened("hierarchy")
    assert dict(zip(emb.labels, mc.hierarchies.parents(emb), strict=True)) == KINDS | {
        "animal": None
    }
    np.testing.assert_array_equal(emb.horizons, members["horizons"])


def test_a_construction_opens_and_keeps_its_bound():
    result, _ = opened("tree")
    true, found = nx.floyd_warshall_numpy(nx.star_graph("abcde")), result.distances()
    assert (found <= true + 1e-12).all() and (found * 1.5 >= true).all()


def test_a_checkpoint_resumes(tmp_path):
    path, seen = shutil.copy(SAVED / "checkpoint-3.npz", tmp_path), []
    call = {"steps": 400, "seed": 0, "checkpoint": path, "callback_every": 10}
    emb = mc.embed(CLIQUES, "H2xS2", callback=seen.append, **call)
    assert seen[0].step == 20 and mc.evaluate(emb, CLIQUES).map > 0.9
