"""Labels that are probably one, written in two ways."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from mixcurv._checks import warn

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def point_out_spellings(labels: Sequence[Any], place: Callable[[Any], str] = lambda _: "") -> None:
    """Warn of two labels that differ only in type, encoding, letter case or a final full stop."""
    firsts: dict[str, Any] = {}
    kinds = set(map(type, labels))
    if kinds == {str} and (text := "".join(labels)).isascii() and text.isdecimal():
        return
    for label in labels if any(issubclass(kind, str) for kind in kinds) else ():
        plain = str(label)
        if not plain.isascii():
            plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", plain))
        if plain[:-2].isdecimal():
            plain = plain.removesuffix(".0")
        elif len(plain) > 2:  # short labels, like a and A, are told apart by their case
            plain = plain.casefold().removesuffix(".")
        if (first := firsts.setdefault(plain, label)) is not label:
            remedy = "spell it one way" if type(first) is type(label) else "use astype(str)"
            warn(
                f"{place(label)}{label!a:.50} and {first!a:.50} became two nodes; if they are the "
                f"same node, {remedy}"
            )
            return
