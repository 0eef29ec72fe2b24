"""The column names, attribute names and values whose meaning is known."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

_END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("source", "destination"),
    ("source", "dest"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("parent", "child"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("subject", "object"),
)
_FILLER = re.compile(r"^(?:node|vertex|id)+|(?:node|vertex|id|name|label|index)+$")
_WEIGHT_NAMES = frozenset(
    {"w", "value", "length", "distance", "dist", "cost"}
    | {"strength", "similarity", "score", "count", "freq", "frequency"}
)
_PARENT = re.compile(
    r"(?!(?:n|num|number|has|is(?! a\b)) |.* count$)(?:(?:.* )?parents?(?: .*)?|"
    r"(?:parent|hypernym|super ?(?:class|type)e?|ancestor|manager|supervisor|reports ?to|broader"
    r"|is a|(?:sub ?(?:class|type|category)|child|kind) ?of)s?(?: ?(?:tax|node|term))?"
    r"(?: ?(?:id|name|code|label|key)s?)?)"
)
_LEVEL = re.compile(
    r"(?:level|lvl|tier|rank|l|cat)\d+\w*|(?:sub|super|main|top)*(?:domain|kingdom|phylum|division"
    r"|class|order|family|tribe|genus|species|strain|category|department|section|group|segment"
    r"|continent|country|region|state|county|city)\d*"
)
_USER = re.compile(r"(user|customer|buyer|reviewer|reader|listener|member|student)s?")
_PATH_NAMES = "path", "lineage", "taxonomy", "taxon", "code", "title"
_ITEM = re.compile(
    r"(item|movie|film|product|book|song|track|artist|album|game|business|article|paper|course|tag"
    r"|venue|video|recipe|disease)s?"
)
_RELATIVE = re.compile(  # a word for a node's place beside another of its kind
    r"friend|follow|cit(?:ed|ing)|refer|from|\bto|source|target|other|related|similar|neighbou?r"
    r"|partner|contact|parent|manager|trust|(?:ee|er) \w+(?:ee|ed)$|next|prev|start|end\b"
)
_NODE_NAMES = "id", "node", "term"
_AXIS = re.compile(r"(?:pc|pca|pcoa|umap|tsne|mds|nmds|dim|axis|comp|component)\d+|[xyz]|lat|lon")
# What programs write where there is no value.
MISSING = frozenset({"", "NA", "N/A", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N"})
_TIME_NAMES = frozenset({"t", "time", "timestamp", "date", "year", "month", "day", "layer"})
_STAMP = re.compile(
    r"(?:.* )?(?:time ?stamp|date ?(?:time)?|unix ?time|ts|at|epoch)|year|month|day"
)
_RATING = re.compile(r"(?:.* )?ratings?|stars|plays|play ?count|listens|clicks|views|purchases")
_NODE_STEMS = None, "node", "vertex", "id", "gene", "protein", "user"  # None for u, v and i, j
_INDEX_NAMES = frozenset({"", "index", "unnamed0", "row", "rowid"})
_NUMBERED = re.compile(r"(.*[^\W\d_].*?)([\W_]?\d+|[\W_][a-z]|(?<=[a-z])[A-Z])")


def _plain(name: str) -> str:
    """Drop letter case, punctuation and a unit in brackets."""
    return re.sub(r"[\W_]", "", re.split(r"(?<=.)[(\[]", name[:100])[0].casefold())


def find_named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Find the columns of a source and a target: ``From`` and ``to``, ``src_id`` and ``dst_id``."""
    exact = [_plain(name) for name in names]
    for plain in (exact, [_FILLER.sub("", name) for name in exact]):
        for source, target in _END_NAMES:
            if source in plain and target in plain:
                return plain.index(source), plain.index(target)
        if plain[:2] in (["start", "end"], ["tail", "head"], ["head", "tail"]):
            return 0, 1
    return None


def find_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Find a source and a target, a pair of twins, or a child and its parent."""
    return find_named_ends(names) or _find_twins(names) or find_child_and_parent(names)


def _find_twins(names: Sequence[str]) -> tuple[int, int] | None:
    """Find twins that come first, or that name nodes: later ones may be age1 and age2."""
    is_first = True
    for at, first in enumerate(names[:-1]):
        second, third = [*names[at + 1 : at + 3], ""][:2]
        # A longer series, like sample1, sample2, sample3, is no pair of ends.
        is_pair = are_twin_names(first, second) and not are_in_series(second, third)
        is_pair = is_pair and not (at and are_in_series(names[at - 1], first))
        if is_pair and not is_axis_name(first) and (is_first or stem(first) in _NODE_STEMS):
            return at, at + 1
        is_first = is_first and bool(is_index_name(first) or find_named_weights([first]))
    return None


def find_named_weights(names: Sequence[str]) -> list[int]:
    """Find the columns called weight or, if there is none, those called something like it."""
    plain = [_plain(name).removeprefix("edge") for name in names]
    exact = [at for at, name in enumerate(plain) if name in ("weight", "weights")]
    return exact or [at for at, name in enumerate(plain) if name in _WEIGHT_NAMES]


def name_two_kinds(first: str, second: str) -> bool:
    """Say whether two columns' names are of different things, as ``user_id`` and ``movieId``."""
    plain = _plain(first), _plain(second)
    one, other = (re.sub(r"(id|idx|index|no|key)$", "", name) for name in plain)
    if one in other or other in one or find_ends([first, second]):
        return False
    are_ids = one != plain[0] and other != plain[1] and not _RELATIVE.search(f"{one} {other}")
    return are_ids or bool(_ITEM.fullmatch(one) or _ITEM.fullmatch(other)) > bool(
        _RELATIVE.search(f"{one} {other}")
    )


def find_two_kinds(names: Sequence[str]) -> tuple[int, int] | None:
    """Find a column of users and one of items, or else the only two of ids, if of two kinds."""
    stems = [re.sub(r"(id|idx|index|no|key)$", "", _plain(name)) for name in names]
    users, items = (
        [at for at, x in enumerate(stems) if kind.fullmatch(x)] for kind in (_USER, _ITEM)
    )
    if len(users) == len(items) == 1:
        return users[0], items[0]
    ids = [at for at, name in enumerate(names) if ends_in_id(name)]
    return (
        (ids[0], ids[1]) if len(ids) == 2 and name_two_kinds(*(names[at] for at in ids)) else None
    )


def is_index_name(name: str) -> bool:
    """Say whether a column's name is one that pandas, R or a spreadsheet gives to row numbers."""
    return _plain(name) in _INDEX_NAMES


def is_id_name(name: str) -> bool:
    return _plain(name) in ("id", "edgeid", "key", "networkxkey")


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name[:100])).casefold()


def ends_in_id(name: str) -> bool:
    """Say so of ``sample_id``, ``OTU ID`` and ``userid``, but not of ``acid`` or ``grid``."""
    pattern = r"(?:.* )?(?:id|identifier)|id .*|(?:user|item|sample|row|cell|gene|patient|tax)id"
    return re.fullmatch(pattern, _words(name)) is not None


def is_title_name(name: str) -> bool:
    return _plain(name).endswith(("name", "title", "label", "description"))


def is_text_name(name: str) -> bool:
    return _plain(name) in ("name", "title", "label", "description", "text", "abstract", "words")


def is_strength_name(name: str) -> bool:
    """Say whether a larger weight of this name can only mean closer."""
    words = "strength", "similarity", "count", "freq", "frequency"
    return _plain(name).removeprefix("edge") in words or is_rating_name(name)


def is_rating_name(name: str) -> bool:
    return _RATING.fullmatch(_words(name)) is not None


def is_stamp_name(name: str) -> bool:
    """Say whether a column tells when. One called time may tell how long."""
    return _STAMP.fullmatch(_words(name)) is not None


def is_relation_name(name: str) -> bool:
    return (
        re.fullmatch(r"(?:rel|relation|relationship|predicate)(?:type|id)?", _plain(name))
        is not None
    )


def is_obsolete_name(name: str) -> bool:
    return _plain(name).removeprefix("is") in ("obsolete", "deprecated")


def is_children_name(name: str) -> bool:
    return _plain(name) in ("children", "subtypes", "subclasses", "narrower", "hyponyms")


def is_level_name(name: str) -> bool:
    return _LEVEL.fullmatch(_plain(name)) is not None


def are_level_names(names: Sequence[str]) -> bool:
    """Say whether half of some names are those of a taxonomy's levels, or of its paths."""
    count = sum(is_level_name(name) or _plain(name) in _PATH_NAMES for name in names)
    return 2 * count >= max(len(names), 1)


def find_parents(names: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(names) if _PARENT.fullmatch(_words(name))]


def is_label_name(name: str) -> bool:
    words = "name", "label", "node", "term", "key", "user", "item", "username"
    return ends_in_id(name) or _words(name).rpartition(" ")[2] in words


def is_time_name(name: str) -> bool:
    return _plain(name) in _TIME_NAMES


def is_axis_name(name: str) -> bool:
    return _AXIS.fullmatch(_plain(name)) is not None


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return value == "" if isinstance(value, str) else isinstance(value, Real) and value != value


def stem(name: str) -> str | None:
    """Give what ``node1``, ``gene_a`` or ``userB`` has in common with the next of its kind."""
    numbered = _NUMBERED.fullmatch(name) if len(name) < 100 else None
    return _plain(numbered[1]) if numbered else None


def are_in_series(first: str, second: str) -> bool:
    return stem(first) is not None and stem(first) == stem(second)


def are_twin_names(first: str, second: str) -> bool:
    """Say whether two names are like ``node1`` and ``node2``, or ``gene_a`` and ``gene_b``."""
    one, two = _plain(first), _plain(second)
    paired = one[:-1] == two[:-1] == stem(first) and one[-1:] + two[-1:] in ("12", "ab")
    return paired or (one, two) in (("u", "v"), ("i", "j"))


def find_child_and_parent(names: Sequence[str]) -> tuple[int, int] | None:
    """Find a column called parent or the like, and that of its children, by names alone."""
    plain, parents = [_plain(name) for name in names], find_parents(names)
    others = [at for at, name in enumerate(plain) if name and at not in parents]
    if len(parents) != 1 or not others:
        return None
    stem = re.sub("parent|manager", "", plain[parents[0]])  # as parent_code goes with code
    likely = [at for at in others if re.match(r"child(?!ren)|hyponym|subclass", plain[at])]
    likely += [at for at in others if plain[at] == stem]
    likely += [at for at in others if stem and plain[at].endswith(stem)]
    likely += [at for at in others if len(others) == 1 or plain[at] in _NODE_NAMES]
    return (likely[0], parents[0]) if likely else None
