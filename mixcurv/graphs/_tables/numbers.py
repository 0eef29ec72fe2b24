"""Numbers in text, with a decimal point or a decimal comma."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from mixcurv._types import FloatArray
from mixcurv.graphs._tables.names import MISSING

_SPACED = re.compile(r"[+-]?\d{1,3}(?:[ '\xa0\u202f]\d{3})+(?:[.,]\d*)?")  # as in 12 345,6
_NUMBER = re.compile(
    rf"[+-]?(?:[.,]?\d[\d.,]*(?:e[+-]?\d+)?|inf|infinity|nan)|{_SPACED.pattern}", re.IGNORECASE
)
_WHOLE = re.compile(r"(?:0|-?[1-9]\d*)(?:[.,]0+)?|\d(?:\.\d+)?e\+\d\d")
GAPS = MISSING | {"na", "n/a", "Null", "none", "NONE", "?", "-"}  # in place of a number
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def is_number(cell: str) -> bool:
    """Say whether a cell is written like a number, with either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_zero(cell: str) -> bool:
    """Say whether a cell is zero, or no more than the rounding error of one."""
    try:
        return abs(float(cell.replace(",", "."))) < 1e-7
    except ValueError:
        return False


def with_nans(cells: list[Any]) -> list[Any]:
    return ["nan" if isinstance(cell, str) and cell in GAPS else cell for cell in cells]


def as_whole(cells: list[Any]) -> list[Any]:
    """Write 2.0 and 1e+05 as ids, if all cells are whole. Otherwise give back the same list."""
    if all(isinstance(cell, str) and cell.isdecimal() for cell in cells):
        return cells
    whole: list[Any] = []
    for cell in cells:
        if isinstance(cell, float) and cell.is_integer():
            whole.append(int(cell))
        elif type(cell) is int or (
            isinstance(cell, str) and (cell in MISSING or (cell.isdecimal() and cell[0] != "0"))
        ):
            whole.append(cell)
        elif (
            isinstance(cell, str)
            and _WHOLE.fullmatch(cell)
            and (number := Decimal(cell.replace(",", "."))) == int(number)
        ):
            whole.append(str(int(number)))
        else:
            return cells
    return whole


def brief(text: str) -> str:
    """Quote some of a user's text in a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


class NumberReader:
    """Converts one file's numbers batch by batch, holding all of them to one decimal mark."""

    def __init__(self, decimal: str | None = None, delimiter: str = " ") -> None:
        self._given, self._mark, self._delimiter = decimal, decimal, delimiter

    def read(self, cells: Sequence[Any], locate: Callable[[int], str], advice: str) -> FloatArray:
        """Convert cells. ``locate`` names a cell's place, and ``advice`` ends a refusal."""
        try:
            text = "".join(cells)
        except TypeError:  # a DataFrame's cells, of which few are text
            rows = [at for at, cell in enumerate(cells) if not isinstance(cell, Real)]
            found = np.fromiter(cells, object)
            found[rows] = self.read(
                [str(cells[x]) for x in rows], lambda x: locate(rows[x]), advice
            )
            return found.astype(float)
        if any(mark in text for mark in " '\xa0\u202f"):
            cells = [re.sub(r"[\s']", "", x) if _SPACED.fullmatch(x.strip()) else x for x in cells]
        if self._given:
            mark, group = re.escape(self._given), "," if self._given == "." else "."
            grouped = re.compile(rf"\s*[+-]?[1-9]\d{{0,2}}(\{group}\d{{3}})+({mark}\d*)?\s*")
            cells = [
                cell.replace(group, "") if group in cell and grouped.fullmatch(cell) else cell
                for cell in cells
            ]
        text = "".join(cells)
        for mark in filter(text.__contains__, ".,"):
            self._adopt(mark, cells, locate)
        plain = [cell.replace(",", ".") for cell in cells] if "," in text else cells
        values: list[float] = []
        try:
            # Python reads 1_2 as twelve.
            values.extend(
                map(float, [c.replace("_", "?") for c in plain] if "_" in text else plain)
            )
        except ValueError:
            cell = cells[len(values)].strip()
            problem = f"{brief(cell)} is not a number" if cell else "a number is missing"
            if is_number(cell):
                advice = 'for thousands separators, pass decimal="." or decimal=","'
            raise ValueError(f"{locate(len(values))}: {problem}; {advice}") from None
        return np.array(values)

    def _adopt(self, mark: str, cells: Sequence[str], locate: Callable[[int], str]) -> None:
        """Take ``mark`` for the decimal mark, unless it might separate thousands."""
        if self._mark == mark:
            return
        # Semicolons come with decimal commas, and all other delimiters with decimal points.
        if self._mark is None and (mark == ",") == (self._delimiter == ";"):
            self._mark = mark
            return
        marked = [at for at, cell in enumerate(cells) if mark in cell and is_number(cell.strip())]
        if not marked:
            return
        place = f"{locate(marked[0])}: {brief(cells[marked[0]])}"
        advice = 'pass decimal="." or decimal=",", and the other may separate thousands'
        if self._mark:
            raise ValueError(f"{place} does not go with the decimal mark {self._mark!r}; {advice}")
        if all(_MAYBE_THOUSANDS.fullmatch(cells[at].strip()) for at in marked):
            raise ValueError(f"{place} may have a decimal mark or a thousands separator; {advice}")
        self._mark = mark
