"""Distances that were measured for some pairs only."""

from typing import Any, Self

import numpy as np

from mixcurv._kernels.backend import Backend
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._sources.base import Arcs, Source, Table
from mixcurv.graphs._sources.edges import Edges


class Measured(Source):
    """The measurements are kept as edges, but paths along them give no more than an outline."""

    def __init__(self, paths: Edges) -> None:
        self.paths = paths

    @property
    def n_pairs(self) -> int:
        return self.paths.n_pairs

    @property
    def components(self) -> IntArray:
        return self.paths.components

    def describe(self) -> str:
        return f"{self.n_pairs:,} measured pairs"

    def contents(self) -> tuple[Any, ...]:
        return (*self.paths.contents(), np.array([self.n_pairs]))  # unlike the same edges

    def fill(self, backend: Backend, sources: IntArray, out: Table, unit: float = 1.0) -> None:
        sources, rows = sources if sources.ndim == 2 else sources[:, None], np.arange(len(out))
        pairs = self.paths.adjacency[sources.ravel()].tocoo()
        out[:] = np.inf
        out[pairs.row // sources.shape[1], pairs.col] = pairs.data / unit
        out[rows[:, None], sources] = 0

    def fill_outline(self, backend: Backend, sources: IntArray, out: Table, unit: float) -> None:
        self.paths.fill(backend, sources, out, unit)

    def shortest(self) -> float:
        return self.paths.shortest()

    def nearest_of(self, known: IntArray) -> tuple[IntArray, FloatArray]:
        return self.paths.nearest_of(known)

    def near_arcs(
        self, backend: Backend, k: int | None, n_rivals: int = 0, only: IntArray | None = None
    ) -> Arcs:
        """List every measurement, since there are no other pairs to fit."""
        pairs = self.paths.adjacency.tocoo()
        order = np.lexsort((pairs.data, pairs.row))
        return Arcs.ranked(pairs.row[order], pairs.col[order], pairs.data[order], k or 0)

    def neighbors_of(
        self, backend: Backend, sources: IntArray, k: int
    ) -> tuple[IntArray, IntArray]:
        return self.paths.neighbors_of(backend, sources, k)

    def restricted(self, rows: IntArray) -> Self:
        return type(self)(self.paths.restricted(rows))

    def twins(self) -> IntArray:
        return self.paths.twins()

    def merged(self, kept: IntArray, rows: IntArray) -> Self:
        return type(self)(self.paths.merged(kept, rows))
