import networkx as nx
import pytest
from graph_views import edges_of

import mixcurv as mc


def pairs(network):
    return {tuple(sorted(edge)): 1 for edge in network.edges}


@pytest.mark.parametrize("n", [3, 40])
def test_a_cycle_is_that_of_networkx(n):
    assert edges_of(mc.graphs.cycle(n)) == pairs(nx.cycle_graph(n))


@pytest.mark.parametrize(("branching", "depth"), [(1, 5), (2, 0), (2, 4), (3, 3)])
def test_a_tree_is_that_of_networkx(branching, depth):
    graph, expected = mc.graphs.tree(branching, depth), nx.balanced_tree(branching, depth)
    assert (graph.labels, edges_of(graph)) == (list(expected), pairs(expected))


@pytest.mark.parametrize(("ring", "branching", "depth"), [(10, 2, 1), (3, 3, 2), (4, 2, 0)])
def test_a_ring_of_trees_hangs_one_tree_from_each_node(ring, branching, depth):
    expected = nx.cycle_graph(ring)
    for node in range(ring):
        root = len(expected)
        expected = nx.disjoint_union(expected, nx.balanced_tree(branching, depth))
        expected.add_edge(node, root)
    assert edges_of(mc.graphs.ring_of_trees(ring, branching, depth)) == pairs(expected)


@pytest.mark.parametrize(
    ("make", "arguments", "error"),
    [
        (mc.graphs.cycle, [2], ValueError),
        (mc.graphs.cycle, [3.5], TypeError),
        (mc.graphs.cycle, [10**13], MemoryError),
        (mc.graphs.tree, [0], ValueError),
        (mc.graphs.tree, [10, 10**9], MemoryError),
        (mc.graphs.ring_of_trees, [10**13], MemoryError),
    ],
)
def test_impossible_sizes_are_refused(make, arguments, error):
    with pytest.raises(error, match=r"must be|would need"):
        make(*arguments)
