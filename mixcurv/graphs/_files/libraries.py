"""The formats that NumPy and SciPy read, with checks where those are lenient."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterator

import numpy as np

from mixcurv.graphs._files.request import Reading, Request, numbered_labels
from mixcurv.graphs._objects import edges_from_sparse, graph_from_array
from mixcurv.graphs._tables.numbers import brief

_INDICES = r"[0-9]{1,9}[ \t]+[0-9]{1,9}"
_VALUES = {
    "pattern": "",
    "integer": r"-?[0-9]{1,18}",
    "real": r"-?(?:(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[Ii]nf(?:inity)?|[Nn]a[Nn])",
}


@contextlib.contextmanager
def parsing(name: str) -> Iterator[None]:
    """Give one kind of error for all that a library raises on a malformed file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise ValueError(f"cannot be read as {name}: {str(error)[:300] or repr(error)}") from None


def read_npy(request: Request) -> Reading:
    request.path.open("rb").close()  # a missing file is not a malformed one
    with parsing("an uncompressed .npy file of numbers"):
        array = np.lib.format.open_memmap(request.path, "r")  # so its header can claim no memory
    if request.format == "adjacency":
        return Reading(
            edges_from_sparse(array, None, request.weights, request.bipartite),
            "an adjacency matrix",
        )
    return Reading(graph_from_array(array, None, request.weights), "a NumPy array")


def _with_standard_banner(text: str) -> str:
    """Spell a Matrix Market banner as SciPy needs it, or add one."""
    banner = re.match(r"%+ ?MatrixMarket(.*)", text, re.IGNORECASE)
    if banner:
        words = banner[1].lower().replace("double", "real").replace("unsigned-", "")
        return f"%%MatrixMarket{words}{text[banner.end() :]}"
    start = re.match(r"(?:%.*\n|\s)*+(\d+)[ \t]+\1[ \t]+\d+\s*\n(.*)", text)
    if not start:
        raise ValueError(
            "a Matrix Market file starts with a banner or with the sizes of a square matrix; for a "
            'plain edge list, pass format="edges"'
        )
    field = "real" if len(start[2].split()) > 2 else "pattern"
    return f"%%MatrixMarket matrix coordinate {field} general\n{text}"


def read_matrix_market(request: Request) -> Reading:
    from scipy.io import mminfo, mmread

    text = _with_standard_banner(request.text.lstrip() + "\n")
    content = text.encode()
    with parsing("Matrix Market"):
        n_rows, n_columns, n_entries, layout, field, _ = mminfo(io.BytesIO(content))
    if n_rows != n_columns and not request.bipartite:
        raise ValueError(
            f"a graph needs a square real matrix, not {n_rows} × {n_columns}; if its rows and "
            "columns are two kinds of node, pass bipartite=True"
        )
    if not n_rows or field not in _VALUES:
        raise ValueError(f"a graph needs a square real matrix, not {n_rows} × {n_columns} {field}")
    n_lines = text.count("\n")
    if (n_entries if layout == "coordinate" else n_rows * (n_rows - 1) // 2) > n_lines:
        raise ValueError(
            f"the header claims {n_entries:,} entries and the file has {n_lines - 1:,} lines; "
            "is it cut short?"
        )
    labels = numbered_labels(max(n_rows, n_columns), 2 * n_lines)
    # SciPy reads as much of an entry as it understands, so that 1,5 would be 1.
    entry = r"[ \t]+".join(filter(None, [_INDICES * (layout == "coordinate"), _VALUES[field]]))
    size_line = re.search(r"^[ \t]*[^%\s].*\n", text, re.MULTILINE)
    other = re.compile(rf"^(?![ \t]*+(?:{entry})?[ \t]*$).+", re.MULTILINE)
    if bad := other.search(text, size_line.end() if size_line else 0):
        line = request.text.count("\n") + 2 - text.count("\n", bad.start())
        raise ValueError(f"line {line}: {brief(bad[0])} is no {field} entry in {layout} format")
    with parsing("Matrix Market"):
        matrix = mmread(io.BytesIO(content))
    if layout == "array" and request.format != "adjacency":
        return Reading(graph_from_array(matrix, labels, request.weights), "Matrix Market, dense")
    graph = edges_from_sparse(matrix, labels, request.weights, request.bipartite, add_repeats=False)
    return Reading(graph, "Matrix Market")
