"""Tables with a row of features for each item: which columns are those, and which the labels."""

import re
from typing import Any, NamedTuple

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import TRUTHS, as_whole, is_number
from mixcurv.graphs._tables.sheet import TELLING_COUNT, Columns, Sheet, holds_truths

CELL_ADVICE = "fill that cell, or drop its row or column"
_EDGE_COLUMNS = 8  # no edge list has more numbers in a row
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?|[\d.]+e\+\d+|(\d+\.){2,}\d+")
_BLANKS = "", "na", "n/a", "null", "none", "?", "-"


class Rows(NamedTuple):
    values: FloatArray
    labels: list[Label] | None
    titles: list[str]  # of the features
    roles: str


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in TRUTHS


def holds_values(rows: list[list[str]], column: int) -> bool:
    """Say whether most cells hold numbers, or true and false. There a word is an error."""
    filled = [x[column] for x in rows if x[column:] and x[column].lower() not in _BLANKS]
    return 2 * sum(map(is_number, filled)) > len(filled) or holds_truths(rows, column)


def looks_like_features(top: list[str], rows: list[list[str]]) -> bool:
    """Say whether a table has axes, fractions where edges have their ends, or many numbers."""
    if len(rows) < 3 or min(map(len, rows)) < 2 or known.find_named_ends(top):
        return False
    is_wide = all(sum(map(is_number, cells)) > _EDGE_COLUMNS for cells in rows)
    fractions = sum(is_number(cells[1]) and not _WHOLE.fullmatch(cells[1]) for cells in rows)
    is_beside_numbers = all(is_number(cells[2 if cells[2:] else 0]) for cells in rows)
    # Labels such as 1.2 are told from measurements by appearing at both ends.
    recur = 4 * len({cells[0] for cells in rows} & {cells[1] for cells in rows}) >= len(rows)
    has_fractions = 2 * fractions > len(rows) and is_beside_numbers and not recur
    has_axes = sum(map(known.is_axis_name, top[1:])) > 1
    return has_fractions or ((is_wide or has_axes) and not known.find_ends(top))


def _counts_rows(cells: list[str]) -> bool:
    if len(cells) < TELLING_COUNT or not all(x.removesuffix(".0").isdecimal() for x in cells):
        return False
    return bool((np.diff([float(cell) for cell in cells]) == 1).all())


def sort_columns(sheet: Sheet) -> tuple[list[int], list[int], list[int]]:
    """Give the columns of values, those of ids, and those of text."""
    tops = [["".join(row[at : at + 1]) for row in sheet.top] for at in range(sheet.width)]
    unsure = [at for at, top in enumerate(tops) if not any(top) or _counts_rows(top)]
    whole = dict(zip(unsure, sheet.columns(unsure), strict=True))
    values, ids, texts = list[int](), list[int](), list[int]()
    for at, name in enumerate(sheet.names or [None] * sheet.width):
        cells = list(map(str, whole.get(at, tops[at])))
        is_id = name is not None and (
            known.ends_in_id(name) or (not at and known.is_index_name(name))
        )
        if not holds_values([[cell] for cell in cells], 0):
            texts += [at] * any(cells)
        elif _counts_rows(cells) or (is_id and all(_WHOLE.fullmatch(x) for x in cells if x)):
            ids.append(at)
        else:
            values.append(at)
    return (values, ids, texts) if values or texts else (ids, [], [])


def read_rows(
    sheet: Sheet, columns: Columns, aside: int | None = None, has_labels: bool = False
) -> Rows:
    """The first column of distinct names or ids gives the labels, unless there are some."""
    values, ids, texts = ([at for at in kind if at != aside] for kind in sort_columns(sheet))
    values = values if columns is None else sheet.find(columns)
    if not values:
        raise ValueError("the table has no column of numbers, or of true and false")
    labels, chosen, named = None, [], sorted({*ids, *texts} - {*values})
    if named and not has_labels:
        for at, cells in zip(named, sheet.columns(named), strict=True):
            if len({*map(str, cells)} - {""}) == len(cells):
                labels, chosen = as_whole(cells), [at]
                break
    if columns is None and (unused := [at for at in texts if at not in chosen]):
        warn(f"left out the text column(s) {', '.join(map(sheet.title, unused[:8]))}")
    if not any(is_value("".join(sheet.top[0][at : at + 1])) for at in values) and all(sheet.top[0]):
        raise ValueError(
            f"{sheet.locate(0)} has no numbers; remove a row of units, or if it names the columns, "
            "pass over what is above it, as with skip=1"
        )
    table: Any = sheet.matrix(values, CELL_ADVICE)
    if len(table) > 3 and table[-1].any() and np.allclose(table[:-1].sum(axis=0), table[-1]):
        place = sheet.locate(len(table) - 1)
        warn(f"{place} is the sum of the rows above it; remove it if it is no item")
    roles = sheet.roles(labels=chosen, features=values, colors=[aside] if aside is not None else [])
    return Rows(table, labels, list(map(sheet.title, values)), roles)
