"""Distances that are given as a square matrix."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mixcurv._kernels.backend import Backend, spans
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._sources.base import Arcs, Source, Table

SYMMETRY = 1e-6  # relative, and wide enough for distances that were once float32
# Of the typical distance. Dot products, above all in float32, part equal points by nearly this
# much, and a fit, which weighs a pair by 1/D, would then attend to nothing else.
DUST = 1e-6
_BLOCK_ENTRIES = 2**22


def typical(distances: FloatArray) -> float:
    apart = distances[(distances > 0) & (distances < np.inf)]
    return float(np.median(apart)) if len(apart) else 0.0


def nearest_in_rows(distances: FloatArray, k: int) -> tuple[IntArray, IntArray]:
    """Give the row and column of each row's ``k`` least distances, and of any tied with those.

    Zeros and infinities are left out.
    """
    positive = np.where(distances > 0, distances, np.inf)
    place = min(k, distances.shape[1]) - 1
    near = (positive <= np.partition(positive, place)[:, [place]]) & (positive < np.inf)
    rows, columns = near.nonzero()
    return rows, columns


class Matrix(Source):
    """They are used as they are, and need not obey the triangle inequality.

    For `fill` alone, the first rows of the matrix are enough.
    """

    def __init__(self, values: FloatArray) -> None:
        self.values = values

    @property
    def n_pairs(self) -> int:
        return math.comb(self.values.shape[1], 2)

    @cached_property
    def components(self) -> IntArray:
        if self.values.max() < np.inf:
            return np.zeros(self.values.shape[1], np.int32)
        return connected_components(csr_array(np.isfinite(self.values)), directed=False)[1]

    def describe(self) -> str:
        return "distance matrix"

    def contents(self) -> tuple[Any, ...]:
        return (self.values,)

    def fill(self, backend: Backend, sources: IntArray, out: Table, unit: float = 1.0) -> None:
        for position, source in enumerate(sources):
            own = (source[self.components], np.arange(out.shape[1])) if source.size > 1 else source
            out[position] = self.values[own] / unit

    def shortest(self) -> float:
        return min(float(row.min(initial=np.inf, where=row > 0)) for row in self.values)

    def nearest_of(self, known: IntArray) -> tuple[IntArray, FloatArray]:
        nearest = np.arange(len(self.values))
        for node in np.setdiff1d(nearest, known):
            nearest[node] = known[self.values[node, known].argmin()]
        return nearest, self.values[np.arange(len(nearest)), nearest]

    def near_arcs(
        self, backend: Backend, k: int | None, n_rivals: int = 0, only: IntArray | None = None
    ) -> Arcs:
        found, k = [], k or 0
        for part in spans(len(self.values), _BLOCK_ENTRIES // len(self.values)):
            rows, columns = nearest_in_rows(self.values[part], k + n_rivals)
            distances = self.values[part][rows, columns]
            order = np.lexsort((distances, rows))
            found.append((rows[order] + part.start, columns[order], distances[order]))
        tails, heads, distances = map(np.concatenate, zip(*found, strict=True))
        return Arcs.ranked(tails, heads, distances, k)

    def neighbors_of(
        self, backend: Backend, sources: IntArray, k: int
    ) -> tuple[IntArray, IntArray]:
        return nearest_in_rows(self.values[sources], k)

    def restricted(self, rows: IntArray) -> Self:
        return type(self)(self.values[np.ix_(rows, rows)])

    def twins(self) -> IntArray:
        """Give for each row the first row identical to it, which is usually itself."""
        twins = np.arange(len(self.values))
        for index, distances in enumerate(self.values):
            for earlier in np.flatnonzero(distances[:index] == 0):
                if np.allclose(
                    distances, self.values[earlier], SYMMETRY, DUST * typical(distances)
                ):
                    twins[index] = twins[earlier]
                    break
        return twins

    def merged(self, kept: IntArray, rows: IntArray) -> Self:
        return self.restricted(kept)
