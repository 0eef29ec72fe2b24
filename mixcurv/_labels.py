"""Finding nodes by label."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import IntArray, Label

_SUGGESTED_AMONG = 200_000  # labels; a search of more would take seconds


class MadeUpLabel(str):
    """The label of a node that its file left nameless. Pictures do not show it."""


class LabelIndex(dict[Label, int]):
    """Each label's row, with errors that say what went wrong."""

    def __init__(self, labels: Sequence[Label] = ()) -> None:
        try:
            super().__init__(zip(labels, range(len(labels)), strict=True))
        except TypeError as error:
            raise TypeError(f"labels must be strings, numbers or tuples ({error})") from None
        if len(self) < len(labels):
            repeated = next(label for row, label in enumerate(labels) if self[label] != row)
            raise ValueError(f"labels must differ, but {repeated!r} appears more than once")

    def __missing__(self, label: Label) -> int:
        text = _as_text(label)
        alike = next((known for known in self if _as_text(known) == text), None)
        hint = "" if alike is None else f"; labels keep their type, and there is {alike!r}"
        if alike is not None:
            hint += " (a file's labels are text, and a DataFrame's may be numbers)"
        elif sided := [x for x in self if _has_side(x) and _as_text(x)[1] == text][:2]:
            hint = f"; labels name their side: did you mean {' or '.join(map(repr, sided))}?"
        elif _has_side(label) and text[1] in map(str, self):
            hint = f"; these labels name no side, and there is {text[1]}"
        if not hint and isinstance(label, str) and len(self) <= _SUGGESTED_AMONG:
            texts = {x.casefold(): x for x in self if isinstance(x, str)}
            near = [text for text in texts if text.startswith(label.casefold())]
            near = sorted(near, key=len)[:3] or get_close_matches(
                label.casefold()[:100], texts, 3, 0.75
            )
            hint = f"; did you mean {' or '.join(repr(texts[x]) for x in near)}?" * bool(near)
        raise KeyError(f"no node has the label {label!r}{hint}")

    def rows(self, labels: Iterable[Label]) -> IntArray:
        return np.fromiter((self[label] for label in labels), np.int64)

    def source_rows(
        self, sources: Iterable[Label] | None, labels: Iterable[Label] | None = None
    ) -> IntArray:
        """Read ``labels``, or else ``sources``, in which an integer is a row and not a label."""
        if sources is not None and labels is not None:
            raise TypeError("pass sources or labels, not both")
        name, sources = ("sources", sources) if labels is None else ("labels", labels)
        if sources is None:
            return np.arange(len(self))
        if isinstance(sources, str) or not isinstance(sources, Iterable):
            raise TypeError(f"{name} must be a list, such as [{sources!r}]")
        if labels is not None:
            return self.rows(labels)
        sources = list(sources)
        if any(isinstance(source, bool | np.bool_) for source in sources):
            raise TypeError("sources must be rows or labels, not a mask; use np.flatnonzero(mask)")
        rows = np.array([at if isinstance(at, Integral) else self[at] for at in sources], np.int64)
        outside = rows[(rows < 0) | (rows >= len(self))]
        if len(outside):
            raise IndexError(
                f"integer sources are rows, from 0 to {len(self) - 1:,}; {outside[0]} is not one"
            )
        pairs = zip(sources, rows.tolist(), strict=True)
        if twofold := [source for source, row in pairs if self.get(source, row) != row]:
            warn(
                f"the source {twofold[0]} is taken as a row, but it is also the label of row "
                f"{self[twofold[0]]}; to name nodes by label, use distances(labels=[...])"
            )
        return rows


def _has_side(label: Label) -> bool:
    return isinstance(label, tuple) and len(label) == 2 and isinstance(label[0], str)


def _as_text(label: Label) -> str | tuple[str, ...]:
    return tuple(map(str, label)) if isinstance(label, tuple) else str(label)


def are_sided(labels: Sequence[Any]) -> bool:
    """Say whether labels are the ``(side, label)`` pairs of a graph with two kinds of node."""
    return all(map(_has_side, labels)) and len({label[0] for label in labels}) == 2


def covering_rows(available: Sequence[Label], needed: Sequence[Label]) -> IntArray:
    """Give a result's row for each of the data's labels."""
    try:
        return LabelIndex(available).rows(needed)
    except KeyError as error:
        cause = error.args[0]
    # Under a column's name, 7 and "7" are one id. A bare 7 may be a mere row of an array.
    if are_sided(available):
        rows = {_as_text(label): row for row, label in enumerate(available)}
        texts = list(map(_as_text, needed))
        if len(rows) == len(available) and len({*texts}) == len(texts):
            if odd := [x for x, text in zip(needed, texts, strict=True) if text not in rows]:
                cause = cause if not _has_side(odd[0]) else f"no node has the label {odd[0]!r}"
            elif not any(text[0] in ("left", "right") for text in texts):
                return np.array([rows[text] for text in texts], np.int64)
    raise ValueError(f"the result does not cover the data: {cause}")


def is_table(data: Any) -> bool:
    """Say whether this is a pandas, polars or Arrow table, without importing any of them."""
    return hasattr(type(data), "columns") and hasattr(data, "__len__")


def table_columns(table: Any) -> tuple[list[Label], list[Any]]:
    """Give a table's column labels, and its columns."""
    if hasattr(table, "iloc"):
        return as_label_list(table.columns), [column for _, column in table.items()]
    labels = table.column_names if hasattr(table, "column_names") else table.columns
    return labels, [table[label] for label in labels]


def column_values(column: Any, count: int | None = None) -> list[Any]:
    """Give the first values of a table's column, or all. As an array, gaps would make floats."""
    top = getattr(column, "iloc", column)[:count]
    return top.to_pylist() if hasattr(top, "to_pylist") else top.to_list()


def pair_ends(pairs: Iterable[tuple[Label, Label]]) -> tuple[list[Label], list[Label]]:
    """Give the first labels of pairs, and the second."""
    if is_table(pairs):
        pairs = zip(*map(column_values, table_columns(pairs)[1]), strict=True)
    listed: list[Any] = list(pairs)
    for pair in listed:
        if isinstance(pair, str) or not (hasattr(pair, "__len__") and len(pair) == 2):
            raise TypeError(f"expected a list of pairs, such as [(a, b)], but found {pair!r:.60}")
    return as_label_list(a for a, _ in listed), as_label_list(b for _, b in listed)


def as_label_list(labels: Iterable[Label]) -> list[Label]:
    """Copy labels to a list, with NumPy's scalars as Python's own."""
    return [label.item() if isinstance(label, np.generic) else label for label in labels]
