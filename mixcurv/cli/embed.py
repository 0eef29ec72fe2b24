"""``mixcurv embed``: fit a graph or a distance matrix, and score the fit."""

import argparse
from typing import Any

import mixcurv as mc
from mixcurv.cli._options import add_compute_arguments, add_data_arguments, read_data


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("embed", help="embed a graph or a distance matrix")
    parser.add_argument("--signature", metavar="S", default="auto", help="such as H5xS5")
    add_data_arguments(parser)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    graph = read_data(arguments)
    compute = {name: getattr(arguments, name) for name in ("seed", "device", "threads")}
    embedding = mc.embed(graph, arguments.signature, **compute)
    print(embedding.space)
    print(mc.evaluate(embedding, graph, **compute))
