"""Splitting text into numbered rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, islice, repeat
from typing import Any, TypeAlias

import numpy as np

from mixcurv._checks import require_memory
from mixcurv._types import IntArray
from mixcurv.graphs._files.names import find_named_ends
from mixcurv.graphs._files.numbers import is_number
from mixcurv.graphs._files.request import Request

Row: TypeAlias = tuple[int, list[str]]  # a line's number and its cells

SPACES = " "  # as a delimiter, any run of spaces and tabs
_COMMENT_MARKS = "#%"
_BLANK = " \t,;\x1a"  # what an empty row is made of; some DOS files end in Ctrl-Z
_BYTES_PER_LINE = 300  # at the peak of reading an edge list
# The layout is judged from the top of a file, and the rest is held to it.
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**18
_MIN_SAMPLE_LINES = 8

_QUOTED = re.compile(r'"[^"]*"')
_END_COMMENT = re.compile(r'[ \t]#(?:[ \t][^"]*)?$')
_SEPARATING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")
_SPACE_THEN_TAB = re.compile(r"\S+ \S+\t[\d.,]+")
_SPREADSHEET_DELIMITER = re.compile(r"sep=([\t,;|])")
_NETWORKX_ATTRIBUTES = re.compile(r"([ \t,;])\{(?:'.*)?\}$")
_NETWORKX_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?'?([^,')}]+)")


@dataclass
class Table:
    """The lines that hold data, and the comments that were taken from among them."""

    lines: list[str]
    numbers: IntArray
    delimiter: str
    comments: list[tuple[int, str]] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        """Split the lines. Cells may have spaces around them, and empty cells may follow."""
        if not self._is_plain:
            return self._quoted_rows()
        delimiter = None if self.delimiter == SPACES else self.delimiter
        return zip(self.numbers.data, map(str.split, self.lines, repeat(delimiter)), strict=True)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether ``str.split`` will do, which knows no quotes and splits at no-break spaces."""
        text = "".join(self.lines)
        return '"' not in text and (self.delimiter != SPACES or text.isascii())

    def _quoted_rows(self) -> Iterator[Row]:
        numbers, reader, done = self.numbers.data, _csv_reader(self.lines, self.delimiter), 0
        try:
            for cells in reader:
                yield numbers[done], cells
                done = reader.line_num
        except csv.Error as error:
            raise ValueError(
                f"line {numbers[done]}: a quotation mark is out of place, or a cell is too long "
                f"({error})"
            ) from None

    def split(self, line: str) -> list[str]:
        """Split a line on its own, giving no cells if its quotes don't match."""
        try:
            return trim(next(_csv_reader([line], self.delimiter)))
        except csv.Error:
            return []

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows, trimmed."""
        rows = islice(self.rows(), _sample_size(self.lines))
        return [(line, cells) for line, raw in rows if (cells := trim(raw))]


def trim(cells: Iterable[str]) -> list[str]:
    """Drop the spaces around cells, and the empty cells that end a row."""
    trimmed = list(map(str.strip, cells))
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def read_table(request: Request) -> Table:
    require_memory(
        _BYTES_PER_LINE * request.text.count("\n"), f"reading {request.path}", "use a part of it"
    )
    lines = request.text.split("\n")
    delimiter = request.delimiter
    kept = np.arange(len(lines)) >= request.skip
    if declared := _SPREADSHEET_DELIMITER.fullmatch(lines[0]):
        delimiter, kept[0] = delimiter or declared[1], False
    marks = _COMMENT_MARKS if request.comments is None else request.comments
    comments, openers = [], _BLANK + marks + '"'
    for at in [at for at, line in enumerate(lines) if line[:1] in openers]:
        line = lines[at].strip()
        if kept[at] and line.startswith(tuple(marks)):
            comments.append((at + 1, line))
            kept[at] = False
        elif not line.replace('""', "").strip(_BLANK):
            kept[at] = False
    lines = list(compress(lines, kept.tolist()))
    if not lines:
        hint = '; if its labels begin with # or %, pass comments=""' if comments else ""
        raise ValueError(f"the file holds no data{hint}")
    if attributes := _NETWORKX_ATTRIBUTES.search(lines[0]):
        delimiter = delimiter or attributes[1]
        lines = [_NETWORKX_ATTRIBUTES.sub(_keep_weight, line) for line in lines]
    delimiter = delimiter or _find_delimiter(lines[: _sample_size(lines)])
    if delimiter == SPACES and "#" in marks and request.text.count("#") > len(comments):
        lines = [_END_COMMENT.sub("", line) if "#" in line else line for line in lines]
    return Table(lines, np.flatnonzero(kept) + 1, delimiter, comments)


def _keep_weight(attributes: re.Match[str]) -> str:
    """Replace the dictionary that networkx writes after an edge by the weight in it."""
    weight = _NETWORKX_WEIGHT.search(attributes[0])
    return attributes[1] + (weight[1] if weight else "1")


def _csv_reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == SPACES:
        lines = (line.strip().replace("\t", " ") for line in lines)
    # With its line end, so that a cell which runs over several lines can be recognised.
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _sample_size(lines: Sequence[str]) -> int:
    ends = np.cumsum([len(line) for line in lines[:_SAMPLE_LINES]])
    return max(_MIN_SAMPLE_LINES, int(np.searchsorted(ends, _SAMPLE_CHARACTERS)))


def _find_delimiter(sample: Sequence[str]) -> str:
    """Give the first of tab, semicolon and comma that half the lines have, or else spaces."""
    lines = [_QUOTED.sub('""', line).strip(" ") for line in sample]

    def is_usual(found: Iterable[object]) -> bool:
        return 2 * sum(map(bool, found)) >= len(lines)

    words = [line.split() for line in lines]
    only_numbers = [len(row) > 1 and all(map(is_number, row)) for row in words]
    # A tab after a comma or a semicolon is only padding.
    if is_usual(re.search(r"(?<![,;])\t.", line) for line in lines):
        if all(only_numbers) and is_usual(" " in line for line in lines):
            return SPACES
        if all(_SPACE_THEN_TAB.fullmatch(line) for line in lines):
            raise ValueError(
                'a space may separate two nodes, or lie within a label; pass delimiter=" " or '
                'delimiter="\\t"'
            )
        return "\t"
    if is_usual(";" in line for line in lines):
        if ";" not in lines[0] and find_named_ends(lines[0].split(",")):
            return ","
        if all(_SEPARATING_COMMA.search(line) for line in lines):
            raise ValueError(
                'both commas and semicolons may separate the columns; pass delimiter="," or '
                'delimiter=";"'
            )
        return ";"
    if not is_usual("," in line for line in lines):
        return SPACES
    decimal_commas = all(is_number(word) for row in words for word in row if "," in word)
    spaced = is_usual(len(row) > 2 for row in words) or all(only_numbers)
    return SPACES if decimal_commas and spaced else ","
