"""Making a `Hierarchy` of whatever holds one."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from mixcurv._checks import check_choice
from mixcurv._labels import as_label_list, column_values, is_table, pair_ends
from mixcurv._types import FloatArray
from mixcurv.graphs._finish import describe
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._hierarchy import Arrows, Hierarchy, from_pairs
from mixcurv.graphs._readers import read_hierarchy
from mixcurv.graphs._tables.lineages import link_lines, split_codes, split_paths
from mixcurv.graphs._tables.names import find_child_and_parent, find_ends
from mixcurv.graphs._tables.relations import (
    Relations,
    is_known_relation,
    relation_name,
    wanted_relations,
)
from mixcurv.graphs._tables.sheet import Columns, Frame, check_columns
from mixcurv.graphs._tables.taxonomy import read_taxonomy


def as_hierarchy(
    data: Any,
    *,
    arrows: Arrows = "up",
    columns: Columns = None,
    relations: Relations = None,
    features: Any = None,
) -> Hierarchy:
    """Make a `Hierarchy` of pairs, a dict, a table, a directed graph, a linkage matrix or a path.

    Parameters
    ----------
    data
        A pair is a child and its parent, and a dict gives each child's parent or a list of them.
        A parent of None or NaN marks a root. A list of strings holds paths from the root, or codes.
        In SciPy's linkage matrix the n leaves are labelled 0 to n − 1, and the clusters from n on.
    arrows : {"up", "down"}
        ``"down"`` if pairs and arcs lead from parent to child.
    columns, relations
        As in `read`. A DataFrame's index may hold the children. A multigraph's keys may be
        relations, as obonet makes them.
    features
        As in `as_graph`.

    Examples
    --------
    >>> import networkx as nx
    >>> mc.hierarchies.as_hierarchy(nx.bfs_tree(nx.star_graph(3), 0), arrows="down")
    Hierarchy(4 nodes, 3 links, 1 root(s))
    """
    check_choice("arrows", arrows, ("up", "down"))
    check_columns(columns)
    if isinstance(data, str | os.PathLike):
        found = read_hierarchy(data, arrows=arrows, columns=columns, relations=relations)
    elif _holds_distances(data):
        raise ValueError(
            "a distance matrix has no parents; pass (child, parent) pairs, or cluster it first, as "
            "with scipy.cluster.hierarchy.linkage(scipy.spatial.distance.squareform(matrix))"
        )
    elif is_table(data):
        found = read_taxonomy(Frame(data, has_index=True), columns, arrows, relations)[0]
    elif columns is not None:
        raise ValueError("columns is an option for tables")
    elif hasattr(data, "is_directed") and data.is_directed():
        found = _from_network(data, arrows, relations)
    elif relations is not None:
        raise ValueError("relations is an option for ontologies, tables and multigraphs")
    else:
        found = data if isinstance(data, Hierarchy) else _from_plain(data, arrows)
    return describe(found, features)


def _from_network(data: Any, arrows: Arrows, relations: Relations) -> Hierarchy:
    if hasattr(data, "get_edgelist"):  # igraph
        data = data.to_networkx(vertex_attr_hashable="name")
    arcs = list(data.edges)
    if relations is not None or any(is_known_relation(key) for arc in arcs for key in arc[2:]):
        wanted = wanted_relations(relations)
        arcs = [arc for arc in arcs if arc[2:] and relation_name(arc[2]) in wanted]
        if not arcs:
            raise ValueError(f"no arc has a key among {sorted(wanted)}; choose with relations=")
    return from_pairs(*pair_ends(arc[:2] for arc in arcs), arrows, known=data)


def _from_plain(data: Any, arrows: Arrows) -> Hierarchy:
    if isinstance(data, Graph) or hasattr(data, "is_directed") or hasattr(data, "tocoo"):
        raise ValueError(
            f"a hierarchy needs direction, and this {type(data).__name__} has none; pass (child, "
            "parent) pairs or a DiGraph, or read a file with mc.hierarchies.read"
        )
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] != 2:
        if data.shape[1] != 4:
            raise ValueError(
                f"an array of shape {data.shape} is no hierarchy; pass (child, parent) pairs, or "
                "a linkage matrix from scipy.cluster.hierarchy"
            )
        return _from_linkage(data.astype(float))
    is_series = hasattr(data, "iloc") and not all(isinstance(x, tuple) for x in data)
    if is_series and _holds_paths(data):
        return read_taxonomy(Frame(data.to_frame("path"), has_index=True), ["path"], "up", None)[0]
    if isinstance(data, Mapping) or is_series:
        data = [(a, b) for a, given in data.items() for b in _listed(a, given) or [a]]
    if (data := as_label_list(data)) and all(isinstance(x, str) for x in data):
        lines = split_paths(data)
        if not (links := link_lines(lines) if lines else split_codes(data)):
            raise TypeError(
                "expected (child, parent) pairs, paths such as 'Home > Kitchen' that share their "
                f"first steps, or codes that extend each other, but found {data[0]!r:.60}"
            )
        return from_pairs(*links, "up")
    return from_pairs(*pair_ends(data), arrows)


def _holds_paths(series: Any) -> bool:
    texts = [x for x in series if isinstance(x, str)]
    return (
        len(texts) == len(series)
        and series.index.isin(texts).sum() == 0
        and bool(split_paths(texts))
    )


def _listed(key: Any, value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        raise ValueError(f"{key!r} maps to a dict; give each child's parents, or pairs")
    is_several = isinstance(value, tuple) and not isinstance(key, tuple)
    return list(value) if is_several or isinstance(value, list | set | frozenset) else [value]


def _from_linkage(merges: FloatArray) -> Hierarchy:
    from scipy.cluster.hierarchy import is_valid_linkage

    is_valid_linkage(merges, throw=True, name="data")
    n_leaves, children = len(merges) + 1, merges[:, :2].astype(int).ravel()
    parents = np.arange(n_leaves, 2 * n_leaves - 1).repeat(2)
    heights = np.r_[np.zeros(n_leaves), merges[:, 2]]
    lengths = abs(heights[parents] - heights[children])
    return Hierarchy(list(range(len(heights))), children, parents, lengths)


def _holds_distances(data: Any) -> bool:
    if not (is_table(data) or isinstance(data, np.ndarray | list)) or len(data) < 3:
        return False
    first = data.columns if is_table(data) else data[0]
    if not hasattr(first, "__len__") or isinstance(first, str) or len(first) != len(data):
        return False
    cells = np.asarray(data, object)
    return cells.ndim == 2 and {*map(str, cells.diagonal())} <= {"0", "0.0"}


def named_ends(pairs: Any) -> tuple[list[Any], list[Any]]:
    """Give the two ends of some pairs that are asked about. A table's header may name them."""
    if not is_table(pairs) or not len(pairs):
        return pair_ends(pairs)
    names = (frame := Frame(pairs)).names or [""] * frame.width
    if not (ends := find_child_and_parent(names) or find_ends(names)) and len(names) != 2:
        raise ValueError(f"which two of the columns {names} hold the pairs? Pass only those")
    firsts, seconds = (as_label_list(column_values(frame.series[end])) for end in ends or (0, 1))
    return firsts, seconds
