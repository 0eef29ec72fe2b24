"""Nodes and edges that carry named attributes, among which are the labels and the weights."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from mixcurv._labels import as_label_list
from mixcurv._types import Label
from mixcurv.graphs._edges import EdgeList, Weights
from mixcurv.graphs._files.request import names_or_ids
from mixcurv.graphs._tables.edges import check_edge_columns, choose_weight
from mixcurv.graphs._tables.names import is_id_name, is_missing, is_strength_name
from mixcurv.graphs._tables.numbers import is_number
from mixcurv.graphs._tables.sheet import Columns

_JUDGED_VALUES = 1000


class Network:
    """Gathers nodes and edges one at a time, keeping a column for each edge attribute."""

    def __init__(self) -> None:
        self.rows: defaultdict[Label, int] = defaultdict(count().__next__)
        self.names: dict[str, dict[int, Label]] = {"name": {}, "label": {}}
        self.ends = array("q")
        self.attributes: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        self.defaults: dict[str, Any] = {}
        self.is_directed = False
        self.kinds: dict[int, bool] = {}  # networkx's "bipartite", or igraph's "type"

    def add_node(self, node: Label, attributes: Mapping[str, Any]) -> None:
        row = self.rows[node]
        for key in self.names.keys() & attributes.keys():
            self.names[key][row] = attributes[key]
        if (kind := str(attributes.get("bipartite")).strip()) in ("0", "1", "False", "True"):
            self.kinds[row] = kind in ("1", "True")

    def add_edge(self, source: Label, target: Label, attributes: Mapping[Any, Any]) -> None:
        edge = len(self.ends) // 2
        self.ends.extend((self.rows[source], self.rows[target]))
        for key, value in attributes.items():
            self.attributes[str(key)][edge] = value

    def numeric_attributes(self) -> list[str]:
        def is_numeric(key: str) -> bool:
            values = [*islice(self.attributes[key].values(), _JUDGED_VALUES)]
            values = values or [self.defaults.get(key)]
            return 2 * sum(is_number(str(value).strip()) for value in values) > len(values)

        return [key for key in self._keys() if is_numeric(key) and not is_id_name(key)]

    def find_weight(self, weights: Weights, columns: Columns) -> str | None:
        check_edge_columns(columns)
        keys = self._keys()
        if columns is None:
            return choose_weight(keys, self.numeric_attributes(), ("source", "target"), weights)
        if columns[2:] and str(columns[2]) not in keys:
            raise ValueError(f"no edge has the attribute {columns[2]!r}; they have {keys[:8]}")
        return str(columns[2]) if columns[2:] else None

    def edges(self, weight: str | None, weights: Weights) -> EdgeList:
        labels = as_label_list(self.rows)
        for names in filter(None, self.names.values()):
            labels = names_or_ids([names.get(row) for row in range(len(labels))], labels)
        tails, heads = np.array(self.ends).reshape(-1, 2).T
        edges = EdgeList(labels, tails, heads, is_directed=self.is_directed)
        if len(self.kinds) == len(labels):
            sides = np.array([self.kinds[row] for row in range(len(labels))], bool)
            edges.sides = sides if (sides[tails] != sides[heads]).all() else None
        if weight is None or weights == "ignore":
            return edges
        given, default = self.attributes[weight], self.defaults.get(weight)
        values = [given.get(edge, default) for edge in range(len(tails))]
        if weights == "measured":
            values = [np.nan if is_missing(value) else value for value in values]
        edges.weights = "strength" if is_strength_name(weight) else None
        edges.values = _as_numbers(values, labels, self.ends)
        return edges

    def _keys(self) -> list[str]:
        return list(self.attributes | self.defaults)


def _as_numbers(values: list[Any], labels: list[Label], ends: Sequence[int]) -> list[float]:
    numbers: list[float] = []
    try:
        numbers.extend(map(float, values))
    except (OverflowError, TypeError, ValueError):
        edge = len(numbers)
        fault = f"the weight {values[edge]!r:.40}, which is not a number"
        raise ValueError(
            f"the edge between {labels[ends[2 * edge]]!r} and {labels[ends[2 * edge + 1]]!r} has "
            f"{'no weight, though others have' if values[edge] is None else fault} "
            '(weights="ignore" leaves the weights out)'
        ) from None
    return numbers
