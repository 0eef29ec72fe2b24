"""Sarkar's construction for rooted trees, kept edge by edge."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from mixcurv._checks import require_memory
from mixcurv._kernels.backend import Backend, select_backend
from mixcurv._kernels.cpu.trees import pair_distance, place_frames
from mixcurv._kernels.trees import DIRECTION, Trees
from mixcurv._types import FloatArray, IntArray
from mixcurv.constructions._directions import (
    MOST_AXES,
    mirrors_of,
    shortest_safe_edge,
    spread_directions,
)
from mixcurv.geometry._frames import ROUNDING, row_norms

# Each node's parent, which is negative at the root, and the length of the edge to it.
RootedTree: TypeAlias = tuple[IntArray, FloatArray]

_EXTREME = 1e100  # lengths and scales within this factor of 1 can be squared safely
_NEGLIGIBLE_DECAY = 200.0  # e^(−length) is 0 from here on, since subnormal numbers are slow
_ACCURACY = 1e-6  # relative, of distances between ordinary coordinates
_FURTHEST_LEAF = 300.0  # radii from the origin


@dataclass(frozen=True, eq=False)
class Forest:
    """One tree for each hyperbolic factor: the fields of `Trees` that are saved."""

    parents: IntArray
    lengths: FloatArray
    headings: IntArray
    directions: FloatArray
    places: IntArray
    scales: FloatArray

    @cached_property
    def _trees(self) -> Trees:
        decays = np.exp(-np.minimum(self.lengths, _NEGLIGIBLE_DECAY))
        decays[self.lengths > _NEGLIGIBLE_DECAY] = 0
        mirrors = mirrors_of(self.directions)
        return Trees(
            self.parents, self.lengths, decays, self.headings, self.directions, mirrors,
            self.places, self.scales,
        )  # fmt: skip

    def distance(self, a: int, b: int) -> float:
        seen = np.empty((2, DIRECTION + self.directions.shape[1]))
        return float(pair_distance(self._trees, a, b, seen))

    def distances(self, backend: Backend, sources: IntArray) -> FloatArray:
        out = np.empty((len(sources), self.places.shape[1]))
        backend.kernels("trees").distance_rows(backend, self._trees, sources, out)
        return out

    def only(self, tree: int) -> "Forest":
        """Give one of the trees, with its nodes as its labels."""
        row = slice(tree, tree + 1)
        nodes = np.arange(self.parents.shape[1], dtype=np.int32)[None]
        tables = self.parents[row], self.lengths[row], self.headings[row]
        return Forest(*tables, self.directions, nodes, self.scales[row])

    def why_inaccurate(self, tree: int) -> str | None:
        """Say why float64 coordinates cannot hold a tree, or give None when they can."""
        radii = self.only(tree).distances(select_backend(), np.zeros(1, np.int64))[0]
        radii *= self.scales[tree]
        parents, lengths = self.parents[tree, 1:], self.lengths[tree, 1:]
        # Rounding shifts a node by e^radius roundings, which matters in proportion to how short
        # and how crowded its edges are.
        errors = radii[parents] + np.log(ROUNDING * np.bincount(parents)[parents] / lengths)
        if radii.max() > _FURTHEST_LEAF or errors.max(initial=-np.inf) > np.log(_ACCURACY):
            return (
                f"nodes lie up to {radii.max():,.3g} radii from the origin, where float64 "
                f"coordinates cannot keep distances to {_ACCURACY:g} of their size"
            )
        return None

    def points(self, tree: int) -> FloatArray:
        """Give each label's point of the hyperboloid, with the root at the origin."""
        n_nodes, width = self.parents.shape[1], 1 + self.directions.shape[1]
        require_memory(8.0 * n_nodes * width**2, "these coordinates", "use a smaller dim")
        frames = np.empty((n_nodes, width, width))
        frames[0] = np.eye(width)
        directions = self.directions[self.headings[tree]]
        place_frames(
            self.parents[tree], self.lengths[tree], directions, mirrors_of(directions), frames
        )
        return frames[self.places[tree], :, 0]

    def visible_share(self, tree: int) -> float:
        """Give the factor on the edges at which the branches of a typical node just stay apart."""
        parents, lengths = self.parents[tree, 1:], self.lengths[tree, 1:]
        if not len(parents):
            return 1.0
        degree = max(3, np.exp(np.log(np.bincount(parents)[parents] + 1).mean()))
        return min(1.0, 2 * np.arccosh(1 / np.sin(np.pi / degree)) / lengths.mean())

    def check(self, n_labels: int) -> None:
        """Refuse tables from a file that would send the kernels out of bounds."""
        n_trees, n_nodes = self.parents.shape
        if not (
            self.lengths.shape == self.headings.shape == self.parents.shape
            and (self.places.shape, self.scales.shape) == ((n_trees, n_labels), (n_trees,))
            and (self.parents[:, 0] == -1).all()
            and (self.parents[:, 1:] >= 0).all()
            and (self.parents < np.arange(n_nodes)).all()
            and (np.diff(self.parents) >= 0).all()
            and 0 <= self.headings.min() <= self.headings.max() < len(self.directions)
            and 0 <= self.places.min() <= self.places.max() < n_nodes
            and self.directions.ndim == 2
            and np.allclose(row_norms(self.directions), 1)
            and _is_moderate(self.lengths[:, 1:])
            and _is_moderate(self.scales)
        ):
            raise ValueError("its tables do not describe trees")


def _is_moderate(values: FloatArray) -> bool:
    return bool(((values > 1 / _EXTREME) & (values < _EXTREME)).all())


class _Fans:
    """One table of directions, to which each degree that is met adds its own rows."""

    def __init__(self, epsilon: float, dim: int) -> None:
        self._epsilon, self._dim = epsilon, min(dim, MOST_AXES)
        self._known: dict[int, tuple[int, float]] = {}
        self.tables: list[FloatArray] = []

    def look_up(self, degrees: IntArray) -> tuple[IntArray, FloatArray]:
        """Give for each degree the first row of its directions, and its shortest safe edge."""
        first_rows, edges = np.empty(degrees.max() + 1, np.int32), np.empty(degrees.max() + 1)
        for degree in np.flatnonzero(np.bincount(degrees)).tolist():
            if degree not in self._known:
                directions, angle = spread_directions(degree, self._dim)
                first_row = sum(map(len, self.tables))
                self._known[degree] = first_row, shortest_safe_edge(angle, self._epsilon)
                self.tables.append(directions)
            first_rows[degree], edges[degree] = self._known[degree]
        return first_rows[degrees], edges[degrees]


def _breadth_first(parents: IntArray) -> IntArray:
    children = np.flatnonzero(parents >= 0)
    arcs = np.ones(len(children)), (parents[children], children)
    downward = csr_array(arcs, shape=(len(parents), len(parents)))
    return breadth_first_order(downward, parents.argmin(), return_predecessors=False)


def _lay_out(
    given_parents: IntArray, given_lengths: FloatArray, nodes: IntArray, fans: _Fans
) -> tuple[IntArray, FloatArray, IntArray, IntArray, float]:
    order = _breadth_first(given_parents)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    parents, lengths = ranks[given_parents[order[1:]]], given_lengths[order[1:]]
    n_children = np.bincount(parents, minlength=len(order))
    first_rows, safe_edges = fans.look_up(n_children + (np.arange(len(order)) > 0))
    elder_siblings = np.arange(len(parents)) - (np.cumsum(n_children) - n_children)[parents]
    # Below the root, a node's first direction is taken by the edge to its own parent.
    headings = (first_rows[parents] + elder_siblings + (parents > 0)).astype(np.int32)
    with np.errstate(over="ignore"):
        needed = (np.maximum(safe_edges[1:], safe_edges[parents]) / lengths).max(initial=0.0)
        scale = needed or 1 / (lengths.sum() or 1.0)  # a path is exact at any scale
        lengths = lengths * scale
    if not _is_moderate(np.append(lengths, scale)):
        raise ValueError(
            "the scaled edges are past the range of float64; raise epsilon, or bring the edge "
            "lengths nearer to each other and to 1"
        )
    parents, lengths = np.insert(parents, 0, -1), np.insert(lengths, 0, 0)
    return parents, lengths, np.insert(headings, 0, 0), ranks[nodes], scale


def plant(trees: Iterable[RootedTree], nodes: IntArray, epsilon: float, dim: int) -> Forest:
    """Lay out trees, each at the least scale that keeps its bound. ``nodes`` has each label's."""
    fans = _Fans(epsilon, dim)
    rows = [_lay_out(*tree, nodes, fans) for tree in trees]
    parents, lengths, headings, places, scales = map(np.array, zip(*rows, strict=True))
    return Forest(parents, lengths, headings, np.vstack(fans.tables), places, scales)
