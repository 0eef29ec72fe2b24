"""Making a `Graph` of arrays, sparse or dense."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import warn
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._edges import SIDES, EdgeList, Weights
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import check_dense_size, graph_from_matrix

MAX_SPARSE_NODES = 50_000_000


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
    return graph_from_matrix(_expand(array) if array.ndim == 1 else array, labels)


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
