"""Making a graph of a table of features, by joining each row to its nearest."""

import contextlib
import multiprocessing
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from threadpoolctl import threadpool_limits

from mixcurv._checks import check_choice, check_count
from mixcurv._kernels.backend import select_backend
from mixcurv._labels import LabelIndex, as_label_list
from mixcurv._types import FloatArray, IntArray, Label, Seed
from mixcurv.graphs._build import check_units
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._sources import Features, Rows, symmetric_adjacency
from mixcurv.graphs._sources.matrix import DUST

METRICS = "euclidean", "manhattan", "cosine", "correlation", "chebyshev", "hamming", "jaccard"
_SPARSE_METRICS = METRICS[:3]
_EXACT_ROWS = 30_000  # up to here, comparing all pairs is quicker than starting an index


def neighbor_graph(
    features: Any,
    k: int = 15,
    *,
    metric: str = "euclidean",
    labels: Iterable[Label] | None = None,
    seed: Seed = None,
    threads: int | None = None,
) -> Graph:
    """Join each row of a table to its ``k`` nearest, by edges as long as their distances.

    Equal rows are joined by edges of length 0, and count once among the nearest. Separate clusters
    are joined by a few more edges, so the graph is connected. It remembers the rows, and a
    ``"map"`` of it takes its overall shape from the straight distances between them.

    Parameters
    ----------
    features : array, sparse matrix or DataFrame
        A row of numbers for each item. Scale the columns first if their units differ.
    k : int
    metric : str
        ``"euclidean"``, ``"manhattan"`` or ``"cosine"``; for dense rows also ``"correlation"``,
        ``"chebyshev"``, ``"hamming"`` or ``"jaccard"``.
    labels : sequence, optional
        The default is a DataFrame's index, or else 0 to n − 1.
    seed : int or Generator, optional
        Past 30,000 distinct rows the search is approximate, by PyNNDescent, and random.
    threads : int, optional

    Examples
    --------
    >>> graph = mc.neighbor_graph([[0, 0], [3, 4], [3, 5], [9, 5]], k=1)
    >>> graph, graph.distances([0])
    (Graph(4 nodes, 3 edges), array([[ 0.,  5.,  6., 12.]]))
    """
    k, threads = check_count("k", k), select_backend("cpu", threads).threads
    check_choice("metric", metric, _SPARSE_METRICS if sparse.issparse(features) else METRICS)
    table = as_feature_table(features)
    n_rows = table.shape[0]
    if labels is None:
        labels = features.index if hasattr(features, "iloc") else range(n_rows)
    labels = as_label_list(labels)
    if len(LabelIndex(labels)) != n_rows:
        raise ValueError(f"there are {len(labels):,} labels for {n_rows:,} rows")
    table = _ready_for(metric, table, labels)
    firsts, twins = _distinct_rows(table)
    with threadpool_limits(threads), _start_method_left_open():
        distinct = Features(table[firsts], metric)
        tails, heads, lengths = _bridged(distinct, *_nearest(distinct, k, seed, threads))
    check_units(lengths.max(initial=0))
    lengths[lengths < DUST * np.median(lengths) if len(lengths) else []] = 0
    tails, heads = np.r_[firsts[tails], firsts[twins]], np.r_[firsts[heads], np.arange(n_rows)]
    adjacency = symmetric_adjacency(n_rows, tails, heads, np.r_[lengths, np.zeros(n_rows)])
    return Graph(labels, Rows(adjacency, Features(table, metric)))


@contextlib.contextmanager
def _start_method_left_open() -> Iterator[None]:
    """Undo the choice that joblib and Numba make, after which ``set_start_method`` would fail."""
    was_open = multiprocessing.get_start_method(allow_none=True) is None
    try:
        yield
    finally:
        if was_open:
            multiprocessing.set_start_method(None, force=True)


def as_feature_table(features: Any) -> Any:
    """Give a float64 copy, dense or CSR, or name the first cell that is no finite number."""
    table = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if table.ndim != 2 or not all(table.shape):
        raise ValueError(f"features must have rows and columns, not the shape {table.shape}")
    if table.dtype.kind in "cmM":
        raise TypeError(f"features must be real numbers, not {table.dtype}")

    def refuse(row: Any, column: Any, value: Any) -> ValueError:
        if hasattr(features, "iloc"):
            row, column = features.index[row], features.columns[column]
        row, column, value = as_label_list([row, column, value])
        return ValueError(
            f"row {row!r}, column {column!r} holds {value!r:.40}, but features must be finite "
            "numbers; fill that cell, or drop its row or column"
        )

    try:
        table = table.astype(np.float64)
    except (TypeError, ValueError):
        for (row, column), value in np.ndenumerate(table):
            try:
                float(value)
            except (TypeError, ValueError):
                raise refuse(row, column, value) from None
        raise
    if not np.isfinite(table.data if sparse.issparse(table) else table).all():
        cells = sparse.coo_array(table)
        first = np.isfinite(cells.data).argmin()
        raise refuse(cells.row[first], cells.col[first], cells.data[first])
    return table


def _ready_for(metric: str, table: Any, labels: list[Label]) -> Any:
    if metric in ("cosine", "correlation"):
        spread = np.ptp(table, axis=1) if metric == "correlation" else abs(table).sum(axis=1)
        if not spread.all():
            raise ValueError(
                f"row {labels[spread.argmin()]!r} is {'zero' if metric == 'cosine' else 'constant'}"
                f", so it has no {metric} distance to any other; drop it, or use another metric"
            )
    if metric == "euclidean" and not sparse.issparse(table):
        table -= np.median(table, axis=0)  # the search takes differences of dot products
    return table != 0 if metric == "jaccard" else table


def _distinct_rows(table: Any) -> tuple[IntArray, IntArray]:
    """Give the first of each set of equal rows, and each row's set."""
    if sparse.issparse(table):
        table = table @ np.random.default_rng(0).normal(size=(table.shape[1], 2))
    sets: dict[bytes, int] = {}
    twins = np.array([sets.setdefault((row + 0).tobytes(), len(sets)) for row in table])
    return np.unique(twins, return_index=True)[1], twins


def _nearest(
    features: Features, k: int, seed: Seed, threads: int
) -> tuple[IntArray, IntArray, FloatArray]:
    table, metric = features
    count = min(k + 1, table.shape[0])  # a row finds itself too
    if table.shape[0] <= _EXACT_ROWS:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=count, metric=metric).fit(table)
        lengths, heads = index.kneighbors(table)
    else:
        from pynndescent import NNDescent

        state = int(np.random.default_rng(seed).integers(2**31))
        table = sparse.csr_matrix(table) if sparse.issparse(table) else table
        jobs = min(threads, select_backend().threads)  # Numba refuses more than it started with
        index = NNDescent(table, metric, n_neighbors=count, random_state=state, n_jobs=jobs)
        heads, lengths = index.neighbor_graph
    found = heads >= 0
    return found.nonzero()[0], heads[found], np.maximum(lengths[found], 0).astype(float)


def _bridged(
    features: Features, tails: IntArray, heads: IntArray, lengths: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """Join separate clusters in a tree, each pair by two rows that face each other."""
    shape = (features.table.shape[0],) * 2
    arcs = sparse.csr_array((np.ones(len(tails), bool), (tails, heads)), shape)
    clusters = connected_components(arcs, directed=False)[1]
    members = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters))[:-1])
    firsts = np.array([rows[0] for rows in members])
    tree = minimum_spanning_tree(sparse.csr_array(features.distances(firsts, firsts) + 1e-100))
    bridges = [(tails, heads, lengths)]
    for one, other in zip(*tree.nonzero(), strict=True):
        head = members[other][[features.distances(firsts[[one]], members[other]).argmin()]]
        apart = features.distances(head, members[one])[0]
        bridges.append((members[one][[apart.argmin()]], head, apart[[apart.argmin()]]))
    tails, heads, lengths = map(np.concatenate, zip(*bridges, strict=True))
    return tails, heads, lengths
