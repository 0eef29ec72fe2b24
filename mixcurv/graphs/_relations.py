"""The kinds of link that an ontology has, under the names that they go by."""

import re
from collections.abc import Iterable

_SPELLINGS = {
    "is_a": "isa subclassof rdfssubclassof subclass hypernym broader skosbroader subtypeof kindof",
    "part_of": "partof bfo0000050",
    "has_part": "haspart bfo0000051",
    "regulates": "ro0002211",
    "develops_from": "developsfrom ro0002202",
}
_NAMES = {spelling: name for name, text in _SPELLINGS.items() for spelling in text.split()}


def relation_name(text: object) -> str:
    own = str(text).strip().rpartition("#")[2]
    return _NAMES.get(re.sub(r"[\W_]", "", own.casefold()), own)


def wanted_relations(relations: str | Iterable[str] | None) -> set[str]:
    given = [relations] if isinstance(relations, str) else relations
    return set(map(relation_name, ["is_a"] if given is None else given))
