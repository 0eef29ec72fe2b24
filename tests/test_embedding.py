import csv
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import mixcurv as mc

H2 = mc.Space("H2")
MIXED = mc.Space("H3xE2xS2", [-4, 0, 0.25])
AWKWARD = ["=1+1", "<b>x</b>", "$a_$", 'a,"b"\nc', "-5", "@é"]


def polar(radius, angle):
    return [np.cosh(radius), np.sinh(radius) * np.cos(angle), np.sinh(radius) * np.sin(angle)]


@pytest.fixture
def emb():
    return mc.Embedding(MIXED, MIXED.random_points(30, seed=0), [f"n{i}" for i in range(30)])


@pytest.fixture
def far():
    """A cluster 20 radii out, whose points are a few radii apart."""
    rng = np.random.default_rng(0)
    return mc.Embedding(H2, [polar(20 - rng.random(), 1 + 1e-8 * rng.random()) for _ in range(9)])


def test_a_label_gives_a_copy_of_its_point_even_when_it_is_a_tuple_or_a_number():
    line = mc.Embedding(mc.Space("E1"), [[0], [1], [2]], [(1, 2), 2, 1])
    line[1][0] = 9
    assert [line[label][0] for label in line] == [0, 1, 2]
    assert (1, 2) in line and 0 not in line


def test_a_missing_label_is_named_with_one_that_looks_alike():
    with pytest.raises(KeyError, match="there is '7'"):
        mc.Embedding(mc.Space("E1"), [[0]], ["7"])[7]


@pytest.mark.parametrize(
    ("points", "labels", "message"),
    [
        ([[1, 0, 0]] * 2, ["a", "a"], "more than once"),
        ([[1, 0, 0]], ["a", "b"], "2 labels for 1 points"),
        ([[1, 1, 0]], None, "off the manifold"),
        ([[1, 0]], None, "3 columns"),
        ([1, 0, 0], None, "one row a label"),
    ],
)
def test_bad_points_or_labels_are_refused(points, labels, message):
    with pytest.raises(ValueError, match=message):
        mc.Embedding(H2, points, labels)


def test_nearest_leaves_out_the_query_but_not_its_twin_and_breaks_ties_by_row():
    line = mc.Embedding(mc.Space("E1"), [[0], [1], [0], [-1], [5]])
    assert line.nearest(2, k=2) == [(0, 0.0), (1, 1.0)]
    assert [label for label, _ in line.nearest(2, k=99)] == [0, 1, 3, 4]


@pytest.mark.parametrize(("metric", "expected"), [("l2", 5), ("l1", 7), ("min", 3)])
def test_every_distance_follows_the_embeddings_metric(metric, expected):
    pair = mc.Embedding(mc.Space("E1xE1"), [[0, 0], [3, 4]], "ab", metric)
    assert pair.distance("a", "b") == pair.distances(["a"])[0, 1] == expected
    assert pair.nearest("a") == [("b", expected)]


def test_tangent_features_are_centred_and_have_the_inner_products_of_the_logarithms(emb):
    features, mean = emb.tangent_features(), MIXED.mean(emb.points)
    logs = MIXED.log(mean, emb.points)
    metric = np.array([-0.25, 0.25, 0.25, 0.25, 1, 1, 4, 4, 4])
    assert features.shape == (30, 7)
    np.testing.assert_allclose(features @ features.T, (logs * metric) @ logs.T, atol=1e-9)
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=1e-10)


def test_tangent_features_keep_distances_from_a_mean_far_from_the_origin(far):
    lengths = np.linalg.norm(far.tangent_features(), axis=1)
    np.testing.assert_allclose(lengths, H2.distance(H2.mean(far.points), far.points), rtol=1e-12)


def test_similarity_is_the_cosine_at_the_mean():
    star = mc.Embedding(H2, [polar(2, turn * np.pi / 3) for turn in range(6)])
    cosines = [star.recentered(1).similarity(0, other) for other in range(4)]
    np.testing.assert_allclose(cosines, [1, 0.5, -0.5, -1])
    assert mc.Embedding(mc.Space("E1"), [[-1], [0], [1]]).similarity(0, 1) == 0


def test_the_analogy_is_the_reflection_through_the_midpoint():
    answer = H2.project([1.3136015824, -0.6736689708, 0.5212669517])
    points = [polar(1, 0), polar(2, 1), polar(1.5, -2), polar(0, 0), answer]
    found = mc.Embedding(H2, points, "abcod").analogy("a", "b", "c", k=9)
    assert [label for label, _ in found] == ["d", "o"]
    assert found[0][1] < 1e-9


def test_the_analogy_on_a_circle_adds_angles():
    angles = np.arange(8) * np.pi / 4
    clock = mc.Embedding(mc.Space("S1"), np.column_stack([np.cos(angles), np.sin(angles)]))
    assert clock.analogy(0, 3, 4)[0] == (7, pytest.approx(0, abs=1e-12))
    with pytest.raises(ValueError, match="antipodal"):
        clock.analogy(1, 0, 4)


def test_the_analogy_holds_far_from_the_origin(far):
    near = far.recentered()
    for got, expected in zip(far.analogy(0, 1, 2, k=6), near.analogy(0, 1, 2, k=6), strict=True):
        assert got == (expected[0], pytest.approx(expected[1], abs=1e-6))


def test_recentring_is_an_isometry_that_puts_the_centre_at_the_origin(emb, far):
    for original in (emb, far):
        label, origin = original.labels[3], original.space.origin
        on_label, on_mean = original.recentered(label), original.recentered()
        np.testing.assert_array_equal(on_label[label], origin)
        np.testing.assert_allclose(original.space.mean(on_mean.points), origin, atol=1e-6)
        for moved in (on_label, on_mean):
            np.testing.assert_allclose(moved.distances(), original.distances(), rtol=1e-10)


def test_recentring_on_the_far_pole_of_a_sphere_works():
    globe = mc.Embedding(mc.Space("S2"), [[-1, 0, 0], [1, 0, 0], [0, 0.6, 0.8]])
    np.testing.assert_array_equal(globe.recentered(0)[0], [1, 0, 0])
    np.testing.assert_allclose(globe.recentered(0).distances(), globe.distances())


def test_recentring_warns_when_it_sends_points_past_what_float64_resolves():
    ends = mc.Embedding(H2, [polar(20, 1), polar(20, 3)])
    with pytest.warns(mc.MixcurvWarning, match="radii from the origin"):
        assert ends.recentered(0).distance(0, 1) == pytest.approx(ends.distance(0, 1))


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("model", ["ambient", "tangent", "poincare"])
def test_csv_holds_every_digit(emb, tmp_path, model):
    emb.to_csv(tmp_path / "points.csv", model=model)
    header, *rows = read_csv(tmp_path / "points.csv")
    expected = {
        "ambient": emb.points,
        "tangent": emb.tangent_features(),
        "poincare": MIXED.to_coordinates(emb.points),
    }[model]
    assert header[:2] == ["label", "H0_0"] and len(set(header)) == 1 + expected.shape[1]
    assert [row[0] for row in rows] == emb.labels
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], float), expected)


def test_labels_stay_text_in_csv(tmp_path):
    mc.Embedding(mc.Space("E1"), np.zeros((6, 1)), AWKWARD).to_csv(tmp_path / "points.csv")
    written = [row[0] for row in read_csv(tmp_path / "points.csv")[1:]]
    assert written == ["'=1+1", *AWKWARD[1:5], "'@é"]


def test_labels_stay_text_in_a_notebook():
    tags, text, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(mc.Embedding(mc.Space("E1"), np.zeros((6, 1)), AWKWARD)._repr_html_())
    assert "b" not in tags and tags[-1] == "code"
    assert all(repr(label) in text[-1] for label in AWKWARD)


def test_a_mask_is_not_read_as_the_rows_0_and_1():
    graph, mask = mc.graphs.cycle(3), np.array([False, False, True])
    for result in (graph, mc.Embedding(mc.Space("E1"), [[0], [1], [2]])):
        for sources in (mask, mask.tolist()):
            with pytest.raises(TypeError, match="flatnonzero"):
                result.distances(sources)


def test_a_dataframe_of_points_keeps_its_index_and_a_set_of_labels_is_refused():
    frame = pd.DataFrame([[0.0], [4.0]], ["b", "a"])
    assert mc.Embedding(mc.Space("E1"), frame)["a"] == 4
    with pytest.raises(TypeError, match="a set has no order"):
        mc.Embedding(mc.Space("E1"), frame, {"a", "b"})


@pytest.mark.parametrize("key", [["n0", "n1"], slice(2), np.zeros(3)])
def test_a_list_or_a_point_in_place_of_a_label_is_explained(emb, key):
    for use in (emb.__getitem__, emb.nearest):
        with pytest.raises(TypeError, match="expected one label"):
            use(key)
