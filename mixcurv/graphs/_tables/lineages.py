"""Taxonomies in which a row gives its whole line from the root: as a path, or a level a column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from mixcurv.graphs._tables.names import MISSING

_MARKS = "->", "=>", ">", ";", "|", "::", "/", "\\", "→"
_EMPTY_RANK = re.compile(r"[a-zA-Z]?__")  # as in g__
_NESTED = 0.6  # the share of a level's names that must lie under one parent alone

Line = tuple[Any, ...]


class Links(NamedTuple):
    """A row for each link, or for a root with the parent None."""

    children: list[Any]
    parents: list[Any]


def _is_step(cell: Any) -> bool:
    return not isinstance(cell, str) or not (cell in MISSING or _EMPTY_RANK.fullmatch(cell))


def split_paths(cells: Sequence[Any]) -> list[Line] | None:
    """Split cells at a mark that most have, if they then branch out from a few first steps."""
    texts = {cell for cell in cells if isinstance(cell, str) and cell and "://" not in cell}
    for mark in _MARKS:
        if 2 * sum(mark in text for text in texts) < max(len(set(map(str, cells)) - {""}), 1):
            continue
        lines = {x: tuple(filter(_is_step, map(str.strip, x.split(mark)))) for x in texts}
        firsts = {line[0] for line in lines.values() if line}
        later = {step for line in lines.values() for step in line[1:] if step != line[0]}
        if len(firsts) < max(len(texts), 2) and 2 * len(firsts & later) < len(firsts):
            return [lines.get(cell, (cell,) * _is_step(cell)) for cell in cells]
    return None


def split_codes(cells: Sequence[Any]) -> Links | None:
    """Link codes such as 01.2 to those that they extend, if nearly all of those have rows."""
    codes = set(map(str, cells))
    stems = [code.rpartition(".")[0] for code in map(str, cells)]
    if len(codes) < len(cells) or 5 * len(codes.intersection(stems) - {""}) <= 4 * len(
        {*stems} - {""}
    ):
        return None
    return Links(list(map(str, cells)), [stem or None for stem in stems])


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


def link_lines(lines: Sequence[Line]) -> Links:
    """Make a node of every beginning of a line. Where two end in one name, each takes its path."""
    nodes = dict.fromkeys(x[: end + 1] for x in dict.fromkeys(lines) for end in range(len(x)))
    counts = Counter(node[-1] for node in nodes)
    labels = {x: x[-1] if counts[x[-1]] == 1 else " > ".join(map(str, x)) for x in nodes}
    return Links(list(labels.values()), [labels.get(node[:-1]) for node in nodes])
