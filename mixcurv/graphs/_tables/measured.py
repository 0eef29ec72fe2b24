"""Tables of measurements with labels down the side and across the top, such as probes by hosts."""

import re

from mixcurv._types import Label
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import graph_from_measurements
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import GAPS, as_whole, is_number
from mixcurv.graphs._tables.sheet import Sheet, is_numeric

_ID = re.compile(r"\d+(\.0)?|(\d+\.){2,}\d+")  # a whole number, or an address


def read_crossed(
    sheet: Sheet, across: list[Label], down: list[Label] | None = None, is_asked: bool = False
) -> Graph | None:
    """Give the measured pairs, or None if the table lists edges.

    ``across`` has a label for each column. Without ``down``, the first column labels the rows.
    """
    names, picks = list(map(str, across)), range(down is None, sheet.width)
    side = [cells[0] for cells in sheet.top] if down is None else list(map(str, down))
    is_clear = is_asked or 2 * len({*side} & {*names}) > len(side)
    is_filled = {at: any(x[at:] and x[at] not in GAPS for x in sheet.top) for at in picks}
    if not picks or not all(is_numeric(sheet.top, at) or not is_filled[at] for at in picks):
        return None
    if not is_clear and (_names_roles(names) or len({*side}) < len(side)):
        return None
    first = int(known.is_index_name(names[0]))
    if not is_clear and down is None and sheet.width > first + 2 and _may_be_ends(sheet, side):
        if sheet.width == 3 and not {cells[1] for cells in sheet.top}.isdisjoint(side):
            return None
        raise ValueError(
            f"the numbers under {sheet.title(1)} may be nodes or distances; pass "
            f'columns={(first, first + 1, first + 2)} if each row is a pair, or format="matrix" if '
            "each column is a node (in a DataFrame, make the rows' labels a named index)"
        )
    down = as_whole(sheet.columns([0])[0]) if down is None else down
    if "" in down:
        raise ValueError(f"{sheet.locate(down.index(''))}: the row's label is empty")
    if "" in names[picks[0] :]:
        raise ValueError(f"column {names.index('', picks[0])} has no label")
    values = sheet.matrix(picks, "leave the cell of an unmeasured pair empty")
    return graph_from_measurements(values, down, across[picks[0] :])


def _names_roles(names: list[str]) -> bool:
    """Twins such as host1 and host2 may be two hosts, unless one column alone follows them."""
    ends = known.find_ends(names)
    return bool(
        known.find_named_ends(names)
        or known.find_named_weights(names)
        or known.find_two_kinds(names)
        or (ends and (ends[0] == 0 or ends[1] == len(names) - 2))
    )


def _may_be_ends(sheet: Sheet, side: list[str]) -> bool:
    """Say whether the first two columns, or the two after a count of rows, may number nodes."""
    are_ids = all(cells[1:] and _ID.fullmatch(cells[1]) for cells in sheet.top)
    return are_ids and (sheet.width == 3 or all(map(is_number, side)))
