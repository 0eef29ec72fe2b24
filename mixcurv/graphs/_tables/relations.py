"""The kinds of link that an ontology has, under the names that they go by."""

import re
from collections.abc import Iterable
from itertools import compress
from typing import Any, TypeAlias

from mixcurv._checks import warn
from mixcurv.graphs._tables.names import find_parents, is_relation_name
from mixcurv.graphs._tables.sheet import listed

Relations: TypeAlias = str | Iterable[str] | None

_JUDGED_ROWS = 1000
_SPELLINGS = {
    "is_a": "isa subclassof rdfssubclassof hypernym broader skosbroader subtypeof kindof",
    "part_of": "partof bfo0000050",
    "has_part": "haspart bfo0000051",
    "regulates": "ro0002211",
    "develops_from": "developsfrom ro0002202",
}
_NAMES = {spelling: name for name, text in _SPELLINGS.items() for spelling in text.split()}


def relation_name(text: object) -> str:
    own = str(text).strip().rpartition("#")[2]
    return _NAMES.get(re.sub(r"[\W_]", "", own.casefold()), own)


def is_known_relation(text: object) -> bool:
    return relation_name(text) in _SPELLINGS


def wanted_relations(relations: Relations) -> set[str]:
    given = [relations] if isinstance(relations, str) else relations
    return set(map(relation_name, ["is_a"] if given is None else given))


def keep_relations(
    names: list[str], cells: dict[int, list[Any]], chosen: list[int], relations: Relations
) -> tuple[dict[int, list[Any]], list[int]]:
    """Drop the rows of other relations, if a column holds them. Also give that column."""
    wanted = wanted_relations(relations)

    def holds_relations(column: int) -> bool:
        top = [relation_name(cell) for cell in cells[column][:_JUDGED_ROWS]]
        n_known = sum(name in wanted or name in _SPELLINGS for name in top)
        return is_relation_name(names[column]) or 10 * n_known > len(top)

    free = (at for at in cells if len(cells) > 2 and at not in (*chosen, *find_parents(names)))
    if (column := next(filter(holds_relations, free), None)) is None:
        if relations is not None:
            raise ValueError("relations= is given, but no column holds those relations")
        return cells, []
    kinds = {kind: relation_name(kind) for kind in set(cells[column])}
    present = sorted({*kinds.values()} - {""})
    if relations is None and len(present) == 1:
        wanted = {*present}
    elif wanted.isdisjoint(present):
        raise ValueError(f"the relations are {listed(present)}; choose among them with relations=")
    elif relations is None:
        warn(f"only is_a links were read; relations= can choose among {listed(present)}")
    is_kept = [kinds[kind] in wanted or kind == "" for kind in cells[column]]
    return {at: list(compress(own, is_kept)) for at, own in cells.items() if at != column}, [column]
