"""Reading the distances that were measured from new nodes to old ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mixcurv._checks import as_floats
from mixcurv._labels import LabelIndex
from mixcurv._types import Label
from mixcurv.graphs._edges import EdgeList, graph_from_edges
from mixcurv.graphs._graph import Graph


def _measured(row: Any) -> dict[Label, Any]:
    """Give a mapping's or a Series' distances, less the missing and the infinite."""
    if hasattr(row, "dropna"):
        row = row.dropna().to_dict()
    if not isinstance(row, Mapping):
        return {}
    return {label: value for label, value in row.items() if value == value and value != np.inf}


def graph_from_new_distances(distances: Any, known: LabelIndex) -> Graph:
    if hasattr(distances, "iterrows"):
        if distances.index.has_duplicates or distances.columns.has_duplicates:
            raise ValueError("a label appears twice in the rows or in the columns of distances")
        distances = dict(distances.iterrows())
    if isinstance(distances, Mapping):
        distances = {label: _measured(row) for label, row in distances.items()}
    if not (isinstance(distances, Mapping) and distances and all(distances.values())):
        raise TypeError(
            "distances must give each new label at least one distance to an old one, as "
            "{new: {old: distance}} or as a DataFrame with a row for each new label"
        )
    if (present := next((label for label in distances if label in known), None)) is not None:
        raise ValueError(f"{present!r} is in the embedding already")
    others = [label for row in distances.values() for label in row]
    known.rows([label for label in others if label not in distances])
    labels = list(dict.fromkeys([*distances, *others]))
    lengths = as_floats(
        "distances", [value for row in distances.values() for value in row.values()]
    )
    tails = np.repeat(np.arange(len(distances)), [len(row) for row in distances.values()])
    if (lengths < 0).any():
        bad = int(lengths.argmin())
        raise ValueError(f"the distance from {labels[tails[bad]]!r} to {others[bad]!r} is negative")
    heads = LabelIndex(labels).rows(others)
    graph = graph_from_edges(EdgeList(labels, tails, heads, lengths), "measured")
    new, old = np.split(graph.source.components, [len(distances)])
    if len(adrift := np.flatnonzero(~np.isin(new, old))):
        raise ValueError(
            f"nothing ties {labels[adrift[0]]!r} to the embedding; it needs a distance to an old "
            "label, or to a new one that has one"
        )
    return graph
