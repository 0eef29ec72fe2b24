"""Making a `Graph` of arrays, sparse or dense."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import require_memory, warn
from mixcurv._labels import LabelIndex
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._edges import SIDES, EdgeList, Weights, graph_from_edges
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import (
    as_row_labels,
    check_dense_size,
    graph_from_matrix,
    unmatched_labels,
)

MAX_SPARSE_NODES = 50_000_000
_BYTES_PER_MEASUREMENT = 120.0


def edges_from_sparse(
    matrix: Any,
    labels: list[Label] | None,
    weights: Weights,
    bipartite: bool | None,
    *,
    add_repeats: bool = True,
) -> EdgeList:
    """Read an adjacency matrix. In a dense one, a zero is no edge."""
    if matrix.ndim != 2 or not (bipartite or matrix.shape[0] == matrix.shape[1]):
        raise ValueError(
            f"an adjacency matrix must be square, not {matrix.shape}; if its rows and columns are "
            "two kinds of node, pass bipartite=True"
        )
    if max(matrix.shape) > MAX_SPARSE_NODES:
        raise ValueError(f"{max(matrix.shape):,} nodes are past the limit of {MAX_SPARSE_NODES:,}")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"an adjacency matrix must hold real numbers, not {matrix.dtype}")
    arcs = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    if add_repeats and not getattr(matrix, "has_canonical_format", True):
        arcs = arcs.tocsr().tocoo()
    # Block and diagonal storage pad with zeros, and a strength of zero is no tie.
    if weights == "strength" or bipartite or getattr(matrix, "format", None) in ("bsr", "dia"):
        arcs.eliminate_zeros()
    n_zeros = np.count_nonzero((arcs.data == 0) & (arcs.row != arcs.col))
    if n_zeros and weights not in ("length", "measured"):
        warn(
            f"{n_zeros:,} stored zero(s) were read as edges, as scipy.sparse.csgraph reads them; "
            'drop them with eliminate_zeros(), or pass weights="length" to confirm'
        )
    labels = list(range(max(matrix.shape))) if labels is None else labels
    n_rows, n_columns = matrix.shape
    if not bipartite or (
        n_rows == n_columns and not (arcs != arcs.T).nnz and not arcs.diagonal().any()
    ):
        return EdgeList(labels, arcs.row, arcs.col, arcs.data)
    labels = [(side, x) for side, n in zip(SIDES, matrix.shape, strict=True) for x in labels[:n]]
    sides = np.arange(len(labels)) >= n_rows
    return EdgeList(labels, arcs.row, n_rows + arcs.col, arcs.data, sides=sides)


def graph_from_array(array: Any, labels: list[Label] | None, weights: Weights) -> Graph:
    """Read distances, as a square matrix or in SciPy's condensed form."""
    check_no_weights(weights)
    array = _expand(array) if array.ndim == 1 else array
    is_square = array.ndim == 2 and array.shape[0] == array.shape[1]
    if weights == "measured" and is_square and array.dtype.kind in "iuf":
        labels = list(range(len(array))) if labels is None else labels
        return graph_from_measurements(array, labels, labels)
    return graph_from_matrix(array, labels)


def graph_from_measurements(values: FloatArray, rows: list[Label], columns: list[Label]) -> Graph:
    """Take each filled cell for a measurement between its row's node and its column's."""
    columns = as_row_labels(rows, columns)
    shared = len({*rows} & {*columns})
    if not shared and len(rows) == len(columns) > 1 and not values.diagonal().any():
        columns = rows  # the same nodes, under names such as R's V1 and V2
    elif 2 * shared > max(len(rows), len(columns)) and (odd := unmatched_labels(rows, columns)):
        warn(f"{odd}; each is a node of its own, so correct any that is misspelt")
    index = LabelIndex(list(dict.fromkeys([*rows, *columns])))
    is_filled = ~np.isnan(values) & (values != np.inf)
    require_memory(_BYTES_PER_MEASUREMENT * is_filled.sum(), "the pairs", "use a part of them")
    down, across = is_filled.nonzero()
    tails, heads, given = index.rows(rows)[down], index.rows(columns)[across], values[is_filled]
    labels = list(index)
    if (is_odd := (tails == heads) & (given != 0)).any():
        warn(
            f"left out {is_odd.sum():,} distance(s) from a node to itself, as of "
            f"{labels[tails[is_odd.argmax()]]!r}; a row and a column of one label are one node"
        )
    if (is_odd := (tails != heads) & (given == 0)).any():
        a, b = (labels[end[is_odd.argmax()]] for end in (tails, heads))
        warn(
            f"{is_odd.sum():,} cell(s) put two nodes at distance 0, such as {a!r} and {b!r}; write "
            "NaN if a pair was not measured"
        )
    return graph_from_edges(EdgeList(labels, tails, heads, given), "measured")


def check_no_weights(weights: Weights) -> None:
    if weights not in (None, "length", "measured"):
        raise ValueError(
            f'weights="{weights}" is for edges, and a distance matrix is used as given; pass an '
            'adjacency matrix as a SciPy sparse array, or read its file with format="adjacency"'
        )


def _expand(condensed: Any) -> FloatArray:
    from scipy.spatial.distance import squareform

    n_nodes = (1 + math.isqrt(1 + 8 * len(condensed))) // 2
    if n_nodes * (n_nodes - 1) // 2 != len(condensed) or n_nodes < 2:
        raise ValueError(
            "a vector is read as condensed distances, of which n nodes have n(n − 1)/2, "
            f"and {len(condensed):,} is no such number"
        )
    if condensed.dtype.kind not in "biuf":
        raise TypeError(f"condensed distances must be real numbers, not {condensed.dtype}")
    check_dense_size(n_nodes)
    return squareform(condensed.astype(np.float64))
