"""Options that several commands share."""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from mixcurv import Graph, as_graph, datasets
from mixcurv.graphs._edges import WEIGHTS, Weights
from mixcurv.graphs._files.request import Reading
from mixcurv.graphs._finish import Wishes, describe
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._readers import FORMATS, read_file, read_hierarchy_file
from mixcurv.graphs._sources import Matrix

_FILE_OPTIONS = (
    "format", "columns", "header", "skip", "delimiter", "decimal", "comments", "encoding",
    "scale", "relations",
)  # fmt: skip
_KEYWORD = re.compile(
    rf"\b(arrows|bipartite|directed|objective|weights|largest_component|{'|'.join(_FILE_OPTIONS)})"
    r"""=(True|False|\d+|\((?:'[^']*'|[^)'])*\)|"[^"]*"|'[^']*')"""
)


def _columns(text: str) -> list[str | int]:
    return [int(name) if name.isdecimal() else name for name in map(str.strip, text.split(","))]


def _delimiter(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def add_data_arguments(parser: argparse.ArgumentParser, is_fitted: bool = True) -> None:
    """Add DATA and the options for reading it, which `read_data` takes."""
    parser.add_argument("data", metavar="DATA", help="a file, or a data set's name such as karate")
    add = parser.add_argument_group("reading DATA").add_argument
    add(
        "--weights",
        choices=WEIGHTS,
        help="whether a larger edge weight means further apart (length) or closer (strength), or "
        "is a distance to be fitted as it is, with no path taken (measured)",
    )
    add("--largest-component", action="store_true", help="keep the largest connected component")
    either = argparse.BooleanOptionalAction
    add("--bipartite", action=either, help="whether the two columns are two kinds of node")
    if is_fitted:
        add("--directed", action=either, help="whether edges point from the first to the second")
        add("--features", metavar="FILE", help="a label and then numbers or text, for each node")
    add("--format", choices=FORMATS, metavar="NAME", help=f"one of {', '.join(FORMATS)}")
    add(
        "--columns",
        type=_columns,
        metavar="A,B,…",
        help="by name or position from 0: the source, target and weight; the child and parent; "
        "the levels; or the features",
    )
    add("--scale", action=either, help="whether to divide each feature by its spread")
    add("--relations", type=_columns, metavar="A,B,…", help="links to parents (default: is_a)")
    add("--header", action=either, help="whether the first row is names")
    add("--skip", type=int, metavar="N", help="pass over the first N lines")
    add("--delimiter", type=_delimiter, metavar="C", help="one character, or tab, or space")
    add("--decimal", choices=(".", ","), metavar="C", help="the decimal mark, a point or a comma")
    add("--comments", metavar="CHARS", help="what starts a comment line (default: # and %%)")
    add("--encoding", metavar="NAME", help="(default: utf-8)")


def add_arrows_argument(parser: argparse.ArgumentParser) -> None:
    meaning = "down if a hierarchy's table has parents first"
    parser.add_argument("--arrows", choices=("up", "down"), default="up", help=meaning)


def read_data(
    arguments: argparse.Namespace, kind: type[Graph] = Graph, set_aside: str | None = None
) -> Reading:
    """Read DATA, and say in one line what it held."""
    data, weights, largest = arguments.data, arguments.weights, arguments.largest_component
    given = {
        name: value for name in _FILE_OPTIONS if (value := getattr(arguments, name)) is not None
    }
    cells: Sequence[str] = ()
    kinds = {name: getattr(arguments, name, None) for name in ("bipartite", "directed", "features")}
    if data in datasets.names() and not Path(data).is_file():
        if given:
            raise ValueError(
                f"--{next(iter(given))} is an option for files, and {data} is a data set"
            )
        graph = as_graph(datasets.load(data, weights=weights), largest_component=largest, **kinds)
        layout = "a data set"
    elif not Path(data).expanduser().exists():
        raise FileNotFoundError(f"{data} is neither a file nor a data set's name, such as karate")
    elif kind is Hierarchy:
        if unused := [
            name
            for name in ("format", "decimal", "scale", "weights", "largest_component", "bipartite")
            if getattr(arguments, name)
        ]:
            raise ValueError(f"--{unused[0].replace('_', '-')} does not go with a hierarchy")
        graph, layout, *_ = read_hierarchy_file(data, arguments.arrows, **given)
        graph = describe(graph, arguments.features)
    else:
        graph, layout, _, cells, weights = read_file(
            data, Wishes(weights, largest, **kinds), set_aside=set_aside, **given
        )
    print(f"Read {data} ({layout}): {_size(graph, weights)}", flush=True)
    return Reading(graph, layout, set_aside=cells)


def _size(graph: Graph, weights: Weights) -> str:
    if isinstance(graph.source, Matrix):
        return f"distances between {graph.n_nodes:,} nodes"
    size = f"{graph.n_nodes:,} nodes"
    if graph.has_declared_sides and (sides := graph.sides) is not None:
        size += f" on two sides ({(~sides).sum():,} and {sides.sum():,})"
    size += f", {graph.source.describe()}"
    if graph.adjacency is not None and ((lengths := graph.adjacency.data) != 1).any():
        kind, values = ("strength", 1 / lengths) if weights == "strength" else ("length", lengths)
        size += f" of {kind} {values.min():.3g} to {values.max():.3g}"
    size += ", with arrows" * (graph.arrows is not None and not isinstance(graph, Hierarchy))
    return size + ", with features" * (graph.features is not None)


def quoted(word: str) -> str:
    """Quote a word for the user's shell. Those of Windows know only double quotes."""
    safe = shlex.quote(word)
    return '"' + word.replace('"', '""') + '"' if sys.platform == "win32" and safe != word else safe


def spell_as_options(message: str) -> str:
    """Rewrite the reading keywords that a message advises as options: ``skip=1`` as --skip 1."""

    def spell(keyword: re.Match[str]) -> str:
        name, value = keyword[1].replace("_", "-"), keyword[2]
        if value in ("True", "False"):
            return f"--{name}" if value == "True" else f"--no-{name}"
        return f"--{name} " + quoted(re.sub(r"""^\(|\)$|["']|(?<=,) """, "", value))

    return _KEYWORD.sub(spell, message).replace(" to read_graph or as_graph", "")


def add_compute_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --seed, --device and --threads."""
    group = parser.add_argument_group("running")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    group.add_argument(
        "--device", choices=("cpu", "cuda", "auto"), default="cpu", help="(default: cpu)"
    )
    group.add_argument("--threads", type=int, metavar="N", help="(default: every core)")
