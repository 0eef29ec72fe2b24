"""Making a `Graph` of other libraries' objects: networkx graphs, arrays and DataFrames."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._checks import warn
from mixcurv._labels import as_label_list
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._build import (
    Weights,
    check_dense_size,
    graph_from_edges,
    graph_from_matrix,
    match_columns,
)
from mixcurv.graphs._files.names import find_named_ends, find_named_weights
from mixcurv.graphs._graph import Graph

MAX_SPARSE_NODES = 50_000_000


def graph_from_networkx(
    network: Any, labels: list[Label], weights: Weights, attribute: str | None, default: Any = 1
) -> Graph:
    index = {node: row for row, node in enumerate(network)}
    edges = list(network.edges(data=True))
    tails, heads = ([index[edge[end]] for edge in edges] for end in (0, 1))
    values = [edge[2].get(attribute, default) for edge in edges]
    return _graph_from_values(labels, tails, heads, values, weights)


def point_out_unread_weights(network: Any, weights: Weights) -> None:
    """Warn if a networkx graph seems to keep its weights under another name than "weight"."""
    names = {str(name) for *_, attributes in network.edges(data=True) for name in attributes}
    if weights == "ignore" or "weight" in names:
        return
    others = sorted(names)
    if likely := others if weights else [others[place] for place in find_named_weights(others)]:
        warn(
            f'every edge was given length 1, since none has the attribute "weight". To use one of '
            f"{likely[:8]}, copy it there, as in nx.set_edge_attributes(network, "
            f'nx.get_edge_attributes(network, {likely[0]!r}), "weight"); to confirm, read the '
            'graph with weights="ignore"'
        )


def _graph_from_values(
    labels: list[Label], tails: Any, heads: Any, values: Sequence[Any] | None, weights: Weights
) -> Graph:
    """Build a graph whose weights may be objects of any kind."""
    if values is None or weights == "ignore":
        return graph_from_edges(labels, tails, heads, weights=weights)
    numbers: list[float] = []
    try:
        numbers.extend(map(float, values))
    except (OverflowError, TypeError, ValueError):
        edge = len(numbers)
        raise ValueError(
            f"the edge between {labels[tails[edge]]!r} and {labels[heads[edge]]!r} has the weight "
            f'{values[edge]!r:.40}, which is not a number (weights="ignore" leaves the weights out)'
        ) from None
    return graph_from_edges(labels, tails, heads, numbers, weights=weights)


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
    if n_zeros and weights != "length":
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
    if weights not in (None, "length"):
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


def graph_from_frame(frame: Any, weights: Weights) -> Graph:
    """Read a DataFrame of distances, or of edges if its columns name a source and a target."""
    rows, columns = as_label_list(frame.index), as_label_list(frame.columns)
    names = list(map(str, columns))
    alike = set(map(str, rows)) == set(names)
    if not alike and (ends := find_named_ends(names)):
        return _graph_from_edge_frame(frame, names, ends, weights)
    if len(rows) != len(columns):
        raise ValueError(
            f"a DataFrame must be a square table of distances, not {frame.shape}, or have the "
            "columns source and target; if a column holds the labels, make it the index. Pass rows "
            "of features through mc.neighbor_graph"
        )
    matrix, default = frame.to_numpy(), list(range(len(rows)))
    if alike:  # as text, since pandas reads a header as text and an index as numbers
        matrix = match_columns(matrix, list(map(str, rows)), names)
    elif rows == default:
        rows = columns
    elif columns != default:
        row = next((label for label in rows if str(label) not in names), rows[0])
        raise ValueError(
            f"a DataFrame's rows and columns must have the same labels, unlike {row!r}"
        )
    return graph_from_array(matrix, rows, weights)


def _graph_from_edge_frame(
    frame: Any, names: list[str], ends: tuple[int, int], weights: Weights
) -> Graph:
    sides = [frame.iloc[:, column] for column in ends]
    empty = sum((side.isna() | side.isin([""])).to_numpy() for side in sides)
    if np.any(empty):
        raise ValueError(f"row {frame.index[np.argmax(empty > 0)]}: an endpoint is empty")
    found = [] if weights == "ignore" else find_named_weights(names)
    if len(found) > 1 or (weights in ("length", "strength") and not found and len(names) > 2):
        raise ValueError(f"cannot tell which of {names} holds the weights; rename one to weight")
    index: dict[Label, int] = {}
    pairs = zip(*(side.tolist() for side in sides), strict=True)
    rows = [index.setdefault(label, len(index)) for pair in pairs for label in pair]
    twice = next((key for key in index if not isinstance(key, str) and str(key) in index), None)
    if twice is not None:
        warn(
            f"{twice!r} and {str(twice)!r} were read as different nodes; if they are one, give "
            "both endpoint columns one type, as with astype(str)"
        )
    values = frame.iloc[:, found[0]].tolist() if found else None
    return _graph_from_values(as_label_list(index), rows[::2], rows[1::2], values, weights)
