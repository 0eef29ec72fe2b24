import networkx as nx
import numpy as np
import pytest

import mixcurv as mc


@pytest.mark.parametrize(
    ("method", "graph", "dim"),
    [
        ("tree", nx.path_graph(1), 2),
        ("tree", nx.random_labeled_tree(13, seed=0), 3),
        ("tree", nx.star_graph(133), 2),
        ("hanging_trees", mc.graphs.ring_of_trees(3), 2),
        ("min_distance", nx.house_x_graph(), 2),
    ],
)
def test_rows_of_a_construction_match_the_cpu(method, graph, dim):
    result = getattr(mc.constructions, method)(graph, dim=dim)
    sources = [len(result) - 1, 0]
    np.testing.assert_allclose(
        result.distances(sources, device="cuda"), result.distances(sources), rtol=1e-12
    )
