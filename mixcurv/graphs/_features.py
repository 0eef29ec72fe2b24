"""Making a graph of a table of features, by joining each row to its nearest."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from mixcurv._checks import check_choice, check_count
from mixcurv._kernels.backend import Backend, select_backend
from mixcurv._labels import LabelIndex, as_label_list
from mixcurv._types import FloatArray, IntArray, Label, Seed
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import check_units
from mixcurv.graphs._row_search import RowSearch
from mixcurv.graphs._sources import Rows, symmetric_adjacency
from mixcurv.graphs._sources.features import ANGULAR, METRICS, SPARSE_METRICS, Features
from mixcurv.graphs._sources.matrix import DUST

_ANGULAR_DUST = 1e-28  # what rounding leaves between rows of one direction
_NEAR_CLUSTERS, _FACING_ROWS = 8, 256  # that are tried for each bridge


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
        ``"euclidean"``, ``"manhattan"``, ``"cosine"`` or ``"jaccard"``; for dense rows also
        ``"correlation"``, ``"chebyshev"`` or ``"hamming"``.
    labels : sequence, optional
        The default is a DataFrame's index, or else 0 to n − 1.
    seed : int or Generator, optional
        Past 8,192 distinct rows the search is random, and finds about 98% of the nearest. A seed
        gives the same graph with any number of threads.
    threads : int, optional

    Examples
    --------
    >>> graph = mc.neighbor_graph([[0, 0], [3, 4], [3, 5], [9, 5]], k=1)
    >>> graph, graph.distances([0])
    (Graph(4 nodes, 3 edges), array([[ 0.,  5.,  6., 12.]]))
    """
    return search_rows(features, k, metric, labels, seed, select_backend("cpu", threads))[0]


def search_rows(
    given: Any, k: int, metric: str, labels: Iterable[Label] | None, seed: Seed, backend: Backend
) -> tuple[Graph, RowSearch, IntArray]:
    """Give the graph, the search among the distinct rows, and which those are."""
    k = check_count("k", k)
    check_choice("metric", metric, SPARSE_METRICS if sparse.issparse(given) else METRICS)
    table = as_feature_table(given)
    n_rows = table.shape[0]
    if labels is None:
        labels = given.index if hasattr(given, "iloc") else range(n_rows)
    labels = as_label_list(labels)
    if len(LabelIndex(labels)) != n_rows:
        raise ValueError(f"there are {len(labels):,} labels for {n_rows:,} rows")
    features = Features.of(table, metric, labels)
    firsts, twins = _distinct_rows(features.table)
    distinct = features if len(firsts) == n_rows else features.of_rows(firsts)
    search = RowSearch(backend, distinct, k + 1, seed)  # a row finds itself too
    near, apart = search.nearest()
    owners = np.arange(len(firsts), dtype=np.int32).repeat(search.k)
    tails, heads, lengths = _bridged(backend, distinct, owners, near.ravel(), apart.ravel())
    del near, apart, owners
    check_units(lengths.max(initial=0))
    lengths[lengths < (_ANGULAR_DUST if metric in ANGULAR else DUST * np.median(lengths))] = 0
    if len(firsts) < n_rows:
        tails, heads = np.r_[firsts[tails], firsts[twins]], np.r_[firsts[heads], np.arange(n_rows)]
        lengths = np.r_[lengths, np.zeros(n_rows)]
    return (
        Graph(labels, Rows(symmetric_adjacency(n_rows, tails, heads, lengths), features)),
        search,
        firsts,
    )


def as_feature_table(features: Any, rows: Any = None, columns: Any = None) -> Any:
    """Give a float64 copy, dense or CSR, or name the first cell that is no finite number."""
    if hasattr(features, "obs_names"):
        raise TypeError('pass an AnnData\'s .X or .obsm["X_pca"], with labels=cells.obs_names')
    if np.ma.is_masked(features):
        features = np.ma.filled(features.astype(np.float64), np.nan)
    table = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if table.ndim != 2 or not all(table.shape):
        raise ValueError(f"features must have rows and columns, not the shape {table.shape}")
    if table.dtype.kind in "cmM":
        raise TypeError(f"features must be real numbers, not {table.dtype}")

    def refuse(row: Any, column: Any, value: Any) -> ValueError:
        names = (features.index, features.columns) if hasattr(features, "iloc") else (rows, columns)
        row, column = (
            at if x is None else x[at] for at, x in zip((row, column), names, strict=True)
        )
        row, column, value = as_label_list([row, column, value])
        return ValueError(
            f"row {row!r}, column {column!r} holds {value!r:.40}, but features must be finite "
            "numbers; fill that cell, or drop its row or column"
        )

    try:
        table = (
            table.astype(np.float64)
            if sparse.issparse(table)
            else np.array(table, np.float64, order="C")
        )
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


def _distinct_rows(table: Any) -> tuple[IntArray, IntArray]:
    """Give the first of each set of equal rows, in order, and each row's set."""
    if sparse.issparse(table):
        table = table @ np.random.default_rng(0).normal(size=(table.shape[1], 2))
    sums = np.einsum("ni,i->n", table, np.arange(2, 2 + table.shape[1]) ** 0.5)
    firsts, (_, groups, sizes) = np.arange(len(table)), np.unique(sums, False, True, True)
    seen: dict[bytes, int] = {}
    for row in np.flatnonzero(sizes[groups] > 1).tolist():
        firsts[row] = seen.setdefault((table[row] + 0).tobytes(), row)
    return np.unique(firsts, return_inverse=True)


def _bridged(
    backend: Backend, features: Features, tails: IntArray, heads: IntArray, lengths: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """Join separate clusters in a tree, each pair by two rows that face each other."""
    arcs = sparse.csr_array((np.ones(len(tails), bool), (tails, heads)), (len(features),) * 2)
    count, clusters = connected_components(arcs, directed=False)
    bridges = [(tails, heads, lengths)]
    while count > 1:
        members, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
        starts = sizes.cumsum() - sizes
        firsts = members[starts]
        near, apart = RowSearch(backend, features.of_rows(firsts), _NEAR_CLUSTERS, 0).nearest()
        offsets = np.arange(0, near.size + 1, near.shape[1])
        tree = minimum_spanning_tree(
            sparse.csr_array((apart.ravel() + 1e-100, near.ravel(), offsets), (count, count))
        )
        ends = firsts[tree.nonzero()[0]]
        for side in tree.nonzero()[::-1]:  # the row of one that faces the other, and then back
            tried = np.minimum(sizes[side], _FACING_ROWS)
            owners, places = np.arange(len(side)).repeat(tried), tried.cumsum() - tried
            steps = (np.arange(len(owners)) - places[owners]) * sizes[side][owners] // tried[owners]
            rows = members[starts[side][owners] + steps]
            gaps = features.paired_distances(features.table, ends[owners], rows)
            best = np.lexsort((gaps, owners))[places]
            bridge, ends = (ends, rows[best], gaps[best]), rows[best]
        bridges.append(bridge)
        count, joined = connected_components(tree, directed=False)
        clusters = joined[clusters]
    tails, heads, lengths = map(np.concatenate, zip(*bridges, strict=True))
    return tails, heads, lengths
