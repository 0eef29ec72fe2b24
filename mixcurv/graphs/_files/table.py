"""Splitting text into numbered rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, repeat
from typing import Any, TypeAlias

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import IntArray
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._tables.names import find_named_ends
from mixcurv.graphs._tables.numbers import is_number

Row: TypeAlias = tuple[int, list[str]]  # a line's number and its cells

SPACES = " "  # as a delimiter, any run of spaces and tabs
_COMMENT_MARKS = "#%"
_BLANK = " \t,;\x1a"  # what an empty row is made of; some DOS files end in Ctrl-Z
# The layout is judged from the top of a file, and the rest is held to it.
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 2**18
_MIN_SAMPLE_LINES = 8
_MAX_ATTRIBUTES = 100

_QUOTED = re.compile(r'"[^"]*"')
_END_COMMENT = re.compile(r'[ \t]#(?:[ \t][^"]*)?$')
_SEPARATING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")
_SPACE_THEN_TAB = re.compile(r"\S+ \S+\t[\d.,]+")
_SPREADSHEET_DELIMITER = re.compile(r"sep=([\t,;|])")
_NETWORKX_ATTRIBUTES = re.compile(r"([ \t,;])\{(?:'.*)?\}$")
_NETWORKX_ENTRY = re.compile(r"'([^']+)': (?:np\.\w+\()?'?([^,')}]+)")
_OTHER_SPACE = re.compile(r"[^\S \t]")


@dataclass
class Table:
    """The rows that hold data, each as one string, and the comments from among them."""

    lines: list[str]
    numbers: IntArray
    delimiter: str
    comments: list[tuple[int, str]] = field(default_factory=list)
    names: list[str] | None = None  # of the columns, where the rows themselves gave them

    def rows(self, start: int = 0, stop: int | None = None) -> Iterator[Row]:
        """Split the lines. Cells may have spaces around them, and empty cells may follow."""
        lines, numbers = self.lines[start:stop], self.numbers[start:stop].data
        if not self._is_plain:
            return self._quoted_rows(lines, numbers)
        delimiter = None if self.delimiter == SPACES else self.delimiter
        return zip(numbers, map(str.split, lines, repeat(delimiter)), strict=True)

    def even_cells(self, start: int, stop: int, width: int) -> list[str] | None:
        """Split plain lines of one width all at once, which is far faster than one by one."""
        if not self._is_plain:
            return None
        lines, mark, ends = self.lines[start:stop], self.delimiter, slice(width, None, width + 1)
        cells = f"{mark}\0{mark}".join([*lines, ""]).split(None if mark == SPACES else mark)
        del cells[len(cells) - (mark != SPACES) :]
        if cells[ends] != ["\0"] * len(lines):  # no file's text has that character
            return None
        del cells[ends]
        return cells

    @cached_property
    def _is_plain(self) -> bool:
        """Whether ``str.split`` will do, which knows no quotes and splits at no-break spaces."""
        text = "".join(self.lines)
        return '"' not in text and (self.delimiter != SPACES or text.isascii())

    def _quoted_rows(self, lines: list[str], numbers: Sequence[int]) -> Iterator[Row]:
        reader, done = _csv_reader(lines, self.delimiter), 0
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

    def join(self, cells: Iterable[str]) -> str:
        return self.delimiter.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows, trimmed."""
        rows = self.rows(0, _sample_size(self.lines))
        return [(line, cells) for line, raw in rows if (cells := trim(raw))]


def trim(cells: Iterable[str]) -> list[str]:
    """Drop the spaces around cells, and the empty cells that end a row."""
    trimmed = list(map(str.strip, cells))
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def read_table(request: Request) -> Table:
    lines = request.text.split("\n")
    delimiter = request.delimiter
    if declared := _SPREADSHEET_DELIMITER.fullmatch(lines[0]):
        delimiter = delimiter or declared[1]
    skip = max(request.skip, bool(declared))
    del lines[:skip]
    marks = _COMMENT_MARKS if request.comments is None else request.comments
    numbers = np.arange(len(lines)) + skip + 1
    if has_open_quotes := '"' in request.text and any(line.count('"') % 2 for line in lines):
        lines = _join_quoted(lines, delimiter, marks)
        numbers = np.cumsum([skip + 1, *(line.count("\n") + 1 for line in lines[:-1])])
    kept = np.ones(len(lines), bool)
    comments, openers = [], _BLANK + marks + '"'
    for at in [at for at, line in enumerate(lines) if line[:1] in openers]:
        line = lines[at].strip()
        if line.startswith(tuple(marks)):
            comments.append((int(numbers[at]), line))
            kept[at] = False
        elif not line.replace('""', "").strip(_BLANK):
            kept[at] = False
    lines = list(compress(lines, kept.tolist()))
    if not lines:
        hint = '; if its labels begin with # or %, pass comments=""' if comments else ""
        raise ValueError(f"the file holds no data{hint}")
    numbers = numbers[kept]
    if attributes := _NETWORKX_ATTRIBUTES.search(lines[0]):
        delimiter = delimiter or attributes[1]
        lines, names = _spread_attributes(lines, delimiter, request)
        return Table(lines, numbers, delimiter, comments, ["source", "target", *names])
    sample = lines[: _sample_size(lines)]
    if has_open_quotes and not delimiter:  # only the delimiter tells which quotes open a cell
        return read_table(replace(request, delimiter=_find_delimiter(sample)))
    delimiter = delimiter or _find_delimiter(sample)
    if delimiter == SPACES and "#" in marks and request.text.count("#") > len(comments):
        lines = [_END_COMMENT.sub("", line) if "#" in line else line for line in lines]
    if delimiter == SPACES and _has_other_spaces_between_cells(sample):
        lines = [_OTHER_SPACE.sub(" ", line) for line in lines]
    return Table(lines, numbers, delimiter, comments)


def _join_quoted(lines: list[str], delimiter: str | None, marks: str) -> list[str]:
    """Make one line of a row whose quoted cells hold line ends."""
    between = re.escape({None: "\t;, ", SPACES: " \t"}.get(delimiter, delimiter or ""))
    cell = rf'(?: *+"(?:[^"]++|"")*+"(?![^{between}\s])|[^{between}\n]*+)'
    comment = rf"[ \t]*[{re.escape(marks)}].*|" if marks else ""
    remark = r"(?!#\s)" * (delimiter == SPACES and "#" in marks)
    row = rf"^(?:{comment}{cell}(?:[{between}]{remark}{cell})*+.*)"
    return re.findall(row, "\n".join(lines), re.M)


def _has_other_spaces_between_cells(sample: list[str]) -> bool:
    """Say whether splitting at no-break spaces and the like gives even rows that could be edges."""
    if not any(map(_OTHER_SPACE.search, sample)):
        return False
    rows = [line.split() for line in sample]
    width = max(map(len, rows))
    return all(len(row) == width and all(map(is_number, row[2:])) for row in rows[1:] or rows)


def _spread_attributes(
    lines: list[str], delimiter: str, request: Request
) -> tuple[list[str], list[str]]:
    """Make columns of the weight and other numbers in the dictionaries that networkx writes."""
    starts, entries = [], []
    for line in lines:
        found = _NETWORKX_ATTRIBUTES.search(line)
        starts.append(line[: found.start()] if found else line)
        entries.append(found[0] if found else "")
    pairs = (pair for entry in entries for pair in _NETWORKX_ENTRY.findall(entry))
    keys = {key: None for key, value in pairs if key == "weight" or is_number(value)}
    names = sorted(keys, key=lambda key: key != "weight")[:_MAX_ATTRIBUTES]
    n_unweighted = sum("'weight': " not in entry for entry in entries)
    if "weight" in names and n_unweighted and request.weights not in ("ignore", "measured"):
        warn(f'{n_unweighted:,} edge(s) were given weight 1, since they have no "weight"')
    default = "nan" if request.weights == "measured" else "1"
    for at, entry in enumerate(entries):
        given = {"weight": default} | dict(_NETWORKX_ENTRY.findall(entry))
        starts[at] = delimiter.join([starts[at], *(given.get(name, "nan") for name in names)])
    return starts, names


def _csv_reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == SPACES:
        lines = (line.strip().replace("\t", " ") for line in lines)
    # With its line end, so that a label which an unmatched quote runs on can be recognised.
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
