"""Points whose distances are the data's."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from mixcurv._checks import as_floats
from mixcurv._kernels.backend import Backend
from mixcurv._metrics import evaluate
from mixcurv._result import Result
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph

_SPARSE_PARTS = "data", "indices", "indptr", "shape"


@dataclass(frozen=True, eq=False)
class Model:
    """What was learned beside the points, and how the two score a pair and a whole graph."""

    name: ClassVar[str] = ""  # of the values, in a saved file
    column: ClassVar[str] = ""  # and in a table, if they are of use there
    keeps_distances: ClassVar[bool] = True
    square_fields: ClassVar[tuple[str, ...]] = ()  # that have a column for each node too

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

    def arrays(self) -> dict[str, Any]:
        """Give what is saved. A further field is named after the values, and may be sparse."""
        found: dict[str, Any] = {self.name: self.values} if self.name else {}
        for name, value in list(vars(self).items())[1 : len(fields(self))]:
            if issparse(value):
                parts = {part: np.asarray(getattr(value, part)) for part in _SPARSE_PARTS}
                found |= {f"{self.name}.{name}.{part}": array for part, array in parts.items()}
            elif value is not None:
                found[f"{self.name}.{name}"] = np.asarray(value)
        return found

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], count: int) -> Self:
        if (values := as_floats(cls.name, arrays[cls.name])).shape != (count,):
            raise ValueError(
                f"{cls.name} must have a number for each label, not shape {values.shape}"
            )
        found = {}
        for name in [one.name for one in fields(cls)][1:]:
            key = f"{cls.name}.{name}"
            if f"{key}.data" in arrays:
                *parts, shape = (arrays[f"{key}.{part}"] for part in _SPARSE_PARTS)
                found[name] = csr_array(tuple(parts), tuple(shape))
                found[name].check_format()
            elif key in arrays:
                found[name] = arrays[key][()]
            axes = np.shape(found.get(name, 0))[: 1 + (name in cls.square_fields)]
            if set(axes) - {count}:
                raise ValueError(f"{key} must have a row for each label")
        return cls(values.copy(), **found)

    def of_rows(self, rows: IntArray) -> Self:
        """Choose among the values of a model that holds nothing else for each node."""
        return replace(self, values=self.values[rows]) if self.name else self

    def extended(self, new: "Model", count: int) -> Self:
        """Add ``count`` nodes. If another kind of model placed them, they get a typical value."""
        if not self.name:
            return self
        values = new.values if new.name == self.name else np.full(count, np.median(self.values))
        total, rest = len(self.values) + count, {}
        for name in [one.name for one in fields(self)][1:]:
            if np.ndim(table := getattr(self, name)) or issparse(table):
                rest[name] = _padded(table, total, name in self.square_fields)
        return replace(self, values=np.r_[self.values, values], **rest)


def _padded(table: Any, count: int, is_square: bool) -> Any:
    if not issparse(table):
        return np.pad(table, [(0, count - len(table))] + [(0, 0)] * (table.ndim - 1))
    table = table.copy()
    table.resize(count, count if is_square else table.shape[1])
    return table


class Ranked(Model):
    """Each node's neighbours lie within its threshold, which is in the data's units."""

    name = "thresholds"
