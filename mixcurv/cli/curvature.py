"""``mixcurv curvature``: measure how a graph is curved, and estimate a signature."""

import argparse
from typing import Any

import numpy as np

import mixcurv as mc
from mixcurv.cli._options import add_compute_arguments, add_data_arguments, read_data


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "curvature",
        help="measure a graph's curvature, and estimate a signature from it",
        description="Sample the discrete curvature ξ, match a product of two factors to its "
        "moments, and bound Gromov's δ. Nothing is fitted; mixcurv embed chooses by trial fits.",
    )
    parser.add_argument(
        "--dim", type=int, default=10, metavar="N", help="total dimension (default: 10)"
    )
    parser.add_argument(
        "--samples", type=int, default=1_000_000, metavar="N", help="(default: 1000000)"
    )
    parser.add_argument(
        "--neighbors",
        type=int,
        metavar="K",
        help="use each node's K nearest in place of its edges (default for a distance matrix: 10)",
    )
    add_data_arguments(parser)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    graph = read_data(arguments)
    shared = {name: getattr(arguments, name) for name in ("samples", "seed", "threads")}
    estimate = mc.estimate_signature(
        graph, arguments.dim, neighbors=arguments.neighbors, device=arguments.device, **shared
    )
    print(estimate)
    if np.bincount(graph._components).max() >= 4:
        delta = mc.curvature.gromov_delta(graph, **shared)
        print(
            f"Gromov δ     at least {delta.lower_bound:.4g}, "
            f"with a diameter of at least {delta.diameter:.4g}"
        )
