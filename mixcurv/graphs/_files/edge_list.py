"""Reading a table with one edge in each row."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import compress, count, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._edges import SIDES, EdgeList
from mixcurv.graphs._files.columns import (
    COLUMNS_ADVICE,
    TELLING_COUNT,
    Layout,
    find_layout,
    konect_kind,
)
from mixcurv.graphs._files.names import MISSING, words_for_no_parent
from mixcurv.graphs._files.numbers import NumberReader, brief, is_number
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.table import SPACES, Row, Table, trim

_BATCH_ROWS = 2**11  # few enough that their cells stay in the cache
_WEIGHT_ADVICE = 'weights="ignore" leaves the weights out'
_WHOLE_FLOAT = re.compile(r"-?\d+[.,]0+|\d(?:\.\d+)?e\+\d\d")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


class Edges(NamedTuple):
    labels: list[str]
    ends: IntArray  # a row for each edge
    values: FloatArray | None
    lines: "array[int]"


def read_edge_list(table: Table, request: Request) -> Reading:
    layout = find_layout(table, request)
    edges = gather_edges(table, layout, request)
    if layout.parent is not None:
        is_link = edges.ends[:, 0] != edges.ends[:, 1]
        values = None if edges.values is None else edges.values[is_link]
        lines = array("q", compress(edges.lines, is_link))
        edges = Edges(edges.labels, edges.ends[is_link], values, lines)
    doubt = ""
    if request.header is None and request.columns is None and layout.parent is None:
        _check_strays(edges, layout.columns)
        if layout.names is None:
            _check_counts_line(table, edges)
            doubt = doubt_first_edge(edges)
    first, second = (layout.names[at] for at in layout.columns[:2]) if layout.names else SIDES
    graph = EdgeList(
        list(edges.labels), edges.ends[:, 0], edges.ends[:, 1], edges.values,
        lambda edge: f"line {edges.lines[edge]}", (first, second), konect_kind(table) == "asym",
    )  # fmt: skip
    if konect_kind(table) == "bip":
        graph.sides = np.array([label.startswith(SIDES[1]) for label in edges.labels])
    if layout.names is None:
        return Reading(graph, "an edge list with no header", doubt)
    used = ", ".join(repr(layout.names[column]) for column in layout.columns)
    return Reading(graph, f"an edge list with the columns {used}")


def gather_edges(table: Table, layout: Layout, request: Request) -> Edges:
    """Give an edge for each row. That of a root leads to itself."""
    edges = _merge_floats(_gather(table, layout, request))
    _check_labels(edges, layout)
    _check_spellings(edges)
    if request.comments is None and table.comments:
        _check_comments(table, layout, edges)
    return edges


def _gather(table: Table, layout: Layout, request: Request) -> Edges:
    columns = layout.columns[:2] if request.weights == "ignore" else layout.columns
    pick, width, step = itemgetter(*columns), layout.width, len(columns)
    index: defaultdict[str, int] = defaultdict(count().__next__)
    numbers = NumberReader(request.decimal, table.delimiter)
    ends, values, lines = [], [], array("q")
    bipartite = konect_kind(table) == "bip"
    rows: Iterator[Row] = islice(table.rows(), layout.first_row, None)
    rows = rows if layout.parent is None else _loop_roots(table, layout, layout.parent)
    while True:
        picked: list[str] = []
        start = len(lines)
        for line, cells in islice(rows, _BATCH_ROWS):
            if len(cells) != width:
                cells = _fit_row(line, cells, table, layout, request)
            picked += pick(cells)
            lines.append(line)
        if not picked:
            break
        if step == 3:
            locate = lambda at, start=start: f"line {lines[start + at]}"  # noqa: E731
            values.append(numbers.read(picked[2::3], locate, _WEIGHT_ADVICE))
            del picked[2::3]
        if bipartite:  # KONECT numbers each side from 1
            picked = [f"{SIDES[at % 2]} {name}" for at, name in enumerate(picked)]
        ends.append(np.array(itemgetter(*map(str.strip, picked))(index), np.int32))
    given = np.concatenate(values) if values else None
    return Edges(list(index), np.concatenate(ends).reshape(-1, 2), given, lines)


def _loop_roots(table: Table, layout: Layout, parent: int) -> Iterator[Row]:
    """Make a row with no parent a loop."""
    child = sum(layout.columns[:2]) - parent
    children = (cell.strip() for _, cells in table.rows() for cell in cells[child : child + 1])
    gaps = words_for_no_parent(children)
    for line, cells in islice(table.rows(), layout.first_row, None):
        if child < len(cells) and "".join(cells[parent : parent + 1]).strip() in gaps:
            cells = [cells[child] if at in (child, parent) else "1" for at in range(layout.width)]
        yield line, cells


def _merge_floats(edges: Edges) -> Edges:
    """Read 2.0 and 1e+05 as 2 and 100000, where a column of ids has passed through floats."""
    if all(map(str.isdecimal, edges.labels)):
        return edges
    whole = []
    for label in edges.labels:
        if _WHOLE_FLOAT.fullmatch(label) and (number := Decimal(label.replace(",", "."))) == int(
            number
        ):
            whole.append(str(int(number)))
        elif re.fullmatch(r"0|-?[1-9]\d*", label):
            whole.append(label)
        else:
            return edges
    index: defaultdict[str, int] = defaultdict(count().__next__)
    rows = np.array([index[label] for label in whole], np.int32)
    is_merged = len(index) < len(whole)
    return edges._replace(labels=list(index), ends=rows[edges.ends]) if is_merged else edges


def _fit_row(
    line: int, raw: list[str], table: Table, layout: Layout, request: Request
) -> list[str]:
    """Pad a row whose length is unusual, where that cannot put a cell in the wrong column."""
    cells = trim(raw)
    if len(cells) == layout.width:
        return cells
    harmless = len(cells) < layout.width and layout.names and table.delimiter != SPACES
    if harmless or (request.columns is not None and layout.names is None):
        return cells + [""] * (layout.width - len(cells))
    if len(cells) > layout.width:
        advice = f"quote labels that hold the delimiter, or {COLUMNS_ADVICE}"
    else:
        advice = "fill in what is missing, or start a remark with #"
    if "\xa0" in "".join(cells):
        advice = f"replace any no-break space that separates cells, {advice}"
    if line == table.sample[0][0]:
        advice += f"; if it is a title or a count, pass skip={line}"
    raise ValueError(
        f"line {line} has {len(cells)} cell(s) where others have {layout.width}; {advice}"
    )


def _first_line(edges: Edges, node: int) -> int:
    return edges.lines[int((edges.ends == node).any(axis=1).argmax())]


def _check_labels(edges: Edges, layout: Layout) -> None:
    for node, label in enumerate(edges.labels):
        if not label:
            raise ValueError(
                f"line {_first_line(edges, node)}: an endpoint is empty; only a column called "
                "parent may have gaps, so remove a row of totals or remarks"
            )
        if "\n" in label:
            raise ValueError(
                f"line {_first_line(edges, node)}: the label {brief(label)} runs over several "
                "lines; is a quotation mark unmatched?"
            )
    first, second = (edges.labels * 2)[:2]
    if first[0] + second[-1] in ("()", "[]") and second[-1] not in first:
        raise ValueError(f"line {edges.lines[0]}: the edge is in brackets; write it without them")
    header = [layout.names[column] for column in layout.columns[:2]] if layout.names else []
    if header and all(name in edges.labels for name in header):
        nodes = [edges.labels.index(name) for name in header]
        repeats = (edges.ends == nodes).all(axis=1)
        if np.isin(edges.ends, nodes).sum() == 2 * repeats.sum():
            raise ValueError(f"line {edges.lines[int(repeats.argmax())]} repeats the header")


def _check_spellings(edges: Edges) -> None:
    """Warn of two labels that differ only in encoding, letter case or a final full stop."""
    firsts: dict[str, int] = {}
    for node, label in enumerate(edges.labels):
        plain = label
        if not label.isascii():
            plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", label))
        if label[:-2].isdecimal():
            plain = plain.removesuffix(".0")
        elif len(plain) > 2:  # short labels, like a and A, are told apart by their case
            plain = plain.casefold().removesuffix(".")
        if (first := firsts.setdefault(plain, node)) != node:
            warn(
                f"line {_first_line(edges, node)}: {label[:40]!a} and {edges.labels[first][:40]!a} "
                "became two nodes; if they are the same node, spell it one way"
            )
            return


def _check_comments(table: Table, layout: Layout, edges: Edges) -> None:
    """Refuse a comment that may as well be an edge, such as one from a hashtag."""
    if all(map(is_number, edges.labels)):
        return
    for line, text in table.comments:
        if text[1:2] in " \t#%!" or len(cells := table.split(text)) != layout.width:
            continue
        source, _, *weight = (cells[column] for column in layout.columns)
        is_header = layout.names is not None and cells[1:] == layout.names[1:]
        if all(map(is_number, weight)) and not is_header:
            raise ValueError(
                f"line {line} may be a comment, or an edge from {brief(source)}; pass "
                f'comments="{text[0]}" to skip such lines, or comments="" to read them'
            )


def _check_strays(edges: Edges, columns: tuple[int, ...]) -> None:
    """Warn of a label that stands for no value, or of a word or two among numbered nodes."""
    strays = list(islice((label for label in edges.labels if not label[-1].isdigit()), 3))
    is_odd = len(strays) < 3 and sum(map(str.isdigit, edges.labels)) >= TELLING_COUNT
    doubts = dict.fromkeys(strays * is_odd, "the others are numbers")
    for label in sorted(MISSING.intersection(edges.labels)):
        if not (edges.ends == edges.labels.index(label)).any(axis=0).all():
            doubts[label] = "it may stand for a missing value"
    for label, doubt in islice(doubts.items(), 1):
        warn(
            f"line {_first_line(edges, edges.labels.index(label))}: {brief(label)} was read as a "
            f"node, though {doubt}; remove the line if it is no edge, or pass "
            f"columns={columns} to confirm"
        )


def _check_counts_line(table: Table, edges: Edges) -> None:
    """Refuse a first row that gives the number of nodes and of edges below it."""
    line, cells = table.sample[0]
    n_edges = len(edges.ends) - 1
    if (n_edges < TELLING_COUNT and cells[0] != cells[1]) or cells[-1] != str(n_edges):
        return
    n_nodes = len(np.unique(edges.ends[1:]))  # to which some with no edge may be added
    if len({*cells[:-1]}) == 1 and cells[0] in map(str, range(n_nodes, 2 * n_nodes)):
        raise ValueError(
            f"line {line} may count the nodes and edges below it; pass skip={line} if so, or "
            "header=False if it is an edge"
        )


def doubt_first_edge(edges: Edges) -> str:
    """Say so if the first row stands alone, as a header of unknown names over text would."""
    if len(edges.ends) < 2 or edges.ends[1:].min() < 2:
        return ""
    names = " and ".join(map(brief, edges.labels[:2]))
    return f"{names} appear only in line {edges.lines[0]}; if it is a header, pass header=True"
