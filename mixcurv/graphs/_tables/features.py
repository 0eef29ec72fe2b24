"""Tables with a row of features for each item: which columns are those, and which the labels."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import GAPS, TRUTHS, as_whole, is_number
from mixcurv.graphs._tables.sheet import TELLING_COUNT, Columns, Sheet, holds_truths

_CELL_ADVICE = "correct that cell, or empty it"
_NEARLY_ALL = 0.9  # of a column's cells differ, if it names the rows
_EDGE_COLUMNS = 8  # no edge list has more numbers in a row
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?|[\d.]+e\+\d+|(\d+\.){2,}\d+")


class Rows(NamedTuple):
    values: FloatArray
    labels: list[Label] | None
    titles: list[str]  # of the features
    roles: str


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in TRUTHS


def holds_values(rows: list[list[str]], column: int) -> bool:
    """Say whether most cells hold numbers, or true and false. There a word is an error."""
    filled = [x[column] for x in rows if x[column:] and x[column].lower() not in GAPS]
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


def filled_matrix(sheet: Sheet, picks: list[int]) -> FloatArray:
    """Give these columns as numbers. A gap takes its column's median, so that its row stays."""
    table = sheet.matrix(picks, _CELL_ADVICE)
    if np.isfinite(table).all():
        return table
    for row, at in np.argwhere(np.isinf(table))[:1].tolist():
        raise ValueError(
            f"{sheet.locate(row)}, column {sheet.title(picks[at])}: {table[row, at]} is not a "
            f"finite number; {_CELL_ADVICE}"
        )
    is_gap = np.isnan(table)
    counts, shares = is_gap.sum(axis=0), is_gap.mean(axis=1)
    worst = [at for at in np.argsort(-counts, kind="stable")[:3] if counts[at]]
    if counts.max() == len(table):
        raise ValueError(f"column {sheet.title(picks[worst[0]])} has no number; leave it out")
    most = ", ".join(f"{counts[at]:,} under {sheet.title(picks[at])}" for at in worst)
    note = ""
    if bare := np.flatnonzero(shares > 0.5).tolist():
        note = f" {len(bare):,} row(s), such as {sheet.locate(bare[0])}, lack most of their "
        note += "numbers, so their places mean little."
    warn(
        f"filled {counts.sum():,} empty cell(s) in {np.count_nonzero(shares):,} of {len(table):,} "
        f"rows with their columns' medians: {most}{', and more' if sum(counts > 0) > 3 else ''}."
        f"{note} To avoid that, leave out those columns, or those rows, as pandas' dropna() does"
    )
    return np.where(is_gap, np.nanmedian(table, axis=0), table)


def _find_labels(
    sheet: Sheet, named: list[int], texts: list[int]
) -> tuple[list[Label] | None, list[int]]:
    """Take the first column whose cells all differ, or else the first of text where most do."""
    columns = dict(zip(named, sheet.columns(named), strict=True))
    shares = {at: len({*map(str, cells)} - {""}) / len(cells) for at, cells in columns.items()}
    for at in (at for at in named if shares[at] == 1):
        return as_whole(columns[at]), [at]
    for at in (at for at in named if at in texts and shares[at] >= _NEARLY_ALL):
        cells = list(map(str, columns[at]))
        labels, taken, counts, changed = list[Label](), {"", *cells}, Counter[str](), []
        for cell in cells:
            label = cell
            while label in taken and (counts[cell] or not cell):
                counts[cell] += 1
                label = f"{cell} ({counts[cell]})".lstrip()
            counts[cell] = counts[cell] or 1
            taken.add(label)
            labels.append(label)
            changed += [label] * (label != cell)
        warn(
            f"{len(changed):,} of the {len(cells):,} labels under {sheet.title(at)} are repeats or "
            f"empty, and were numbered, as in {changed[0]!r}"
        )
        return labels, [at]
    return None, []


def read_rows(
    sheet: Sheet, columns: Columns, aside: int | None = None, has_labels: bool = False
) -> Rows:
    """A column of names or ids gives the labels, unless there are some."""
    values, ids, texts = ([at for at in kind if at != aside] for kind in sort_columns(sheet))
    values = values if columns is None else sheet.find(columns)
    if not values:
        raise ValueError("the table has no column of numbers, or of true and false")
    named = [] if has_labels else sorted({*ids, *texts} - {*values})
    labels, chosen = _find_labels(sheet, named, texts)
    if columns is None and (unused := [at for at in texts if at not in chosen]):
        why = ". None gives the labels, since each has many repeats" * (not (has_labels or chosen))
        warn(f"left out the text column(s) {', '.join(map(sheet.title, unused[:8]))}{why}")
    firsts = ["".join(sheet.top[0][at : at + 1]) for at in values]
    if not any(is_value(cell) or cell in GAPS for cell in firsts) and all(sheet.top[0]):
        raise ValueError(
            f"{sheet.locate(0)} has no numbers; remove a row of units, or if it names the columns, "
            "pass over what is above it, as with skip=1"
        )
    table: Any = filled_matrix(sheet, values)
    if len(table) > 3 and table[-1].any() and np.allclose(table[:-1].sum(axis=0), table[-1]):
        place = sheet.locate(len(table) - 1)
        warn(f"{place} is the sum of the rows above it; remove it if it is no item")
    roles = sheet.roles(labels=chosen, features=values, colors=[aside] if aside is not None else [])
    return Rows(table, labels, list(map(sheet.title, values)), roles)
