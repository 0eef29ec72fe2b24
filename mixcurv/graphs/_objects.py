"""Making a `Graph` of arrays, sparse or dense."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import warn
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._build import Weights, check_dense_size, graph_from_edges, graph_from_matrix
from mixcurv.graphs._graph import Graph

MAX_SPARSE_NODES = 50_000_000


def graph_from_sparse(
    matrix: Any, labels: list[Label] | None, weights: Weights, *, add_repeats: bool = True
) -> Graph:
    """Read an adjacency matrix. In a dense one, a zero is no edge."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"an adjacency matrix must be square, not {matrix.shape}; for a bipartite graph's "
            "matrix B, pass scipy.sparse.block_array([[None, B], [B.T, None]])"
        )
    if matrix.shape[0] > MAX_SPARSE_NODES:
        raise ValueError(f"{matrix.shape[0]:,} nodes are past the limit of {MAX_SPARSE_NODES:,}")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"an adjacency matrix must hold real numbers, not {matrix.dtype}")
    arcs = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    if add_repeats and not getattr(matrix, "has_canonical_format", True):
        arcs = arcs.tocsr().tocoo()
    # Block and diagonal storage pad with zeros, and a strength of zero is no tie.
    if weights == "strength" or getattr(matrix, "format", None) in ("bsr", "dia"):
        arcs.eliminate_zeros()
    n_zeros = np.count_nonzero((arcs.data == 0) & (arcs.row != arcs.col))
    if n_zeros and weights not in ("length", "measured"):
        warn(
            f"{n_zeros:,} stored zero(s) were read as edges, as scipy.sparse.csgraph reads them; "
            'drop them with eliminate_zeros(), or pass weights="length" to confirm'
        )
    labels = list(range(matrix.shape[0])) if labels is None else labels
    return graph_from_edges(labels, arcs.row, arcs.col, arcs.data, weights=weights)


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
