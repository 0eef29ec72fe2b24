"""What fits, scores and measurements may ask of any source of distances."""

from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixcurv._kernels.backend import Backend
from mixcurv._types import BoolArray, FloatArray, IntArray

Table: TypeAlias = NDArray[np.floating]


class Arcs(NamedTuple):
    """Pairs of near nodes."""

    tails: IntArray
    heads: IntArray
    distances: FloatArray
    is_neighbor: BoolArray

    @classmethod
    def ranked(cls, tails: IntArray, heads: IntArray, distances: FloatArray, k: int) -> "Arcs":
        """Of arcs sorted by tail and distance, mark each tail's first ``k`` and their ties."""
        first, last = np.searchsorted(tails, tails), np.searchsorted(tails, tails, "right") - 1
        return cls(tails, heads, distances, distances <= distances[np.minimum(first + k - 1, last)])


class Source(Protocol):
    """The distances between numbered nodes. Infinity marks a pair that has none."""

    @property
    def adjacency(self) -> Any:
        """The edges, if distances are paths along any."""
        return None

    @property
    def n_pairs(self) -> int:
        """How many edges or distances were given."""

    @property
    def components(self) -> IntArray:
        """Each node's connected component, numbered from 0."""

    def describe(self) -> str:
        """Say in a few words what was given."""

    def contents(self) -> tuple[NDArray[Any], ...]:
        """Give arrays that are equal only for equal data."""

    def fill(self, backend: Backend, sources: IntArray, out: Table, unit: float = 1.0) -> None:
        """Write rows of distances, as multiples of ``unit``, into float32 or float64.

        ``sources`` may have a column for each component, and then each node has its own.
        """

    def fill_outline(self, backend: Backend, sources: IntArray, out: Table, unit: float) -> None:
        """Likewise write rows that show the overall shape, and need not be true."""
        self.fill(backend, sources, out, unit)

    def shortest(self) -> float:
        """Give the least positive distance."""

    def nearest_of(self, known: IntArray) -> tuple[IntArray, FloatArray]:
        """Give, for every node, the nearest of the known ones and how far that is."""

    def near_arcs(
        self, backend: Backend, k: int | None, n_rivals: int = 0, only: IntArray | None = None
    ) -> Arcs:
        """List each node's neighbours, and then at least ``n_rivals`` more of its nearest nodes.

        Neighbours are its ``k`` nearest and any tied with those, or for None the ends of its edges.
        Rivals may be left out for all but the nodes ``only``.
        """

    def neighbors_of(
        self, backend: Backend, sources: IntArray, k: int
    ) -> tuple[IntArray, IntArray]:
        """Pair places in ``sources`` with their edges' ends, or else with their ``k`` nearest."""

    def restricted(self, rows: IntArray) -> Self:
        """Keep these nodes, in this order."""

    def twins(self) -> IntArray:
        """Give each node a number that it shares with those at distance zero."""

    def merged(self, kept: IntArray, rows: IntArray) -> Self:
        """Keep one of each set of twins. ``rows`` gives every node's place among those kept."""
