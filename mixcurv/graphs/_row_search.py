"""Finding the rows of a table that are nearest to given ones.

A large table is cut into cells by k-means, and a query is measured only against the cells with the
nearest centres. How many it takes is found by trial, on rows whose true neighbours are known.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._blas import one_blas_thread
from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.row_search import keep_least
from mixcurv._types import FloatArray, IntArray, Seed
from mixcurv.graphs._sources.features import Features, squared_norms

_EXACT_ROWS = 8192  # up to here, comparing all pairs is as quick
_CELLS_PER_ROOT, _ROWS_PER_CELL, _ROUNDS = 2, 24, 4  # of k-means, which runs on a sample
_TRIAL_ROWS, _RECALL = 256, 0.985
_SKETCH_COLUMNS = 64  # sparse rows are put in cells by their leading singular vectors
_TASK_ROWS, _BLOCK_ENTRIES = 4096, 2**18


def _least(count: int, k: int, blocks: Any, dtype: type = np.float64) -> IntArray:
    """Give each query's ``k`` best columns, or −1, from blocks of (distances, queries, columns)."""
    least: FloatArray = np.full((count, k), np.inf, dtype)
    found = np.full((count, k), -1, np.int32)
    for block, queries, columns in blocks:
        keep_least(block, queries.astype(np.int32), columns.astype(np.int32), least, found)
    return found


def _lifted(rows: FloatArray, dtype: type, is_query: bool) -> FloatArray:
    """Add two columns, so that one product of queries and others gives squared distances."""
    lifted = np.ones((len(rows), rows.shape[1] + 2), dtype)
    np.multiply(rows, -2 if is_query else 1, out=lifted[:, :-2])
    lifted[:, -1 - is_query] = squared_norms(rows)
    return lifted


def _nearest_of(points: FloatArray, others: FloatArray, k: int) -> IntArray:
    left, right = _lifted(points, np.float64, True), _lifted(others, np.float64, False).T.copy()
    rows, columns = np.arange(len(points)), np.arange(len(others))
    blocks = (
        (left[part] @ right[:, tile], rows[part], columns[tile])
        for tile in spans(len(others), 1024)
        for part in spans(len(points), _BLOCK_ENTRIES // 1024)
    )
    return _least(len(points), k, blocks)


class RowSearch:
    """The result does not depend on the threads, nor a query's on the others."""

    def __init__(self, backend: Backend, features: Features, k: int, seed: Seed) -> None:
        self.features, self.k, self._backend = features, min(k, len(features)), backend
        self._n_probes = 0  # all rows are measured
        if len(features) > _EXACT_ROWS:
            with one_blas_thread():
                self._make_cells(np.random.default_rng(seed))

    def nearest(self, rows: Any = None) -> tuple[IntArray, FloatArray]:
        """Give the ``k`` nearest to prepared rows, by default the table's own, and how near."""
        order = np.arange((self.features.table if rows is None else rows).shape[0])
        if rows is None:  # queries of one cell probe the same few
            rows, order = (
                self.features.table,
                np.concatenate(self._members) if self._n_probes else order,
            )
        found, lengths = np.empty((len(order), self.k), np.int32), np.empty((len(order), self.k))

        def search(part: slice) -> None:
            queries = rows[order[part]]
            heads = self._probe(queries) if self._n_probes else self._exact(queries)
            if len(short := np.flatnonzero(heads[:, -1] < 0)):  # their cells held too few
                heads[short] = self._exact(queries[short])
            tails = np.arange(len(heads)).repeat(self.k)
            apart = self.features.paired_distances(queries, tails, heads.ravel()).reshape(
                heads.shape
            )
            ranks = np.lexsort((heads, apart))
            found[order[part]] = np.take_along_axis(heads, ranks, 1)
            lengths[order[part]] = np.take_along_axis(apart, ranks, 1)

        with one_blas_thread():
            self._backend.map(
                search, spans(len(order), min(_TASK_ROWS, 512 + len(self.features) // 16))
            )
        return found, lengths

    def _exact(self, queries: Any) -> IntArray:
        features, rows = self.features, np.arange(queries.shape[0])
        if features.is_euclidean:
            return _nearest_of(queries, features.table, self.k)
        columns, parts = (
            np.arange(len(features)),
            spans(len(rows), 8 * _BLOCK_ENTRIES // len(features)),
        )
        blocks = ((features.distances(queries[part]), rows[part], columns) for part in parts)
        return _least(len(rows), self.k, blocks)

    def _sketch(self, rows: Any) -> FloatArray:
        return rows @ self._axes if sparse.issparse(rows) else rows

    def _in_parts(self, work: Callable[[Any], IntArray], rows: Any, size: int) -> IntArray:
        return np.vstack(
            self._backend.map(lambda part: work(rows[part]), spans(rows.shape[0], size))
        )

    def _cells_of(self, rows: Any, count: int = 1) -> IntArray:
        return self._in_parts(
            lambda part: _nearest_of(self._sketch(part), self._centers, count), rows, _TASK_ROWS
        )

    def _make_cells(self, rng: np.random.Generator) -> None:
        table, n_cells = self.features.table, int(_CELLS_PER_ROOT * len(self.features) ** 0.5)
        sample = table[rng.permutation(table.shape[0])[: _ROWS_PER_CELL * n_cells]]
        if sparse.issparse(table):
            from sklearn.utils.extmath import randomized_svd

            self._axes = randomized_svd(sample, _SKETCH_COLUMNS, random_state=0)[2].T
        self._centers = (points := self._sketch(sample))[:n_cells]
        for _ in range(_ROUNDS):
            cells = np.unique(self._cells_of(sample)[:, 0], return_inverse=True)[1]
            shares = 1 / np.bincount(cells)[cells]
            self._centers = sparse.csr_array((shares, (cells, np.arange(len(cells))))) @ points
        used, cells = np.unique(self._cells_of(table)[:, 0], return_inverse=True)
        self._centers = self._centers[used]
        self._members = np.split(np.argsort(cells, kind="stable"), np.bincount(cells).cumsum()[:-1])

        trial = table[rng.permutation(table.shape[0])[:_TRIAL_ROWS]]
        wanted = cells[self._in_parts(self._exact, trial, _TRIAL_ROWS // 2)[:, 1:]]  # less itself
        places = np.argsort(self._cells_of(trial, len(used)), axis=1)
        self._n_probes = 1 + int(np.quantile(np.take_along_axis(places, wanted, 1), _RECALL))

    @cached_property
    def _local_tables(self) -> list[tuple[FloatArray, FloatArray]]:
        """Give each cell's rows about their own middle, where float32 is enough."""
        tables = []
        for rows in (self.features.table[members] for members in self._members):
            middle = np.median(rows[:: 1 + len(rows) // 16], axis=0)
            tables.append(
                (middle, _lifted((rows - middle) / self._scale, np.float32, False).T.copy())
            )
        return tables

    @cached_property
    def _scale(self) -> float:
        return float(np.median(np.sqrt(squared_norms(self._centers)))) or 1.0

    def _probe(self, queries: Any) -> IntArray:
        probes = _nearest_of(self._sketch(queries), self._centers, self._n_probes).ravel()
        order = np.argsort(probes, kind="stable")
        cells, firsts = np.unique(probes[order], return_index=True)
        groups = np.split(order // self._n_probes, firsts[1:])
        # The nearest cells come first, so that few later rows need a place among the least.
        ranks = np.add.reduceat(order % self._n_probes, firsts) / np.diff([*firsts, len(order)])

        def measure(cell: int, asking: IntArray) -> FloatArray:
            if not self.features.is_euclidean:
                return self.features.of_rows(self._members[cell]).distances(queries[asking])
            middle, table = self._local_tables[cell]
            return _lifted((queries[asking] - middle) / self._scale, np.float32, True) @ table

        blocks = (
            (measure(cells[at], groups[at][part]), groups[at][part], self._members[cells[at]])
            for at in np.argsort(ranks, kind="stable")
            for part in spans(len(groups[at]), _BLOCK_ENTRIES // len(self._members[cells[at]]))
        )
        dtype = np.float32 if self.features.is_euclidean else np.float64
        return _least(queries.shape[0], self.k, blocks, dtype)
