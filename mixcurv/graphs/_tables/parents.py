"""Finding the children and their parents: the first are what the second refer to."""

import re
from collections.abc import Iterable, Sequence
from itertools import permutations, product
from typing import Any

import numpy as np

from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.numbers import as_whole
from mixcurv.graphs._tables.sheet import Sheet

COLUMNS_ADVICE = "name the child's and the parent's in columns="
_LIST_MARKS = re.compile(r"\s*[|;,]\s*"), re.compile(r"\s+")
_URL = re.compile(r"https?://\S+")
_MOST_COLUMNS = 64  # among which pairs are tried


def is_list(cell: Any) -> bool:
    return isinstance(cell, list | set | dict | np.ndarray)


def has_coded_tops(children: Iterable[Any], parents: Iterable[Any]) -> bool:
    """Say whether the parents with no row are codes like NA, as of countries or continents."""
    tops = {x for x in parents if isinstance(x, str)}.difference(children, known.MISSING)
    return 2 * sum(re.fullmatch("[A-Z]{2}", top) is not None for top in tops) > max(len(tops), 2)


def gaps_among(children: Sequence[Any], parents: Sequence[Any]) -> set[Any]:
    """Give the parents that mark a root: NA and the like, unless a node is so called."""
    gaps = {*known.MISSING, "-1", -1}.difference(children) | {""}
    return gaps - {"NA"} if has_coded_tops(children, parents) else gaps


def parents_in(cell: Any, children: dict[str, Any], gaps: set[Any]) -> list[Any]:
    """Give a cell's parents, spelled as the children are. Several must have rows, or be URLs."""
    if is_list(cell):
        return [children.get(str(part), part) for part in cell]
    if cell in gaps or str(cell) in children or not isinstance(cell, str):
        return [] if cell in gaps else [children.get(str(cell), cell)]
    for mark in _LIST_MARKS:
        parts = [part.strip("'\"") for part in mark.split(cell.strip("[]{}")) if part]
        if all(part in children or _URL.fullmatch(part) for part in parts):
            return [children.get(part, part) for part in parts]
    return [cell]


def whole_together(children: list[Any], parents: list[Any]) -> tuple[list[Any], list[Any]]:
    both = as_whole([*children, *parents])
    return both[: len(children)], both[len(children) :]


def _references(children: Sequence[Any], parents: Sequence[Any]) -> tuple[int, int]:
    """Count the distinct parents that are the children of other rows, and all of them."""
    spelled, gaps = {str(child): child for child in children}, gaps_among(children, parents)
    cells = {str(b): b for a, b in zip(children, parents, strict=True) if str(a) != str(b)}
    named = {str(x) for cell in cells.values() for x in parents_in(cell, spelled, gaps)}
    return len(named & spelled.keys()), len(named)


def find_children(sheet: Sheet) -> tuple[int, int] | None:
    """Find the column to which one that is called parent refers. Give that, and the parents'."""
    names = sheet.names or []
    if not (parents := known.find_parents(names)) or len(parents) == sheet.width:
        return None
    if sheet.width == 2:
        return 1 - parents[0], parents[0]
    columns, merits = sheet.columns(range(sheet.width)), {}
    by_name = known.find_child_and_parent(names)
    for child, parent in product(set(range(sheet.width)).difference(parents), parents):
        # Row numbers hold almost any small id by chance, so they are the last resort.
        is_real = not known.is_index_name(names[child])
        is_needless = by_name and not is_real and not known.is_title_name(names[by_name[0]])
        if not (is_needless or any(map(is_list, columns[child]))):
            found, wanted = _references(*whole_together(columns[child], columns[parent]))
            if found and 2 * found >= wanted - 1:  # a root may have no row
                merits[child, parent] = is_real, found, len(set(columns[child]))
    best = sorted(pair for pair in merits if merits[pair] == max(merits.values()))
    if len({child for child, parent in best if parent == best[0][1]}) > 1:
        if by_name in best:
            return by_name
        if any(columns[child] != columns[best[0][0]] for child, _ in best):
            raise ValueError(
                f"the parents may refer to {sheet.title(best[0][0])} or to "
                f"{sheet.title(best[1][0])}; {COLUMNS_ADVICE}"
            )
    return best[0] if best else by_name


def find_unnamed_pair(columns: dict[int, list[Any]]) -> tuple[int, int] | None:
    """Find the one pair of columns in which far more values refer across than in any other."""
    columns = {at: as_whole(cells) for at, cells in columns.items()}
    counts, values = {}, {at: {*map(str, cells)} - {""} for at, cells in columns.items()}
    for child, parent in permutations(list(columns)[:_MOST_COLUMNS], 2):
        is_larger = (len(values[child]), parent) > (len(values[parent]), child)
        if is_larger and not (
            values[child].isdisjoint(values[parent]) or any(map(is_list, columns[child]))
        ):
            found, wanted = _references(columns[child], columns[parent])
            counts[child, parent] = found * (2 * found >= wanted - 1)
    first, second = [*sorted(counts.values(), reverse=True), 0, 0][:2]
    return max(counts, key=counts.__getitem__) if first > 1.5 * second else None
