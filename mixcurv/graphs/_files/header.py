"""The rules that find the header of a file of edges, or of a hierarchy."""

import re
from collections import Counter
from collections.abc import Sequence

from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.table import SPACES, Row, Table
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import is_number
from mixcurv.graphs._tables.sheet import is_numeric

_HEADER_ADVICE = "pass header=True if it names the columns, or header=False if it is an edge"
_MAX_TITLE_ROWS = 10
_MAX_JUDGED_COLUMNS = 100


def find_header(
    table: Table, request: Request, is_ragged: bool = False
) -> tuple[int, list[str] | None, int]:
    """Give the first row of edges, the names above it if there are any, and the table's width."""
    if table.names:
        return 0, table.names, len(table.names)
    first_row, names = _find_names(table, request, is_ragged)
    if not table.sample[first_row:]:
        raise ValueError(
            "the file has a header and no edges; if that is an edge, pass header=False"
        )
    width = usual_width(table.sample[first_row:])
    if names and first_row and not (is_ragged and width < len(names)):
        names = _align_header(table, first_row, names, width)
    return first_row, names, len(names) if names else width


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _is_numeric(rows: Sequence[Row], column: int) -> bool:
    return is_numeric([cells for _, cells in rows], column)


def commented_names(table: Table) -> list[str]:
    """Split the comment just above the data, where SNAP, STRING, QIIME and NumPy write names."""
    remarks = [x for line, x in table.comments if line < table.numbers[0] and re.search(r"\w", x)]
    return table.split(remarks[-1].lstrip(remarks[-1][0]).lstrip(" ")) if remarks else []


def _find_names(table: Table, request: Request, is_ragged: bool) -> tuple[int, list[str] | None]:
    rows = table.sample
    if request.header is False or not rows:
        return 0, None
    wanted = {name.casefold() for name in request.columns or () if isinstance(name, str)}

    def is_wanted(cells: list[str]) -> bool:
        return bool(wanted) and wanted <= set(map(str.casefold, cells))

    for at, (line, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        is_certain = known.find_named_ends(cells) or is_wanted(cells)
        roles = [cells[x] for x in known.find_parents(cells)]
        roles += filter(known.is_relation_name, cells)
        has_role = bool(roles)
        if is_ragged and len(cells) >= usual_width(rows):
            has_title = any(map(known.is_text_name, cells[1:])) and not re.search(r"\d", cells[0])
            has_role = has_role or (has_title and not at) or known.are_level_names(cells)
        if not (is_certain or (cells[1:] and has_role)):
            continue
        above = [sum(map(bool, title)) for _, title in rows[:at]]
        # Among many names, one may well be a term too.
        telling = cells[:3] + roles
        recurs = not {cell for _, row in rows[at + 1 :] for cell in row[:2]}.isdisjoint(telling)
        is_on_top = all(filled == 1 for filled in above) or len(cells) not in above
        if is_on_top and (is_certain or not recurs):
            return at + 1, cells
        if is_certain and not recurs and not request.header:
            raise ValueError(
                f"line {line} looks like a header, with rows above it; pass skip={line - 1} "
                "to start there, or header=False if it is an edge"
            )
    names = commented_names(table)
    is_commented = len(names) == usual_width(rows) > 1 and bool(known.find_ends(names))
    if table.delimiter == SPACES and known.find_child_and_parent(names):  # as in "parent table"
        is_commented &= bool(known.find_named_ends(names)) or known.is_id_name(names[0])
    if is_wanted(names) and len(names) >= usual_width(rows):
        return 0, names
    if wanted or (request.header and not is_commented) or _is_header(rows[0], rows[1:]):
        return 1, rows[0][1]
    return 0, names if is_commented else None


def _is_header(first: Row, body: Sequence[Row]) -> bool:
    """Judge a first row that does not name a source and a target."""
    line, cells = first
    if not body or len(cells) < 2:
        return False
    nodes = {cell for _, row in body for cell in row[:2]}
    recurs = not nodes.isdisjoint(cells[:2])
    shared = range(min(usual_width(body), len(cells), _MAX_JUDGED_COLUMNS))
    numeric = [at for at in shared if _is_numeric(body, at)]
    text_above = [at for at in numeric if not (cells[at] in known.MISSING or is_number(cells[at]))]
    all_text = not any(map(is_number, cells))
    counted = list(map(str, range(len(cells))))  # as pandas names columns
    if known.find_named_weights(cells[2:]):
        return True
    if not cells[0]:  # the corner above row numbers, or else an empty endpoint
        return len(cells) > 2 and 0 in numeric and (all_text or cells[1:] == counted[:-1])
    if cells == counted:
        return not recurs and min(numeric, default=2) > 1
    if text_above and not recurs and all_text:
        return True
    if numeric[:2] == [0, 1] and any(at < 2 and cells[at] not in nodes for at in text_above):
        raise ValueError(f"line {line} has both text and numbers above numbers; {_HEADER_ADVICE}")
    if recurs or not (ends := known.find_ends(cells)):
        return False
    # Nodes may be called v1 and v2, or u and v, but then so are others.
    nodes = {row[end] for _, row in body for end in ends if end < len(row)}
    if known.stem(cells[ends[0]]) is None:
        return not any(len(node) == 1 and node.isalpha() for node in nodes)
    return not any(known.are_in_series(cells[ends[0]], node) for node in nodes)


def _align_header(table: Table, first_row: int, names: list[str], width: int) -> list[str]:
    """Give a name to every column, or refuse a header that does not go with its rows."""
    body = table.sample[first_row:]
    if width == len(names) or (width < len(names) and table.delimiter != SPACES):
        return names
    line = table.sample[first_row - 1][0]
    # R leaves out the name above its row numbers. They are quoted, or else only text in the
    # third column shows that it is no weight.
    numbers = [cells[0] for _, cells in body]
    counted = all(map(str.isdigit, numbers)) and len(set(numbers)) == len(numbers)
    from_r = table.lines[first_row].startswith('"') or not _is_numeric(body, 2)
    if width == len(names) + 1 > 2 and counted and from_r:
        return ["", *names]
    raise ValueError(
        f"line {line} has {len(names)} cell(s) and the rows below have {width}; name every "
        f"column and quote labels that hold the delimiter, or pass skip={line} to leave it out"
    )
