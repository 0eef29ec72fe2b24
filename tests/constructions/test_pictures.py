import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import PathCollection

import mixcurv as mc
from mixcurv.plot._subject import choose_subject


def drawn_nodes(ax):
    return next(c for c in ax.collections if isinstance(c, PathCollection)).get_offsets()


@pytest.mark.parametrize("center", [None, 0, 1500, -2999])
def test_a_deep_tree_is_drawn_with_room_between_the_nodes_around_its_centre(center):
    graph = nx.path_graph(3000)
    graph.add_edges_from((node, -node) for node in range(1, 3000))
    (ax,) = mc.plot.embedding(mc.constructions.tree(graph), graph, center=center).axes
    radii = np.hypot(*drawn_nodes(ax).T)
    assert radii.min() < 1e-9 and radii.max() <= 1
    assert 3 <= (radii < 0.9).sum() < 20
    assert "weaker curvature" in ax.get_xlabel()


def test_a_sketch_keeps_the_edges_lengths_and_centres_on_the_label():
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip("abbdd", "bcdef", [1, 2, 3, 4, 5], strict=True))
    built = mc.constructions.tree(mc.as_graph(graph, weights="length"))
    sketch = choose_subject(built, None, "e", wants_points=False).embedding
    np.testing.assert_array_equal(sketch["e"], [1, 0, 0])
    np.testing.assert_allclose([sketch.distance(*edge) for edge in graph.edges], [1, 2, 3, 4, 5])


@pytest.mark.parametrize(("method", "panels"), [("hanging_trees", 2), ("min_distance", 4)])
def test_the_other_constructions_get_a_panel_for_the_base_and_the_first_trees(method, panels):
    graph = mc.graphs.ring_of_trees()
    figure = mc.plot.embedding(getattr(mc.constructions, method)(graph), graph, center=11)
    assert [len(drawn_nodes(ax)) for ax in figure.axes] == [40] * panels
