import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import mixcurv as mc


def test_distances_draws_each_connected_pair_once():
    emb = mc.Embedding(mc.Space("E1"), [[0], [2], [7], [9]], list("abcz"))
    graph = nx.Graph([("c", "b"), ("b", "a")])
    graph.add_node("z")
    with pytest.warns(mc.MixcurvWarning, match="components"):
        (ax,) = mc.plot.distances(emb, graph).axes
    assert sorted(ax.collections[0].get_offsets().tolist()) == [[1, 2], [1, 5], [2, 7]]
    assert ax.get_title() == "3 pairs, distortion 2.5"


@pytest.mark.parametrize(
    ("samples", "title"), [(450, "450 pairs"), (449, "449 sampled pairs"), (9, "9 sampled pairs")]
)
def test_distances_draws_all_pairs_that_fit_and_otherwise_says_so(samples, title):
    emb = mc.Embedding(mc.Space("E1"), np.arange(900)[:, None] ** 2)
    lengths = [(a, a + 1, {"weight": 2 * a + 1}) for a in range(0, 900, 2)]
    with pytest.warns(mc.MixcurvWarning, match="components"):
        graph = mc.as_graph(nx.Graph(lengths), weights="length")
    (ax,) = mc.plot.distances(emb, graph, samples).axes
    x, y = np.asarray(ax.collections[0].get_offsets()).T
    assert ax.get_title().startswith(title) and len(set(x)) == samples
    np.testing.assert_allclose(x, y)


def test_distances_says_when_it_spreads_ties():
    emb = mc.Embedding(mc.Space("E1"), np.arange(30)[:, None])
    (ax,) = mc.plot.distances(emb, nx.path_graph(30), 200).axes
    x, y = np.asarray(ax.collections[0].get_offsets()).T
    assert "spread" in ax.get_xlabel() and len(x) == 200
    np.testing.assert_array_equal(x.round(), y)


def test_histories_are_drawn_as_given_under_plain_names():
    ax = Figure().add_subplot()
    emb = mc.Embedding(mc.Space("E1"), [[0]], history=[4, 2, 0.1])
    mc.plot.history({"$a_$": emb, "_b": [3, 1]}, ax=ax).draw_without_rendering()
    assert [line.get_ydata().tolist() for line in ax.lines] == [[4, 2, 0.1], [3, 1]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$a_$", "_b"]
    assert ax.get_yscale() == "log"


def test_an_untrained_embedding_has_no_history_to_draw():
    with pytest.raises(ValueError, match="only a trained embedding"):
        mc.plot.history(mc.Embedding(mc.Space("E1"), [[0]]))


def test_a_histogram_puts_a_stars_xi_and_the_models_curvature_in_the_same_units():
    star = mc.graphs.tree(branching=5, depth=1).adjacency * 10
    (ax,) = mc.plot.xi_histogram(star, mc.Space("H3", [-0.01])).axes
    (graph, bins, _), (model, _, _) = (patch.get_data() for patch in ax.patches)
    minus_one, zero = np.digitize([-1, 0], bins) - 1
    np.testing.assert_allclose(graph[[minus_one, zero]], [0.6, 0.4], atol=0.01)
    assert model[minus_one] == 1


def test_bare_samples_are_drawn_without_a_model():
    (patch,) = mc.plot.xi_histogram(np.array([0.0, 1, 1])).axes[0].patches
    assert patch.get_data().values.max() == pytest.approx(2 / 3)


def test_a_graph_is_red_on_its_cycle_and_blue_where_it_branches():
    graph = nx.cycle_graph(4)
    graph.add_edges_from([(0, 4), (4, 5), (4, 6), (4, 7)])
    layout = mc.Embedding(mc.Space("E1"), np.arange(8)[::-1, None], range(7, -1, -1))
    ax, _ = mc.plot.xi_graph(graph, layout).axes
    dots = ax.collections[-1]
    color = dict(zip(dots.get_offsets()[:, 0].tolist(), dots.get_facecolors(), strict=True))
    assert color.keys() == {0, 1, 2, 3, 4}
    assert color[2][0] > color[2][2] and color[4][0] < color[4][2]


@pytest.fixture(scope="module")
def fit():
    graph, states = mc.graphs.ring_of_trees(4), []
    mc.embed(
        graph, "H2xE1", steps=40, init="random", seed=0, callback=states.append, callback_every=20
    )
    return graph, states


def test_stills_share_their_scales_and_name_their_steps(fit):
    figure = mc.plot.stills(fit[1], fit[0], view="equidistant")
    figure.draw_without_rendering()
    early, late, *_ = figure.axes
    assert early.get_title().startswith("step 20\n") and late.get_title().startswith("step 40\n")
    assert len(figure.axes) == 4 and early.get_xlim() == late.get_xlim()


def test_an_animation_has_a_different_frame_for_each_state(fit, tmp_path):
    film = mc.plot.animation(fit[1], fit[0], color=np.arange(16.0))
    film.save(tmp_path / "fit.gif", writer="pillow", dpi=30)
    with Image.open(tmp_path / "fit.gif") as image:
        assert image.n_frames == 2


def test_states_that_are_missing_or_from_different_fits_are_refused(fit):
    with pytest.raises(ValueError, match="callback"):
        mc.plot.animation([])
    with pytest.raises(ValueError, match="one fit"):
        mc.plot.stills([*fit[1], mc.Embedding(mc.Space("E1"), [[0]])])
