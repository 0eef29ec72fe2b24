"""Tables with a row of features for each item."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import require_memory, warn
from mixcurv._types import FilePath, Label
from mixcurv.graphs._descriptions import Described
from mixcurv.graphs._features import neighbor_graph
from mixcurv.graphs._files.libraries import parsing
from mixcurv.graphs._files.names import (
    find_ends,
    find_named_ends,
    is_axis_name,
    is_id_name,
    is_index_name,
    is_label_name,
)
from mixcurv.graphs._files.numbers import NumberReader, brief, is_number
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.table import Table, read_table
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import check_no_weights

_EDGE_COLUMNS = 8  # no edge list has more numbers in a row
_BYTES_PER_CELL = 150
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?|[\d.]+e\+\d+|(\d+\.){2,}\d+")
_BLANKS = "", "na", "n/a", "null", "none", "?", "-"


def _is_text(cells: tuple[str, ...]) -> bool:
    """Say whether most cells hold words. In other columns a word is an error."""
    filled = [cell for cell in cells if cell.lower() not in _BLANKS]
    return 2 * sum(map(is_number, filled[:1000])) <= len(filled[:1000])


def looks_like_features(top: list[str], rows: list[list[str]]) -> bool:
    """Say whether a table has axes, fractions where edges have their ends, or many numbers."""
    if len(rows) < 3 or min(map(len, rows)) < 2 or find_named_ends(top):
        return False
    is_wide = all(sum(map(is_number, cells)) > _EDGE_COLUMNS for cells in rows)
    fractions = sum(is_number(cells[1]) and not _WHOLE.fullmatch(cells[1]) for cells in rows)
    is_beside_numbers = all(is_number(cells[2 if cells[2:] else 0]) for cells in rows)
    # Labels such as 1.2 are told from measurements by appearing at both ends.
    recur = 4 * len({cells[0] for cells in rows} & {cells[1] for cells in rows}) >= len(rows)
    has_fractions = 2 * fractions > len(rows) and is_beside_numbers and not recur
    has_axes = sum(map(is_axis_name, top[1:])) > 1
    return has_fractions or ((is_wide or has_axes) and not find_ends(top))


def read_descriptions(path: FilePath, graph: Graph) -> Any:
    """Read a file in which each row has a label, and then numbers or text."""
    request = Request(Path(path).expanduser())
    try:
        if request.extension in (".npy", ".npz"):
            with parsing("a NumPy array or a sparse matrix"):
                return (np.load if request.extension == ".npy" else sparse.load_npz)(request.path)
        return _describe_rows(read_table(request), graph)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _describe_rows(table: Table, graph: Graph) -> Described:
    lines, rows = zip(*((at, [c.strip() for c in row]) for at, row in table.rows()), strict=True)
    known = {str(label[-1] if isinstance(label, tuple) else label) for label in graph.labels}
    is_even = len({*map(len, rows[1:])}) <= 1
    if (
        rows[0][0] not in known
        and len(rows) > 1
        and (
            is_index_name(rows[0][0])
            or is_label_name(rows[0][0])
            or (not is_number(rows[0][0]) and is_number(rows[1][0]))
            or (not is_number(rows[0][-1]) and is_number(rows[1][-1]))
        )
    ):
        names, lines, rows = [""] * (len(rows[1]) - len(rows[0])) + rows[0], lines[1:], rows[1:]
    else:
        names = list(map(str, range(len(rows[0]))))
    keys, *cells = zip(*rows, strict=False)
    if not (is_even and len(rows[0]) == len(rows[-1])) or not cells:
        return Described(list(keys), {"text": [" ".join(row[1:]) for row in rows]})
    reader, columns = NumberReader(None, table.delimiter), dict[Label, list[Any]]()
    for name, column in zip(names[1:], cells, strict=False):
        locate = lambda at, name=name: f"line {lines[at]}, column {brief(name)}"  # noqa: E731
        numbers = None if _is_text(column) else reader.read(column, locate, "fill that cell")
        columns[name] = list(column) if numbers is None else numbers.tolist()
    return Described(list(keys), columns)


def read_features(table: Table, request: Request) -> Reading:
    """Read the columns of numbers. The first column of distinct names or ids gives the labels."""
    check_no_weights(request.weights)
    n_cells = len(table.lines) * len(table.split(table.lines[-1]))
    require_memory(_BYTES_PER_CELL * n_cells, f"reading {request.path}", "use a part of it")
    lines, rows = zip(*((at, [c.strip() for c in row]) for at, row in table.rows()), strict=True)
    width = len(rows[-1])
    if len(rows[0]) == width - 1:  # R writes no name above its row names
        rows[0].insert(0, "")
    if uneven := [at for at, row in enumerate(rows) if len(row) != width]:
        raise ValueError(
            f"line {lines[uneven[0]]} has {len(rows[uneven[0]])} cell(s), but line {lines[-1]} has "
            f"{width}; to pass over a title, use skip=1"
        )
    is_text = [_is_text(cells) for cells in zip(*rows[1:] or rows, strict=True)]
    tops = [cell for cell, text in zip(rows[0], is_text, strict=True) if not text]
    is_numbered = len(tops) > 2 and tops[-3:] == [str(len(tops) - at) for at in (3, 2, 1)]
    has_header = request.header
    if has_header is None:
        has_header = is_numbered or not all(map(is_number, tops)) or rows[0][0] == ""
    names = rows[0] if has_header else [str(at) for at in range(width)]
    lines, columns = lines[has_header:], list(zip(*rows[has_header:], strict=True))
    if not columns:
        raise ValueError("the file has a header, but no rows")
    named = [0] * is_index_name(names[0])
    named += [at for at, name in enumerate(names) if is_text[at] or is_id_name(name)]
    aside = request.set_aside
    if aside is not None and aside not in names:
        raise ValueError(f"{brief(aside)} is neither a file nor a column; there are {names[-8:]}")
    named = [at for at in named if names[at] != aside]
    label_column = next((at for at in named if len(set(columns[at]) - {""}) == len(lines)), None)
    others = [at for at in range(width) if at != label_column and names[at] != aside]
    numeric = [at for at in others if not is_text[at]]
    if not numeric:
        raise ValueError("the table has no column of numbers")
    if unused := [names[at] for at in others if is_text[at] and any(columns[at])]:
        warn(f"left out the text column(s) {', '.join(map(brief, unused[:8]))}")

    def locate(cell: int) -> str:
        row, column = divmod(cell, len(numeric))
        return f"line {lines[row]}, column {brief(names[numeric[column]])}"

    if not any(is_number(columns[at][0]) for at in numeric):
        raise ValueError(
            f"line {lines[0]} has no numbers; remove a row of units, or if it names the columns, "
            f"pass skip={lines[0] - 1}"
        )
    cells = [row[at] for row in rows[has_header:] for at in numeric]
    advice = "fill that cell, or drop its row or column"
    values = NumberReader(request.decimal, table.delimiter).read(cells, locate, advice)
    if not np.isfinite(values).all():
        bad = int(np.isfinite(values).argmin())
        raise ValueError(f"{locate(bad)}: {brief(cells[bad])} is not a finite number; {advice}")
    values = values.reshape(len(lines), -1)
    if len(values) > 3 and values[-1].any() and np.allclose(values[:-1].sum(axis=0), values[-1]):
        warn(f"line {lines[-1]} is the sum of the rows above it; remove it if it is no item")
    labels = None if label_column is None else columns[label_column]
    graph = neighbor_graph(values, labels=labels, seed=0)
    kept = () if aside is None else columns[names.index(aside)]
    return Reading(graph, f"{len(numeric):,} features a row", set_aside=kept)
