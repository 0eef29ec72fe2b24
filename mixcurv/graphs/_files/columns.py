"""The rules that find an edge list's header, and say which column means what."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from mixcurv._checks import warn
from mixcurv.graphs._files import names as known
from mixcurv.graphs._files.numbers import brief, is_number
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.table import SPACES, Row, Table

COLUMNS_ADVICE = "pass the source, the target and any weight as columns=(0, 1) or columns=(0, 1, 2)"
_HEADER_ADVICE = "pass header=True if it names the columns, or header=False if it is an edge"
_MAX_TITLE_ROWS = 10
_MAX_JUDGED_COLUMNS = 100
_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")


@dataclass(frozen=True)
class Layout:
    first_row: int  # of the table's rows, the first that is an edge
    width: int
    names: list[str] | None
    columns: tuple[int, ...]  # source, target and perhaps weight


def konect_kind(table: Table) -> str | None:
    """Give ``sym``, ``asym`` or ``bip`` for a file from KONECT."""
    found = _KONECT.match(table.comments[0][1]) if table.comments else None
    return found[1] if found else None


def find_layout(table: Table, request: Request) -> Layout:
    first_row, names = _find_header(table, request)
    body = table.sample[first_row:]
    if not body:
        raise ValueError(
            "the file has a header and no edges; if that is an edge, pass header=False"
        )
    width = _usual_width(body)
    if names is None and first_row == 0 and request.header is None:
        names = _find_commented_header(table, width)
    if names is None:
        _check_title(table, width)
    else:
        names = _align_header(table, first_row, names, width)
        width = len(names)
    if request.columns is not None:
        columns = tuple(_find_column(column, names, width) for column in request.columns)
        if len(set(columns)) < len(columns):
            raise ValueError(f"columns must differ from each other, unlike {request.columns}")
    elif width < 2:
        raise ValueError(
            f"line {body[0][0]}: an edge needs two cells, and most rows have one; pass their "
            'delimiter, such as delimiter="|", or format="condensed" for a list of distances'
        )
    elif names is None:
        columns = _choose_by_position(table, width)
    else:
        columns = _choose_by_name(table, body, names, request)
    return Layout(first_row, width, names, columns)


def _usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _is_numeric(rows: Sequence[Row], column: int) -> bool:
    filled = [cells[column] for _, cells in rows if column < len(cells) and cells[column]]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _find_header(table: Table, request: Request) -> tuple[int, list[str] | None]:
    """Give the first row of edges, and the names above it if there are any."""
    rows = table.sample
    if request.header is False or not rows:
        return 0, None
    wanted = {name.casefold() for name in request.columns or () if isinstance(name, str)}
    for at, (line, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        if known.find_named_ends(cells) or (wanted and wanted <= set(map(str.casefold, cells))):
            above = [sum(map(bool, title)) for _, title in rows[:at]]
            if all(filled == 1 for filled in above) or len(cells) not in above:
                return at + 1, cells
            nodes = {cell for _, row in rows[at + 1 :] for cell in row[:2]}
            if not nodes.intersection(cells) and not request.header:
                raise ValueError(
                    f"line {line} looks like a header, with rows above it; pass skip={line - 1} "
                    "to start there, or header=False if it is an edge"
                )
    if request.header or wanted or _is_header(rows[0], rows[1:]):
        return 1, rows[0][1]
    return 0, None


def _is_header(first: Row, body: Sequence[Row]) -> bool:
    """Judge a first row that does not name a source and a target."""
    line, cells = first
    if not body or len(cells) < 2:
        return False
    nodes = {cell for _, row in body for cell in row[:2]}
    recurs = not nodes.isdisjoint(cells[:2])
    shared = range(min(_usual_width(body), len(cells), _MAX_JUDGED_COLUMNS))
    numeric = [at for at in shared if _is_numeric(body, at)]
    text_above = [at for at in numeric if cells[at] and not is_number(cells[at])]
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
    if recurs or not known.are_twin_names(*cells[:2]):
        return False
    # Nodes may be called v1 and v2, or u and v, but then so are others.
    if known.stem(cells[0]) is None:
        return not any(len(node) == 1 and node.isalpha() for node in nodes)
    return not any(known.are_in_series(cells[0], node) for node in nodes)


def _check_title(table: Table, width: int) -> None:
    """Refuse lone cells above a table with no header: each is a title, or half an edge."""
    titles = list(takewhile(lambda row: sum(map(bool, row[1])) == 1, table.sample))
    if titles and width > 1 and len(titles) < len(table.sample):
        raise ValueError(
            f"line {titles[0][0]} has one cell, so an endpoint is empty; if it is a title, pass "
            f"skip={titles[-1][0]}"
        )


def _find_commented_header(table: Table, width: int) -> list[str] | None:
    """Find names in the comment just above the data, where SNAP and NumPy write them."""
    above = [text for line, text in table.comments if line < table.numbers[0]]
    if not above:
        return None
    names = table.split(above[-1][1:].lstrip(" "))
    if len(names) != width or width < 2:
        return None
    return names if known.find_named_ends(names) or known.are_twin_names(*names[:2]) else None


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


def _find_column(column: str | int, names: list[str] | None, width: int) -> int:
    if not isinstance(column, str):
        if column >= width:
            raise ValueError(
                f"columns count from 0, and the file has {width}: there is no {column}"
            )
        return column
    folded = [name.casefold() for name in names or ()]
    if names is None or column.casefold() not in folded:
        have = "no header" if names is None else f"the columns {_listed(names)}"
        raise ValueError(f"no column is called {column!r}; the file has {have}")
    return names.index(column) if column in names else folded.index(column.casefold())


def _neither(table: Table, columns: str) -> ValueError:
    width = _usual_width(table.sample)
    size = f"{len(table.lines):,} rows of {width:,} cells"
    odd = next((row for row in table.sample[1:] if len(row[1]) != width), None)
    return ValueError(
        f"cannot tell which of {columns} hold the edges; {COLUMNS_ADVICE}. Nor is the table a "
        f"distance matrix, which is square with a zero diagonal: it has {size}"
        + (f", but line {odd[0]} has {len(odd[1]):,}" if odd else "")
    )


def _choose_by_position(table: Table, width: int) -> tuple[int, ...]:
    if width > 3 and konect_kind(table) is None:  # whose fourth column is a time
        raise _neither(table, f"the {width:,} columns")
    if width > 2 and not _is_numeric(table.sample, 2):
        line, third = next(
            (line, cells[2])
            for line, cells in table.sample
            if cells[2:] and not is_number(cells[2])
        )
        raise ValueError(
            f"line {line}: the third cell, {brief(third)}, is not a number; quote labels that "
            f"hold the delimiter, or {COLUMNS_ADVICE}"
        )
    return (0, 1, 2)[:width]


def _choose_by_name(
    table: Table, body: Sequence[Row], names: list[str], request: Request
) -> tuple[int, ...]:
    weights = known.find_named_weights(names)
    ends = known.find_named_ends(names)
    if ends is None:
        free = [at for at, name in enumerate(names) if at not in weights]
        while len(free) > 2 and known.is_index_name(names[free[0]]):
            free.pop(0)
        first, second, third = ([names[at] for at in free[:3]] + ["", "", ""])[:3]
        # A longer series, like sample1, sample2, sample3, is no pair of ends.
        twins = known.are_twin_names(first, second) and not known.are_in_series(second, third)
        plain = len(free) == 3 and not weights and _is_numeric(body, free[2])
        if plain and not known.is_id_name(names[free[0]]):
            return tuple(free)
        if len(free) != 2 and not twins:
            raise _neither(table, f"the columns {_listed(names)}")
        ends = free[0], free[1]
    if request.weights == "ignore":
        return ends
    for role in (*ends, *weights[:1]):
        if names.count(names[role]) > 1:
            raise ValueError(f"several columns are called {names[role]!r}; {COLUMNS_ADVICE}")
    return ends + _choose_weight(body, names, ends, weights, request.weights is not None)


def _choose_weight(
    body: Sequence[Row], names: list[str], ends: tuple[int, int], named: list[int], wanted: bool
) -> tuple[int, ...]:
    filled = {at for _, cells in body for at, cell in enumerate(cells) if cell}
    found = named or [
        at
        for at, name in enumerate(names)
        if at in filled and at not in ends and _is_numeric(body, at)
        if not (known.is_index_name(name) or known.is_id_name(name))
    ]
    if len(found) == 1 and (named or wanted):
        return (found[0],)
    if found:
        choice = tuple(names[at] for at in (*ends, found[0]))
        advice = f'pass one as in columns={choice}, or weights="ignore" for none'
        listed = _listed([names[at] for at in found])
        if named or wanted:
            raise ValueError(f"any of the columns {listed} may hold the weights; {advice}")
        warn(f"no column is called weight, so the numbers under {listed} were left out; {advice}")
    return ()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(brief, names[:8])) + (", …" if len(names) > 8 else "")
