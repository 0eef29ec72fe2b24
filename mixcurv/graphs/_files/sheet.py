"""A file's rows below its header, as a `Sheet`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mixcurv._types import IntArray
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.table import SPACES, Table, trim
from mixcurv.graphs._tables.numbers import NumberReader
from mixcurv.graphs._tables.sheet import Sheet

_BATCH_CELLS = 2**13  # few enough to stay in the cache


class FileSheet(Sheet):
    """With ``is_ragged``, any row may end early."""

    def __init__(
        self, table: Table, request: Request, first_row: int, names: list[str] | None, width: int,
        is_ragged: bool = False,
    ) -> None:  # fmt: skip
        self._table, self._request, self._first_row = table, request, first_row
        self.names, self.width, self._is_ragged = names, width, is_ragged
        self.top = [cells for _, cells in table.sample[first_row:]]
        self.numbers = NumberReader(request.decimal, table.delimiter)
        self.may_have_header = names is None and request.header is None

    def below_header(self) -> "FileSheet":
        names = self.top[0] + [""] * (self.width - len(self.top[0]))
        return FileSheet(
            self._table, self._request, self._first_row + 1, names, self.width, self._is_ragged
        )

    def locate(self, row: int) -> str:
        return f"line {self._table.numbers[self._first_row + row]}"

    def whole_pairs(self) -> IntArray | None:
        mark, number = self._table.delimiter, "(?:[1-9][0-9]{0,17}+|0)"
        text = "\n".join([*self._table.lines[self._first_row :], ""])
        if mark.isdigit() or not re.fullmatch(f"(?:{number}{re.escape(mark)}{number}\n)++", text):
            return None
        return np.fromstring(text.replace(mark, " "), np.int64, sep=" ").reshape(-1, 2)

    def batches(self, picks: Sequence[int]) -> Iterator[list[Any]]:
        table, width = self._table, self.width
        step = _BATCH_CELLS // width + 1
        for start in range(self._first_row, len(table.lines), step):
            cells = table.even_cells(start, start + step, width)
            is_bare = cells is not None and table.delimiter == SPACES
            if cells is None:
                cells = []
                for line, row in table.rows(start, start + step):
                    cells += row if len(row) == width else self._fitted(line, row)[:width]
            picked = cells
            if list(picks) != list(range(width)):
                picked = [""] * (len(cells) // width * len(picks))
                for at, column in enumerate(picks):
                    picked[at :: len(picks)] = cells[column::width]
            yield picked if is_bare else list(map(str.strip, picked))

    def _fitted(self, line: int, raw: list[str]) -> list[str]:
        """Pad a row whose length is unusual, where that cannot put a cell in the wrong column."""
        cells, is_spaced = trim(raw), self._table.delimiter == SPACES
        is_harmless = len(cells) < self.width and (
            self._is_ragged or (self.names and not is_spaced)
        )
        is_chosen = self._request.columns is not None and (self.names is None or self._is_ragged)
        if len(cells) == self.width or is_harmless or is_chosen:
            return cells + [""] * (self.width - len(cells))
        if len(cells) > self.width:
            advice = "quote cells that hold the delimiter, or pass the columns= to read"
        else:
            advice = "fill in what is missing, or start a remark with #"
        if "\xa0" in "".join(cells):
            advice = f"replace any no-break space that separates cells, {advice}"
        if line == self._table.sample[0][0]:
            advice += f"; if it is a title or a count, pass skip={line}"
        raise ValueError(
            f"line {line} has {len(cells)} cell(s) where others have {self.width}; {advice}"
        )
