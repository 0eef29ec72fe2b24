"""The rules that find an edge list's header, and say which column means what."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from numbers import Integral
from typing import TypeAlias

from mixcurv._checks import warn
from mixcurv.graphs._edges import Weights
from mixcurv.graphs._files import names as known
from mixcurv.graphs._files.numbers import brief, is_number
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.table import SPACES, Row, Table

Columns: TypeAlias = Sequence[str | int] | None

# With fewer edges or numbered nodes than this, an oddity is likely to be chance.
TELLING_COUNT = 5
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
    parent: int | None = None  # the column of parents, in which a gap marks a root


def check_columns(columns: Columns) -> None:
    if columns is not None and not (
        isinstance(columns, list | tuple)
        and len(columns) in (2, 3)
        and all(isinstance(c, str) or (isinstance(c, Integral) and int(c) >= 0) for c in columns)
    ):
        raise ValueError(
            "columns must give the source, the target and perhaps the weight, by name or by "
            f"position from 0, not {columns!r}"
        )


def konect_kind(table: Table) -> str | None:
    """Give ``sym``, ``asym`` or ``bip`` for a file from KONECT."""
    found = _KONECT.match(table.comments[0][1]) if table.comments else None
    return found[1] if found else None


def find_layout(table: Table, request: Request) -> Layout:
    first_row, names, width = find_header(table, request)
    body = table.sample[first_row:]
    if names is None:
        _check_title(table, width)
    if width < 2 and request.columns is None:
        raise ValueError(
            f"line {body[0][0]}: an edge needs two cells, and most rows have one; pass their "
            'delimiter, such as delimiter="|", or format="condensed" for a list of distances'
        )
    columns = request.columns
    if columns is None and names is None and konect_kind(table):  # whose fourth column is a time
        columns = (0, 1, 2)[:width]
    chosen = choose_columns(body, names, width, columns, request.weights, _no_matrix(table))
    roles = known.find_child_and_parent(names or [])
    parent = roles[1] if roles and {*roles} == {*chosen[:2]} else None
    return Layout(first_row, width, names, chosen, parent)


def find_header(table: Table, request: Request) -> tuple[int, list[str] | None, int]:
    """Give the first row of edges, the names above it if there are any, and the table's width."""
    if table.names:
        return 0, table.names, len(table.names)
    first_row, names = _find_names(table, request)
    if not table.sample[first_row:]:
        raise ValueError(
            "the file has a header and no edges; if that is an edge, pass header=False"
        )
    width = _usual_width(table.sample[first_row:])
    if names and first_row:
        names = _align_header(table, first_row, names, width)
    return first_row, names, len(names) if names else width


def _usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _is_numeric(rows: Sequence[Row], column: int) -> bool:
    filled = [cells[column] for _, cells in rows if column < len(cells) and cells[column]]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _find_names(table: Table, request: Request) -> tuple[int, list[str] | None]:
    rows = table.sample
    if request.header is False or not rows:
        return 0, None
    wanted = {name.casefold() for name in request.columns or () if isinstance(name, str)}

    def is_wanted(cells: list[str]) -> bool:
        return bool(wanted) and wanted <= set(map(str.casefold, cells))

    for at, (line, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        is_certain = known.find_named_ends(cells) or is_wanted(cells)
        if not (is_certain or known.find_child_and_parent(cells)):
            continue
        above = [sum(map(bool, title)) for _, title in rows[:at]]
        recurs = not {cell for _, row in rows[at + 1 :] for cell in row[:2]}.isdisjoint(cells)
        is_on_top = all(filled == 1 for filled in above) or len(cells) not in above
        if is_on_top and (is_certain or not recurs):
            return at + 1, cells
        if is_certain and not recurs and not request.header:
            raise ValueError(
                f"line {line} looks like a header, with rows above it; pass skip={line - 1} "
                "to start there, or header=False if it is an edge"
            )
    # SNAP, STRING and NumPy write the names in the comment just above the data.
    remarks = [x for line, x in table.comments if line < table.numbers[0] and re.search(r"\w", x)]
    names = table.split(remarks[-1].lstrip(remarks[-1][0]).lstrip(" ")) if remarks else []
    is_commented = len(names) == _usual_width(rows) > 1 and bool(known.find_ends(names))
    if table.delimiter == SPACES and known.find_child_and_parent(names):  # as in "parent table"
        is_commented &= bool(known.find_named_ends(names)) or known.is_id_name(names[0])
    if is_wanted(names) and len(names) >= _usual_width(rows):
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
    shared = range(min(_usual_width(body), len(cells), _MAX_JUDGED_COLUMNS))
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


def _check_title(table: Table, width: int) -> None:
    """Refuse lone cells above a table with no header: each is a title, or half an edge."""
    titles = list(takewhile(lambda row: sum(map(bool, row[1])) == 1, table.sample))
    if titles and width > 1 and len(titles) < len(table.sample):
        raise ValueError(
            f"line {titles[0][0]} has one cell, so an endpoint is empty; if it is a title, pass "
            f"skip={titles[-1][0]}"
        )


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


def find_column(column: str | int, names: list[str] | None, width: int) -> int:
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


def _no_matrix(table: Table) -> str:
    width = _usual_width(table.sample)
    odd = next((row for row in table.sample[1:] if len(row[1]) != width), None)
    return (
        "Nor is the table a distance matrix, which is square with a zero diagonal: it has "
        f"{len(table.lines):,} rows of {width:,} cells"
        + (f", but line {odd[0]} has {len(odd[1]):,}" if odd else "")
    )


def choose_columns(
    body: Sequence[Row],
    names: list[str] | None,
    width: int,
    columns: Columns,
    weights: Weights,
    otherwise: str,
    unit: str = "line",
) -> tuple[int, ...]:
    """Give the source, the target and any weight. ``otherwise`` ends the error if that fails."""
    if columns is not None:
        chosen = tuple(find_column(column, names, width) for column in columns)
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"columns must differ from each other, unlike {columns}")
        return chosen
    ends = known.find_ends(names) if names else None
    named = known.find_named_weights(names or [])
    free = [at for at in range(width) if at not in named]
    while names and len(free) > 2 and known.is_index_name(names[free[0]]):
        free.pop(0)
    if len(free) == 3 and not named and _reads_by_position(body, names, free, ends):
        return tuple(free)
    if names is None and width == 3 and not _is_numeric(body, 2):
        line, third = next((at, row[2]) for at, row in body if row[2:] and not is_number(row[2]))
        raise ValueError(
            f"{unit} {line}: the third cell, {brief(third)}, is not a number; quote labels that "
            f"hold the delimiter, or {COLUMNS_ADVICE}"
        )
    if ends is None and len(free) != 2:
        listed = f"the columns {_listed(names)}" if names else f"the {width:,} columns"
        raise ValueError(
            f"cannot tell which of {listed} hold the edges; {COLUMNS_ADVICE}. {otherwise}"
        )
    ends = ends or (free[0], free[1])
    if names is None or weights == "ignore":
        return ends
    for role in (*ends, *named[:1]):
        if names.count(names[role]) > 1:
            raise ValueError(f"several columns are called {names[role]!r}; {COLUMNS_ADVICE}")
    others = [at for at in range(width) if at not in ends and not known.is_index_name(names[at])]
    numeric = [names[at] for at in others if _is_numeric(body, at)]
    weight = choose_weight(names, numeric, (names[ends[0]], names[ends[1]]), weights)
    return ends if weight is None else (*ends, names.index(weight))


def _reads_by_position(
    body: Sequence[Row], names: list[str] | None, free: list[int], ends: tuple[int, int] | None
) -> bool:
    """Say whether three columns are a source, a target and a weight, in that order."""
    if not _is_numeric(body, free[2]):
        return False
    if names and (known.is_id_name(names[free[0]]) or known.find_named_ends(names)):
        return False
    if ends:
        return [*ends] == free[:2]
    first, *twins = (names[at] if names else "" for at in free)
    has_twins = known.are_twin_names(*twins) and not known.are_in_series(first, twins[0])
    if has_twins or known.is_time_name(first):
        return False
    # The third column is an end if it shares its values with one other, but never within a row.
    rows = [[cells[at] for at in free] for _, cells in body if len(cells) > free[2]]
    for end in (0, 1):
        if len(rows) >= TELLING_COUNT and all(row[end] != row[2] for row in rows):
            own, other, third = ({row[at] for row in rows} for at in (end, 1 - end, 2))
            if 20 * len(own & other) <= len(own) and 2 * len(own & third) >= len(own | third):
                return False
    return True


def choose_weight(
    names: list[str], numeric: list[str], ends: tuple[str, str], weights: Weights
) -> str | None:
    """Choose the column or attribute that is called weight or the like, or else the only number."""
    if weights == "ignore":
        return None
    named = [names[at] for at in known.find_named_weights(names)]
    found = named or [name for name in numeric if not known.is_id_name(name)]
    if len(found) == 1 and (named or weights):
        return found[0]
    if found:
        advice = f'pass one as in columns={(*ends, found[0])}, or weights="ignore" for none'
        if named or weights:
            raise ValueError(f"any of {_listed(found)} may hold the weights; {advice}")
        warn(
            f"the numbers under {_listed(found)} were left out, since no weight is named; {advice}"
        )
    return None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(brief, names[:8])) + (", …" if len(names) > 8 else "")
