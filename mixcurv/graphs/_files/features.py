"""Files with a row of features for each item."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import require_memory
from mixcurv._types import FilePath
from mixcurv.graphs._descriptions import plain_labels
from mixcurv.graphs._features import neighbor_graph, rows_graph
from mixcurv.graphs._files.header import commented_names
from mixcurv.graphs._files.libraries import parsing
from mixcurv.graphs._files.request import Reading, Request
from mixcurv.graphs._files.sheet import FileSheet
from mixcurv.graphs._files.table import Table, read_table
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import check_no_weights
from mixcurv.graphs._tables.features import holds_values, is_value, read_rows
from mixcurv.graphs._tables.names import is_index_name, is_label_name, is_text_name
from mixcurv.graphs._tables.numbers import brief, is_number

_BYTES_PER_CELL = 40
_LOADERS = {
    ".npy": lambda path: np.lib.format.open_memmap(path, "r"),
    ".npz": sparse.load_npz,
    ".h5ad": lambda path: __import__("anndata").read_h5ad(path),
}


def _load(request: Request) -> Any:
    request.path.open("rb").close()  # a missing file is not a malformed one
    with parsing(f"a {request.extension} file"):
        return _LOADERS[request.extension](request.path)


def _are_steps(rows: list[list[str]], columns: list[int], has_labels: bool) -> bool:
    """Say whether the first row's numbers are names, as years or wavelengths are."""
    try:
        table: Any = np.array([[float(x[at].replace(",", ".")) for at in columns] for x in rows])
    except (IndexError, ValueError):
        return False
    steps, is_whole = np.diff(table), (table % 1 == 0).all(axis=1)
    is_ordered = (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
    if len(columns) < 3 - has_labels or len(rows) < 2 or not is_ordered[0]:
        return False
    is_even = is_ordered & (np.ptp(steps, axis=1) < 1e-9 * abs(steps[:, 0])) & (len(columns) > 2)
    signs = is_whole & (has_labels or len(columns) > 3), is_even, is_ordered & (len(columns) > 7)
    return any(sign[0] and sign[1:].mean() < 0.1 for sign in signs)


def _sheet(table: Table, request: Request, has_header: bool | None) -> FileSheet:
    rows = [cells for _, cells in table.sample]
    top, body = rows[0], rows[1:] or rows
    width = max(map(len, body))
    if len(top) == width - 1 and has_header is not False and not all(map(is_value, top[1:])):
        top = ["", *top]  # R writes no name above its row names
    numeric = [at for at in range(min(width, len(top))) if holds_values(body, at)]
    if has_header is None:
        has_header = not top[0] or not all(is_value(top[at]) or not top[at] for at in numeric)
        is_named = is_label_name(top[0]) and not is_label_name(body[0][0])
        has_header = has_header or (is_named and len(rows) > 1)
        has_header = has_header or _are_steps(
            rows, numeric[len(numeric) == width > 3 :], len(numeric) < width
        )
    if len(top) < width and (has_header or len(top) == 1):
        line = table.numbers[0]
        raise ValueError(
            f"line {line} has {len(top)} cell(s), and others have {width}; name every column, or "
            f"pass over a title with skip={line}"
        )
    if has_header and len(rows) < 2:
        raise ValueError("the file has a header, but no rows")
    remark = commented_names(table)
    is_remark = len(remark) == width and not is_number(remark[0]) and request.header is not False
    if is_remark and (
        not has_header or (request.header and all(is_value(top[at]) for at in numeric))
    ):
        return FileSheet(table, request, 0, remark, width)
    return FileSheet(
        table, request, int(has_header), top if has_header else None, max(width, len(top))
    )


def read_features(request: Request) -> Reading:
    check_no_weights(request.weights)
    if request.extension in _LOADERS:
        graph = neighbor_graph(_load(request), columns=request.columns, scale=request.scale, seed=0)
        return Reading(graph, "rows of features")
    table = read_table(request)
    n_cells = len(table.lines) * len(table.split(table.lines[-1]))
    require_memory(_BYTES_PER_CELL * n_cells, f"reading {request.path}", "use a part of it")
    sheet, aside = _sheet(table, request, request.header), None
    if (name := request.set_aside) is not None:
        names = sheet.names or list(map(str, range(sheet.width)))
        if name not in names:
            raise ValueError(
                f"{brief(name)} is neither a file nor a column; there are {names[-8:]}"
            )
        aside = names.index(name)
    rows = read_rows(sheet, request.columns, aside)
    graph = rows_graph(rows.values, rows.labels, rows.titles, request.scale, seed=0)
    cells = () if aside is None else sheet.columns([aside])[0]
    return Reading(graph, f"rows of features; {rows.roles}", set_aside=cells)


def _describes_columns(table: Table, graph: Graph) -> bool | None:
    """Say whether the first row is a header, or None if its numbers must show that."""
    top, *body = [cells for _, cells in table.sample]
    known = plain_labels(graph)
    if top[0] in known or not body:
        return False
    below = [{x[at] for x in body if x[at:]} for at in range(len(top))]
    names = [cell for cell, cells in zip(top[1:], below[1:], strict=True) if cell not in cells]
    is_prose = table.delimiter == " " and len(top) > 2
    is_named = is_index_name(top[0]) or is_label_name(top[0]) or top[0] in graph._end_names
    is_named = is_named or any(map(is_text_name, names[:1] if is_prose else names))
    if is_named or is_number(body[0][0]) > is_number(top[0]):
        return True
    if any(is_number(cell) or holds_values(body, at) for at, cell in enumerate(top)):
        return None
    # A row of data repeats a value of its column, or has a node, or is prose.
    for cell, cells in zip(top, below, strict=True):
        if cell in cells or (cell in known and 2 * len(cells & known) > len(cells)):
            return False
    if is_prose or len(" ".join(top).split()) > 2 * len(top):
        return False
    raise ValueError(
        f"line {table.numbers[0]} may be a header, or describe {brief(top[0])}, which has no edge; "
        "begin the file with a header whose first name is id"
    )


def read_descriptions(path: FilePath, graph: Graph) -> Any:
    """Read what ``features=`` takes: a label in each row, and then numbers or text."""
    request = Request(Path(path).expanduser())
    if request.extension in _LOADERS:
        return _load(request)
    table = read_table(request)
    has_header = _describes_columns(table, graph)
    if table.delimiter == " " and len({len(cells) for _, cells in table.rows()}) > 1 + bool(
        has_header
    ):
        return {
            cells[0]: " ".join(cells[1:]) for _, cells in list(table.rows())[bool(has_header) :]
        }
    return _sheet(table, request, has_header)
