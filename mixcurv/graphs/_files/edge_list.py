"""Reading a file with one edge in each row, and what only a file can get wrong."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np

from mixcurv.graphs._edges import SIDES, EdgeList, split_sides
from mixcurv.graphs._files.header import find_header, usual_width
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.sheet import FileSheet
from mixcurv.graphs._files.table import Table
from mixcurv.graphs._tables.edges import choose_columns, gather_edges
from mixcurv.graphs._tables.numbers import brief, is_number
from mixcurv.graphs._tables.sheet import TELLING_COUNT, Sheet

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")


def konect_kind(table: Table) -> str | None:
    """Give ``sym``, ``asym`` or ``bip`` for a file from KONECT."""
    found = _KONECT.match(table.comments[0][1]) if table.comments else None
    return found[1] if found else None


def read_edge_list(table: Table, request: Request) -> Reading:
    sheet = FileSheet(table, request, *find_header(table, request))
    columns, kind = request.columns, konect_kind(table)
    if sheet.names is None:
        _check_title(table, sheet.width)
    if sheet.width < 2 and columns is None:
        raise ValueError(
            f"{sheet.locate(0)}: an edge needs two cells, and most rows have one; pass their "
            'delimiter, such as delimiter="|", or format="condensed" for a list of distances'
        )
    if columns is None and sheet.names is None and kind:  # whose fourth column is a time
        columns = (0, 1, 2)[: sheet.width]
    picks = choose_columns(sheet, columns, request.weights, request.bipartite, _no_matrix(table))
    is_confirmed = request.header is not None or request.columns is not None
    used = picks[:2] if request.weights == "ignore" else picks
    edges, doubt = gather_edges(sheet, used, is_confirmed, request.weights), ""
    _check_quotes(edges, sheet)
    if request.comments is None and table.comments:
        _check_comments(table, sheet, picks, edges)
    if not is_confirmed and sheet.names is None:
        _check_counts_line(table, edges)
        if len(edges.tails) > 1 and min(edges.tails[1:].min(), edges.heads[1:].min()) > 1:
            names = " and ".join(map(brief, sheet.top[0][:2]))
            doubt = f"{names} appear only in {sheet.locate(0)}; if it is a header, pass header=True"
    if kind == "bip":  # each side is numbered from 1
        edges = split_sides(edges, SIDES, always=True)
        edges.labels = [" ".join(label) for label in edges.labels]  # type: ignore[arg-type]
    roles = sheet.roles(source=used[:1], target=used[1:2], weight=used[2:])
    return Reading(replace(edges, is_directed=kind == "asym"), f"an edge list; {roles}", doubt)


def _check_title(table: Table, width: int) -> None:
    """Refuse lone cells above a table with no header: each is a title, or half an edge."""
    titles = list(takewhile(lambda row: sum(map(bool, row[1])) == 1, table.sample))
    if titles and width > 1 and len(titles) < len(table.sample):
        raise ValueError(
            f"line {titles[0][0]} has one cell, so an endpoint is empty; if it is a title, pass "
            f"skip={titles[-1][0]}"
        )


def _no_matrix(table: Table) -> str:
    width = usual_width(table.sample)
    odd = next((row for row in table.sample[1:] if len(row[1]) != width), None)
    return (
        "Nor is the table a distance matrix, which is square with a zero diagonal: it has "
        f"{len(table.lines):,} rows of {width:,} cells"
        + (f", but line {odd[0]} has {len(odd[1]):,}" if odd else "")
        + '. Distances from labelled rows to other labelled columns need weights="measured"'
    )


def _check_quotes(edges: EdgeList, sheet: Sheet) -> None:
    labels: list[str] = edges.labels  # type: ignore[assignment]
    for node in (node for node, label in enumerate(labels) if "\n" in label):
        row = ((edges.tails == node) | (edges.heads == node)).argmax()
        raise ValueError(
            f"{sheet.locate(row)}: the label {brief(labels[node])} runs over several lines; is a "
            "quotation mark unmatched?"
        )
    first, second = (labels * 2)[:2]
    if first[0] + second[-1] in ("()", "[]") and second[-1] not in first:
        raise ValueError(f"{sheet.locate(0)}: the edge is in brackets; write it without them")


def _check_comments(table: Table, sheet: Sheet, picks: list[int], edges: EdgeList) -> None:
    """Refuse a comment that may as well be an edge, such as one from a hashtag."""
    if all(is_number(str(label)) for label in edges.labels):
        return
    for line, text in table.comments:
        if text[1:2] in " \t#%!" or len(cells := table.split(text)) != sheet.width:
            continue
        source, _, *weight = (cells[column] for column in picks)
        is_header = sheet.names is not None and cells[1:] == sheet.names[1:]
        if all(map(is_number, weight)) and not is_header:
            raise ValueError(
                f"line {line} may be a comment, or an edge from {brief(source)}; pass "
                f'comments="{text[0]}" to skip such lines, or comments="" to read them'
            )


def _check_counts_line(table: Table, edges: EdgeList) -> None:
    """Refuse a first row that gives the number of nodes and of edges below it."""
    line, cells = table.sample[0]
    n_edges = len(edges.tails) - 1
    if (n_edges < TELLING_COUNT and cells[0] != cells[1]) or cells[-1] != str(n_edges):
        return
    n_nodes = len(np.union1d(edges.tails[1:], edges.heads[1:]))  # and some may have no edge
    if len({*cells[:-1]}) == 1 and cells[0] in map(str, range(n_nodes, 2 * n_nodes)):
        raise ValueError(
            f"line {line} may count the nodes and edges below it; pass skip={line} if so, or "
            "header=False if it is an edge"
        )
