"""Files that hold a hierarchy: tables of children and parents, OBO and Newick."""

import io
import re

import numpy as np

from mixcurv._checks import warn
from mixcurv._labels import pair_ends
from mixcurv.graphs._files.libraries import parsing, tree_arcs
from mixcurv.graphs._files.names import are_twin_names, find_child_and_parent, find_named_ends
from mixcurv.graphs._files.numbers import is_number
from mixcurv.graphs._files.request import Reading, Request, names_or_ids
from mixcurv.graphs._files.table import read_table, trim
from mixcurv.graphs._hierarchy import Arrows, Hierarchy, from_pairs

_NO_PARENT = "", "NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N"


def read_obo(request: Request, names: bool = False) -> Reading:
    """Read the is-a links between terms that are not obsolete."""
    import obonet

    # The library logs a complaint if an ontology has no name.
    text = request.text if "\nontology:" in request.text else f"ontology: none\n{request.text}"
    with parsing("OBO"):
        network = obonet.read_obo(io.StringIO(text))
    links = [(child, parent) for child, parent, kind in network.edges if kind == "is_a"]
    if not links:
        raise ValueError("cannot be read as OBO: no term has an is_a line")
    hierarchy = from_pairs(*pair_ends(links), "up", known=network)
    if names:
        given = [network.nodes[term].get("name") for term in hierarchy.labels]
        full = [f"{name} ({term})" for name, term in zip(given, hierarchy.labels, strict=True)]
        hierarchy.labels = names_or_ids(given, full)
    return Reading(hierarchy, "OBO")


def read_rooted_tree(request: Request) -> Reading:
    labels, children, parents, lengths, layout = tree_arcs(request)
    if lengths is not None and not (np.isfinite(lengths) & (lengths >= 0)).all():
        warn("the branch lengths were left out, since some are negative or not finite")
        lengths = None
    return Reading(Hierarchy(labels, children, parents, lengths), layout)


def read_parent_table(request: Request, arrows: Arrows) -> Reading:
    table = read_table(request)
    rows = [(line, cells) for line, raw in table.rows() if (cells := trim(raw))]
    top, roles = rows[0][1], find_child_and_parent(rows[0][1])
    has_header = request.header
    if has_header is None:
        ends = {cell for _, cells in rows[1:] for cell in cells[:2]}
        is_known = roles or find_named_ends(top) or (len(top) > 1 and are_twin_names(*top[:2]))
        is_above_numbers = len(ends) > 1 and all(map(is_number, ends - {*_NO_PARENT}))
        has_header = not ends & {*top[:2]} and bool(
            is_known or (is_above_numbers and not any(map(is_number, top)))
        )
    if has_header and roles:
        arrows = "up"
    elif wide := next((row for row in rows[has_header:] if len(row[1]) > 2), None):
        if len(wide[1]) > 3 or not is_number(wide[1][2]) or (has_header and not top[0]):
            raise ValueError(
                f"line {wide[0]} has {len(wide[1])} cells, so which are the child and the parent? "
                "Name those columns child and parent, or pass delimiter= or skip="
            )
        warn("the third column was left out; a hierarchy's links have no weights")
    child, parent = roles if has_header and roles else (0, 1)
    width = max(child, parent) + 1
    padded = [cells + [""] * width for _, cells in rows[has_header:]]
    sides = [[cells[column] for cells in padded] for column in (child, parent)]
    lower, upper = sides if arrows == "up" else sides[::-1]
    known = set(lower)

    def as_parent(cell: str) -> str:
        # pandas writes a column of whole numbers with a gap in it as floats.
        whole = re.sub(r"^(\d+)\.0$", r"\1", cell)
        spellings = [name for name in (cell, whole) if name in known]
        return spellings[0] if spellings else "" if cell in _NO_PARENT else cell

    upper[:] = map(as_parent, upper)
    if not any(upper):
        raise ValueError("no line has both a child and a parent; pass the delimiter=")
    return Reading(from_pairs(sides[0], sides[1], arrows), "children and parents")
