import gc
import io
import weakref
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import mixcurv as mc

HOSTILE = ["=1+1", "<b>x</b>", "$a_$", "_hidden"]


def hyperbolic(radii, angles, curvature=-1):
    r, t = np.array(radii, float), np.array(angles, float)
    points = np.column_stack([np.cosh(r), np.sinh(r) * np.cos(t), np.sinh(r) * np.sin(t)])
    return mc.Embedding(mc.Space("H2", [curvature]), points)


def cloud(signature, count, labels=None):
    space = mc.Space(signature)
    return mc.Embedding(space, space.random_points(count, seed=0), labels)


def dots(ax):
    return [item for item in ax.collections if isinstance(item, PathCollection)]


def places(ax):
    return np.asarray(dots(ax)[0].get_offsets())


def edges(ax):
    lines = [item for item in ax.collections if isinstance(item, LineCollection)]
    return [curve for item in lines if item.zorder == 1 for curve in item.get_segments()]


def render(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return figure


def test_a_disk_shows_poincare_coordinates_and_edges_that_meet_the_rim_squarely():
    (ax,) = mc.plot.embedding(hyperbolic([np.log(3), 2], [0, 2], -4), nx.path_graph(2)).axes
    assert ax.get_xlabel() == "Poincaré disk" and ax.get_title() == "H2, curvature −4"
    ends = np.array([[0.5, 0], np.tanh(1) * np.array([np.cos(2), np.sin(2)])])
    np.testing.assert_allclose(places(ax), ends, atol=1e-12)
    center = np.linalg.solve(2 * ends, 1 + (ends**2).sum(1))
    (curve,) = edges(ax)
    np.testing.assert_allclose(((curve - center) ** 2).sum(1), center @ center - 1)
    np.testing.assert_allclose(curve[[0, -1]], ends, atol=1e-12)


def test_a_cloud_that_would_be_a_rim_is_drawn_at_true_distance_and_marked():
    emb = hyperbolic([12, 16, 20], [0, 1, 2], -4)
    (ax,) = mc.plot.embedding(emb).axes
    assert "true distance from the centre" in ax.get_xlabel()
    np.testing.assert_allclose(np.hypot(*places(ax).T), [6, 8, 10])
    assert mc.plot.embedding(emb, view="poincare").axes[0].get_xlabel() == "Poincaré disk"


@pytest.mark.parametrize("signature", ["H2", "S2", "E2"])
def test_a_chosen_centre_is_in_the_middle_with_true_distances_around_it(signature):
    emb = cloud(signature, 6, list("abcdef"))
    (ax,) = mc.plot.embedding(emb, center="c", view="equidistant").axes
    np.testing.assert_allclose(np.hypot(*places(ax).T), emb.distances(["c"])[0], atol=1e-12)


def test_a_globes_far_side_is_pale_and_antipodes_get_no_edge():
    emb = mc.Embedding(mc.Space("S2"), [[1, 0, 0], [-1, 0, 0], [0.6, 0.8, 0]])
    (ax,) = mc.plot.embedding(emb, nx.Graph([(0, 1), (0, 2)]), center=0).axes
    assert sorted(dots(ax)[0].get_facecolors()[:, 3] < 1) == [False, False, True]
    (curve,) = edges(ax)
    np.testing.assert_allclose(curve[[0, -1]], [[0, 0], [0.8, 0]], atol=1e-12)


def test_a_projection_is_marked_with_the_variance_that_it_keeps():
    points = np.vstack([np.diag([1.0, 3, 2]), -np.diag([1.0, 3, 2])])
    (ax,) = mc.plot.embedding(mc.Embedding(mc.Space("E3"), points)).axes
    assert f"projection: {13 / 14:.0%}" in ax.get_xlabel()
    np.testing.assert_allclose(np.hypot(*places(ax).T), [0, 3, 2] * 2, atol=1e-12)


@pytest.mark.parametrize("count", [1, 9])
def test_every_kind_of_factor_gets_a_panel(count):
    figure = render(mc.plot.embedding(cloud("H1xS1xE1xH3xS3xS2", count), nx.path_graph(count)))
    assert [ax.get_title()[:2] for ax in figure.axes] == ["H1", "S1", "E1", "H3", "S3", "S2"]
    assert all(np.isfinite(places(ax)).all() and len(places(ax)) == count for ax in figure.axes)


def test_many_factors_are_cut_short_with_a_note_and_can_be_chosen():
    emb = cloud("H2^14xS1", 3)
    assert "first 12 of 15" in mc.plot.embedding(emb).get_suptitle()
    assert mc.plot.embedding(emb, factors=14).axes[0].get_xlabel() == "circle"


def test_edges_follow_labels_and_not_rows():
    emb = mc.Embedding(mc.Space("E2"), [[0, 0], [5, 5], [1, 0]], ["a", "far", "b"])
    (curve,) = edges(mc.plot.embedding(emb, nx.Graph([("b", "a")])).axes[0])
    assert {tuple(curve[0]), tuple(curve[-1])} == {(0, 0), (1, 0)}


def test_labels_and_categories_stay_text():
    emb = cloud("E2", 4, HOSTILE)
    figure = render(mc.plot.embedding(emb, color=HOSTILE, labels=HOSTILE, legend="$b_$"))
    for texts in (figure.axes[0].texts, figure.legends[0].get_texts()):
        assert {text.get_text() for text in texts if text.get_visible()} == set(HOSTILE)


def test_visible_names_do_not_overlap():
    emb = cloud("H2", 120, [f"node number {row}" for row in range(120)])
    figure = mc.plot.embedding(emb, labels=True)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_visible()]
    assert 15 < len(boxes) < 120
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("signature", ["H2xS1", "S1xH2"])
def test_names_stay_on_the_page_and_off_the_scale(signature):
    figure = mc.plot.embedding(cloud(signature, 300), labels=True, view="equidistant")
    figure.draw_without_rendering()
    for ax in figure.axes:
        boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)


def test_the_scale_is_written_where_it_hides_no_node():
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    emb = hyperbolic(np.where(np.abs(angles - 1.2) < 0.3, 1, 10), angles)
    emb = mc.Embedding(emb.space, np.vstack([emb.points, hyperbolic([1] * 40, [1.2] * 40).points]))
    figure = mc.plot.embedding(emb, labels=False)
    figure.draw_without_rendering()
    (ax,) = figure.axes
    nodes = ax.transData.transform(places(ax))
    assert [text.get_window_extent().count_contains(nodes) for text in ax.texts] == [0, 0]


@pytest.mark.parametrize("signature", ["H2xE2", "E2xE3", "H3xS2xE2"])
@pytest.mark.parametrize("color", [np.arange(30) % 3, np.arange(30.0)])
def test_a_key_does_not_push_the_titles_off_the_page(signature, color):
    figure = mc.plot.embedding(cloud(signature, 30), color=color, labels=False)
    figure.draw_without_rendering()
    assert all(ax.title.get_window_extent().y1 <= figure.bbox.y1 for ax in figure.axes)


@pytest.mark.parametrize("signature", ["H8", "H8xS8", "H3xS2xE2", "H3^4", "E3xE3"])
@pytest.mark.parametrize("color", [None, np.arange(300) % 3, np.arange(300.0)])
def test_titles_and_long_captions_stay_on_the_page(signature, color):
    graph = nx.complete_graph(300)
    figure = mc.plot.embedding(cloud(signature, 300), graph, color=color)
    figure.draw_without_rendering()
    assert figure.axes[0].get_xlabel().count("\n") == 2
    for ax in figure.axes:
        assert ax.title.get_window_extent().y1 <= figure.bbox.y1
        assert ax.xaxis.label.get_window_extent().y0 >= 0


def test_edges_that_would_run_solid_are_thinned_but_a_tree_stays_whole():
    def count(ax):
        paths = [path.vertices for path in ax.collections[0].get_paths()]
        return sum(np.isnan(path[:, 0]).sum() for path in paths)

    emb, dense = cloud("E2", 200), nx.complete_graph(200)
    (ax,) = mc.plot.embedding(emb, dense).axes
    stride = int(ax.get_xlabel().removesuffix(" of 19,900 edges").split("a random 1 in ")[1])
    assert stride > 2 and count(ax) == np.ceil(19_900 / stride)
    assert count(mc.plot.embedding(emb, dense, edge_opacity=0.1).axes[0]) == 19_900
    (ax,) = mc.plot.embedding(cloud("E2", 3000), nx.path_graph(3000)).axes
    assert count(ax) == 2999 and "random" not in ax.get_xlabel()


@pytest.mark.parametrize("has_graph", [True, False])
def test_both_sides_are_named_in_plain_words(has_graph):
    pairs = [(user, film) for user in range(50) for film in range(user, user + 100)]
    graph = mc.as_graph(pd.DataFrame(pairs, columns=["user", "film"]), bipartite=True)
    emb = cloud("E2", graph.n_nodes, graph.labels)
    (ax,) = mc.plot.embedding(emb, graph if has_graph else None).axes
    names = [text.get_text() for text in ax.texts]
    assert names[0] == "user 0" and [name[:5] for name in names] == ["user ", "film "] * 20


def key(color):
    (legend,) = mc.plot.embedding(cloud("E2", len(color)), color=color).legends
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return [(text.get_text(), to_hex(handle.get_color())) for text, handle in pairs]


def test_categories_are_sorted_naturally_whatever_the_order_of_the_rows():
    names = [-2, "-1", "0.25", 0.5, 10, "a", "B", "c2", "c10"]
    assert key(names) == key(names[::-1])
    assert [name for name, _ in key(names[::-1])] == list(map(str, names))


@pytest.mark.parametrize("kind", [pd.Series, pd.Categorical])
def test_a_categorical_keeps_its_order_and_a_part_of_it_its_colours(kind):
    dtype = pd.CategoricalDtype(["low", "mid", "high"])
    whole = key(kind(["high", "low", "mid"], dtype=dtype))
    assert [name for name, _ in whole] == ["low", "mid", "high"]
    assert key(kind(["high", "low"], dtype=dtype)) == whole[::2]


def test_a_groups_name_is_on_a_tag_of_its_colour():
    color = list("abcdefg") * 3
    (ax,) = render(mc.plot.embedding(cloud("E2", 21), color=color, name_groups=True)).axes
    tags = [(text.get_text(), to_hex(text.get_bbox_patch().get_facecolor())) for text in ax.texts]
    assert tags == key(color) and ax.texts[-1].get_color() == "white"  # on black


def test_a_large_base_map_shows_round_the_new_points():
    base = cloud("E2", 16_000)
    new = mc.Embedding(base.space, base.points[:4000])
    above, below = dots(mc.plot.embedding(new, over=base).axes[0])
    assert below.get_sizes().min() > 3 * above.get_sizes().max()


def test_every_name_of_a_small_set_is_tried():
    names = [f"species {row}" for row in range(47)]
    (ax,) = mc.plot.embedding(cloud("E2", 47, names)).axes
    assert [text.get_text() for text in ax.texts] == names


def test_a_networks_weights_do_not_concern_its_picture():
    signed = nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 2})])
    assert len(edges(mc.plot.embedding(cloud("E2", 3), signed).axes[0])) == 2


def test_pandas_blanks_are_missing_values_and_no_category():
    emb = cloud("E2", 3)
    numbers = pd.Series([1.5, None, 2.5], dtype="Float64")
    bar = mc.plot.embedding(emb, color=numbers).axes[1]
    assert bar.get_ylim() == (1.5, 2.5) and "grey: no value" in bar.get_ylabel()
    (legend,) = mc.plot.embedding(emb, color=pd.Series(["a", None, "b"], dtype="string")).legends
    assert [text.get_text() for text in legend.get_texts()] == ["a", "b", "no value"]


def test_categories_differ_by_colour_and_the_rarest_share_grey():
    figure = mc.plot.embedding(cloud("E2", 110), color=[f"c{row}" for row in range(110)])
    handles = figure.legends[0].legend_handles
    assert len({to_hex(item.get_color()) for item in handles}) == 101
    assert figure.legends[0].get_texts()[-1].get_text() == "others"


def test_numbers_get_a_scale_that_is_centred_when_they_have_both_signs():
    emb = cloud("E2", 3, list("abc"))
    assert mc.plot.embedding(emb, color={"a": -1.0, "b": 3.0}).axes[1].get_ylim() == (-3, 3)
    assert mc.plot.embedding(emb, color=[1.0, np.nan, 2.0]).axes[1].get_ylim() == (1, 2)


def test_given_axes_are_drawn_on_and_their_figure_returned():
    figure = Figure()
    axes = figure.subfigures(1, 2)[0].subplots(1, 2)
    assert render(mc.plot.embedding(cloud("H2xS1", 3), ax=axes, color=[0, 1, 1])) is figure
    assert [len(places(ax)) for ax in axes] == [3, 3]


def test_anything_with_to_embedding_is_drawn():
    construction = SimpleNamespace(to_embedding=lambda: cloud("H2", 5))
    assert len(places(mc.plot.embedding(construction).axes[0])) == 5


def test_a_script_keeps_no_figure_alive():
    figure = weakref.ref(render(mc.plot.embedding(cloud("H2", 3))))
    gc.collect()
    assert figure() is None and not pyplot.get_fignums()


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_show_hands_the_figure_to_pyplot():
    figure = mc.plot.embedding(cloud("H2", 3))
    figure.show()
    assert pyplot.gcf() is figure
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"center": "0"}, KeyError, "keep their type"),
        ({"color": [1, 2]}, ValueError, "2 values for 3 points"),
        ({"color": {"0": 1}}, ValueError, "no key of color"),
        ({"color": np.zeros((3, 3))}, TypeError, "one number or category"),
        ({"labels": "a"}, TypeError, "a list"),
        ({"labels": 2}, TypeError, "whom to name"),
        ({"labels": {0: "zero"}}, TypeError, "to rename"),
        ({"color": "club"}, ValueError, "get_node_attributes"),
        ({"factors": [2]}, ValueError, "from 0 to 1"),
        ({"view": "klein"}, ValueError, "view must be"),
        ({"ax": Figure().add_subplot()}, ValueError, "factors="),
        ({"data": nx.path_graph(4)}, ValueError, "does not cover"),
    ],
)
def test_bad_options_name_their_cause(options, error, message):
    with pytest.raises(error, match=message):
        mc.plot.embedding(cloud("H2xS1", 3), **options)


@pytest.mark.extra
def test_a_notebook_shows_each_picture_exactly_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    cells = {
        "import mixcurv as mc; emb = mc.Embedding(mc.Space('E2'), [[0, 1], [1, 0]])": 0,
        "mc.plot.embedding(emb)": 1,
        "mc.plot.embedding(emb);": 1,
        "figure = mc.plot.history([2, 1])": 1,
        "figure": 1,
        "film = mc.plot.animation([emb, emb]); film": 0,
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook)
    shown = [[output.get("data", {}) for output in cell.outputs] for cell in notebook.cells]
    assert [sum("image/png" in data for data in cell) for cell in shown] == list(cells.values())
    assert "text/html" in shown[-1][0]


def test_a_categorical_column_of_numbers_gets_a_legend():
    emb = mc.Embedding(mc.Space("E2"), np.random.default_rng(0).normal(size=(20, 2)))
    figure = mc.plot.embedding(emb, color=pd.DataFrame({"group": pd.Categorical(range(20))}))
    assert len(figure.legends[0].get_texts()) == 20


def test_a_page_is_not_saved_under_a_pictures_name(tmp_path):
    with pytest.raises(ValueError, match=r"end in \.html"):
        mc.plot.interactive(mc.Embedding(mc.Space("E2"), [[0, 0], [1, 1]])).save(tmp_path / "a.png")
