"""A table of features, and the distances between its rows under a metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mixcurv._kernels.backend import spans
from mixcurv._types import FloatArray, IntArray

METRICS = "euclidean", "manhattan", "cosine", "jaccard", "correlation", "chebyshev", "hamming"
SPARSE_METRICS = METRICS[:4]
ANGULAR = "cosine", "correlation"  # of rows scaled to length 1, these are half a squared distance
_BY_PRODUCTS = "euclidean", "jaccard", *ANGULAR
_BLOCK_ENTRIES = 2**17


def squared_norms(rows: Any) -> Any:
    return (rows * rows).sum(axis=1) if sparse.issparse(rows) else np.einsum("ni,ni->n", rows, rows)


@dataclass(frozen=True, eq=False)
class Features:
    """Rows, dense or CSR, as `prepared` leaves them."""

    table: Any
    metric: str
    offset: Any = 0.0  # taken from every row, since products of far-off rows lose their differences

    @classmethod
    def of(cls, table: Any, metric: str, labels: Any) -> "Features":
        is_shifted = metric == "euclidean" and not sparse.issparse(table)
        offset = np.median(table[:: 1 + len(table) // 4096], axis=0) if is_shifted else 0.0
        features = cls(table, metric, offset)
        return replace(features, table=features.prepared(table, labels))

    def __len__(self) -> int:
        return self.table.shape[0]

    @property
    def is_euclidean(self) -> bool:
        """Whether plain distances between the prepared rows are in the metric's order."""
        return self.metric in ("euclidean", *ANGULAR) and not sparse.issparse(self.table)

    def prepared(self, rows: Any, labels: Any) -> Any:
        """Give float64 rows the table's form. They may be changed in place."""
        if sparse.issparse(self.table):
            rows = sparse.csr_array(rows)
        else:
            rows = rows.toarray() if sparse.issparse(rows) else rows
            rows -= rows[:, :1].copy() if self.metric == "correlation" else self.offset
            if self.metric == "correlation":  # in two steps, so that a constant row is exactly 0
                rows -= rows.mean(axis=1, keepdims=True)
        if self.metric == "jaccard":
            return (rows != 0).astype(np.float64)
        if self.metric not in ANGULAR:
            return rows
        if not (norms := np.sqrt(squared_norms(rows))).all():
            fault = "zero" if self.metric == "cosine" else "constant"
            raise ValueError(
                f"row {labels[norms.argmin()]!r} is {fault}, so it has no {self.metric} distance "
                "to any other; drop it, or use another metric"
            )
        return sparse.diags_array(1 / norms) @ rows

    def of_rows(self, rows: IntArray) -> "Features":
        return replace(self, table=self.table[rows])

    @cached_property
    def _norms(self) -> FloatArray:
        return squared_norms(self.table)

    def distances(self, rows: Any) -> FloatArray:
        """Measure from each prepared row to all the table's. Near pairs are only roughly right."""
        if self.metric not in _BY_PRODUCTS:
            from sklearn.metrics import pairwise_distances

            return pairwise_distances(rows, self.table, metric=self.metric)
        products = rows @ self.table.T
        products = products.toarray() if sparse.issparse(products) else products
        squared = -2 * products
        squared += squared_norms(rows)[:, None]
        squared += self._norms
        return self._from_squared(np.maximum(squared, 0, out=squared), products)

    def paired_distances(self, rows: Any, tails: IntArray, heads: IntArray) -> FloatArray:
        """Measure, to rounding, from the prepared rows ``tails`` to the table's rows ``heads``."""
        found = np.empty(len(tails))
        for part in spans(len(tails), _BLOCK_ENTRIES * len(self) // max(self.table.size, 1)):
            own = rows[tails[part]]
            gaps = own - (other := self.table[heads[part]])
            if self.metric in _BY_PRODUCTS:
                shared = (own * other).sum(axis=1) if self.metric == "jaccard" else None
                found[part] = self._from_squared(squared_norms(gaps), shared)
            elif self.metric == "hamming":
                found[part] = (gaps != 0).mean(axis=1)
            else:
                found[part] = (
                    abs(gaps).sum(axis=1) if self.metric == "manhattan" else abs(gaps).max(1)
                )
        return found

    def _from_squared(self, squared: FloatArray, products: Any) -> FloatArray:
        if self.metric == "jaccard":
            return squared / np.maximum(squared + products, 1)
        return squared / 2 if self.metric in ANGULAR else np.sqrt(squared, out=squared)
