"""Making a `Graph` of other libraries' graphs and tables, and of lists of edges.

Each is known by its attributes, so that its library need not be imported.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv._labels import column_values
from mixcurv._types import Label
from mixcurv.graphs._attributes import Network
from mixcurv.graphs._edges import SIDES, EdgeList, Weights
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._matrices import match_columns
from mixcurv.graphs._objects import graph_from_array
from mixcurv.graphs._tables.edges import choose_columns, gather_edges
from mixcurv.graphs._tables.features import looks_like_features
from mixcurv.graphs._tables.measured import read_crossed
from mixcurv.graphs._tables.names import (
    find_ends,
    find_named_ends,
    is_id_name,
    is_index_name,
    is_label_name,
    is_missing,
    is_time_name,
)
from mixcurv.graphs._tables.sheet import Columns, Frame, is_numeric
from mixcurv.graphs._tables.spelling import point_out_spellings

_TABLE_ADVICE = (
    "If it holds distances, its rows and columns need the same labels, or "
    'weights="measured"; pass rows of features through mc.neighbor_graph'
)


def from_networkx(data: Any, weights: Weights, columns: Columns) -> EdgeList:
    """Follow networkx, in which the weight is called "weight", and is 1 where it is left out."""
    network = Network()
    network.is_directed = data.is_directed()
    for node, kind in data.nodes(data="bipartite"):
        network.add_node(node, {"bipartite": kind})
    for edge in data.edges(data=True):
        network.add_edge(*edge)
    if columns is not None or weights in ("ignore", "measured"):
        return network.edges(network.find_weight(weights, columns), weights)
    n_weighted = len(network.attributes["weight"])
    network.defaults["weight"] = 1
    graph = network.edges("weight", weights)
    if n_unweighted := len(network.ends) // 2 - n_weighted:
        others = [key for key in network.numeric_attributes() if key != "weight"]
        if n_weighted:
            warn(f'{n_unweighted:,} edge(s) were given weight 1, since they have no "weight"')
        elif others:
            warn(
                f'every edge was given length 1, since none has the attribute "weight". To use one '
                f"of {others[:8]}, pass columns={('source', 'target', others[0])} to as_graph; to "
                'confirm, pass weights="ignore"'
            )
    return graph


def from_igraph(data: Any, weights: Weights, columns: Columns) -> EdgeList:
    network = Network()
    network.is_directed = data.is_directed()
    for vertex in data.vs:
        given = vertex.attributes()
        network.add_node(vertex.index, {"name": given.get("name"), "bipartite": given.get("type")})
    for edge in data.es:
        given = {key: value for key, value in edge.attributes().items() if value is not None}
        network.add_edge(edge.source, edge.target, given)
    return network.edges(network.find_weight(weights, columns), weights)


def lists_edges(rows: Sequence[Any]) -> bool:
    """Tell pairs and triples from the rows of a matrix, and from coordinates."""
    if not all(isinstance(row, tuple | list) and len(row) in (2, 3) for row in rows):
        return False
    floats = (end for row in rows for end in row[:2] if isinstance(end, float | np.floating))
    if not all(end.is_integer() for end in floats):
        return False
    if not rows or any(len(row) != len(rows) or row[at] != 0 for at, row in enumerate(rows)):
        return True
    # Square with a zero diagonal, like [(0, 1), (2, 0)]: tuples are edges unless it is symmetric.
    return isinstance(rows[0], tuple) and list(map(tuple, rows)) != list(zip(*rows, strict=True))


def from_edge_list(edges: Sequence[Any], weights: Weights, columns: Columns) -> EdgeList:
    network = Network()
    for source, target, *rest in edges:
        third = rest[0] if rest else {}
        network.add_edge(source, target, third if isinstance(third, Mapping) else {"weight": third})
    for label, row in network.rows.items():
        if is_missing(label):
            raise ValueError(f"row {network.ends.index(row) // 2}: an endpoint is empty")
        if not isinstance(label, str) and str(label) in network.rows:
            point_out_spellings([str(label), label])
            break
    return replace(network.edges(network.find_weight(weights, columns), weights), columns=SIDES)


def from_table(
    table: Any, weights: Weights, bipartite: bool | None, columns: Columns
) -> EdgeList | Graph:
    """Read a pandas, polars or Arrow table: distances if it is square, and otherwise edges."""
    sheet = Frame(table)
    if columns is None and weights == "measured" and (graph := _as_measured(sheet)):
        return graph
    if columns is None and (found := _as_matrix(sheet.labels, sheet.series, sheet.index)):
        return graph_from_array(*found, weights)
    names_items = isinstance(sheet.index[0], str) and not find_ends(sheet.names or [])
    if columns is None and (names_items or looks_like_features(sheet.names or [], sheet.top)):
        raise ValueError(f"the table does not look like edges. {_TABLE_ADVICE}")
    picks = choose_columns(sheet, columns, weights, bipartite, _TABLE_ADVICE)
    used = picks[:2] if weights == "ignore" else picks
    return gather_edges(sheet, used, columns is not None, weights)


def _as_measured(sheet: Frame) -> Graph | None:
    """Unnamed numbers in the index label the rows only if the columns are numbered too."""
    names, title = sheet.names or [], str(sheet.index_name)
    is_numbered = all(map(str.isdecimal, names)) and names not in ([], ["0", "1", "2"])
    if is_numbered or (title and not (is_id_name(title) or is_time_name(title))):
        return read_crossed(sheet, sheet.labels, sheet.index)
    if not names:
        return None
    is_square = len(sheet.index) == sheet.width and is_numeric(sheet.top, 0)
    return (
        None
        if is_square and not is_label_name(names[0]) and not is_index_name(names[0])
        else read_crossed(sheet, sheet.labels)
    )


def _as_matrix(
    labels: list[Label], cells: list[Any], index: list[Label]
) -> tuple[Any, list[Label]] | None:
    """Give a table's distances and their labels, if that is what it holds."""
    names, n_rows = list(map(str, labels)), len(index)
    default = list(range(n_rows))
    if n_rows > len(names):
        return None
    # As text, since a header is read as text and a column as numbers.
    for at, rows in enumerate([index, column_values(cells[0])]):
        if rows != default and sorted(map(str, rows)) == sorted(names[at:]):
            return match_columns(np.column_stack(cells[at:]), [*map(str, rows)], names[at:]), rows
        if at and len(names) == n_rows + 1 and 2 * len({*rows} & {*names}) > n_rows > 2:
            return match_columns(np.column_stack(cells[1:]), rows, names[1:]), rows
    if n_rows < len(names) or find_named_ends(names):
        return None
    matrix = np.column_stack(cells)
    is_numbered = sorted(names) == sorted(map(str, index))
    if is_numbered:
        matrix = match_columns(matrix, [*map(str, index)], names)
    # Such a table may well list edges, unless it has a diagonal of zeros or of similarities.
    if (n_rows <= 3 or find_ends(names)) and not _has_even_diagonal(matrix):
        return None
    if index != default and labels != default:
        return match_columns(matrix, index, labels), index
    return matrix, labels if index == default and not is_numbered else index


def _has_even_diagonal(matrix: Any) -> bool:
    if matrix.dtype.kind not in "biuf":
        return False
    return np.allclose(matrix.diagonal(), matrix[0, 0] if (matrix == matrix.T).all() else 0)
