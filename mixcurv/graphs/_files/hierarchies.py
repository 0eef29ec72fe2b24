"""Files that hold a hierarchy: tables of children and parents, and Newick."""

import numpy as np

from mixcurv._checks import warn
from mixcurv.graphs._files.columns import Layout, find_column, find_header
from mixcurv.graphs._files.edge_list import doubt_first_edge, gather_edges
from mixcurv.graphs._files.names import find_child_and_parent, find_ends
from mixcurv.graphs._files.newick import read_branches
from mixcurv.graphs._files.numbers import brief, is_number
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.table import read_table
from mixcurv.graphs._hierarchy import Arrows, Hierarchy, from_pairs


def read_rooted_tree(request: Request) -> Reading:
    labels, children, parents, lengths, layout = read_branches(request)
    if lengths is not None and not np.isfinite(lengths).all():
        warn("the branch lengths were left out, since some are not finite")
        lengths = None
    return Reading(Hierarchy(labels, children, parents, lengths), layout)


def read_parent_table(request: Request, arrows: Arrows) -> Reading:
    table = read_table(request)
    first_row, names, width = find_header(table, request)
    chosen = [find_column(column, names, width) for column in request.columns or ()]
    if len(chosen) > 2:
        raise ValueError("columns takes the child's and the parent's; links have no weights")
    roles = (chosen[0], chosen[1]) if chosen else find_child_and_parent(names or [])
    ends = roles or find_ends(names or [])
    if not ends and width > 2:
        line, cells = next(row for row in table.sample[first_row:] if len(row[1]) > 2)
        if width > 3 or not is_number(cells[2]) or (names and not names[0]):
            raise ValueError(
                f"line {line} has {len(cells)} cells, so which are the child and the parent? "
                "Name them in columns=, the child first, or pass delimiter= or skip="
            )
        warn("the third column was left out; a hierarchy's links have no weights")
    arrows = "up" if roles else arrows
    ends = ends or (0, 1)
    layout = Layout(first_row, max(width, 2), names, ends, parent=ends[arrows == "up"])
    edges = gather_edges(table, layout, request)
    linked = edges.ends[edges.ends[:, 0] != edges.ends[:, 1]]
    if not len(linked):
        raise ValueError("no line has both a child and a parent; pass the delimiter=")
    if names is None and request.header is None and (doubt := doubt_first_edge(edges)):
        warn(doubt)
    if len(lone := np.setdiff1d(edges.ends, linked)):
        first = brief(edges.labels[lone[0]])
        warn(f"{len(lone):,} node(s) have neither a parent nor a child, such as {first}")
    sides = ([edges.labels[row] for row in side] for side in edges.ends.T.tolist())
    return Reading(from_pairs(next(sides), next(sides), arrows), "children and parents")
