"""DIMACS and Pajek, whose headers declare nodes 1 to n.

networkx has a reader for Pajek, but it passes over weights that it cannot parse, merges nodes
with the same name and takes a list of neighbours for one weighted edge.
"""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import Label
from mixcurv.graphs._edges import EdgeList
from mixcurv.graphs._files.request import Reading, Request, names_or_ids, numbered_labels
from mixcurv.graphs._tables.numbers import NumberReader, brief

_VERTEX = re.compile(r'\s*(\S+)\s*(?:"([^"]*)"|(\S*))')
_PAJEK_SECTIONS = ("*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_PAJEK_TITLES = ("*network", "*description", "*title")
_PAJEK_IGNORED = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


class _NumberedEdges:
    def __init__(self, line: int, count: str) -> None:
        if not (count.isdecimal() and len(count) < 19):
            raise ValueError(f"line {line}: {brief(count)} is not a number of nodes")
        self.n_nodes = int(count)
        self.ends, self.lines = array("q"), array("q")
        self.values: list[str] = []
        self.n_unweighted = 0

    def row(self, line: int, node: str) -> int:
        if not (node.isdecimal() and len(node) < 19 and 0 < (number := int(node)) <= self.n_nodes):
            raise ValueError(f"line {line}: {brief(node)} is not a node from 1 to {self.n_nodes:,}")
        return number - 1

    def add(self, line: int, cells: Sequence[str]) -> None:
        if len(cells) < 2:
            raise ValueError(f"line {line}: an edge needs two nodes")
        self.ends.extend((self.row(line, cells[0]), self.row(line, cells[1])))
        self.values.append(cells[2] if len(cells) > 2 else "1")
        self.n_unweighted += len(cells) == 2
        self.lines.append(line)

    def listed(self, labels: list[Label], request: Request) -> EdgeList:
        def locate(edge: int) -> str:
            return f"line {self.lines[edge]}"

        values = None
        if request.weights != "ignore":
            advice = 'weights="ignore" leaves the weights out'
            values = NumberReader(request.decimal).read(self.values, locate, advice)
            if 0 < self.n_unweighted < len(values):
                warn(f"{self.n_unweighted:,} edge(s) were given weight 1, since they have none")
        tails, heads = np.array(self.ends).reshape(-1, 2).T
        return EdgeList(labels, tails, heads, values, locate)


def read_dimacs(request: Request) -> Reading:
    edges, n_edges, problem = None, 0, ""
    for line, text in enumerate(request.text.split("\n"), 1):
        cells = text.split()
        if not cells or cells[0][0] in "c#%" or cells[0] == "n":
            continue
        if edges is not None:
            cells = cells[cells[0] in ("a", "e") :]
            if problem == "min" and len(cells) == 5:
                del cells[2:4]  # the bounds on the flow, which come before its cost
            if len(cells) > 3 or problem in ("cnf", "hs"):
                raise ValueError(f"line {line}: no edge is read from such a line of 'p {problem}'")
            edges.add(line, cells)
        elif len(cells) == 4 and cells[0] == "p" and cells[3].isdecimal():
            edges, n_edges = _NumberedEdges(line, cells[2]), int(cells[3][:18])
            problem = cells[1]
        else:
            break
    if edges is None:
        raise ValueError("a DIMACS file starts with a line like 'p sp NODES EDGES'")
    # Some files count each edge in both directions and list it once, and some do the opposite.
    if len(edges.lines) not in (n_edges, 2 * n_edges, n_edges / 2):
        raise ValueError(
            f"the header claims {n_edges:,} edges and the file has {len(edges.lines):,}; "
            "is it cut short?"
        )
    labels = numbered_labels(edges.n_nodes, len(edges.ends))
    return Reading(edges.listed(labels, request), "DIMACS")


def read_pajek(request: Request) -> Reading:
    edges, names = None, {}
    section, matrix_row, filled = "", 0, set[str]()
    for line, text in enumerate(request.text.split("\n"), 1):
        cells = text.split()
        if not cells or cells[0][0] in "%#":
            continue
        filled.add(section if cells[0][0] != "*" else "")
        if cells[0][0] == "*":
            if section in _PAJEK_IGNORED and cells[0].lower() == "*vertices":
                continue
            section, matrix_row = cells[0].lower(), 0
            if (
                edges is not None
                and section not in _PAJEK_SECTIONS + _PAJEK_TITLES + _PAJEK_IGNORED
            ):
                raise ValueError(f"line {line}: {brief(cells[0])} is no section of a Pajek file")
            if section == "*vertices":
                if edges is not None:
                    raise ValueError(f"line {line}: a second network starts; save each on its own")
                edges = _NumberedEdges(line, "".join(cells[1:2]))
                # In a two-mode network, the matrix has columns for the second mode alone.
                n_first_mode = edges.row(line, cells[2]) + 1 if len(cells) > 2 else 0
        elif section and section not in _PAJEK_SECTIONS:
            continue
        elif edges is None:
            break
        elif section == "*vertices" and (vertex := _VERTEX.match(text)):
            names[edges.row(line, vertex[1])] = vertex[2] or vertex[3]
        elif section == "*matrix":
            matrix_row += 1
            if len(cells) != edges.n_nodes - n_first_mode:
                raise ValueError(f"line {line}: the matrix needs a number for each vertex")
            for column, cell in enumerate(cells, n_first_mode + 1):
                if cell.strip("0."):
                    edges.add(line, (str(matrix_row), str(column), cell))
        elif section.endswith("list"):
            for neighbor in cells[1:]:
                edges.add(line, (cells[0], neighbor))
        else:  # after perhaps a relation's number, and before perhaps the style of the line
            cells = cells[cells[0].endswith(":") :]
            edges.add(line, cells[:2] if cells[2:3] in (["c"], ["l"], ["p"], ["w"]) else cells)
    if edges is None:
        raise ValueError(
            "a Pajek file starts with '*Vertices N'; for a plain edge list, pass format=\"edges\""
        )
    ids = numbered_labels(edges.n_nodes, len(edges.ends) + len(names))
    labels = names_or_ids([names.get(row) for row in range(edges.n_nodes)], ids)
    found = edges.listed(labels, request)
    found.is_directed = {name for name in filled if name[:5] in ("*arcs", "*edge")} in (
        {"*arcs"},
        {"*arcslist"},
    )
    sides = np.arange(edges.n_nodes) >= n_first_mode
    found.sides = (
        sides if n_first_mode and (sides[found.tails] != sides[found.heads]).all() else None
    )
    return Reading(found, "Pajek")
