import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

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
    "lopsided": [(1, 0), (2, 0), (3, 0), *((a + 3, b + 3) for a, b in random_tree(400, 400, 3))],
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
        disk = mc.plot.coordinates(tree, center=tree.labels[child], view="poincare") @ [1, 1j]
        assert count_crossings(disk, edges) == 0
        assert abs(disk[child]) < 1e-12
        assert disk[parent] == pytest.approx(-abs(disk[parent])) and abs(disk[parent]) > 0.2
        assert np.sort(abs(disk))[1] > 0.003


def test_the_count_of_crossings_sees_one():
    assert count_crossings(np.array([-0.5, 0.5, 0.5j, -0.5j]), np.array([[0, 1], [2, 3]])) == 2


def test_a_small_tree_stays_nearly_flat_and_a_wide_one_takes_more_room():
    small, wide = ([(leaf, 0) for leaf in range(1, count)] for count in (6, 200))
    trees = map(mc.hierarchies.as_hierarchy, (small, wide))
    reach = [abs(mc.plot.coordinates(tree, view="poincare")).max() for tree in trees]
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
    assert written(figure) >= {end for pair in pairs if "term 9" in pair for end in pair}


def written(figure):
    figure.draw_without_rendering()
    return {
        " ".join(text.get_text().split()) for text in figure.axes[0].texts if text.get_visible()
    }


def branches(top, *counts):
    """Give the links of a tree with so many children at each level."""
    below = [f"{top}.{at}" for at in range(counts[0])] if counts else []
    return [pair for name in below for pair in [(name, top), *branches(name, *counts[1:])]]


@pytest.mark.parametrize("center", [None, "bulk"])
def test_room_follows_the_size_of_a_branch_and_the_main_ones_are_named(center):
    pairs = [("bulk", "all"), *branches("bulk", 12, 12, 12), *branches("all", 6, 4, 2)]
    tree = mc.hierarchies.as_hierarchy(pairs)
    disk = mc.plot.coordinates(tree, center=center) @ [1, 1j]
    bulk = disk[[label.startswith("bulk") for label in tree.labels]]
    assert np.count_nonzero(np.histogram(np.angle(bulk), 36, (-np.pi, np.pi))[0]) > 24
    assert written(mc.plot.embedding(tree, center=center)) >= set(tree.children("bulk"))


def test_many_roots_and_their_children_stay_off_the_rim():
    pairs = [pair for at in range(200) for pair in branches(f"r{at}", 5 + at % 40)]
    forest = mc.hierarchies.as_hierarchy(pairs)
    radii = np.hypot(*mc.plot.coordinates(forest).T)
    assert np.median(radii[forest.index.rows(forest.roots)]) < 0.85 and 0.85 < radii.max() < 0.95


@pytest.mark.parametrize("kind", ["fan", "further parents"])
def test_a_mass_of_links_stays_pale(kind):
    pairs = branches("top", 1500) if kind == "fan" else branches("top", 6, 12, 20)
    if kind == "further parents":
        leaves = [child for child, _ in pairs if child.count(".") == 3]
        pairs += [(leaf, leaves[at - 700].rpartition(".")[0]) for at, leaf in enumerate(leaves)]
    figure = mc.plot.embedding(mc.hierarchies.as_hierarchy(pairs), labels=False, opacity=0)
    FigureCanvasAgg(figure).draw()
    assert (np.asarray(figure.canvas.buffer_rgba())[..., 0] < 190).mean() < 0.03


def test_long_names_are_written_whole_and_endless_ones_are_cut():
    names = [f"Non-convulsive status epilepticus {x} coma" for x in ("with", "without")]
    names.append("s__Ruminococcusflavefaciens")
    tree = mc.hierarchies.as_hierarchy([(name, "top") for name in [*names, "word " * 500]])
    (cut,) = written(mc.plot.embedding(tree)) ^ {*names, "top"}
    assert cut.endswith("…") and len(cut) < 150


def test_terms_read_by_id_are_written_by_name(tmp_path):
    (tmp_path / "terms.obo").write_text(
        "[Term]\nid: X:1\nname: all\n\n[Term]\nid: X:2\nname: $a_$\nis_a: X:1\n\n"
        "[Term]\nid: X:3\nis_a: X:1\n"
    )
    terms, plane = mc.hierarchies.read(tmp_path / "terms.obo"), mc.Space("H2")
    points, labels = plane.random_points(3, seed=0), terms.labels[::-1]
    fit = mc.Embedding(plane, points, labels, horizons=np.ones(3))
    for drawn in [(terms,), (fit, terms), (mc.Embedding(plane, points, labels), terms)]:
        assert written(mc.plot.embedding(*drawn)) >= {"all", "$a_$", "X:3"}
        assert written(mc.plot.embedding(*drawn, labels=["X:2"])) & {"all", "$a_$"} == {"$a_$"}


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
