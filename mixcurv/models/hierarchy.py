"""Points and horizons that say which nodes are whose ancestors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from mixcurv._kernels.backend import Backend, select_backend, spans
from mixcurv._labels import covering_rows
from mixcurv._result import Result
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.models.base import Model

_BLOCK_PAIRS = 2**21
_DEPTH_WORTH = 2.5  # a horizon grows with depth, which says more of a parent than nearness does


@dataclass(frozen=True)
class HierarchyScores:
    """What `evaluate` found.

    All are of the points and horizons alone, never of the links that a result keeps.

    The last two are None unless the fit was of ``"hierarchy"``.

    Attributes
    ----------
    mean_rank : float
        Over (node, ancestor) pairs: 1 plus the number of non-ancestors that are at least as near.
    map : float
        The mean over nodes of the average precision of their ancestors among all other nodes.
    f1 : float or None
        Over all ordered pairs, of taking whatever lies within a node's horizon for its ancestors.
    parent_accuracy : float or None
        The share of nodes whose parent, or lack of one, can be guessed from the horizons.
    """

    mean_rank: float
    map: float
    f1: float | None
    parent_accuracy: float | None

    def __repr__(self) -> str:
        found = (f"{name}={value and round(value, 4)}" for name, value in vars(self).items())
        return f"HierarchyScores({', '.join(found)})"


def rank_ancestors(
    result: Result, truth: Hierarchy, backend: Backend, horizons: FloatArray | None = None
) -> HierarchyScores:
    above, count, rows = (
        truth.ancestor_links,
        truth.n_nodes,
        covering_rows(result.labels, truth.labels),
    )
    if not above.nnz:
        raise ValueError("there is nothing to score: no node has an ancestor")
    ranks, precisions = np.empty(above.nnz), np.empty(above.nnz)
    hits, claims = np.zeros(count), np.zeros(count)
    is_other = np.isin(np.arange(len(result.labels)), rows)

    def rank(part: slice) -> None:
        for node, apart in enumerate(result.distance_rows(rows[part], threads=1), part.start):
            own = slice(above.indptr[node], above.indptr[node + 1])
            ancestors = rows[above.indices[own]]
            wanted = np.sort(apart[ancestors])
            apart[ancestors] = apart[rows[node]] = np.inf
            horizon = 0.0 if horizons is None else horizons[rows[node]]
            near = np.flatnonzero(apart <= wanted.max(initial=horizon))
            others = np.sort(apart[near[is_other[near]]])
            hits[node] = np.searchsorted(wanted, horizon)
            claims[node] = hits[node] + np.searchsorted(others, horizon)
            intruders = np.searchsorted(others, wanted, "right")
            found = np.arange(1, len(wanted) + 1)
            ranks[own], precisions[own] = 1 + intruders, found / (found + intruders) / len(wanted)

    backend.map(rank, spans(count, _BLOCK_PAIRS // count))
    mean_precision = precisions.sum() / np.count_nonzero(np.diff(above.indptr))
    f1 = None if horizons is None else float(2 * hits.sum() / (claims.sum() + above.nnz))
    return HierarchyScores(float(ranks.mean()), float(mean_precision), f1, None)


@dataclass(frozen=True, eq=False)
class Horizons(Model):
    """A node's ancestors lie within its horizon, or nearly all of them."""

    name, column = "horizons", "horizon"
    keeps_distances = False
    square_fields = ("parents",)

    parents: Any = None  # the direct links, which files of format 2 lack

    def known(self, result: Result) -> Hierarchy | None:
        """Give the hierarchy that was fitted."""
        if self.parents is not None and "_known" not in vars(self):
            vars(self)["_known"] = Hierarchy(result.labels, *self.parents.nonzero())
        return vars(self).get("_known")

    def pair_scores(self, a: IntArray, b: IntArray, distances: FloatArray) -> FloatArray:
        odds = self.values[a] - distances
        return np.where(a == b, -abs(odds), odds)

    def _odds(self, result: Result, lower: IntArray, upper: IntArray) -> FloatArray:
        return self.pair_scores(lower, upper, result.pair_distances(lower, upper))

    def root_row(self, result: Result) -> int:
        """Give the node that lies within most horizons, of a sample."""
        rows = np.arange(len(result))[:: 1 + len(result) // 256]
        return int((result.distance_rows(rows) < self.values[rows, None]).sum(axis=0).argmax())

    def parent_rows(self, result: Result) -> IntArray:
        """Pick, of each node's likely ancestors, a deep and near one; or −1."""
        horizons, count = self.values, len(result)

        def within(part: slice) -> csr_array:
            rows = np.arange(part.start, part.stop)
            is_inside = result.distance_rows(rows, threads=1) < horizons[part, None]
            is_inside[rows - part.start, rows] = False
            places = np.divmod(np.flatnonzero(is_inside), count)
            return csr_array((np.ones(len(places[0])), places), is_inside.shape)

        above = vstack(select_backend().map(within, spans(count, _BLOCK_PAIRS // count)), "csr")
        lower, upper = above.tocoo().coords
        below = np.bincount(upper, minlength=count)
        # An ancestor has more descendants, which also rules out cycles.
        lower, upper = (ends[below[upper] > below[lower]] for ends in (lower, upper))
        merits = _DEPTH_WORTH * horizons[upper] + self._odds(result, lower, upper)
        order, best = np.lexsort((merits, lower)), np.full(count, -1)
        best[lower[order]] = upper[order]  # the last of each node's stays
        return best

    def scores(self, result: Result, graph: Graph, backend: Backend) -> HierarchyScores:
        truth = as_hierarchy(graph)
        ranks, above = rank_ancestors(result, truth, backend, self.values), truth.ancestor_links
        count, rows = truth.n_nodes, covering_rows(result.labels, truth.labels)
        guesses, (children, true) = (
            self.parent_rows(result)[rows],
            truth.parent_links.tocoo().coords,
        )
        n_right = (guesses[children] == rows[true]).sum()
        n_right += ((guesses < 0) & (np.diff(above.indptr) == 0)).sum()
        return replace(ranks, parent_accuracy=float(n_right / count))
