"""Making a graph of a table of features, by joining each row to its nearest."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from mixcurv._checks import check_choice, check_count, warn
from mixcurv._kernels.backend import Backend, select_backend, spans
from mixcurv._labels import LabelIndex, as_label_list, is_table
from mixcurv._types import FloatArray, IntArray, Label, Seed
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import check_units
from mixcurv.graphs._row_search import RowSearch
from mixcurv.graphs._sources import Rows, symmetric_adjacency
from mixcurv.graphs._sources.features import ANGULAR, METRICS, SPARSE_METRICS, Features
from mixcurv.graphs._sources.matrix import DUST
from mixcurv.graphs._tables.features import read_rows
from mixcurv.graphs._tables.sheet import Columns, Frame, check_columns

_MOST_VARIANCE = 0.99, 0.95  # of one column among two, and among more
_ANGULAR_DUST = 1e-28  # what rounding leaves between rows of one direction
_NEAR_CLUSTERS, _FACING_ROWS = 8, 256  # that are tried for each bridge


def neighbor_graph(
    features: Any,
    k: int = 15,
    *,
    metric: str = "euclidean",
    labels: Iterable[Label] | None = None,
    columns: Columns = None,
    scale: bool | None = None,
    seed: Seed = None,
    threads: int | None = None,
) -> Graph:
    """Join each row of a table to its ``k`` nearest, by edges as long as their distances.

    Equal rows are joined by edges of length 0, and count once among the nearest. Separate clusters
    are joined by a few more edges, so the graph is connected. It remembers the rows, and a
    ``"map"`` of it takes its overall shape from the straight distances between them.

    Parameters
    ----------
    features : array, sparse matrix, DataFrame or AnnData
        A row of numbers, or of true and false, for each item. A DataFrame's columns of text or of
        ids, and one that counts the rows, are no features, and a gap in it takes its column's
        median, with a warning. Of an AnnData, ``obsm["X_pca"]`` is taken if there is one, and else
        ``X``.
    k : int
    metric : str
        ``"euclidean"``, ``"manhattan"``, ``"cosine"`` or ``"jaccard"``; for dense rows also
        ``"correlation"``, ``"chebyshev"`` or ``"hamming"``.
    labels : sequence, optional
        The default is a DataFrame's index, a column of distinct names or ids, or 0 to n − 1.
    columns : sequence of str or int, optional
        The features, by name or by position from 0.
    scale : bool, optional
        Whether to divide each column by its standard deviation, as suits different units. Left out,
        they stay as they are, and one that has nearly all the variance draws a warning.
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
    check_columns(columns)
    own, titles = None, None
    if hasattr(features, "obs_names"):
        own, (features, titles) = features.obs_names, annotated_rows(features, columns)
    elif is_table(features):
        sheet = Frame(features)
        rows = read_rows(sheet, columns, has_labels=sheet.is_indexed or labels is not None)
        features, own, titles = rows.values, rows.labels or sheet.index, rows.titles
    elif columns is not None:
        width = (features := as_feature_table(features)).shape[1]
        if any(isinstance(column, str) or column >= width for column in columns):
            raise ValueError(f"an array's columns go by position, from 0 to {width - 1}")
        features, titles = features[:, list(columns)], list(map(str, columns))
    return rows_graph(
        features, own if labels is None else labels, titles, scale, k, metric, seed, threads
    )


def annotated_rows(cells: Any, columns: Columns = None) -> tuple[Any, list[str] | None]:
    """Give an AnnData's features, and their names."""
    if columns is None and "X_pca" in cells.obsm:
        return cells.obsm["X_pca"], None
    chosen = cells if columns is None else cells[:, list(columns)]
    return chosen.X, list(map(repr, chosen.var_names))


def rows_graph(
    given: Any, labels: Iterable[Label] | None, titles: list[str] | None, scale: bool | None,
    k: int = 15, metric: str = "euclidean", seed: Seed = None, threads: int | None = None,
) -> Graph:  # fmt: skip
    if not isinstance(scale, bool | np.bool_ | None):
        raise TypeError(f"scale must be True or False, not {scale!r}")
    table = as_feature_table(given)
    if scale or (scale is None and metric in ("euclidean", "manhattan", "chebyshev")):
        spreads = _spreads(table)
        if scale:
            table = table @ sparse.diags_array(1 / np.where(spreads > 0, spreads, 1))
        elif np.count_nonzero(spreads) > 1:
            share = 1 / ((spreads / spreads.max()) ** 2).sum()
            if share > _MOST_VARIANCE[len(spreads) > 2]:
                name = titles[spreads.argmax()] if titles else spreads.argmax()
                warn(
                    f"column {name} has {share:.1%} of the variance, and so decides the neighbours "
                    "alone; pass scale=True if the units differ, or scale=False to confirm"
                )
    return search_rows(table, k, metric, labels, seed, select_backend("cpu", threads))[0]


def _spreads(table: Any) -> FloatArray:
    """Give the columns' standard deviations, without a copy of a dense table."""
    with np.errstate(over="ignore", invalid="ignore"):
        if sparse.issparse(table):
            return np.nan_to_num(
                np.maximum((table**2).mean(axis=0) - table.mean(axis=0) ** 2, 0) ** 0.5
            )
        return np.nan_to_num(
            np.concatenate(
                [(table[:, x] - table[0, x]).std(axis=0) for x in spans(table.shape[1], 16)]
            )
        )


def search_rows(
    table: Any, k: int, metric: str, labels: Iterable[Label] | None, seed: Seed, backend: Backend
) -> tuple[Graph, RowSearch, IntArray]:
    """Give the graph, the search among the distinct rows, and which those are."""
    k = check_count("k", k)
    check_choice("metric", metric, SPARSE_METRICS if sparse.issparse(table) else METRICS)
    n_rows = table.shape[0]
    labels = as_label_list(range(n_rows) if labels is None else labels)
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


def as_feature_table(features: Any, rows: Any = None) -> Any:
    """Give a float64 copy, dense or CSR, or name the first cell that is no finite number."""
    if np.ma.is_masked(features):
        features = np.ma.filled(features.astype(np.float64), np.nan)
    table = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if table.ndim != 2 or not all(table.shape):
        raise ValueError(f"features must have rows and columns, not the shape {table.shape}")
    if table.dtype.kind in "cmM":
        raise TypeError(f"features must be real numbers, not {table.dtype}")

    def refuse(row: Any, column: Any, value: Any) -> ValueError:
        row, column, value = as_label_list([row if rows is None else rows[row], column, value])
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
