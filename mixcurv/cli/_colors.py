"""Reading the values that ``--color`` names."""

import argparse
from pathlib import Path
from typing import Any

from mixcurv import Graph
from mixcurv._types import Label
from mixcurv.graphs._files.request import Request
from mixcurv.graphs._files.table import read_table
from mixcurv.graphs._tables.numbers import NumberReader, is_number

_BLANKS = "", "NA", "NaN", "nan"


def color_column(arguments: argparse.Namespace) -> str | None:
    """Give the column of DATA that ``--color`` names, unless it names a file."""
    name = arguments.color
    return None if name is None or Path(name).expanduser().is_file() else name


def as_values(cells: list[str], delimiter: str = ",") -> list[Any]:
    """Give numbers if all are, and else text. Blanks are None."""
    filled = [cell for cell in cells if cell not in _BLANKS]
    values: list[Any] = filled
    if all(cell.lstrip("-").isdecimal() for cell in filled):
        values = list(map(int, filled))
    elif all(map(is_number, filled)):
        values = NumberReader(None, delimiter).read(filled, lambda _: "--color", "").tolist()
    found = iter(values)
    return [None if cell in _BLANKS else next(found) for cell in cells]


def read_colors(arguments: argparse.Namespace, graph: Graph) -> list[Any] | dict[Label, Any]:
    """Read a label and a value from each row of a file, or else a value for each node in turn."""
    path = Path(arguments.color).expanduser()
    table = read_table(Request(path, encoding=arguments.encoding))
    rows = [[cell.strip() for cell in cells] for _, cells in table.rows()]
    if max(map(len, rows), default=0) != 2:
        cells = [line.strip() for line in table.lines]
        if table.delimiter != " " or len(cells) - graph.n_nodes not in (0, 1):
            raise ValueError(
                f"{path} must have a label and a value in each row, or one value for each of the "
                f"{graph.n_nodes:,} nodes"
            )
        return as_values(cells[-graph.n_nodes :])
    labels = {str(label): label for label in graph.labels}
    known = [[*row, ""] for row in rows if row and row[0] in labels]
    if not known:
        raise ValueError(
            f"no row of {path} begins with a node's label, such as {graph.labels[0]!r}"
        )
    values = as_values([row[1] for row in known], table.delimiter)
    return {labels[row[0]]: value for row, value in zip(known, values, strict=True)}
