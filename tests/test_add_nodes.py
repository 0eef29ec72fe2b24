import numpy as np
import pandas as pd
import pytest

import mixcurv as mc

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
