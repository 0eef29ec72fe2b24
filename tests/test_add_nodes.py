import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixcurv as mc
from mixcurv._kernels.cpu import training

LINE = mc.Embedding(mc.Space("E1"), [[0], [4], [9]], ["a", "b", "far"])


@pytest.mark.parametrize("unknown", [np.nan, np.inf])
@pytest.mark.parametrize("convert", [dict, pd.Series])
def test_an_unknown_distance_is_left_out_in_every_form(convert, unknown):
    rows = {"c": convert({"a": 1, "b": 3, "far": unknown})}
    for distances in (rows, pd.DataFrame(rows).T):
        assert mc.add_nodes(LINE, distances=distances, seed=0)["c"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("distances", "error", "message"),
    [
        ({}, TypeError, "at least one"),
        ({"c": [1, 3]}, TypeError, "at least one"),
        ({"c": {"a": 1}, "x": {"y": 1}, "y": {"x": 1}}, ValueError, "nothing ties 'x'"),
        (pd.DataFrame({"a": [1, 2]}, ["c", "c"]), ValueError, "appears twice"),
    ],
)
def test_distances_that_place_no_point_are_refused(distances, error, message):
    with pytest.raises(error, match=message):
        mc.add_nodes(LINE, distances=distances)


def test_a_node_with_two_distances_finds_the_right_side_from_any_seed():
    distances = {"c": {"a": 1, "b": 3}}
    found = [mc.add_nodes(LINE, distances=distances, seed=seed)["c"] for seed in range(10)]
    np.testing.assert_allclose(found, 1, atol=0.01)


def test_scattered_new_nodes_share_blocks_and_keep_their_labels(monkeypatch):
    path, new = nx.path_graph(640), list(range(7, 640, 20))
    path.add_edge(27, "twin", weight=0)
    nx.set_edge_attributes(path, dict.fromkeys(nx.path_graph(640).edges, 1), "weight")
    old = [node for node in range(640) if node not in new]
    line = mc.Embedding(mc.Space("E1"), np.c_[old], old)
    blocks, run = [], training.run_steps
    monkeypatch.setattr(training, "run_steps", lambda *a: blocks.append(a[1].blocks) or run(*a))
    with pytest.warns(mc.MixcurvWarning):
        grown = mc.add_nodes(line, path, seed=0)
    assert len(blocks[-1]) == len(new) // training.WIDTH
    assert grown.labels == [*old, *new, "twin"]
    np.testing.assert_allclose(grown.points[:, 0], [*old, *new, 27], atol=0.2)


def test_a_hierarchy_keeps_its_direction_when_new_nodes_come_between_old_ones():
    links = [(child, (child - 1) // 3) for child in range(1, 121)]
    emb = mc.embed(links, "H10", objective="hierarchy", seed=0)
    grown = mc.add_nodes(emb, [*links[:9], ("a", 2), *links[9:60], ("b", 11), *links[60:]], seed=0)
    for label, ancestors in {"a": {0, 2}, "b": {0, 3, 11}}.items():
        scores = mc.hierarchies.is_a(grown, [(label, node) for node in range(121)])
        assert set(np.flatnonzero(scores > 0)) == ancestors
