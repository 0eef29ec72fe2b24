"""``mixcurv embed``: fit a graph or a distance matrix, and score the fit."""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mixcurv as mc
from mixcurv._archive import KeptElsewhereError, check_writable, replace_atomically, spare_name
from mixcurv._checks import warn
from mixcurv._kernels.backend import select_backend
from mixcurv._tables import COMPRESSORS, write_csv
from mixcurv._types import FilePath
from mixcurv.cli._colors import as_values, color_column, read_colors
from mixcurv.cli._options import (
    add_arrows_argument,
    add_compute_arguments,
    add_data_arguments,
    read_data,
)
from mixcurv.cli._rehearsal import rehearsing
from mixcurv.graphs._sources import Rows
from mixcurv.optimize.objectives import OBJECTIVES

_PLOT_FORMATS = ("png", "pdf", "svg", "jpg", "jpeg", "html")
# An archive under one of these names would pass for what it is not.
_FOREIGN_FORMATS = (*_PLOT_FORMATS, "tsv", "txt", "json", "xlsx", "npy", "parquet", "gz")
_FONT_ADVICE = (
    "the font lacks some of the labels' characters, which are drawn as boxes; name one that has "
    "them as font.family in your matplotlibrc"
)
_PLOT_DPI = 150


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "embed",
        help="embed a graph or a distance matrix",
        description="Embed a graph or a distance matrix, and print the space and the scores.",
        usage="%(prog)s DATA [--signature S] [--dim N] [--output FILE] [--plot FILE] [options]",
    )
    add = parser.add_argument
    add("--signature", metavar="S", help="such as H5xS5, H2^5 or auto (default: the objective's)")
    add("--dim", type=int, metavar="N", help="the dimension, if no signature gives it")
    add("--output", metavar="FILE", help="a .csv table, or else a file for mixcurv.load")
    add("--plot", metavar="FILE", help=f"a picture: {', '.join(_PLOT_FORMATS)}")
    add(
        "--color",
        metavar="NAME",
        help="colour the picture by a column of a table of features, which is then no feature, or "
        "by a file with a label and a value in each row",
    )
    add_data_arguments(parser)
    add = parser.add_argument_group("fitting").add_argument
    add(
        "--objective",
        choices=OBJECTIVES,
        metavar="NAME",
        help=f"one of {', '.join(OBJECTIVES)} (default: balanced for edges, else distortion)",
    )
    add_arrows_argument(parser)
    add("--steps", type=int, metavar="N", help="how many steps the fit takes")
    add("--checkpoint", metavar="FILE", help="keep the fit's state here, and resume from it")
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


@rehearsing()
def run(arguments: argparse.Namespace) -> None:
    _check_signature(arguments)
    _check_outputs(arguments)
    kind = OBJECTIVES[arguments.objective].data if arguments.objective else mc.Graph
    reading = read_data(arguments, kind, column := color_column(arguments))
    graph, cells = reading.graph, reading.set_aside
    if column is not None and not cells:
        raise ValueError(
            f"--color {column} is no file, and only --format features has such columns"
        )
    color = as_values(list(cells)) if cells else arguments.color and read_colors(arguments, graph)
    is_chosen = arguments.objective or arguments.signature or arguments.dim
    if arguments.plot and isinstance(graph.source, Rows) and not is_chosen:
        warn("the picture will have a panel for each factor; for one map, pass --objective map")
    compute = {name: getattr(arguments, name) for name in ("seed", "device", "threads")}
    fitting = {name: getattr(arguments, name) for name in ("objective", "steps", "checkpoint")}
    embedding = mc.embed(graph, arguments.signature, dim=arguments.dim, **fitting, **compute)
    if arguments.output:  # at once, so that nothing which follows can lose the fit
        _save(embedding, arguments.output, arguments.objective == "map")
    print(embedding.space)
    backend = select_backend(arguments.device, arguments.threads)
    print(embedding.model.scores(embedding, graph, backend), flush=True)
    if arguments.plot:
        _save_plot(embedding, graph, color, arguments.plot)
    if written := [path for path in (arguments.output, arguments.plot) if path]:
        print(f"Wrote {' and '.join(written)}")


def _save_map(embedding: mc.Embedding, path: FilePath) -> None:
    (columns, rows), places = embedding.csv_rows(), mc.plot.coordinates(embedding).tolist()
    write_csv(path, [*columns, "x", "y"], (a + b for a, b in zip(rows, places, strict=True)))


def _save(embedding: mc.Embedding, path: str, is_map: bool) -> None:
    write: Callable[[FilePath], None] = embedding.to_csv if _is_table(path) else embedding.save
    if _is_table(path) and is_map and [x.dim for x in embedding.space.factors] == [2]:
        write = partial(_save_map, embedding)
    try:
        write(path)
    except (BrokenPipeError, KeptElsewhereError):
        raise
    except OSError as error:
        write(spare := spare_name(Path(path), Path(tempfile.gettempdir())))
        raise OSError(f"{error}; wrote {spare} instead") from None


def _check_signature(arguments: argparse.Namespace) -> None:
    if arguments.signature is None or arguments.signature.strip().lower() == "auto":
        return
    dim = mc.Space(arguments.signature).dim
    if arguments.dim not in (None, dim):
        raise ValueError(
            f"{arguments.signature} has dimension {dim}; leave out --dim {arguments.dim}"
        )


def _plot_format(path: str) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in _PLOT_FORMATS:
        raise ValueError(f"cannot write {path}: a plot must end in .{', .'.join(_PLOT_FORMATS)}")
    return suffix


def _is_table(path: str) -> bool:
    return path.lower().endswith((".csv", *(f".csv{suffix}" for suffix in COMPRESSORS)))


def _check_outputs(arguments: argparse.Namespace) -> None:
    if arguments.plot is not None:
        _plot_format(arguments.plot)
    elif arguments.color is not None:
        raise ValueError("--color goes with --plot")
    suffix = Path(arguments.output or "").suffix.lower()[1:]
    if suffix in _FOREIGN_FORMATS and not _is_table(arguments.output):
        raise ValueError(
            f"--output does not write .{suffix}; end it in .csv for a table or in .npz for "
            "mixcurv.load, and use --plot for a picture"
        )
    roles = {Path(arguments.data).expanduser().resolve(): "DATA"}
    for name in ("color", "features"):
        if path := getattr(arguments, name):
            roles.setdefault(Path(path).expanduser().resolve(), f"--{name}")
    for name in ("output", "plot", "checkpoint"):
        if (path := getattr(arguments, name)) is not None:
            role = roles.setdefault(check_writable(path), f"--{name}")
            if role != f"--{name}":
                raise ValueError(f"--{name} would overwrite {role}: both are {path}")


def _save_plot(embedding: mc.Embedding, graph: mc.Graph, color: Any, path: str) -> None:
    import matplotlib

    matplotlib.use("agg")  # no window, so no display is needed
    drawn = None if isinstance(graph.source, Rows) else graph  # a table has no edges of its own
    if _plot_format(path) == "html":
        mc.plot.interactive(embedding, drawn, color=color).save(path)
        return
    figure = mc.plot.embedding(embedding, drawn, color=color)
    with replace_atomically(path) as file, warnings.catch_warnings(record=True) as caught:
        figure.savefig(file, format=_plot_format(path), dpi=_PLOT_DPI)
    # Matplotlib warns of each missing character by itself.
    texts = (str(warning.message) for warning in caught)
    for message in dict.fromkeys(_FONT_ADVICE if "from font" in text else text for text in texts):
        warn(message)
