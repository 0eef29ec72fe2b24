"""Options that several commands share."""

import argparse
from pathlib import Path

from mixcurv import Graph, datasets, read_graph


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Add DATA and the options for reading it, which `read_data` takes."""
    parser.add_argument("data", metavar="DATA", help="a file, or a data set's name such as karate")
    group = parser.add_argument_group("reading DATA")
    group.add_argument(
        "--weights",
        choices=("length", "strength", "ignore"),
        help="whether a larger edge weight means further apart (length) or closer (strength)",
    )
    group.add_argument(
        "--largest-component", action="store_true", help="keep the largest connected component"
    )


def read_data(arguments: argparse.Namespace) -> Graph:
    """Read DATA, and say in one line what it held."""
    if arguments.data in datasets.names() and not Path(arguments.data).is_file():
        graph = datasets.load(arguments.data, weights=arguments.weights)
    else:
        graph = read_graph(
            arguments.data,
            weights=arguments.weights,
            largest_component=arguments.largest_component,
        )
    print(f"Read {arguments.data}: {graph}")
    return graph


def add_compute_arguments(parser: argparse.ArgumentParser) -> None:
    """Add --seed, --device and --threads."""
    group = parser.add_argument_group("running")
    group.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    group.add_argument(
        "--device", choices=("cpu", "cuda", "auto"), default="cpu", help="(default: cpu)"
    )
    group.add_argument("--threads", type=int, metavar="N", help="(default: every core)")
