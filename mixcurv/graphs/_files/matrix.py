"""Reading distance matrices from text: square or triangular, labelled or not, and PHYLIP."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from mixcurv._checks import warn
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.sheet import FileSheet
from mixcurv.graphs._files.table import SPACES, Table, trim
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import as_row_labels, check_dense_size, match_columns
from mixcurv.graphs._tables.measured import read_crossed
from mixcurv.graphs._tables.names import find_named_ends
from mixcurv.graphs._tables.numbers import GAPS, NumberReader, brief, is_number, is_zero

_BATCH_CELLS = 2**13  # few enough to stay in the cache
_JUDGED_ROWS = 8
_BLANKS = frozenset({"", "-", "NA"})  # in the half or on the diagonal that a triangle leaves out
_PHYLIP_NAME_WIDTH = 10
_ADVICE = "a matrix holds only numbers, beside its labels"

# The columns that row i of n holds, with and without the diagonal.
_SPANS = {
    "square": lambda i, n: range(n),
    "lower": lambda i, n: range(i + 1),
    "strictly lower": lambda i, n: range(i),
    "upper": lambda i, n: range(i, n),
    "strictly upper": lambda i, n: range(i + 1, n),
}


@dataclass(frozen=True)
class Shape:
    n_nodes: int
    has_header: bool
    has_labels: bool
    part: str
    margin: int = 0  # empty columns to the left

    def describe(self) -> str:
        part = "square" if self.part == "square" else f"{self.part.split()[-1]} triangular"
        return f"{'a labelled' if self.has_header or self.has_labels else 'a plain'} {part} matrix"

    def values(self, cells: list[str]) -> list[str]:
        return cells[self.margin + self.has_labels :]


def find_shape(table: Table, request: Request) -> Shape | None:
    """Find the matrix that a table is. Unless it was asked for, it must be unmistakable."""
    rows = [cells for _, cells in table.sample[: _JUDGED_ROWS + 1]]
    asked = request.format is not None
    if not rows:
        return None
    margin = min(next(at for at, cell in enumerate(cells) if cell) for cells in rows)
    headers = (False, True) if request.header is None else (request.header,)
    shapes = [
        Shape(len(table.lines) - header, header, labels, part, left)
        for left, part, header, labels in product({0, margin}, _SPANS, headers, (False, True))
    ]
    labelled = Shape(len(table.lines) - 1, True, True, "square")
    has_gaps = True in headers and len(rows[0]) == len(table.lines) > 3  # which trimming may hide
    has_gaps = has_gaps and _labels_match(labelled, rows) and _has_zero_diagonal(labelled, rows)
    shapes = [shape for shape in shapes if _fits(shape, rows)] or [labelled] * has_gaps
    shapes = [shape for shape in shapes if _has_credible_labels(shape, rows)] or shapes * asked
    if not asked and find_named_ends(rows[0]):  # unless those words label the rows as well
        shapes = [shape for shape in shapes if _labels_match(shape, rows)]
    # So narrow a table may well be an edge list.
    narrow = max(map(len, rows)) <= 3 and not asked
    for shape in shapes:
        unmistakable = not narrow or _is_no_edge_list(shape, rows)
        if unmistakable and _has_zero_diagonal(shape, rows):
            return shape
    # With another diagonal, it is read only to be refused for that, or as an adjacency matrix.
    squares = (shape for shape in shapes if shape.part == "square")
    return next((shape for shape in squares if asked or _holds_similarities(shape, rows)), None)


def read_measured(table: Table, request: Request) -> Graph | None:
    """Read a table of any shape that has labels down and across, if this is one."""
    top, *body = [cells for _, cells in table.sample] or [[]]
    if request.header is False or not body:
        return None
    shape, widths = find_shape(table, request), {*map(len, body)}
    if shape and shape != Shape(shape.n_nodes, True, True, "square"):
        if _has_zero_diagonal(shape, [top, *body[:_JUDGED_ROWS]]):  # a triangle, or half labelled
            return None
        shape = None
    top = [""] * (max(widths) > len(top)) + top  # R writes no corner
    is_asked = request.format is not None
    has_names = not any(is_number(cell) or cell in GAPS for cell in top[1:])
    has_corner = not top[0] or (is_asked and not is_number(top[0]))
    is_aligned = table.delimiter != SPACES or widths == {len(top)}
    if not (is_aligned and (has_names or has_corner or shape or request.header)):
        return None
    return read_crossed(FileSheet(table, request, 1, top, len(top)), [*top], is_asked=is_asked)


def square_by_labels(table: Table, request: Request) -> tuple[Table, Shape] | None:
    """Make a square of a labelled matrix that has further columns, or lacks a row and a column.

    R prints a triangle with no first row and no last column.
    """
    if request.header is False or len(table.sample) < 3:
        return None
    header, *sample = (cells for _, cells in table.sample)
    if (width := max(map(len, sample))) > len(header):  # the corner is blank, or left out
        header = [*header, ""] if next(table.rows())[1][len(header) :] else ["", *header]
    n_rows = len(table.lines) - 1
    if n_rows > len(header) + 1 or (header[0] and n_rows < 3):
        return None
    for column in (0, 1, 2, width - 1):
        if column >= len(header) or is_number(header[column]):  # no corner, but a distance
            return None
        down = ["".join(cells[column : column + 1]) for cells in sample]
        if column and header[column] in _BLANKS and any(map(is_number, down)):  # the diagonal
            return None
        across = header[:column] + header[column + 1 :]
        is_shifted = down[:-1] == across[1 : len(down)] or down[1:] == across[: len(down) - 1]
        is_shifted = is_shifted and len(across) == n_rows
        if is_shifted or len({*down} & {*across}) >= max(3, len(down) - 2):
            break
    else:
        return None
    if not is_shifted and column == 0 and len(across) == n_rows:
        return None
    body = [trim(cells) for _, cells in islice(table.rows(), 1, None)]
    rows = {"".join(row[column : column + 1]): row[:column] + row[column + 1 :] for row in body}
    in_order = [*rows, *across] if down[1] == across[0] else [*across, *rows]
    labels = list(dict.fromkeys(in_order) if is_shifted else rows)
    if len(rows) < n_rows or len(labels) > n_rows + 1 or 2 * len(labels) < len(across):
        return None
    lines = [table.join(["", *labels])]
    for label in labels:
        cells = dict(zip(across, rows.get(label, []), strict=False))
        if request.format != "adjacency" and not _is_blank_or_zero(cells.get(label, "")):
            return None
        lines.append(table.join([label, *(cells.get(other) or "NA" for other in labels)]))
    numbers = dict(zip(rows, table.numbers[1:], strict=False))
    if not is_shifted and (odd := [label for label in labels if label not in across]):
        raise ValueError(
            f"line {numbers[odd[0]]}: the row {brief(odd[0])} has no column of its name; correct "
            'it, or pass weights="measured" to take each cell as a measured pair'
        )
    if unused := [name for name in across if name and name not in labels]:
        warn(f"left out the column(s) {', '.join(map(brief, unused[:8]))}, which name no row")
    places = np.array([numbers.get(label, table.numbers[0]) for label in ["", *labels]])
    return Table(lines, places, table.delimiter), Shape(len(labels), True, True, "square")


def _is_blank_or_zero(cell: str) -> bool:
    return cell in _BLANKS or is_zero(cell)


def _fits(shape: Shape, rows: Sequence[list[str]]) -> bool:
    """Say whether the first row, and most of those that follow, have a shape's numbers."""
    n, body = shape.n_nodes, rows[shape.has_header :]
    if n < 2 or not body:
        return False
    if shape.has_header:
        names = rows[0][shape.margin :]
        lengths = (n, n + 1) if shape.has_labels else (n,)
        if len(names) not in lengths or not all(names[-n:]):
            return False
    has_names = shape.has_labels and not any(is_number(cells[shape.margin]) for cells in body)
    if "strictly" in shape.part and not has_names:  # with no zeros, only names can vouch for it
        return False
    fitting = []
    for i, cells in enumerate(body):
        values, expected = shape.values(cells), len(_SPANS[shape.part](i, n))
        complete = len(values) == expected or (len(values) == expected - 1 == i and i > 0)
        filled = [cell for cell in values[:50] if cell not in _BLANKS]
        fitting.append(complete and 2 * sum(map(is_number, filled)) >= len(filled))
    return fitting[0] and 3 * sum(fitting) >= 2 * len(fitting)


def _entries(shape: Shape, rows: Sequence[list[str]]) -> dict[tuple[int, int], str]:
    """Give the cells of the top left corner, by row and column."""
    return {
        (i, j): cell
        for i, cells in enumerate(rows[shape.has_header :])
        for j, cell in zip(_SPANS[shape.part](i, shape.n_nodes), shape.values(cells), strict=False)
        if j <= _JUDGED_ROWS
    }


def _has_zero_diagonal(shape: Shape, rows: Sequence[list[str]]) -> bool:
    diagonal = [cell for (i, j), cell in _entries(shape, rows).items() if i == j]
    return all(map(_is_blank_or_zero, diagonal))


def _is_symmetric(shape: Shape, rows: Sequence[list[str]]) -> bool:
    entries = _entries(shape, rows)
    return all(entries.get((j, i), cell) == cell for (i, j), cell in entries.items())


def _labels_match(shape: Shape, rows: Sequence[list[str]]) -> bool:
    if not (shape.has_header and shape.has_labels):
        return False
    down = [cells[shape.margin] for cells in rows[1:]]
    return {*down} <= {*as_row_labels(down, rows[0][-shape.n_nodes :])}


def _has_credible_labels(shape: Shape, rows: Sequence[list[str]]) -> bool:
    """Tell numbers that label a matrix from the first row or column of a damaged, larger one."""
    across = rows[0][-shape.n_nodes :][:_JUDGED_ROWS] if shape.has_header else []
    down = [cells[shape.margin] for cells in rows[shape.has_header :] if shape.has_labels]
    if not (across or down):  # a lone blank on the diagonal is the corner between labels
        corner, *rest = rows[0][shape.margin :][:_JUDGED_ROWS]
        is_blank = not any(rows[-1][shape.margin + len(rows) - 1 :][:1])
        return bool(corner) or (is_blank and not (rest[2:] and _counts_up(rest)))
    if not all(map(is_number, across + down)):
        return True
    if across and down:
        corner = "".join(rows[0][: -shape.n_nodes])
        return not is_number(corner) and re.fullmatch(r"[A-Za-z_ ]*", corner) is not None
    return _counts_up(across or down)


def _counts_up(labels: list[str]) -> bool:
    return labels in ([str(at + first) for at in range(len(labels))] for first in (0, 1))


def _is_no_edge_list(shape: Shape, rows: Sequence[list[str]]) -> bool:
    """Judge a table of at most three columns that could be a matrix with a zero diagonal."""
    if shape.part != "square":
        return shape.n_nodes > 2 and len(set(map(len, rows))) == len(rows) - shape.has_header
    if not (shape.has_header or shape.has_labels):
        return all(map(all, rows))
    name = rows[0][0]
    named = not is_number(name) or rows[0] == ["0", "1", "2"]
    return _labels_match(shape, rows) if not name else named and _is_symmetric(shape, rows)


def _holds_similarities(shape: Shape, rows: Sequence[list[str]]) -> bool:
    if _labels_match(shape, rows):
        return True
    diagonal = {cell for (i, j), cell in _entries(shape, rows).items() if i == j}
    return shape.n_nodes > 2 and len(diagonal) == 1 and _is_symmetric(shape, rows)


def read_matrix(table: Table, shape: Shape, request: Request) -> tuple[FloatArray, list[Label]]:
    """Give the whole square matrix, and its labels."""
    n = shape.n_nodes
    check_dense_size(n)
    numbers = NumberReader(request.decimal, table.delimiter)
    rows = table.rows()
    header = trim(next(rows)[1])[-n:] if shape.has_header else None
    labels: list[Label] = []
    matrix = np.empty((n, n))  # untouched, so that a file which only starts well takes no memory
    done = 0
    while batch := list(islice(rows, max(1, _BATCH_CELLS // n))):
        cells: list[str] = []
        for i, (line, raw) in enumerate(batch, done):
            row = trim(raw)
            if shape.part == "square" and len(shape.values(raw)) >= n:
                row += [""] * (n - len(shape.values(row)))
            cells += _full_row(line, shape.values(row), i, shape)
            if shape.has_labels:
                labels.append(_label(line, row[shape.margin :]))
        if not _BLANKS.isdisjoint(cells):
            cells = ["nan" if cell in _BLANKS else cell for cell in cells]
        locate = lambda at, batch=batch: f"line {batch[at // n][0]}"  # noqa: E731
        matrix[done : done + len(batch)] = numbers.read(cells, locate, _ADVICE).reshape(-1, n)
        done += len(batch)
    if done < n:
        raise ValueError("a cell runs over several lines; is a quotation mark unmatched?")
    if header and labels:
        # Names such as R's V1 and V2 say nothing, and there the diagonal shows the order.
        is_apart = set(as_row_labels(labels, header)).isdisjoint(labels)
        is_ordered = request.format == "adjacency" or not (abs(matrix.diagonal()) > 1e-7).any()
        if not (is_apart and is_ordered):
            advice = f", pass skip={table.numbers[0]} if the columns are in the rows' order"
            matrix = match_columns(matrix, labels, header, advice)
    _mirror_blanks(matrix, table, shape)
    return matrix, labels or list(header or range(n))


def _full_row(line: int, values: list[str], i: int, shape: Shape) -> list[str]:
    span = _SPANS[shape.part](i, shape.n_nodes)
    # Only blanks at the end of a row can have been trimmed, and those start at the diagonal.
    if len(values) != len(span) and not (len(values) < len(span) and len(values) in (0, i)):
        raise ValueError(
            f"line {line} has {len(values)} distance(s), where {shape.describe()} of "
            f"{shape.n_nodes:,} rows needs {len(span)}"
        )
    return [""] * span.start + values + [""] * (shape.n_nodes - span.start - len(values))


def _label(line: int, cells: list[str]) -> str:
    if not cells or not cells[0]:
        raise ValueError(f"line {line}: the row's label is empty")
    return cells[0]


def _mirror_blanks(matrix: FloatArray, table: Table, shape: Shape) -> None:
    for i, row in enumerate(matrix):
        if np.isnan(row[i]):
            row[i] = 0
        blank = np.flatnonzero(np.isnan(row))
        row[blank] = matrix[blank, i]


def is_phylip(table: Table) -> bool:
    """Say whether a table starts with a lone count, above rows that are more than lone numbers."""
    rows = [list(filter(None, cells)) for _, cells in table.sample[:3]]
    counted = len(rows) > 1 and len(rows[0]) == 1 and rows[0][0].isdecimal()
    lone = all(len(cells) == 1 and is_number(cells[0]) for cells in rows)
    return counted and not lone and not is_zero(rows[0][0])


def unwrap_phylip(table: Table) -> tuple[Table, Shape]:
    """Make a plain table of a PHYLIP matrix, whose rows may each take several lines."""
    if not is_phylip(table):
        raise ValueError("a PHYLIP matrix starts with its number of rows, alone on a line")
    n, lines = int(table.sample[0][1][-1][:18]), table.lines[1:]
    for starts in _row_starts(lines, n):
        ends = [*starts[1:], len(lines)]
        records = [" ".join(lines[a:b]) for a, b in zip(starts, ends, strict=True)]
        # In the strict form, a name may run into the first number, or end in a number.
        for name_width in (0, _PHYLIP_NAME_WIDTH):
            rows = ["\t".join(_split_record(record, name_width)) for record in records]
            plain = Table(rows, table.numbers[1:][starts], "\t")
            sample = [cells for _, cells in plain.sample[:_JUDGED_ROWS]]
            for part, span in _SPANS.items():
                shape = Shape(n, False, True, part)
                complete = all(row.count("\t") == len(span(i, n)) for i, row in enumerate(rows))
                if complete and (part == "square" or _has_zero_diagonal(shape, sample)):
                    return plain, shape
    raise ValueError(
        f"line {table.numbers[0]} announces a PHYLIP matrix of {n:,} named rows, and the lines "
        f"below are no square or triangle of that size; if the line is a title or a count, pass "
        f"skip={table.numbers[0]}"
    )


def _row_starts(lines: Sequence[str], n: int) -> Iterator[list[int]]:
    """Give the ways to start ``n`` rows: at each line, at text, or at lines with no indent."""
    if len(lines) == n:
        yield list(range(n))
    elif len(lines) > n:
        named = [at for at, line in enumerate(lines) if not all(map(is_number, line.split()[:1]))]
        flush = [at for at, line in enumerate(lines) if not line[:1].isspace()]
        yield from (starts for starts in (named, flush) if len(starts) == n and starts[0] == 0)


def _split_record(record: str, name_width: int = 0) -> list[str]:
    """Split off a name, which is some first characters or else all before the numbers."""
    if name_width:
        name, values = record[:name_width].strip(), record[name_width:].split()
    else:
        words = record.split()
        length = next((at for at in range(1, len(words)) if is_number(words[at])), len(words))
        name, values = " ".join(words[:length]), words[length:]
    return ['"' + name.replace('"', '""').replace("\t", " ") + '"', *values]


def read_condensed(table: Table, request: Request) -> FloatArray:
    """Read numbers in order, however they are laid out."""
    cells = [(line, cell) for line, row in table.rows() for cell in trim(row)]
    return NumberReader(request.decimal, table.delimiter).read(
        [cell for _, cell in cells], lambda at: f"line {cells[at][0]}", _ADVICE
    )
