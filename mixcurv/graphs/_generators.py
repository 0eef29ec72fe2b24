"""The small graphs whose geometry is known."""

import numpy as np

from mixcurv._checks import check_count, require_memory
from mixcurv._types import IntArray
from mixcurv.graphs._edges import EdgeList, graph_from_edges
from mixcurv.graphs._graph import Graph

_BYTES_PER_NODE = 200.0


def _numbered_graph(n_nodes: int, tails: IntArray, heads: IntArray) -> Graph:
    return graph_from_edges(EdgeList(list(range(n_nodes)), tails, heads))


def _tree_size(branching: int, depth: int, copies: int = 1) -> int:
    branching, depth = check_count("branching", branching), check_count("depth", depth, 0)
    levels = min(depth, 64) + 1  # any deeper tree that branches is refused just the same
    size = depth + 1 if branching == 1 else (branching**levels - 1) // (branching - 1)
    require_memory(_BYTES_PER_NODE * min(size * copies, 2**100), "this graph", "make it smaller")
    return size


def cycle(n_nodes: int) -> Graph:
    """Make a cycle, which a circle holds exactly.

    Examples
    --------
    >>> mc.graphs.cycle(40)
    Graph(40 nodes, 40 edges)
    """
    require_memory(_BYTES_PER_NODE * check_count("n_nodes", n_nodes, 3), "this cycle", "shorten it")
    nodes = np.arange(n_nodes)
    return _numbered_graph(n_nodes, nodes, np.roll(nodes, -1))


def tree(branching: int = 3, depth: int = 3) -> Graph:
    """Make a balanced tree, numbered level by level from its root 0.

    Examples
    --------
    >>> mc.graphs.tree(branching=3, depth=3)
    Graph(40 nodes, 39 edges)
    """
    children = np.arange(1, _tree_size(branching, depth))
    return _numbered_graph(len(children) + 1, (children - 1) // branching, children)


def ring_of_trees(ring: int = 10, branching: int = 2, depth: int = 1) -> Graph:
    """Make a cycle of ``ring`` nodes, each with a balanced tree hung from it by one edge.

    The cycle's nodes come first. The defaults give the counts of Gu et al.'s Table 1.

    Examples
    --------
    >>> mc.graphs.ring_of_trees()
    Graph(40 nodes, 40 edges)
    """
    size = _tree_size(branching, depth, check_count("ring", ring, 3))
    base, children = np.arange(ring), np.arange(1, size)
    roots = ring + size * base
    tails = [base, base, (roots[:, None] + (children - 1) // branching).ravel()]
    heads = [np.roll(base, -1), roots, (roots[:, None] + children).ravel()]
    return _numbered_graph(ring * (size + 1), np.concatenate(tails), np.concatenate(heads))
