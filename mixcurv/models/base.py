"""Points whose distances are the data's."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from mixcurv._kernels.backend import Backend
from mixcurv._metrics import evaluate
from mixcurv._result import Result
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph


@dataclass(frozen=True, eq=False)
class Model:
    """What was learned beside the points, and how the two score a pair and a whole graph."""

    name: ClassVar[str] = ""  # of the values, in a saved file
    column: ClassVar[str] = ""  # and in a table, if they are of use there
    keeps_distances: ClassVar[bool] = True

    values: FloatArray = field(default_factory=lambda: np.empty(0))  # one for each node, or none

    def pair_scores(self, a: IntArray, b: IntArray, distances: FloatArray) -> FloatArray:
        """Score pairs of rows, which broadcast; larger is likelier to be what the model is for."""
        return -distances

    def scores(self, result: Result, graph: Graph, backend: Backend) -> object:
        """Say how well the job was done on the data that were fitted."""
        return evaluate(result, graph, device=backend.device, threads=backend.threads)

    def more_scores(self, result: Result, graph: Graph, backend: Backend) -> dict[str, float]:
        """Give the fields that it adds to those of `evaluate`."""
        return {}

    def of_rows(self, rows: IntArray) -> Self:
        return replace(self, values=self.values[rows]) if self.name else self

    def extended(self, new: "Model", count: int) -> Self:
        """Add ``count`` nodes. If another kind of model placed them, they get a typical value."""
        if not self.name:
            return self
        values = new.values if new.name == self.name else np.full(count, np.median(self.values))
        return replace(self, values=np.r_[self.values, values])


class Ranked(Model):
    """Each node's neighbours lie within its threshold, which is in the data's units."""

    name = "thresholds"
