"""Cells in named columns, whether of a file or of a DataFrame."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from mixcurv._labels import as_label_list, column_values, table_columns
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._tables.names import is_missing
from mixcurv.graphs._tables.numbers import GAPS, TRUTHS, NumberReader, brief, is_number, with_nans

Columns: TypeAlias = Sequence[str | int] | None

TELLING_COUNT = 5  # with fewer rows or numbered nodes than this, an oddity is likely to be chance
_JUDGED_CELLS = 2**12


def check_columns(columns: Columns) -> None:
    if columns is not None and not (
        isinstance(columns, list | tuple)
        and columns
        and all(isinstance(c, str) or (isinstance(c, Integral) and int(c) >= 0) for c in columns)
    ):
        raise ValueError(
            f"columns must give a list of names or of positions from 0, not {columns!r}"
        )


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(brief, names[:8])) + (", …" if len(names) > 8 else "")


def is_numeric(rows: Sequence[list[str]], column: int) -> bool:
    filled = [cells[column] for cells in rows if cells[column:] and cells[column] not in GAPS]
    return 2 * sum(map(is_number, filled)) > len(filled)


def holds_truths(rows: Sequence[list[str]], column: int) -> bool:
    filled = {cells[column].lower() for cells in rows if cells[column:]} - GAPS
    return bool(filled) and filled <= TRUTHS.keys()


class Sheet:
    """An empty cell is ``""``. A file's cells are text, and a DataFrame's keep their types."""

    names: list[str] | None
    width: int
    top: list[list[str]]  # the first rows, as text
    numbers: NumberReader
    may_have_header = False  # whether nothing has shown that the first row is data

    def batches(self, picks: Sequence[int]) -> Iterator[list[Any]]:
        """Give these columns' cells, row by row, for some rows at a time."""
        raise NotImplementedError

    def locate(self, row: int) -> str:
        raise NotImplementedError

    def below_header(self) -> "Sheet":
        """Take the first row for names after all."""
        raise NotImplementedError

    def whole_pairs(self) -> IntArray | None:
        """Give the cells as numbers, if the sheet is two columns of text such as ``str(int)``."""
        return None

    def columns(self, picks: Sequence[int]) -> list[list[Any]]:
        cells = list(chain.from_iterable(self.batches(picks) if picks else ()))
        return [cells[at :: len(picks)] for at in range(len(picks))]

    def matrix(self, picks: Sequence[int], advice: str) -> FloatArray:
        """Give these columns as numbers, with NaN for the gaps."""
        parts, done = [], 0
        truths = [at for at, column in enumerate(picks) if holds_truths(self.top, column)]
        for cells in self.batches(picks):
            for at in truths:
                own = slice(at, None, len(picks))
                cells[own] = [TRUTHS.get(str(cell).lower(), cell) for cell in cells[own]]
            locate = self._cell_locator(picks, done)
            try:
                parts.append(self.numbers.read(cells, locate, advice))
            except ValueError:  # gaps are rare, and slow to look for
                parts.append(self.numbers.read(with_nans(cells), locate, advice))
            done += len(cells)
        return np.concatenate(parts).reshape(-1, len(picks))

    def _cell_locator(self, picks: Sequence[int], done: int) -> Callable[[int], str]:
        def locate(cell: int) -> str:
            row, column = divmod(done + cell, len(picks))
            return f"{self.locate(row)}, column {self.title(picks[column])}"

        return locate

    def title(self, column: int) -> str:
        return brief(self.names[column]) if self.names and self.names[column] else str(column)

    def roles(self, **roles: Sequence[int]) -> str:
        """Say which columns played which roles."""

        def titles(columns: Sequence[int]) -> str:
            if len(columns) > 5:
                return f"{self.title(columns[0])} to {self.title(columns[-1])} ({len(columns):,})"
            return ", ".join(map(self.title, columns))

        used = set(chain.from_iterable(roles.values()))
        roles["left_out"] = [at for at in range(self.width) if at not in used]
        said = (f"{role.replace('_', ' ')}: {titles(own)}" for role, own in roles.items() if own)
        return "; ".join(said) if self.names else "no header; columns from 0; " + "; ".join(said)

    def find(self, columns: Sequence[str | int]) -> list[int]:
        names, found = list(enumerate(self.names or ()))[::-1], []
        places = {name.casefold(): at for at, name in names} | {name: at for at, name in names}
        for column in columns:
            if not isinstance(column, str):
                if column >= self.width:
                    raise ValueError(
                        f"columns count from 0, so of {self.width} there is no {column}"
                    )
                found.append(int(column))
            elif (at := places.get(column, places.get(column.casefold()))) is not None:
                found.append(at)
            else:
                have = f"the columns {listed(self.names)}" if self.names else "no header"
                raise ValueError(f"no column is called {column!r}; the table has {have}")
        if len(set(found)) < len(found):
            raise ValueError(f"columns must differ from each other, unlike {columns}")
        return found


class Frame(Sheet):
    """A pandas, polars or Arrow table. With ``has_index``, pandas' index is its last column."""

    def __init__(self, table: Any, has_index: bool = False) -> None:
        labels, self.series = table_columns(table)
        self.index = as_label_list(getattr(table, "index", range(len(table))))
        if not (self.index and labels):
            raise ValueError("the table is empty")
        self.labels, self.numbers = list(labels), NumberReader()
        self.names = None if labels == list(range(len(labels))) else list(map(str, labels))
        self.is_indexed = self.index != list(range(len(self.index)))
        # Bare numbers may be ids, or only what sorting and filtering have left of the rows' places.
        self.index_name = getattr(getattr(table, "index", None), "name", None) or (
            "" if all(type(label) is int for label in self.index) else "label"
        )
        if (
            has_index
            and self.names
            and hasattr(table, "iloc")
            and (self.is_indexed or table.index.name)
        ):
            self.names.append(str(self.index_name))
            self.series.append(table.index.to_series())
        self.width, count = len(self.series), max(TELLING_COUNT, _JUDGED_CELLS // len(labels))
        rows = zip(*(column_values(column, count) for column in self.series), strict=True)
        self.top = [["" if is_missing(x) else str(x) for x in row] for row in rows]

    def batches(self, picks: Sequence[int]) -> Iterator[list[Any]]:
        rows = zip(*(column_values(self.series[at]) for at in picks), strict=True)
        yield ["" if is_missing(cell) else cell for cell in chain.from_iterable(rows)]

    def matrix(self, picks: Sequence[int], advice: str) -> FloatArray:
        arrays = [np.asarray(self.series[at]) for at in picks]
        for at, array in enumerate(arrays):
            if array.dtype.kind not in "biuf":
                arrays[at] = super().matrix([picks[at]], advice)[:, 0]
        return np.column_stack(arrays).astype(np.float64, copy=False)

    def locate(self, row: int) -> str:
        return f"row {self.index[row]!r}"
