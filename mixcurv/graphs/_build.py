"""Checking raw edges or distances, and making a `Graph` of them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from mixcurv._checks import check_choice, require_memory, warn
from mixcurv._kernels.backend import spans
from mixcurv._labels import LabelIndex
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._sources import Edges, Matrix, Measured, symmetric_adjacency
from mixcurv.graphs._sources.matrix import DUST, SYMMETRY, typical

Weights: TypeAlias = Literal["length", "strength", "measured", "ignore"] | None
WEIGHTS = "length", "strength", "measured", "ignore"

MAX_DENSE_NODES = 50_000
_BYTES_PER_ENTRY = 11.0  # a float64 copy, and the masks that check it
_LENGTH_RANGE = 1e-100, 1e100  # for the longest length, so that curvatures stay within float64
_MOST_ZEROS = 0.25  # of the pairs of unlike rows; a matrix with more holds weights, not distances
_ADJACENCY_REMEDY = 'pass scipy.sparse.csr_array(matrix), or read its file with format="adjacency"'
_ADJACENCY_ADVICE = (
    "a dense array is read as distances, but this one looks like an adjacency matrix; "
    + _ADJACENCY_REMEDY
)


def check_weights(weights: Weights) -> None:
    if weights is not None:
        check_choice("weights", weights, WEIGHTS)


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


def match_columns(
    matrix: FloatArray, rows: Sequence[Label], columns: Sequence[Label]
) -> FloatArray:
    """Put a matrix's columns in the order of its rows, which have the same labels."""
    return matrix if list(rows) == list(columns) else matrix[:, LabelIndex(columns).rows(rows)]


def graph_from_edges(
    labels: list[Label],
    tails: ArrayLike,
    heads: ArrayLike,
    values: ArrayLike | None = None,
    *,
    weights: Weights = None,
    locate: Callable[[int], str] | None = None,
) -> Graph:
    """Check arcs between rows of ``labels``. ``locate`` names an arc's place in its file."""
    check_weights(weights)
    if not labels:
        raise ValueError("the graph has no nodes")
    starts, ends = np.asarray(tails, np.int64), np.asarray(heads, np.int64)
    lengths = np.ones(len(starts))
    if weights == "measured" and values is None:
        raise ValueError('weights="measured" needs a distance for each pair, and these have none')
    if values is not None and weights != "ignore":
        given = np.asarray(values, np.float64)
        is_unmeasured = (weights == "measured") & (np.isnan(given) | (given == np.inf))
        ends = np.where(is_unmeasured, starts, ends)  # as a loop, such a pair is dropped
        with np.errstate(divide="ignore", over="ignore"):
            lengths = 1 / given if weights == "strength" else given
        refused = ~(np.isfinite(given) & np.isfinite(lengths) & (given >= 0)) & (starts != ends)
        if refused.any():
            arc = int(refused.argmax())
            rule = (
                "a strength must be positive"
                if weights == "strength"
                else ("a length must be at least 0")
            )
            raise ValueError(
                f"{locate(arc) + ': ' if locate else ''}the edge between {labels[starts[arc]]!r} "
                f"and {labels[ends[arc]]!r} has weight {given[arc]}; {rule} and finite "
                '(weights="ignore" leaves the weights out)'
            )
    if weights == "measured":
        return Graph(labels, _average_measurements(len(labels), starts, ends, lengths))
    adjacency = symmetric_adjacency(len(labels), starts, ends, lengths)
    check_units(adjacency.data.max(initial=0.0))
    _report_dropped_arcs(adjacency, starts, ends, lengths)
    if weights is None and adjacency.nnz and adjacency.data.min() != adjacency.data.max():
        warn(
            "the edge weights were read as lengths, so a larger weight means further apart. Pass "
            'weights="strength" to read_graph or as_graph if it means closer, weights="measured" '
            'to fit these pairs alone, weights="ignore" to leave them out, or weights="length" to '
            "confirm"
        )
    return Graph(labels, Edges(adjacency))


def _average_measurements(
    n_nodes: int, tails: IntArray, heads: IntArray, distances: FloatArray
) -> Measured:
    """Take the mean of a pair's measurements, in either direction: the least would be biased."""
    proper = tails != heads
    keys = (np.minimum(tails, heads) * n_nodes + np.maximum(tails, heads))[proper]
    keys, pairs, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.bincount(pairs, distances[proper] / counts[pairs]).astype(float)
    check_units(means.max(initial=0.0))
    return Measured(Edges(symmetric_adjacency(n_nodes, *np.divmod(keys, n_nodes), means)))


def _report_dropped_arcs(
    adjacency: csr_array, tails: IntArray, heads: IntArray, lengths: FloatArray
) -> None:
    """Warn of loops and repeats. An arc with an equal one coming back is just an edge."""
    proper = tails != heads
    n_loops = len(tails) - int(proper.sum())
    n_repeats = 0
    if len(tails) - n_loops > adjacency.nnz // 2:
        tails, heads, lengths = tails[proper], heads[proper], lengths[proper]
        kept = lengths == adjacency[tails, heads]
        keys = np.sort(tails[kept] * adjacency.shape[0] + heads[kept])
        n_repeats = len(tails) - 1 - int(np.count_nonzero(np.diff(keys)))
    notes = [f"dropped {n_loops:,} self-loop(s)"] * bool(n_loops)
    notes += [f"merged {n_repeats:,} repeated edge(s), keeping the shortest"] * bool(n_repeats)
    if notes:
        warn(" and ".join(notes))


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
                f"{entry(column, row)}"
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


def settle_components(graph: Graph, largest_component: bool, doubt: str = "") -> Graph:
    """Keep the largest component if asked, and otherwise warn, adding ``doubt``, of several."""
    sizes = np.bincount(graph.source.components)
    if len(sizes) == 1:
        return graph
    if largest_component:
        return graph.subgraph(np.flatnonzero(graph.source.components == sizes.argmax()))
    warn(
        f"the graph has {len(sizes):,} connected components, the largest with {sizes.max():,} of "
        f"its {graph.n_nodes:,} nodes. Pairs with no path stay out of the loss and the scores; "
        "to keep the largest alone, read the graph with largest_component=True"
        + (doubt and f". {doubt}")
    )
    return graph
