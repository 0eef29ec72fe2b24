"""Files that hold a hierarchy as a table, or as paths."""

import re
from dataclasses import replace

from mixcurv.graphs._files.header import find_header
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.sheet import FileSheet
from mixcurv.graphs._files.table import SPACES, Table, read_table
from mixcurv.graphs._hierarchy import Arrows
from mixcurv.graphs._tables.lineages import MARKS, split_paths
from mixcurv.graphs._tables.taxonomy import read_taxonomy

_ARROW = re.compile(" [-=]?> ")
_NUMBERED_PATH = re.compile(r"^\d+ - ")  # as in Google's product taxonomy


def _as_paths(table: Table, request: Request) -> Table:
    """Leave lines whole where spaces and commas only lie within their steps."""
    lines = table.lines[: len(table.sample)]
    rows = [cells for _, cells in table.rows(0, len(lines))]
    if table.delimiter == "\t" or (table.delimiter != SPACES and min(map(len, rows)) > 1):
        return table
    has_arrows = 2 * sum(bool(_ARROW.search(line)) for line in lines) >= len(lines)
    is_cut = len({*map(len, rows[1:])}) > 1 or any(x in MARKS for row in rows for x in row)
    steps = [_NUMBERED_PATH.sub("", line) for line in lines]
    if not (has_arrows or (is_cut and table.delimiter != ";" and split_paths(steps))):
        return table
    table = read_table(replace(request, delimiter="\t"))  # so that a # may lie within a step
    whole = (_NUMBERED_PATH.sub("", line).replace("\t", " ") for line in table.lines)
    return Table(list(whole), table.numbers, "\t")


def read_taxonomy_table(request: Request, arrows: Arrows) -> Reading:
    table = read_table(request)
    if table.lines[0].endswith("\t|"):  # NCBI's dumps
        cells = (line.removesuffix("\t|").split("\t|\t") for line in table.lines)
        kept = max((x + 1 for x in request.columns or (1,) if isinstance(x, int)), default=2)
        table = Table(["\t".join(row[:kept]) for row in cells], table.numbers, "\t")
        request = replace(request, header=False, columns=request.columns or (0, 1))
    elif request.delimiter is None:
        table = _as_paths(table, request)
    first_row, names, width = find_header(table, request, is_ragged=True)
    if names is None:
        width = max(len(cells) for _, cells in table.rows())
    sheet = FileSheet(table, request, first_row, names, width, is_ragged=True)
    hierarchy, roles = read_taxonomy(sheet, request.columns, arrows, request.relations)
    return Reading(hierarchy, f"a hierarchy; {roles}")
