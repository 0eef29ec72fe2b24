"""Trees in the hyperbolic plane, kept edge by edge so that no depth costs them their accuracy."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._hierarchy import Hierarchy

REACH = 25.0  # radii; further nodes are pulled in, to where coordinates still work
_SHORTEST_EDGE = 0.9  # radii; half that for an only child, so that a long trunk takes little room
_GROWTH = 0.75  # a branch's room is this power of its size, so that small ones stay in sight
# Half the angle of a node's wedge: a leaf's, which leaves room for a name; the most that an edge
# grows to give; and the most that a node takes when there is room to spare.
_LEAF_WEDGE, _FULL_WEDGE, _WIDEST_WEDGE = 0.25, 1.8, 2.9


@dataclass(frozen=True)
class PlaneTree:
    """Nodes in breadth-first order. In its own frame, a node has its parent straight behind it."""

    parents: IntArray  # −1 for the root, which is node 0
    lengths: FloatArray  # of the edge from the parent, in radii
    angles: FloatArray  # of that edge, in the parent's frame
    places: IntArray  # each label's node

    def points(self, row: int | None) -> FloatArray:
        """Give each label's point of the hyperboloid, in the frame of one label or of the root."""
        steps, turns = np.tanh(np.minimum(self.lengths, REACH) / 2), np.exp(1j * self.angles)
        count, node = len(steps), 0 if row is None else int(self.places[row])
        disk, headings = np.zeros(count, complex), np.ones(count, complex)
        is_done = np.arange(count) == node

        def step(start: IntArray | int, end: IntArray | int, offset: FloatArray) -> None:
            ahead = headings[start] * offset
            divisor = 1 + disk[start].conj() * ahead
            disk[end] = (ahead + disk[start]) / divisor
            headings[end] = headings[start] * divisor.conj() / divisor

        while (above := int(self.parents[node])) >= 0:
            step(node, above, -steps[node])
            headings[above] /= turns[node]
            is_done[node := above] = True
        for level in _levels(self.parents):
            level = level[~is_done[level]]
            step(self.parents[level], level, steps[level] * turns[level])
            headings[level] *= turns[level]
        disk = disk[self.places]
        disk /= np.maximum(abs(disk) / np.tanh(REACH / 2), 1)
        spatial = 2 * disk / (1 - abs(disk) ** 2)
        return np.column_stack([np.hypot(1, abs(spatial)), spatial.real, spatial.imag])


def _levels(parents: IntArray) -> list[IntArray]:
    """Give the nodes at each depth below the root."""
    levels, start = list[IntArray](), 1
    while start < len(parents):
        levels.append(np.arange(start, start := int(np.searchsorted(parents, start))))
    return levels


def _middles(parents: IntArray, shares: FloatArray) -> FloatArray:
    """Lay siblings' shares end to end, and give the middle of each, from −1 to 1."""
    ends = np.cumsum(shares)
    starts = (ends - shares)[np.searchsorted(parents, parents)]
    return (2 * (ends - starts) - shares) / np.bincount(parents, shares)[parents] - 1


def fan_evenly(parents: IntArray, lengths: FloatArray, places: IntArray) -> PlaneTree:
    """Give all the edges at a node equal angles, as Sarkar's construction does."""
    above = parents[1:]
    n_children = np.bincount(above)[above]
    angles = np.pi * _middles(above, np.ones(len(above))) * n_children / (n_children + (above > 0))
    return PlaneTree(parents, lengths, np.r_[0, angles], places)


def lay_out(hierarchy: Hierarchy) -> PlaneTree:
    """Give each subtree a wedge of its own, after Lamping and Rao, so that no two edges cross.

    At distance d along the middle of a wedge ±α, its sides end at ±β, where tan(β/2) = eᵈ tan(α/2).
    Siblings share their parent's wedge by size, and each edge grows until its share has opened
    wide enough. So large branches lie near their parent, and small ones further out.
    """
    parents, places = _spanning_tree(hierarchy)
    count, levels = len(parents), _levels(parents)
    sizes = np.ones(count)
    for level in reversed(levels):
        np.add.at(sizes, parents[level], sizes[level])
    weights = sizes**_GROWTH
    totals = np.bincount(parents[1:], weights[1:], count)
    wanted = np.tan(np.minimum(_LEAF_WEDGE * weights, _FULL_WEDGE) / 2)
    lengths, wedges = np.zeros(count), np.full(count, np.pi)
    for level in levels:
        shares = weights[level] / totals[parents[level]]
        given = np.tan(wedges[parents[level]] * shares / 2)
        shortest = _SHORTEST_EDGE * (1 - shares / 2)
        lengths[level] = np.maximum(np.log(wanted[level] / given), shortest)
        wedges[level] = np.minimum(2 * np.arctan(np.exp(lengths[level]) * given), _WIDEST_WEDGE)
    angles = -wedges[parents[1:]] * _middles(parents[1:], weights[1:])
    return PlaneTree(parents, lengths, np.r_[0, angles], places)


def _spanning_tree(hierarchy: Hierarchy) -> tuple[IntArray, IntArray]:
    """Hang each node from its most particular parent, and several roots from a nameless one."""
    count = hierarchy.n_nodes
    chosen = hierarchy.deepest_parents % (count + 1)
    roots = np.flatnonzero(chosen == count)
    downward = csr_array((np.ones(count), (chosen, np.arange(count))), (count + 1, count + 1))
    top = roots[0] if len(roots) == 1 else count
    order = breadth_first_order(downward, top, return_predecessors=False)
    ranks = np.zeros(count + 1, np.int64)
    ranks[order] = np.arange(len(order))
    return np.r_[-1, ranks[chosen[order[1:]]]], ranks[:count]
