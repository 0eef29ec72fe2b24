import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mixcurv as mc


def random_tree(count, window, seed):
    rng = np.random.default_rng(seed)
    return [(node, int(rng.integers(max(node - window, 0), node))) for node in range(1, count)]


TREES = {
    "bushy": random_tree(500, 500, 0),
    "deep": random_tree(500, 4, 1),
    "hubs": [(b, a) for a, b in nx.barabasi_albert_graph(500, 1, seed=0).edges],
    "star": [(leaf, 0) for leaf in range(1, 300)],
    "chain": [(node + 1, node) for node in range(300)],
    "forest": [pair for pair in random_tree(400, 400, 2) if pair[0] % 20],
    "one link": [(1, 0)],
}


def count_crossings(disk, edges):
    """Geodesics are straight in the Klein model."""
    edges = edges[(abs(disk[edges]) < 0.999).all(axis=1)]
    a, b = (2 * disk / (1 + abs(disk) ** 2))[edges.T]
    sides = [((b - a)[:, None].conj() * (end - a[:, None])).imag for end in (a, b)]
    straddles = (sides[0] * sides[1] < 0) & (np.minimum(*np.abs(sides)) > 1e-13)
    return (straddles & straddles.T).sum()


@pytest.mark.parametrize("name", TREES)
def test_no_edges_of_a_tree_cross_and_the_centre_has_its_parent_on_the_left(name):
    tree = mc.hierarchies.as_hierarchy(TREES[name])
    edges = np.array([[tree.labels.index(end) for end in pair] for pair in TREES[name]])
    for child, parent in edges[:: 1 + len(edges) // 6]:
        disk = mc.plot.coordinates(tree, center=tree.labels[child]) @ [1, 1j]
        assert count_crossings(disk, edges) == 0
        assert abs(disk[child]) < 1e-12
        assert disk[parent] == pytest.approx(-abs(disk[parent])) and abs(disk[parent]) > 0.2
        assert np.sort(abs(disk))[1] > 0.003


def test_the_count_of_crossings_sees_one():
    assert count_crossings(np.array([-0.5, 0.5, 0.5j, -0.5j]), np.array([[0, 1], [2, 3]])) == 2


def test_a_small_tree_stays_nearly_flat_and_a_wide_one_takes_more_room():
    small, wide = ([(leaf, 0) for leaf in range(1, count)] for count in (6, 200))
    reach = [abs(mc.plot.coordinates(mc.hierarchies.as_hierarchy(x))).max() for x in (small, wide)]
    assert reach[0] < 0.4 and reach[1] > 0.8


def test_a_hierarchy_fit_is_drawn_as_its_layout_unless_its_points_are_asked_for():
    tree, plane = mc.hierarchies.as_hierarchy(TREES["bushy"][:30]), mc.Space("H2")
    points = plane.random_points(31, seed=0)
    fit = mc.Embedding(plane, points, tree.labels[::-1], horizons=np.ones(31))
    laid_out, own = (mc.plot.coordinates(fit, tree, view=view) for view in ("auto", "poincare"))
    edges = np.array([[fit.labels.index(end) for end in pair] for pair in TREES["bushy"][:30]])
    assert count_crossings(laid_out @ [1, 1j], edges) == 0
    np.testing.assert_allclose(
        np.hypot(*own.T), np.tanh(fit.distances(labels=[0])[0] / 2), atol=1e-9
    )


def test_a_still_names_the_centre_and_its_relatives():
    pairs = [(f"term {a}", f"term {b}") for a, b in TREES["bushy"]]
    figure = mc.plot.embedding(mc.hierarchies.as_hierarchy(pairs), center="term 9")
    figure.draw_without_rendering()
    written = {text.get_text() for text in figure.axes[0].texts if text.get_visible()}
    assert written >= {end for pair in pairs if "term 9" in pair for end in pair}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"x": [1, 2]}, ["p", "q"]), "index must hold labels"),
        (pd.DataFrame({"x": [1, 2, 3]}), "3 values for 2 points"),
        ({"x": 5}, "must be a column"),
        ([1, 2], "must be a DataFrame"),
    ],
)
def test_a_pages_table_that_does_not_fit_the_nodes_is_refused(table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mc.plot.interactive(mc.hierarchies.as_hierarchy([("a", "b")]), table=table)
