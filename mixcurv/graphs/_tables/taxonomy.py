"""Making a hierarchy of a table, in whichever layout its columns show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv.graphs._hierarchy import Arrows, Hierarchy, from_pairs
from mixcurv.graphs._tables import lineages
from mixcurv.graphs._tables import names as known
from mixcurv.graphs._tables.lineages import Line, Links
from mixcurv.graphs._tables.numbers import TRUTHS, as_whole, brief, is_number
from mixcurv.graphs._tables.parents import (
    COLUMNS_ADVICE,
    find_children,
    find_unnamed_pair,
    gaps_among,
    has_coded_tops,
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
    why_rooted: str = ""  # what may have cost some nodes their parent


def read_taxonomy(
    sheet: Sheet, columns: Columns, arrows: Arrows, relations: Relations
) -> tuple[Hierarchy, str]:
    """Give the hierarchy, and the columns' roles."""
    chosen = sheet.find(columns or ())
    cells = dict(enumerate(sheet.columns(range(sheet.width))))
    cells = {at: own for at, own in cells.items() if at in chosen or any(map(str, own))}
    cells, relation = keep_relations(sheet.names or [""] * sheet.width, cells, chosen, relations)
    layouts = _Layouts(sheet, cells, chosen)
    found, cells = layouts.find(arrows), layouts.cells
    is_in_doubt = found.is_first_row_apart and sheet.may_have_header
    if is_in_doubt and ((is_known := _are_names(sheet.top[0])) or "levels" in found.roles):
        if not is_known:
            warn(f"{sheet.locate(0)} was taken for a header; if it is data, pass header=False")
        return read_taxonomy(sheet.below_header(), columns, arrows, relations)
    hierarchy = from_pairs(*found.links, found.arrows)
    _check_shape(hierarchy, bool(chosen or known.find_ends(sheet.names or [])), found.why_rooted)
    # The steps of a path never were floats, so versions 13 and 13.0 are meant to differ.
    point_out_spellings(
        [x for x in hierarchy.labels if "paths" not in found.roles or not is_number(str(x))]
    )
    if is_in_doubt:
        names = " and ".join(map(brief, sheet.top[0][:2]))
        warn(f"{names} appear only in {sheet.locate(0)}; if it is a header, pass header=True")
    used = set(known.find_parents(sheet.names or [])).union(*found.roles.values())
    spare = (at for at in cells if at not in used)
    titles = [at for at in spare if sheet.names and known.is_title_name(sheet.names[at])][:1]
    ids = next((found.roles[x] for x in found.roles if x in ("child", "parent", "codes")), None)
    if titles and ids:  # of two roles, the first is that of the rows themselves
        named = dict(
            zip(
                map(str, as_whole(cells[ids[0]])),
                (str(x).strip() for x in cells[titles[0]]),
                strict=True,
            )
        )
        if any(map(str.isalpha, "".join(named.values()))):
            hierarchy.names = [named.get(str(label), "") for label in hierarchy.labels]
            found.roles["names"] = titles
    return hierarchy, sheet.roles(**found.roles, relation=relation, obsolete=layouts.flags)


def _are_names(row: list[str]) -> bool:
    """Say whether a first row that no other touches has the known names of a header."""
    has_ids = any(known.ends_in_id(x) or x.casefold().endswith("code") for x in row[:2])
    return has_ids or known.are_level_names(row)


def _count_ends(lower: list[Any], upper: list[Any]) -> tuple[int, int]:
    """Count the roots and the leaves that have a link."""
    pairs = [(a, b) for a, b in zip(lower, upper, strict=True) if b is not None and a != b]
    children, parents = {a for a, _ in pairs}, {b for _, b in pairs}
    return len(parents - children), len(children - parents)


def _explain_gaps(children: list[Any], cells: list[Any], gaps: set[Any]) -> str:
    """Say which word was read as no parent. Warn where NA is a parent, and may be none."""
    rows = [(str(a), b) for a, b in zip(children, cells, strict=True) if isinstance(b, str)]
    if "NA" not in gaps and "NA" not in children:
        if not all(child.startswith("NA") for child, cell in rows if cell == "NA"):
            warn("'NA' was read as a code, like the other parents; if it is none, empty its cells")
    elif words := sorted(gaps.intersection(cell for _, cell in rows) - {""}):
        return f"; the parent {words[0]!r} was read as none, so give it a row if it is a node"
    if has_coded_tops(children, cells):
        return "; if its parent is NA, pandas drops that unless it has keep_default_na=False"
    return ""


def _check_shape(hierarchy: Hierarchy, is_confirmed: bool, why_rooted: str) -> None:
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
        warn(
            f"{count:,} node(s) have neither a parent nor a child, such as {first!r:.50}"
            + why_rooted
        )


class _Layouts:
    def __init__(self, sheet: Sheet, cells: dict[int, list[Any]], chosen: list[int]) -> None:
        self._sheet, self._chosen, self._names = sheet, chosen, sheet.names or [""] * sheet.width
        self.flags = [
            x for x in cells if known.is_obsolete_name(self._names[x]) and x not in chosen
        ]
        self._with_obsolete = cells
        if self.flags:
            marks = zip(*(map(str, cells[at]) for at in self.flags), strict=True)
            is_kept = [
                {"1", "1.0"}.isdisjoint(TRUTHS.get(x.lower(), x) for x in row) for row in marks
            ]
            if not any(is_kept):
                raise ValueError(f"{sheet.title(self.flags[0])} marks every row as obsolete")
            cells = {x: list(compress(cells[x], is_kept)) for x in cells if x not in self.flags}
        self.cells = cells
        # Row numbers and lists play a role only if a column is called parent.
        self._free = {
            at: own for at, own in cells.items() if not any(map(is_list, own))
            and not (sheet.names and known.is_index_name(sheet.names[at])
                     and is_numeric(sheet.top, at))
        }  # fmt: skip

    def find(self, arrows: Arrows) -> _Found:
        found = self._layout(self._chosen, arrows)
        if arrows == "down" and found.arrows == "up":
            # Names and evidence settle the direction, unless they stand the hierarchy on its head.
            n_roots, n_leaves = _count_ends(*found.links)
            found.links = found.links.turned() if n_roots > 1.5 * n_leaves + 1 else found.links
        return found

    def _layout(self, chosen: list[int], arrows: Arrows) -> _Found:
        if len(chosen) > 1:
            return self._levels(chosen) if chosen[2:] else self._pairs(chosen[0], chosen[1])
        found = self._whole_lines(chosen) if chosen else self._referring(arrows)
        found = found or self._whole_lines(free := list(self._free))
        if not (found or chosen):
            # Parents need have no rows. A third column of bare numbers is one of weights.
            is_weighted = len(free) == 3 and is_numeric(self._sheet.top, free[2])
            if len(free) == 2 or (is_weighted and not self._sheet.names):
                self._refuse_titles(*free[:2])
                found = self._pairs(free[0], free[1], arrows)
        if not found:
            raise ValueError(
                "no column refers to another as parents do to children, holds paths or codes, or "
                f"divides another as levels do; {COLUMNS_ADVICE}, or pass delimiter= or skip="
            )
        return found

    def _refuse_titles(self, first: int, second: int) -> None:
        name, cells = self._names[second], [*map(str, self.cells[second])]
        is_own = known.is_title_name(name) and 4 * len(set(cells)) > 3 * len(cells)
        if (is_own or known.is_text_name(name)) and set(cells).isdisjoint(
            str(a) for a, b in zip(self.cells[first], cells, strict=True) if str(a) != b
        ):
            raise ValueError(
                f"{self._sheet.title(second)} holds names, and {self._sheet.title(first)} neither "
                "paths nor codes that extend each other, so no row shows a parent; if the names "
                f"are the parents, pass columns={(first, second)}"
            )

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
        texts = {at: self.cells[at] for at in tried if not is_numeric(sheet.top, at)}
        levels, named = lineages.find_levels(texts), self._named_levels(list(texts))
        if len(named) > 1 and 2 * len(named) >= len(levels):
            # A column beside the named ones is a level too, if it divides them.
            ends = [at for at in levels if named[0] - 1 <= at <= named[-1] + 1]
            levels = lineages.from_the_top({at: texts[at] for at in sorted({*named, *ends})})
            return self._levels(levels)
        for at, cells in texts.items():
            if lines := lineages.split_paths(cells):
                return self._lines(lines, {"paths": [at]}, self._items([at], lines))
        for at in [
            *tried[:2],
            *(x for x in tried[2:] if self._names[x].casefold().endswith("code")),
        ]:
            if links := lineages.split_codes(self.cells[at]):
                return _Found(links, {"codes": [at]}, _are_names(sheet.top[0]))
        return self._levels(levels) if len(levels) > 2 else None

    def _named_levels(self, tried: list[int]) -> list[int]:
        names = self._sheet.names or self._sheet.top[0]
        return [at for at in tried if at < len(names) and known.is_level_name(names[at])]

    def _pairs(self, first: int, second: int, arrows: Arrows = "up") -> _Found:
        child, parent = (first, second) if arrows == "up" else (second, first)
        if child not in self.cells or parent not in self.cells:
            raise ValueError(f"no row has a child and a parent; {COLUMNS_ADVICE}")
        children, cells = whole_together(self.cells[child], self.cells[parent])
        if any(map(is_list, children)):
            raise ValueError(f"a child cannot be a list; {COLUMNS_ADVICE}")
        if "" in children:
            raise ValueError(
                f"the child of {cells[children.index('')]!r:.50} is missing; if parents come "
                'first, pass arrows="down"'
            )
        spelled = {str(label): label for label in [*self._with_obsolete[child], *children]}
        gaps = gaps_among(children, cells)
        rows = [parents_in(cell, spelled, gaps) or [None] for cell in cells]
        lower = [label for label, row in zip(children, rows, strict=True) for _ in row]
        upper = [label for row in rows for label in row]
        if spelled.keys().isdisjoint(map(str, upper)) and (lines := lineages.split_paths(cells)):
            return self._lines(lines, {"paths": [parent]}, child)
        is_apart = len(lower) > 2 and {lower[0], upper[0]}.isdisjoint([*lower[1:], *upper[1:]])
        if self.flags and (
            lost := sorted({*map(str, upper)} & spelled.keys() - {*map(str, children)})
        ):
            warn(f"{len(lost):,} obsolete term(s), such as {lost[0]!r}, were kept as parents")
        links = Links(lower, upper)
        roles: dict[str, Sequence[int]] = {"child": [child], "parent": [parent]}
        if self._lists_children(parent, links):
            links, roles = links.turned(), {"parent": [child], "child": [parent]}
        links = links if arrows == "up" else Links(links.parents, links.children)
        return _Found(links, roles, is_apart, arrows, _explain_gaps(children, cells, gaps))

    def _lists_children(self, column: int, links: Links) -> bool:
        """Say so of a column by its name, or if its lists would give more roots than leaves."""
        if self._chosen or column in known.find_parents(self._names):
            return False
        n_roots, n_leaves = _count_ends(*links)
        has_lists = len(links.children) > len(self.cells[column])
        return known.is_children_name(self._names[column]) or (has_lists and n_roots > 2 * n_leaves)

    def _items(self, used: list[int], lines: list[Line]) -> int | None:
        """Find a column that names each row, whose items may lie at the ends of the lines."""
        for at, cells in (self._free | self.cells).items():
            is_label = at == 0 or known.is_label_name(self._names[at])
            is_label = is_label or (at == 1 and not is_numeric(self._sheet.top, at))
            if at not in self._free:
                is_label = not lineages.are_row_numbers(lines, cells)
            if at not in used and is_label and len({*map(str, cells)} - {""}) == len(cells):
                return at
        return None

    def _levels(self, levels: list[int]) -> _Found:
        lines = lineages.join_levels([as_whole(self.cells[at]) for at in levels])
        items = None if self._chosen else self._items(levels, lines)
        return self._lines(lines, {"levels": levels}, items)

    def _lines(self, lines: list[Line], roles: dict[str, Any], items: int | None) -> _Found:
        roots = [line[:1] for line in lines]
        is_apart = roots.count(roots[0]) == 1 and ("levels" in roles or len(lines[0]) == 1)
        # Where other roots have one row too, only known names show a header.
        is_apart &= known.are_level_names(self._sheet.top[0]) or 3 * len(set(roots)) <= len(roots)
        if items is not None and not lineages.are_own_nodes(lines, self.cells[items]):
            lines = [(*line, item) for line, item in zip(lines, self.cells[items], strict=True)]
            roles = {"items": [items], **roles}
        return _Found(lineages.link_lines(lines), roles, is_apart)
