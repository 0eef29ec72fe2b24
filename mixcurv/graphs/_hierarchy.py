"""Graphs whose edges lead from a child to a parent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mixcurv._checks import warn
from mixcurv._kernels.cpu.ancestry import find_depths, gather_ancestors
from mixcurv._labels import as_label_list
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._descriptions import from_texts
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._sources import Edges, Source, symmetric_adjacency
from mixcurv.graphs._tables.names import is_missing

Arrows: TypeAlias = Literal["up", "down"]

MAX_ANCESTOR_PAIRS = 150_000_000


class Hierarchy(Graph):
    """A `Graph` that knows which end of each edge is the parent.

    A node may have several parents, and there may be several roots. A link that a chain of others
    implies is dropped, so a transitive closure gives the same hierarchy as its direct links.

    Examples
    --------
    >>> kinds = mc.hierarchies.as_hierarchy([("dog", "mammal"), ("mammal", "animal")])
    >>> kinds.roots, kinds.parents("dog"), kinds.ancestors("dog")
    (['animal'], ['mammal'], ['mammal', 'animal'])
    """

    names: list[str] | None = None  #: :meta private:

    def __init__(
        self, labels: list[Label], children: Any, parents: Any, lengths: FloatArray | None = None
    ) -> None:
        if not labels:
            raise ValueError("the hierarchy has no nodes")
        shape = len(labels), len(labels)
        children, parents = np.asarray(children, np.int32), np.asarray(parents, np.int32)
        links = csr_array((children != parents, (children, parents)), shape)
        links.eliminate_zeros()
        _refuse_cycles(links, labels)
        self.depths, self.parent_links, self.ancestor_links = _closure(links)
        is_direct = self.parent_links[children, parents] if len(children) else []
        lengths = np.ones(len(children)) if lengths is None else lengths
        edges = children[is_direct], parents[is_direct], lengths[is_direct]
        super().__init__(labels, Edges(symmetric_adjacency(len(labels), *edges)))
        self.arrows, self.sides = self.parent_links, None

    def __repr__(self) -> str:
        sizes = f"{self.n_nodes:,} nodes, {self.n_edges:,} links, {len(self.roots):,} root(s)"
        return f"Hierarchy({sizes})"

    @property
    def roots(self) -> list[Label]:
        """The labels that have no parent."""
        return [self.labels[row] for row in np.flatnonzero(np.diff(self.parent_links.indptr) == 0)]

    def parents(self, label: Label) -> list[Label]:
        """Give a node's direct parents."""
        return [self.labels[row] for row in self.parent_links[[self.index[label]]].indices]

    def ancestors(self, label: Label) -> list[Label]:
        """Give all a node's ancestors, each before its own."""
        return self._by_depth(self.ancestor_links[[self.index[label]]].indices, -1)

    def children(self, label: Label) -> list[Label]:
        """Give a node's direct children."""
        return [self.labels[row] for row in self._child_links[[self.index[label]]].indices]

    def descendants(self, label: Label) -> list[Label]:
        """Give all a node's descendants, each before its own."""
        return self._by_depth(self.descendant_links[[self.index[label]]].indices, 1)

    def depth(self, label: Label) -> int:
        """Count the links on the longest way from a node to a root."""
        return int(self.depths[self.index[label]])

    def common_ancestors(self, a: Label, b: Label) -> list[Label]:
        """Give the nodes that are, or lie above, both of these, the deepest first.

        Examples
        --------
        >>> kinds = mc.hierarchies.as_hierarchy({"dog": "pet", "cat": "pet", "pet": "animal"})
        >>> kinds.common_ancestors("dog", "cat"), kinds.common_ancestors("dog", "pet")
        (['pet', 'animal'], ['pet', 'animal'])
        """
        lines = (np.r_[row, self.ancestor_links[[row]].indices] for row in self.index.rows([a, b]))
        return self._by_depth(np.intersect1d(*lines), -1)

    def label_by_name(self) -> None:
        """Put names in place of ids. One that is shared keeps its id. :meta private:"""
        counts = Counter([*self.labels, *(names := self.names or [""] * self.n_nodes)])
        pairs = zip(names, self.labels, strict=True)
        self.labels = [
            f"{x} ({own})" if x and x != own and counts[x] > 1 else x or own for x, own in pairs
        ]
        vars(self).pop("index", None)

    def _by_depth(self, rows: IntArray, sign: int) -> list[Label]:
        return [self.labels[row] for row in rows[np.lexsort((rows, sign * self.depths[rows]))]]

    @cached_property
    def _child_links(self) -> csr_array:
        return self.parent_links.T.tocsr()

    @cached_property
    def descendant_links(self) -> csr_array:
        """:meta private:"""
        return self.ancestor_links.T.tocsr()

    @cached_property
    def deepest_parents(self) -> IntArray:
        """Each node's row of one, or −1. :meta private:"""
        lower, upper = self.parent_links.tocoo().coords
        found, order = np.full(self.n_nodes, -1), np.lexsort((-upper, self.depths[upper]))
        found[lower[order]] = upper[order]  # the last of each node's stays
        return found

    @cached_property
    def features(self) -> Any:
        """Those of its names, unless it was given others. :meta private:"""
        return self.names and from_texts(self.names, ())

    def rebuilt(self, rows: IntArray, source: Source) -> "Hierarchy":
        """:meta private:"""
        children, parents = self.parent_links[rows][:, rows].tocoo().coords
        lengths = source.adjacency[children, parents] if len(children) else None
        kept = Hierarchy([self.labels[row] for row in rows.tolist()], children, parents, lengths)
        kept.names = self.names and [self.names[row] for row in rows.tolist()]
        kept.features = None if self.features is None else self.features[rows]
        return kept

    def with_nodes(self, labels: list[Label]) -> "Hierarchy":
        """:meta private:"""
        children, parents = self.parent_links.tocoo().coords
        lengths = self.adjacency[children, parents] if len(children) else None
        grown = Hierarchy([*self.labels, *labels], children, parents, lengths)
        grown.names = self.names and [*self.names, *[""] * len(labels)]
        grown.features = self.padded_features(len(labels))
        return grown


def _refuse_cycles(links: csr_array, labels: list[Label]) -> None:
    count, groups = connected_components(links, connection="strong")
    if count == len(labels):
        return
    group, seen = np.bincount(groups).argmax(), dict[int, int]()
    node = int((groups == group).argmax())
    while node not in seen:
        seen[node], parents = len(seen), links.indices[links.indptr[node] : links.indptr[node + 1]]
        node = int(parents[groups[parents] == group][0])
    cycle = [repr(labels[row]) for row in [*list(seen)[seen[node] :], node]]
    shown = cycle if len(cycle) <= 12 else [*cycle[:10], "…", cycle[-1]]
    raise ValueError(f"a hierarchy has no cycle, but this one has {' → '.join(shown)}")


def _closure(links: csr_array) -> tuple[IntArray, csr_array, csr_array]:
    """Give the depths, the direct links and the links to all ancestors."""
    count, downward = links.shape[0], links.T.tocsr()
    order, depths = np.empty(count, np.int32), np.zeros(count, np.int64)
    below = downward.indptr.astype(np.int64), downward.indices.astype(np.int32)
    find_depths(*below, np.diff(links.indptr).astype(np.int64), order, depths)
    order = np.argsort(depths, kind="stable").astype(np.int32)
    ordered, rows = links[order][:, order].sorted_indices(), np.argsort(order)
    starts, marks = np.zeros(count + 1, np.int64), np.full(count, -1, np.int32)
    found = np.empty(min(count * (count - 1) // 2, MAX_ANCESTOR_PAIRS), np.int32)
    above = ordered.indptr.astype(np.int64), ordered.indices.astype(np.int32)
    if not gather_ancestors(*above, starts, found, marks, ordered.data):
        raise ValueError(
            f"the hierarchy has over {MAX_ANCESTOR_PAIRS:,} (node, ancestor) pairs, which is "
            "the limit; embed it as a plain graph"
        )
    ordered.eliminate_zeros()
    parts = np.ones(starts[-1], bool), found[: starts[-1]], starts.astype(np.int32)
    direct, closure = (
        x[rows][:, rows].sorted_indices() for x in (ordered, csr_array(parts, links.shape))
    )
    return depths, direct, closure


def from_pairs(
    children: Sequence[Label], parents: Sequence[Any], arrows: Arrows, known: Iterable[Label] = ()
) -> Hierarchy:
    """Link labels. A parent that is missing, or is the child itself, marks a root."""
    if arrows == "down":
        children, parents = parents, children
    if (
        empty := next((at for at, end in enumerate(children) if is_missing(end)), None)
    ) is not None:
        raise ValueError(
            f'the child of {parents[empty]!r} is missing; if parents come first, pass arrows="down"'
        )
    pairs = [(a, a if is_missing(b) else b) for a, b in zip(children, parents, strict=True)]
    ends = [label for pair in pairs for label in pair]
    # Children first, since a column with gaps has its whole numbers as floats.
    spelling = {label: label for label in reversed([*known, *children, *ends])}
    index = {spelling[label]: row for row, label in enumerate(dict.fromkeys([*known, *ends]))}
    rows: IntArray = np.array([index[label] for label in ends], int).reshape(-1, 2)
    lower, upper = rows[rows[:, 0] != rows[:, 1]].T
    hierarchy = Hierarchy(as_label_list(index), lower, upper)
    n_roots, n_leaves = len(np.setdiff1d(upper, lower)), len(np.setdiff1d(lower, upper))
    if n_roots > 1.5 * n_leaves + 1:
        warn(
            f"the hierarchy has {n_roots:,} roots and only {n_leaves:,} leaves, so its arrows seem "
            f'to point the wrong way; if so, pass arrows="{"down" if arrows == "up" else "up"}"'
        )
    return hierarchy
