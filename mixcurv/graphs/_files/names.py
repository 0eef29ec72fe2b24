"""The column names, attribute names and values whose meaning is known."""

import re
from collections.abc import Iterable, Sequence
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
)
_FILLER = re.compile(r"^(?:node|vertex|id)+|(?:node|vertex|id|name|label|index)+$")
_WEIGHT_NAMES = frozenset(
    {"w", "value", "length", "distance", "dist", "cost"}
    | {"strength", "similarity", "score", "count", "freq", "frequency"}
)
_PARENT = re.compile(
    r"(parent|hypernym|superclass|ancestor|manager|reportsto)"
    r"(tax|node|term)?(id|name|code|label)?"
)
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


def is_index_name(name: str) -> bool:
    """Say whether a column's name is one that pandas, R or a spreadsheet gives to row numbers."""
    return _plain(name) in _INDEX_NAMES


def is_id_name(name: str) -> bool:
    return _plain(name) in ("id", "edgeid", "key", "networkxkey")


def is_label_name(name: str) -> bool:
    return _plain(name).endswith(("id", "name", "label", "node", "term", "key", "user", "item"))


def is_time_name(name: str) -> bool:
    return _plain(name) in _TIME_NAMES


def is_axis_name(name: str) -> bool:
    return _AXIS.fullmatch(_plain(name)) is not None


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or value != value or value == ""


def words_for_no_parent(children: Iterable[str]) -> set[str]:
    """Give the parents that mark a root: NA and the like, unless a child is so called."""
    return {*MISSING, "-1"}.difference(children) | {""}


def blank_no_parents(children: list[Any], parents: list[Any]) -> list[Any]:
    gaps = words_for_no_parent(map(str, children))
    return [None if is_missing(x) or str(x) in gaps else x for x in parents]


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
    """Find a column called parent or the like, and the column of its children."""
    plain = [_plain(name) for name in names]
    parents = [at for at, name in enumerate(plain) if _PARENT.fullmatch(name)]
    others = [at for at, name in enumerate(plain) if name and at not in parents]
    if len(parents) != 1 or not others:
        return None
    stem = re.sub("parent|manager", "", plain[parents[0]])  # as parent_code goes with code
    likely = [at for at in others if plain[at].startswith(("child", "hyponym", "subclass"))]
    likely += [at for at in others if plain[at] == stem]
    likely += [at for at in others if stem and plain[at].endswith(stem)]
    likely += [at for at in others if len(others) == 1 or plain[at] in _NODE_NAMES]
    return (likely[0], parents[0]) if likely else None
