"""A file's rows below its header, as a `Sheet`."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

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
        self._lines = array("q", (line for line, _ in table.sample[first_row:]))

    def below_header(self) -> "FileSheet":
        names = self.top[0] + [""] * (self.width - len(self.top[0]))
        return FileSheet(
            self._table, self._request, self._first_row + 1, names, self.width, self._is_ragged
        )

    def locate(self, row: int) -> str:
        return f"line {self._lines[row]}"

    def batches(self, picks: Sequence[int]) -> Iterator[list[Any]]:
        pick = itemgetter(*picks) if len(picks) > 1 else itemgetter(slice(picks[0], picks[0] + 1))
        rows, width = islice(self._table.rows(), self._first_row, None), self.width
        lines = self._lines = array("q")
        while True:
            picked: list[str] = []
            for line, cells in islice(rows, _BATCH_CELLS // width + 1):
                picked += pick(cells if len(cells) == width else self._fitted(line, cells))
                lines.append(line)
            if not picked:
                return
            yield list(map(str.strip, picked))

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
