"""``mixcurv curvature``: measure how a graph is curved, and say what to try."""

import argparse
import warnings
from typing import Any

import numpy as np

import mixcurv as mc
from mixcurv._kernels.backend import spans
from mixcurv.cli._options import add_compute_arguments, add_data_arguments, quoted, read_data

# The verdict comes from trial fits, since ξ reads any spread as mixed, even on a tree or a cycle.
_TRIAL_NODES, _TRIAL_STEPS = 256, 1500  # about a tenth of a second a fit
_MOST_TRIAL_DIM = 32  # beyond this the trials would take longer than the measurements
_SEARCHES = 32  # rows of distances held at a time
_NEGLIGIBLE = 0.01  # a distortion that leaves nothing worth gaining
_WORTHWHILE = 0.2  # the share of flat distortion to remove; a sphere takes 0.16 off a square grid's
_ENOUGH = 0.8  # of the best gain, for a single factor to explain the data


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "curvature",
        help="measure a graph's curvature, and say which space to try",
        description="Sample the discrete curvature ξ, match a product of two factors to its "
        "moments, and bound Gromov's δ. Then fit a sample of the nodes in five spaces, for a "
        "verdict: tree-like, cyclic, flat or mixed.",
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
    add_data_arguments(parser, is_fitted=False)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    graph = read_data(arguments).graph
    shared = {name: getattr(arguments, name) for name in ("samples", "seed", "threads")}
    estimate = mc.estimate_signature(
        graph, arguments.dim, neighbors=arguments.neighbors, device=arguments.device, **shared
    )
    print(estimate)
    if np.bincount(graph.source.components).max() >= 4:
        delta = mc.curvature.gromov_delta(graph, **shared)
        print(
            f"Gromov delta at least {delta.lower_bound:.4g}, "
            f"with a diameter of at least {delta.diameter:.4g}"
        )
    try:
        trials = _try_spaces(graph, arguments)
    except ValueError as error:  # such as a sample of a matrix that lacks nearly every distance
        print(f"verdict      none, since a sample of the nodes could not be fitted ({error})")
        return
    print("distortion  ", ", ".join(f"{name} {value:.3f}" for name, value in trials.items()))
    verdict, advice = _judge(trials)
    advice += f" --weights {arguments.weights}" * bool(arguments.weights)
    print(f"verdict      {verdict}\ntry          {advice}")


def _try_spaces(graph: mc.Graph, arguments: argparse.Namespace) -> dict[str, float]:
    """Give a sample's distortion in flat, hyperbolic and spherical space, then in two products."""
    graph, threads = mc.as_graph(graph, largest_component=True), arguments.threads
    nodes = np.random.default_rng(arguments.seed).permutation(graph.n_nodes)[:_TRIAL_NODES]
    parts = spans(len(nodes), _SEARCHES)
    rows = [graph.distance_rows(nodes[part], threads=threads)[:, nodes] for part in parts]
    dim = min(arguments.dim, _MOST_TRIAL_DIM)
    first, second = dim - dim // 2, dim // 2
    signatures = [f"{kind}{dim}" for kind in "EHS"] + [f"H{first}x{kind}{second}" for kind in "HS"]
    trials = {}
    # A poor fit is a finding here, and the warnings' advice is about fits that the user asks for.
    with warnings.catch_warnings(action="ignore", category=mc.MixcurvWarning):
        sample = mc.as_graph(np.vstack(rows))
        for signature in signatures:
            fit = mc.embed(
                sample,
                signature,
                steps=_TRIAL_STEPS,
                seed=arguments.seed,
                threads=threads,
                progress=False,
            )
            trials[fit.space.signature] = mc.evaluate(fit, sample, threads=threads).distortion
    return trials


def _judge(trials: dict[str, float]) -> tuple[str, str]:
    """Give the verdict on the trials of `_try_spaces`, and what to try."""
    flat, hyperbolic, spherical, *_ = trials
    if trials[flat] < _NEGLIGIBLE:
        return "flat: flat space already holds the distances to within 1%", _command(flat)
    gains = {name: 1 - value / trials[flat] for name, value in trials.items()}
    best = max(gains, key=gains.__getitem__)
    if gains[best] < _WORTHWHILE:
        gain = f"curvature removes only {gains[best]:.0%} of flat space's distortion"
        return f"flat: {gain}", _command(flat)
    for word, single in [("tree-like", hyperbolic), ("cyclic", spherical)]:
        if gains[single] >= _ENOUGH * gains[best]:
            gain = f"{single} removes {gains[single]:.0%} of flat space's distortion"
            return f"{word}: {gain}", _command(single)
    return (
        f"mixed: {best} removes {gains[best]:.0%} of flat space's distortion, and a single space "
        f"{max(gains[hyperbolic], gains[spherical], 0):.0%}",
        f"{_command('auto')} --dim {mc.Space(flat).dim}",
    )


def _command(signature: str) -> str:
    return f"mixcurv embed DATA --signature {quoted(signature)} --objective distortion"
