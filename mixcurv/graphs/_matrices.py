"""Checking a matrix of distances, and making a `Graph` of it."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import require_memory, warn
from mixcurv._kernels.backend import spans
from mixcurv._labels import LabelIndex
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._sources import Matrix
from mixcurv.graphs._sources.matrix import DUST, SYMMETRY, typical

MAX_DENSE_NODES = 50_000
_BYTES_PER_ENTRY = 11.0  # a float64 copy, and the masks that check it
_LENGTH_RANGE = 1e-100, 1e100  # for the longest length, so that curvatures stay within float64
_MOST_ZEROS = 0.25  # of the pairs of unlike rows; a matrix with more holds weights, not distances
_ADJACENCY_REMEDY = 'pass scipy.sparse.csr_array(matrix), or read its file with format="adjacency"'
_ADJACENCY_ADVICE = (
    "a dense array is read as distances, but this one looks like an adjacency matrix; "
    + _ADJACENCY_REMEDY
)


def check_dense_size(n_nodes: int) -> None:
    remedy = "pass a sparse graph of near pairs instead"
    if n_nodes > MAX_DENSE_NODES:
        raise ValueError(
            f"a matrix of {n_nodes:,} rows is past the limit of {MAX_DENSE_NODES:,}; {remedy}"
        )
    require_memory(_BYTES_PER_ENTRY * n_nodes**2, f"a matrix of {n_nodes:,} rows", remedy)


def check_units(longest: float) -> None:
    low, high = _LENGTH_RANGE
    if longest and not low <= longest <= high:
        raise ValueError(
            f"the longest length is {longest:.3g}, and it must lie between {low:g} and {high:g}; "
            "use other units, and leave a missing edge out or mark a missing distance with inf"
        )


def as_row_labels(rows: Sequence[Label], columns: Sequence[Label]) -> list[Label]:
    """Spell columns as their rows are. A header is text, and R writes X1.a for "1 a"."""
    spellings = {re.sub(r"\W", ".", re.sub(r"^(?=\d)", "X", str(row))): row for row in rows}
    spellings |= {str(row): row for row in rows}
    return [spellings.get(str(column), column) for column in columns]


def unmatched_labels(rows: Sequence[Label], columns: Sequence[Label]) -> str:
    """Say which rows have no column of their name, and the other way round."""
    notes = []
    for own, others, kind, other in (
        (rows, {*columns}, "row", "column"),
        (columns, {*rows}, "column", "row"),
    ):
        if odd := [label for label in own if label not in others]:
            notes.append(f"{len(odd):,} {kind}(s) have no {other}, such as {odd[0]!r:.60}")
    return ", and ".join(notes)


def match_columns(
    matrix: FloatArray, rows: Sequence[Label], columns: Sequence[Label], advice: str = ""
) -> FloatArray:
    """Put a matrix's columns in the order of its rows, which must have the same labels."""
    columns = as_row_labels(rows, columns)
    if unmatched := unmatched_labels(rows, columns):
        raise ValueError(
            f"a matrix's rows and columns must have the same labels, but {unmatched}; correct them"
            f'{advice}, or pass weights="measured" to take each cell as a measured pair'
        )
    return matrix if list(rows) == columns else matrix[:, LabelIndex(columns).rows(rows)]


def graph_from_matrix(values: ArrayLike, labels: list[Label] | None = None) -> Graph:
    """Check a square matrix of distances. Infinity or NaN marks a pair that has none."""
    given = np.asarray(values)
    if given.ndim != 2 or given.shape[0] != given.shape[1] or not given.size:
        raise ValueError(
            f"a distance matrix must be square and not empty, not {given.shape}; pass rows of "
            "features through mc.neighbor_graph, and an array of edges as array.tolist()"
        )
    check_dense_size(len(given))
    if np.iscomplexobj(given):
        raise TypeError("a distance matrix must be real, not complex")
    try:
        matrix = given.astype(np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"a distance matrix must hold numbers: {error}") from None
    labels = list(range(len(matrix))) if labels is None else labels
    LabelIndex(labels)
    _fill_gaps(matrix)
    _check_distances(matrix, labels)
    return Graph(labels, Matrix(matrix))


def _fill_gaps(matrix: FloatArray) -> None:
    """Write each unmeasured pair as infinity, unless it was measured the other way round."""
    if matrix.max() < np.inf:
        return
    for node, distances in enumerate(matrix):
        distances[node] = 0 if np.isnan(distances[node]) else distances[node]
        gaps = np.flatnonzero(np.isnan(distances) | (distances == np.inf))
        distances[gaps] = np.where(np.isnan(matrix[gaps, node]), np.inf, matrix[gaps, node])


def _check_distances(matrix: FloatArray, labels: list[Label]) -> None:
    """Refuse what is no distance matrix, and clear its diagonal and asymmetry of rounding."""

    def entry(row: int, column: int) -> str:
        return f"the distance from {labels[row]!r} to {labels[column]!r} is {matrix[row, column]}"

    largest = matrix.max(where=np.isfinite(matrix), initial=0.0)
    check_units(largest)
    rounding = SYMMETRY * largest
    if np.abs(matrix.diagonal()).max() <= rounding:
        np.fill_diagonal(matrix, 0.0)
    n_cleared = _clear_dust(matrix, largest)
    if not (matrix >= 0).all():
        raise ValueError(f"{entry(*np.argwhere(~(matrix >= 0))[0])}; it must be a number ≥ 0")
    n_zeros = matrix.size - np.count_nonzero(matrix) - np.count_nonzero(matrix.diagonal() == 0)
    if n_zeros and largest == 1 and ((matrix == 0) | (matrix == 1)).all():
        raise ValueError(_ADJACENCY_ADVICE)
    if matrix.diagonal().any():
        node = int(matrix.diagonal().argmax())
        raise ValueError(f"{entry(node, node)}, not 0; does the matrix hold similarities?")
    for rows in spans(len(matrix), 256):
        block, mirror = matrix[rows], matrix[:, rows].T
        unequal = ~np.isclose(block, mirror, rtol=SYMMETRY, atol=SYMMETRY * rounding)
        if unequal.any():
            row, column = np.argwhere(unequal)[0] + (rows.start, 0)
            raise ValueError(
                f"a distance matrix must be symmetric, but {entry(row, column)} and "
                f'{entry(column, row)}; weights="measured" takes the mean of the two'
            )
        matrix[rows] = np.minimum(block, mirror)
        matrix[:, rows] = matrix[rows].T
    if n_zeros > _MOST_ZEROS * matrix.size:
        distinct = np.unique(Matrix(matrix).twins())
        n_zeros = np.count_nonzero(matrix[np.ix_(distinct, distinct)] == 0) - len(distinct)
        if n_zeros > _MOST_ZEROS * len(distinct) ** 2:
            raise ValueError(_ADJACENCY_ADVICE)
    if n_zeros:
        _point_out_odd_zero(matrix, labels)
    if n_cleared:
        warn(
            f"{n_cleared:,} entries of the matrix are under {DUST:g} of the typical distance, "
            "and were read as 0, the distance between equal points"
        )


def _point_out_odd_zero(matrix: FloatArray, labels: list[Label]) -> None:
    """Warn of a 0 between rows that are far from equal, as where it stands for no edge."""
    for row, distances in enumerate(matrix):
        other = int(distances.argmin())
        if other < row and not np.allclose(distances, matrix[other], 0, typical(distances) / 4):
            warn(
                f"{labels[row]!r} and {labels[other]!r} are at distance 0, though their other "
                "distances differ. Write inf for an unknown distance; if this is an adjacency "
                f"matrix, {_ADJACENCY_REMEDY}"
            )
            return


def _clear_dust(matrix: FloatArray, largest: float) -> int:
    """Set to 0 the entries that are mere rounding in both their row and their column."""
    limit = cache(lambda row: DUST * typical(matrix[row]))
    count = 0
    for row, distances in enumerate(matrix):
        small = np.flatnonzero((distances != 0) & (np.abs(distances) <= DUST * largest))
        if len(small):
            small = small[np.abs(distances[small]) <= limit(row)]
            dust = small[np.abs(distances[small]) <= [limit(column) for column in small.tolist()]]
            distances[dust] = 0
            count += len(dust)
    return count
