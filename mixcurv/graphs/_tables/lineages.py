"""Taxonomies in which a row gives its whole line from the root: as a path, or a level a column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from mixcurv.graphs._tables.names import MISSING
from mixcurv.graphs._tables.sheet import TELLING_COUNT

MARKS = "->", "=>", ">", ";", "|", "::", "/", "\\", "→"
_EMPTY_RANK = re.compile(r"[a-zA-Z]?__")  # as in g__
_RANGE = re.compile(r"(\d{1,4})[-–](\d{1,4})")  # as in NAICS's sector 31-33
_SERIAL = re.compile(r"(\D*)(0|[1-9]\d{0,17})")
_EXTENDING = 0.8  # the share of codes that must extend another
_NESTED = 0.6  # the share of a level's names that must lie under one parent alone

Line = tuple[Any, ...]


class Links(NamedTuple):
    """A row for each link, or for a root with the parent None."""

    children: list[Any]
    parents: list[Any]

    def turned(self) -> "Links":
        pairs = [(a, a) if b is None else (b, a) for a, b in zip(*self, strict=True)]
        return Links([a for a, _ in pairs], [b for _, b in pairs])


def _is_step(cell: Any) -> bool:
    return not isinstance(cell, str) or not (cell in MISSING or _EMPTY_RANK.fullmatch(cell))


def split_paths(cells: Sequence[Any]) -> list[Line] | None:
    """Split cells at a mark that most have, if they then branch out from a few first steps."""
    texts = {cell for cell in cells if isinstance(cell, str) and cell and "://" not in cell}
    for mark in MARKS:
        if 2 * sum(mark in text for text in texts) < max(len(set(map(str, cells)) - {""}), 1):
            continue
        lines = {x: tuple(filter(_is_step, map(str.strip, x.split(mark)))) for x in texts}
        firsts = {line[0] for line in lines.values() if line}
        later = {step for line in lines.values() for step in line[1:] if step != line[0]}
        if len(firsts) < max(len(texts), 2) and 2 * len(firsts & later) < len(firsts):
            return [lines.get(cell, (cell,) * _is_step(cell)) for cell in cells]
    return None


def split_codes(cells: Sequence[Any]) -> Links | None:
    """Link codes such as 01.2 or 1112 to those that they extend, if nearly all have rows."""
    codes = list(map(str, cells))
    if len({*codes} - {""}) < len(codes):
        return None
    if stems := _dotted_stems(codes):
        return Links(codes, [stem or None for stem in stems])
    own = dict(zip(codes, cells, strict=True))
    return Links(list(cells), list(map(own.get, stems))) if (stems := _prefixes(codes)) else None


def _dotted_stems(codes: list[str]) -> list[str] | None:
    known, stems = set(codes), [code.rpartition(".")[0] for code in codes]
    if len(known.intersection(stems)) <= _EXTENDING * len({*stems} - {""}):
        return None
    # 1.11 follows 1.10 in an outline, and lies under 1.1 where nothing counts up to it.
    longer = {x: y for x, y in zip(codes, stems, strict=True) if x[:-1] in known and "." in x[:-2]}
    n_counted = sum(all(f"{y}.{n}" in known for n in (8, 9, 10)) for y in longer.values())
    if len(longer) < TELLING_COUNT or 2 * n_counted >= len(longer):
        return stems
    return [x[:-1] if x in longer else y for x, y in zip(codes, stems, strict=True)]


def _prefixes(codes: list[str]) -> list[str] | None:
    """Give each code's longest beginning that has a row, or that a range such as 31-33 covers."""
    has_digits = 2 * sum(any(map(str.isdigit, code)) for code in codes) > len(codes)
    if not has_digits or any(" " in code for code in codes) or _are_serial(codes):
        return None
    owners, keys = dict[str, str](), list[str]()
    for code in codes:
        ends = _RANGE.fullmatch(code)
        if ends and len(ends[1]) == len(ends[2]) and ends[1] < ends[2]:
            covered = range(int(ends[1]), int(ends[2]) + 1)
            owners |= {str(number).zfill(len(ends[1])): code for number in covered}
            keys.append(ends[1])
        else:
            keys.append(code)
    owners |= {code: code for code, key in zip(codes, keys, strict=True) if code == key}
    sizes = sorted({*map(len, keys)}, reverse=True)
    above = [[owners.get(key[:size]) for size in sizes if size < len(key)] for key in keys]
    has_next = [bool(line[0]) for line in above if line]
    if sum(has_next) < max(_EXTENDING * len(has_next), 2):
        return None
    return [next(filter(None, line), "") for line in above]


def _are_serial(codes: list[str]) -> bool:
    """Say whether ids count up, as 1 to 500 do with few gaps. Then 12 extends 1 by chance."""
    found = [x for x in map(_SERIAL.fullmatch, codes) if x]
    if len(found) < _EXTENDING * len(codes):
        return False
    numbers = sorted(int(x[2]) for x in found)
    counts = Counter(x[1] for x in found)
    return numbers[int(0.9 * (len(numbers) - 1))] - numbers[0] < 1.5 * max(counts.values())


def _nests(upper: Sequence[Any], lower: Sequence[Any]) -> bool:
    pairs = {(a, b) for a, b in zip(upper, lower, strict=True) if _is_step(b)}
    counts = Counter(b for _, b in pairs)
    is_under = sum(counts[b] == 1 and _is_step(a) for a, b in pairs)
    return bool(pairs) and is_under >= _NESTED * len(counts)


def find_levels(columns: dict[int, list[Any]]) -> list[int]:
    """Find the longest run of columns, either way, in which each divides the one before."""
    runs: list[list[int]] = []
    for order in (list(columns), list(columns)[::-1]):
        runs.append([])
        for at in order:
            if runs[-1] and _nests(columns[runs[-1][-1]], columns[at]):
                runs[-1].append(at)
            else:
                runs.append([at] * (len(set(columns[at])) < len(columns[at])))
    return max(runs, key=len)


def from_the_top(levels: dict[int, list[Any]]) -> list[int]:
    """Order columns that are known to be levels. The top has fewer gaps, or else fewer names."""
    first, *_, last = levels.values()
    gaps = [len(cells) - sum(map(_is_step, cells)) for cells in (first, last)]
    is_finer = gaps[0] >= gaps[1] and len(set(first)) > len(set(last))
    return list(levels)[:: -1 if is_finer or first.count("") > last.count("") else 1]


def join_levels(levels: Sequence[Sequence[Any]]) -> list[Line]:
    """Pass over empty levels. At the top, a word such as NA with levels below it is a name."""
    lines = [tuple(filter(_is_step, row)) for row in zip(*levels, strict=True)]
    tops = (() if _is_step(top) or top == "" else (top,) for top in levels[0])
    return [line and top + line for top, line in zip(tops, lines, strict=True)]


def are_own_nodes(lines: Sequence[Line], items: Sequence[Any]) -> bool:
    """Say whether each row is the end of its path, and not an item that lies there."""
    listed = set(lines)
    has_inner_rows = len(listed) == len(lines) and all(x[:-1] in listed for x in lines if x[2:])
    has_inner_rows = has_inner_rows and any(line[:-1] in listed for line in lines)
    return has_inner_rows or all(x[-1:] == (item,) for x, item in zip(lines, items, strict=True))


def are_row_numbers(lines: Sequence[Line], numbers: Sequence[Any]) -> bool:
    """Say whether bare numbers count the rows, or are what filtering has left of such a count."""
    if not all(str(number).isdecimal() for number in numbers):
        return True
    low, high = min(map(int, numbers)), max(map(int, numbers))
    if len(set(lines)) < len(lines):  # only their numbers tell these rows apart
        return low <= 1 and high - low < len(lines)
    return low <= 1 or high < 10 * len(lines)


def link_lines(lines: Sequence[Line]) -> Links:
    """Make a node of every beginning of a line. Where two end in one name, each takes its path."""
    nodes = dict.fromkeys(x[: end + 1] for x in dict.fromkeys(lines) for end in range(len(x)))
    counts = Counter(node[-1] for node in nodes)
    labels = {x: x[-1] if counts[x[-1]] == 1 else " > ".join(map(str, x)) for x in nodes}
    return Links(list(labels.values()), [labels.get(node[:-1]) for node in nodes])
