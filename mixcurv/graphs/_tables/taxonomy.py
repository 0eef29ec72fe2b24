"""Making a hierarchy of a table, in whichever layout its columns show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv.graphs._hierarchy import Arrows, Hierarchy, from_pairs
from mixcurv.graphs._tables import lineages
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.lineages import Line, Links
from mixcurv.graphs._tables.numbers import as_whole, brief
from mixcurv.graphs._tables.parents import (
    COLUMNS_ADVICE,
    find_children,
    find_unnamed_pair,
    gaps_among,
    is_list,
    parents_in,
    whole_together,
)
from mixcurv.graphs._tables.relations import (
    Relations,
    keep_relations,
)
from mixcurv.graphs._tables.sheet import Columns, Sheet, is_numeric
from mixcurv.graphs._tables.spelling import point_out_spellings


@dataclass
class _Found:
    links: Links
    roles: dict[str, Sequence[int]]
    is_first_row_apart: bool  # as a header of unknown names would be
    arrows: Arrows = "up"


def read_taxonomy(
    sheet: Sheet, columns: Columns, arrows: Arrows, relations: Relations
) -> tuple[Hierarchy, str]:
    """Give the hierarchy, and the columns' roles."""
    chosen = sheet.find(columns or ())
    cells = dict(enumerate(sheet.columns(range(sheet.width))))
    cells = {at: own for at, own in cells.items() if at in chosen or any(map(str, own))}
    cells, relation = keep_relations(sheet.names or [""] * sheet.width, cells, chosen, relations)
    found = _Layouts(sheet, cells).find(chosen, arrows)
    is_in_doubt = found.is_first_row_apart and sheet.may_have_header
    if is_in_doubt and (
        (is_known := known.are_level_names(sheet.top[0])) or "levels" in found.roles
    ):
        if not is_known:
            warn(f"{sheet.locate(0)} was taken for a header; if it is data, pass header=False")
        return read_taxonomy(sheet.below_header(), columns, arrows, relations)
    hierarchy = from_pairs(*found.links, found.arrows)
    _check_shape(hierarchy, is_confirmed=bool(chosen or known.find_ends(sheet.names or [])))
    point_out_spellings(hierarchy.labels)
    if is_in_doubt:
        names = " and ".join(map(brief, sheet.top[0][:2]))
        warn(f"{names} appear only in {sheet.locate(0)}; if it is a header, pass header=True")
    used = set(known.find_parents(sheet.names or [])).union(*found.roles.values())
    spare = (at for at in cells if at not in used)
    titles = [at for at in spare if sheet.names and known.is_title_name(sheet.names[at])][:1]
    if titles and (ids := found.roles.get("child") or found.roles.get("codes")):
        named = dict(
            zip(map(str, as_whole(cells[ids[0]])), map(str, cells[titles[0]]), strict=True)
        )
        if any(map(str.isalpha, "".join(named.values()))):
            hierarchy.names = [named.get(str(label), "") for label in hierarchy.labels]
            found.roles["names"] = titles
    return hierarchy, sheet.roles(**found.roles, relation=relation)


def _check_shape(hierarchy: Hierarchy, is_confirmed: bool) -> None:
    if not hierarchy.n_edges:
        raise ValueError(f"no row has a child and a parent; pass delimiter=, or {COLUMNS_ADVICE}")
    degrees = np.diff(hierarchy.adjacency.indptr)
    if hierarchy.n_edges > 2 and degrees.max() == 1:
        problem = "no parent has two children or a parent of its own, so these are hardly parents"
        if not is_confirmed:
            raise ValueError(f"{problem}; {COLUMNS_ADVICE}")
        warn(problem)
    elif not degrees.all():
        first, count = hierarchy.labels[degrees.argmin()], (degrees == 0).sum()
        warn(f"{count:,} node(s) have neither a parent nor a child, such as {first!r:.50}")


class _Layouts:
    def __init__(self, sheet: Sheet, cells: dict[int, list[Any]]) -> None:
        self._sheet, self._cells, self._names = sheet, cells, sheet.names or [""] * sheet.width
        # Row numbers and lists play a role only if a column is called parent.
        self._free = {
            at: own for at, own in cells.items() if not any(map(is_list, own))
            and not (sheet.names and known.is_index_name(sheet.names[at])
                     and is_numeric(sheet.top, at))
        }  # fmt: skip

    def find(self, chosen: list[int], arrows: Arrows) -> _Found:
        if len(chosen) > 1:
            return self._levels(chosen, None) if chosen[2:] else self._pairs(chosen[0], chosen[1])
        found = self._whole_lines(chosen) if chosen else self._referring(arrows)
        found = found or self._whole_lines(free := list(self._free))
        if not (found or chosen):
            # Parents need have no rows. A third column of bare numbers is one of weights.
            is_weighted = len(free) == 3 and is_numeric(self._sheet.top, free[2])
            if len(free) == 2 or (is_weighted and not self._sheet.names):
                found = self._pairs(free[0], free[1], arrows)
        if not found:
            raise ValueError(
                "no column refers to another as parents do to children, holds paths, or divides "
                f"another as levels do; {COLUMNS_ADVICE}, or pass delimiter= or skip="
            )
        return found

    def _referring(self, arrows: Arrows) -> _Found | None:
        if pair := find_children(self._sheet):
            return self._pairs(*pair)
        if (ends := known.find_ends(self._names)) and not known.are_level_names(self._names):
            return self._pairs(*ends, arrows)
        if self._named_levels(list(self._free))[1:] or not (pair := find_unnamed_pair(self._free)):
            return None
        first, second, *others = self._free
        is_in_order = not others or ({*pair} == {first, second} and not self._sheet.names)
        return self._pairs(first, second, arrows) if is_in_order else self._pairs(*pair)

    def _whole_lines(self, tried: list[int]) -> _Found | None:
        sheet = self._sheet
        texts = {at: self._cells[at] for at in tried if not is_numeric(sheet.top, at)}
        levels, named = lineages.find_levels(texts), self._named_levels(list(texts))
        if len(named) > 1 and 2 * len(named) >= len(levels):
            # A column beside the named ones is a level too, if it divides them.
            ends = [at for at in levels if named[0] - 1 <= at <= named[-1] + 1]
            levels = lineages.from_the_top({at: texts[at] for at in sorted({*named, *ends})})
            return self._levels(levels, self._items(levels))
        for at, cells in texts.items():
            if lines := lineages.split_paths(cells):
                return self._lines(lines, {"paths": [at]}, self._items([at]))
        for at in tried[:2]:
            if links := lineages.split_codes(self._cells[at]):
                return _Found(links, {"codes": [at]}, known.are_level_names(sheet.top[0]))
        return self._levels(levels, self._items(levels)) if len(levels) > 2 else None

    def _named_levels(self, tried: list[int]) -> list[int]:
        names = self._sheet.names or self._sheet.top[0]
        return [at for at in tried if at < len(names) and known.is_level_name(names[at])]

    def _pairs(self, first: int, second: int, arrows: Arrows = "up") -> _Found:
        child, parent = (first, second) if arrows == "up" else (second, first)
        if child not in self._cells or parent not in self._cells:
            raise ValueError(f"no row has a child and a parent; {COLUMNS_ADVICE}")
        children, cells = whole_together(self._cells[child], self._cells[parent])
        if any(map(is_list, children)):
            raise ValueError(f"a child cannot be a list; {COLUMNS_ADVICE}")
        if "" in children:
            raise ValueError(
                f"the child of {cells[children.index('')]!r:.50} is missing; if parents come "
                'first, pass arrows="down"'
            )
        spelled, gaps = {str(label): label for label in children}, gaps_among(children)
        rows = [parents_in(cell, spelled, gaps) or [None] for cell in cells]
        lower = [label for label, row in zip(children, rows, strict=True) for _ in row]
        upper = [label for row in rows for label in row]
        if spelled.keys().isdisjoint(map(str, upper)) and (lines := lineages.split_paths(cells)):
            return self._lines(lines, {"paths": [parent]}, child)
        is_apart = len(lower) > 2 and {lower[0], upper[0]}.isdisjoint([*lower[1:], *upper[1:]])
        links = Links(lower, upper) if arrows == "up" else Links(upper, lower)
        return _Found(links, {"child": [child], "parent": [parent]}, is_apart, arrows)

    def _items(self, used: list[int]) -> int | None:
        """Find a column that names each row, whose items may lie at the ends of the lines."""
        for at, cells in self._free.items():
            is_label = at == 0 or known.is_label_name(self._names[at])
            is_label = is_label or (at == 1 and not is_numeric(self._sheet.top, at))
            if at not in used and is_label and len({*map(str, cells)} - {""}) == len(cells):
                return at
        return None

    def _levels(self, levels: list[int], items: int | None) -> _Found:
        lines = lineages.join_levels([as_whole(self._cells[at]) for at in levels])
        return self._lines(lines, {"levels": levels}, items)

    def _lines(self, lines: list[Line], roles: dict[str, Any], items: int | None) -> _Found:
        roots = [line[:1] for line in lines]
        is_apart = roots.count(roots[0]) == 1 and ("levels" in roles or len(lines[0]) == 1)
        # Where other roots have one row too, only known names show a header.
        is_apart &= known.are_level_names(self._sheet.top[0]) or 3 * len(set(roots)) <= len(roots)
        if items is not None and not lineages.are_own_nodes(lines, self._cells[items]):
            lines = [(*line, item) for line, item in zip(lines, self._cells[items], strict=True)]
            roles = {"items": [items], **roles}
        return _Found(lineages.link_lines(lines), roles, is_apart)
