"""What every result is: labels, and distances between them."""

import inspect
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from mixcurv._checks import as_floats
from mixcurv._kernels.backend import Backend
from mixcurv._labels import LabelIndex
from mixcurv._types import Device, FloatArray, IntArray, Label
from mixcurv.graphs import Graph

# From sources, their true distances and their neighbours, to a row of scores for each.
Scorer: TypeAlias = Callable[[IntArray, FloatArray, IntArray, IntArray], FloatArray]


class ResultLike(Protocol):
    """An embedding, a construction, or a caller's own object."""

    @property
    def labels(self) -> list[Label]: ...

    def distances(self, sources: Any, /) -> Any: ...

    def distance(self, a: Label, b: Label, /) -> float: ...


class Result:
    """The base of `Embedding` and `Construction`."""

    labels: list[Label]

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def index(self) -> LabelIndex:
        """:meta private:"""
        return LabelIndex(self.labels)

    def distance(self, a: Label, b: Label) -> float:
        """Give the distance between two labels, in the data's units."""
        return float(self.pair_distances(self.index.rows([a]), self.index.rows([b]))[0])

    def distances(
        self,
        sources: Iterable[Label] | None = None,
        *,
        labels: Iterable[Label] | None = None,
        device: Device = "cpu",
        threads: int | None = None,
    ) -> FloatArray:
        """Give a row of distances to every point, for each source or for all of them.

        As in `Graph.distances`, an integer is a row in ``sources``, and a label in ``labels``.
        """
        return self.distance_rows(self.index.source_rows(sources, labels), device, threads)

    def distance_rows(
        self, rows: IntArray, device: Device = "cpu", threads: int | None = None
    ) -> FloatArray:
        """:meta private:"""
        raise NotImplementedError

    def pair_distances(self, a: IntArray, b: IntArray) -> FloatArray:
        """:meta private:"""
        return self.distance_rows(a)[np.arange(len(a)), b]

    def more_scores(self, graph: Graph, backend: Backend) -> dict[str, float]:
        """:meta private:"""
        return {}

    def scorer(self, backend: Backend, rows: IntArray) -> Scorer:
        """Prepare to score the nodes at these rows. :meta private:"""

        def score(sources: IntArray, true: FloatArray, *neighbors: IntArray) -> FloatArray:
            found = self.distance_rows(rows[sources], backend.device, backend.threads)
            found = found.take(rows, axis=1)
            found[np.isinf(true)] = 0  # unscored, and perhaps infinite here too
            score_rows = backend.kernels("scores").score_rows
            return score_rows(backend, as_floats("distances", found), true, *neighbors)

        return score


class _Foreign(Result):
    def __init__(self, given: ResultLike | Graph) -> None:
        self.labels = given.labels
        self._find: Any = given.distance_rows if isinstance(given, Graph) else given.distances

    def distance_rows(
        self, rows: IntArray, device: Device = "cpu", threads: int | None = None
    ) -> FloatArray:
        options, taken = {"device": device, "threads": threads}, inspect.signature(self._find)
        options = {name: options[name] for name in taken.parameters if name in options}
        found = np.asarray(self._find(rows, **options))
        if found.shape != (len(rows), len(self)):
            raise ValueError(
                f"distances(sources) must give a row of {len(self):,} for each of "
                f"{len(rows):,} sources, not shape {found.shape}"
            )
        return found


def as_result(result: ResultLike, data: object = None) -> Result:
    """Take a function's first argument. ``data``, its second, shows if the two were swapped."""
    if isinstance(result, Result):
        return result
    if isinstance(data, Result) or not (hasattr(result, "labels") and hasattr(result, "distances")):
        raise TypeError(
            "expected an embedding first, or anything with labels and distances(sources), and any "
            f"data second, not a {type(result).__name__}"
            + "; pass its .embedding"
            * hasattr(result, "embedding")
        )
    return _Foreign(result)
