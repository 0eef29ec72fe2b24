"""Tables with one edge in each row."""

import re
from collections import defaultdict
from itertools import count, islice
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import IntArray
from mixcurv.graphs._edges import SIDES, EdgeList, Weights
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import as_whole, brief, is_number, with_nans
from mixcurv.graphs._tables.parents import find_children, gaps_among
from mixcurv.graphs._tables.sheet import TELLING_COUNT, Columns, Sheet, is_numeric, listed
from mixcurv.graphs._tables.spelling import point_out_spellings

COLUMNS_ADVICE = "pass the source, the target and any weight as columns=(0, 1) or columns=(0, 1, 2)"
WEIGHT_ADVICE = 'weights="ignore" leaves the weights out'
# 1985 to 2049, in seconds or their thousandths, millionths or billionths.
_UNIX_TIME = re.compile(r"(?:[5-9]\d{8}|1\d{9}|2[0-4]\d{8})(?:\d{3}){0,3}(?:\.\d+)?")


def check_edge_columns(columns: Columns) -> None:
    if columns is not None and len(columns) not in (2, 3):
        raise ValueError(
            f"columns must give the source, the target and any weight, not {columns!r}"
        )


def choose_columns(
    sheet: Sheet, columns: Columns, weights: Weights, bipartite: bool | None, otherwise: str
) -> list[int]:
    """Give the source, the target and any weight. ``otherwise`` ends the error if that fails."""
    if columns is not None:
        check_edge_columns(columns)
        return sheet.find(columns)
    names, width = sheet.names, sheet.width
    ends = (
        known.find_named_ends(names or []) or find_children(sheet) or known.find_ends(names or [])
    )
    ends = ends or known.find_two_kinds(names or [])
    named = known.find_named_weights(names or [])
    free = [at for at in range(width) if at not in named]
    while names and len(free) > 2 and known.is_index_name(names[free[0]]):
        free.pop(0)
    stamps = [at for at in range(width) if _tells_when(sheet, at)]
    if not (weights and len(free) == 3):
        free[2:] = [at for at in free[2:] if at not in stamps]
    if names is None and len(free) < width:
        warn("left out column 2, which looks like Unix times; to use it, pass columns=(0, 1, 2)")
    if len(free) == 3 and not named and _reads_by_position(sheet, free, ends):
        return free
    if names is None and len(free) == 3 and not is_numeric(sheet.top, 2):
        at, row = next((at, x) for at, x in enumerate(sheet.top) if x[2:] and not is_number(x[2]))
        raise ValueError(
            f"{sheet.locate(at)}: the third cell, {brief(row[2])}, is not a number; quote labels "
            f"that hold the delimiter, or {COLUMNS_ADVICE}"
        )
    if ends is None and len(free) != 2:
        which = f"the columns {listed(names)}" if names else f"the {width:,} columns"
        raise ValueError(
            f"cannot tell which of {which} hold the edges; {COLUMNS_ADVICE}. {otherwise}"
        )
    first, second = ends or free
    if names is None or weights == "ignore":
        return [first, second]
    for role in (first, second, *named[:1]):
        if names.count(names[role]) > 1:
            raise ValueError(f"several columns are called {names[role]!r}; {COLUMNS_ADVICE}")
    others = [at for at in range(width) if at not in (first, second) and is_numeric(sheet.top, at)]
    others = [at for at in others if not known.is_index_name(names[at])]
    numeric = [names[at] for at in others if at not in stamps]
    ratings = [*filter(known.is_rating_name, numeric)]
    # Among nodes of one kind, a rating is often signed.
    has_sides = bipartite or known.name_two_kinds(names[first], names[second])
    if has_sides and len(ratings) == 1 and not named:
        return [first, second, names.index(ratings[0])]
    if weights and not numeric:
        numeric = [names[at] for at in others]
    weight = choose_weight(
        names,
        ratings + [x for x in numeric if x not in ratings],
        (names[first], names[second]),
        weights,
    )
    return [first, second] if weight is None else [first, second, names.index(weight)]


def _tells_when(sheet: Sheet, column: int) -> bool:
    name = sheet.names[column] if sheet.names else ""
    if known.is_stamp_name(name):
        return True
    may_be = known.is_time_name(name) or "time" in name.lower()
    may_be = may_be if sheet.names else (column, sheet.width) == (2, 3)
    return may_be and all(x[column:] and _UNIX_TIME.fullmatch(x[column]) for x in sheet.top)


def _reads_by_position(sheet: Sheet, free: list[int], ends: tuple[int, int] | None) -> bool:
    """Say whether three columns are a source, a target and a weight, in that order."""
    names = sheet.names
    if not is_numeric(sheet.top, free[2]):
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
    rows = [[cells[at] for at in free] for cells in sheet.top if len(cells) > free[2]]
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
            raise ValueError(f"any of {listed(found)} may hold the weights; {advice}")
        warn(f"the numbers under {listed(found)} were left out, since no weight is named; {advice}")
    return None


def gather_edges(sheet: Sheet, picks: list[int], is_confirmed: bool, weights: Weights) -> EdgeList:
    """Read the source, the target and any weight. A row with no parent names a root."""
    index: defaultdict[Any, int] = defaultdict(count().__next__)
    step, parts, values, done = len(picks), [], [], 0
    parents = [at for at in (0, 1) if picks[at] in known.find_parents(sheet.names or [])]
    up = parents[0] if len(parents) == 1 else None
    is_pairs = up is None and sheet.width == step == 2
    if is_pairs and (pairs := sheet.whole_pairs()) is not None:
        return _numbered_edges(sheet, picks, pairs[:, picks].ravel())
    gaps = set() if up is None else gaps_among(*sheet.columns([picks[1 - up], picks[up]]))
    for cells in sheet.batches(picks):
        if up is not None:
            for at in range(0, len(cells), step):
                if cells[at + up] in gaps:
                    cells[at : at + step] = [cells[at + 1 - up]] * 2 + ["1"] * (step - 2)
        if step == 3:
            locate = lambda at, done=done: sheet.locate(done + at)  # noqa: E731
            given = with_nans(cells[2::3]) if weights == "measured" else cells[2::3]
            values.append(sheet.numbers.read(given, locate, WEIGHT_ADVICE))
            del cells[2::3]
        parts.append(np.fromiter(map(index.__getitem__, cells), np.int32, len(cells)))
        done += len(cells) // 2
    labels, ends = _merge_floats(list(index), np.concatenate(parts).reshape(-1, 2))
    header = [sheet.names[at] for at in picks[:2]] if sheet.names else []
    checks = _Labels(sheet, labels, ends)
    checks.refuse_broken(header)
    point_out_spellings(labels, lambda label: f"{checks.place(label)}: ")
    if not is_confirmed and up is None:
        checks.point_out_strays(tuple(picks))
    rows: Any = range(done) if up is None else np.flatnonzero(ends[:, 0] != ends[:, 1])
    kept = slice(None) if up is None else rows
    is_strength = sheet.names and values and known.is_strength_name(sheet.names[picks[2]])
    return EdgeList(
        labels, ends[kept, 0], ends[kept, 1], np.concatenate(values)[kept] if values else None,
        lambda edge: sheet.locate(rows[edge]), (header[0], header[1]) if header else SIDES,
        weights="strength" if is_strength else None,
    )  # fmt: skip


def _numbered_edges(sheet: Sheet, picks: list[int], ends: IntArray) -> EdgeList:
    """Number nodes in the order of the file, without the cost of a string for each cell."""
    if ends.max() < len(ends):
        numbers = np.arange(ends.max() + 1)
    else:
        numbers, ends = np.unique(ends, return_inverse=True)
    places = np.full(len(numbers), len(ends))
    np.minimum.at(places, ends, np.arange(len(ends)))
    order = np.argsort(places)[: np.count_nonzero(places < len(ends))]
    places[order] = np.arange(len(order))
    tails, heads = places[ends[::2]], places[ends[1::2]]
    header = (sheet.names[picks[0]], sheet.names[picks[1]]) if sheet.names else SIDES
    return EdgeList(
        list(map(str, numbers[order].tolist())), tails, heads, None, sheet.locate, header
    )


def _merge_floats(labels: list[Any], ends: IntArray) -> tuple[list[Any], IntArray]:
    """Read 2.0 and 1e+05 as 2 and 100000, where a column of ids has passed through floats."""
    if (whole := as_whole(labels)) is labels:
        return labels, ends
    index: defaultdict[Any, int] = defaultdict(count().__next__)
    rows = np.array([index[label] for label in whole], np.int32)
    is_as_typed = len(index) == len(whole) and all(isinstance(label, str) for label in labels)
    return (labels, ends) if is_as_typed else (list(index), rows[ends])


class _Labels:
    """Checks of the nodes that a table gave."""

    def __init__(self, sheet: Sheet, labels: list[Any], ends: IntArray) -> None:
        self._sheet, self._labels, self._ends = sheet, labels, ends
        self._texts = [label for label in labels if isinstance(label, str)]

    def place(self, label: Any) -> str:
        has_it = (self._ends == self._labels.index(label)).any(axis=1)
        return self._sheet.locate(int(has_it.argmax()))

    def refuse_broken(self, header: list[str]) -> None:
        if "" in self._texts:
            raise ValueError(
                f"{self.place('')}: an endpoint is empty; only a column called parent may have "
                "gaps, so remove a row of totals or remarks"
            )
        if header and all(name in self._texts for name in header):
            nodes = [self._labels.index(name) for name in header]
            repeats = (self._ends == nodes).all(axis=1)
            if np.isin(self._ends, nodes).sum() == 2 * repeats.sum():
                raise ValueError(f"{self._sheet.locate(int(repeats.argmax()))} repeats the header")

    def point_out_strays(self, columns: tuple[int, ...]) -> None:
        """Warn of a label that stands for no value, or of a word or two among numbered nodes."""
        strays = list(islice((label for label in self._texts if not label[-1].isdigit()), 3))
        is_odd = len(strays) < 3 and sum(map(str.isdigit, self._texts)) >= TELLING_COUNT
        doubts = dict.fromkeys(strays * is_odd, "the others are numbers")
        for label in sorted(known.MISSING.intersection(self._texts)):
            if not (self._ends == self._labels.index(label)).any(axis=0).all():
                doubts[label] = "it may stand for a missing value"
        for label, doubt in islice(doubts.items(), 1):
            warn(
                f"{self.place(label)}: {brief(label)} was read as a node, though {doubt}; remove "
                f"the row if it is no edge, or pass columns={columns} to confirm"
            )
