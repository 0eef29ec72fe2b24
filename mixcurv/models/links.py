"""Points and biases that give the log-odds of an edge."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from mixcurv._checks import as_floats
from mixcurv._kernels.backend import Backend
from mixcurv._result import Result
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._sources.features import squared_norms
from mixcurv.models.base import Model

_SCORED_PAIRS, _BLOCK_ENTRIES = 2**22, 2**21


@dataclass(frozen=True)
class FittedLinkScores:
    auc: float
    log_loss_per_edge: float


def sampled_odds(
    model: Model, result: Result, links: csr_array, threads: int
) -> tuple[FloatArray, tuple[IntArray, IntArray]]:
    """Give rows of log-odds for evenly spread nodes, and where in them the true links are."""
    nodes, is_linked = np.arange(len(result)), np.diff(links.indptr) > 0
    rows = nodes[is_linked][:: 1 + is_linked.sum() * len(nodes) // _SCORED_PAIRS]
    odds = model.pair_scores(rows[:, None], nodes, result.distance_rows(rows, threads=threads))
    odds[np.arange(len(rows)), rows] = -np.inf
    return odds, links[rows].tocoo().coords


def log_loss(odds: FloatArray, links: tuple[IntArray, IntArray]) -> float:
    """Give minus the log-likelihood of the links and of the other pairs, for each link."""
    return float(np.logaddexp(0, odds).sum() - odds[links].sum()) / max(len(links[0]), 1)


def products(rows: Any, a: IntArray, b: IntArray) -> FloatArray:
    """Multiply pairs of rows of an array or a sparse matrix, a few at a time."""
    sizes = np.diff(rows.indptr) if issparse(rows) else np.full(len(rows), rows.shape[1])
    ends = np.flatnonzero(np.diff(np.cumsum(sizes[a] + sizes[b]) // _BLOCK_ENTRIES)) + 1
    parts = zip(np.split(a, ends), np.split(b, ends), strict=True)
    return np.concatenate([(rows[x] * rows[y]).sum(axis=1) for x, y in parts]).astype(float)


@dataclass(frozen=True, eq=False)
class Biases(Model):
    """The log-odds of a link from a to b are the sum of these terms, less steepness × distance."""

    name = column = "bias"
    keeps_distances = False

    square_fields = "corrections", "look_alikes"

    steepness: float = 1.0
    sides: Any = None  # two nodes of one side are never linked
    sending: Any = None  # of a
    receiving: Any = None  # of b
    features: Any = None  # the product of their rows
    corrections: Any = None  # sparse
    is_hierarchy: bool = False
    is_directed: bool = False
    # From these two, the terms are made anew when the graph grows.
    worths: Any = None
    look_alikes: Any = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], count: int) -> Self:
        key = f"{cls.name}.worths"  # which alone have no row for each node
        model = super().from_arrays({name: arrays[name] for name in arrays if name != key}, count)
        return replace(model, worths=as_floats(key, arrays[key])) if key in arrays else model

    def extended(self, new: Model, count: int) -> Self:
        return replace(Model.extended(replace(self, worths=None), new, count), worths=self.worths)

    @property
    def is_added(self) -> BoolArray:
        """Which nodes have only the zeros that `extended` gave them, and no terms yet."""
        return (self.sending == 0) & (self.receiving == 0)

    def _own(self, rows: IntArray, offsets: Any) -> FloatArray:
        return self.values[rows] + (0 if offsets is None else offsets[rows])

    def pair_scores(self, a: IntArray, b: IntArray, distances: FloatArray) -> FloatArray:
        if a.ndim == 2:
            return self.against(b)(a.ravel(), distances.copy())
        odds = (
            self._own(a, self.sending) + self._own(b, self.receiving) - self.steepness * distances
        )
        if self.features is not None:
            odds += products(self.features, a, b)
        if self.corrections is not None and len(a):
            odds += self.corrections[a, b]
        return (
            odds if self.sides is None else np.where(self.sides[a] == self.sides[b], -np.inf, odds)
        )

    def against(self, b: IntArray) -> Callable[[IntArray, FloatArray], FloatArray]:
        """Prepare to turn tables of distances to these rows into log-odds, in place."""
        receiving, features = self._own(b, self.receiving), self.features
        others = None if features is None else features[b].T
        others = others.tocsr() if issparse(others) else others  # type: ignore[union-attr]
        corrections = None if self.corrections is None else self.corrections[:, b]

        def score(a: IntArray, odds: FloatArray) -> FloatArray:
            odds *= -self.steepness
            odds += receiving
            odds += self._own(a, self.sending)[:, None]
            if others is not None:
                likeness = features[a] @ others
                odds += likeness.toarray() if issparse(likeness) else likeness
            if corrections is not None:
                cells = corrections[a].tocoo()
                odds[cells.coords] += cells.data
            if self.sides is not None:
                np.copyto(odds, -np.inf, where=self.sides[a, None] == self.sides[b])
            return odds

        return score

    def check_data(self, graph: Graph) -> None:
        if (self.is_directed or self.is_hierarchy) and graph.arrows is None:
            raise ValueError(
                "the fit had arrows, and the data has none; read it with directed=True"
            )

    def reaches(self) -> tuple[FloatArray, FloatArray]:
        """Give the most that each node adds to a pair's log-odds, as its first and its second."""
        rows = np.arange(len(self.values))
        sending, receiving = self._own(rows, self.sending), self._own(rows, self.receiving)
        if self.features is not None:
            norms = np.sqrt(squared_norms(self.features)) * (1 + 1e-5)
            sending += norms * norms.max()
        return sending, receiving

    def scores(self, result: Result, graph: Graph, backend: Backend) -> FittedLinkScores:
        links = graph.adjacency if graph.arrows is None else graph.arrows
        odds, edges = sampled_odds(self, result, links, backend.threads)
        loss, linked = log_loss(odds, edges), odds[edges]
        odds[edges] = -np.inf
        others = np.sort(odds[odds > -np.inf])
        auc = np.searchsorted(others, linked).mean() / len(others) if len(others) else np.nan
        return FittedLinkScores(round(float(auc), 4), round(loss, 4))
