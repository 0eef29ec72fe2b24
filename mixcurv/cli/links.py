"""``mixcurv links``: list a graph's likeliest missing edges, or its most doubtful ones."""

import argparse
from pathlib import Path
from typing import Any

from scipy.special import expit

import mixcurv as mc
from mixcurv._archive import check_writable
from mixcurv._checks import check_count, warn
from mixcurv._tables import printable, write_csv
from mixcurv._types import Label
from mixcurv.cli._options import add_compute_arguments, add_data_arguments, read_data
from mixcurv.graphs._graph import require_edges
from mixcurv.statistics._links import links_of, spare_edges
from mixcurv.statistics._trial import try_fit

_SET_ASIDE = 0.1


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "links",
        help="list the likeliest missing edges",
        description="Test the fit on edges that are set aside, then fit the whole graph and list "
        "the likeliest pairs that have no edge.",
        usage="%(prog)s DATA [--top N] [--source LABEL | --each | --doubtful] [options]",
    )
    add = parser.add_argument
    add("--top", type=int, default=20, metavar="N", help="how many pairs (default: 20)")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--source", metavar="LABEL", help="only this node's pairs")
    only("--each", action="store_true", help="that many for each node, or each of the first side")
    only("--doubtful", action="store_true", help="list the least supported edges instead")
    add("--signature", metavar="S", help="such as H8xS8, the default, or auto")
    add("--dim", type=int, metavar="N", help="the dimension, if no signature gives it")
    add("--output", metavar="FILE", help="a CSV table, in place of printing the pairs")
    add_data_arguments(parser)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    top, output = check_count("--top", arguments.top), arguments.output
    for name, path in [("DATA", arguments.data), ("--features", arguments.features)]:
        if output and path and check_writable(output) == Path(path).expanduser().resolve():
            raise ValueError(f"--output would overwrite {name}: both are {output}")
    graph = read_data(arguments).graph
    require_edges(graph, "links")
    source = None if arguments.source is None else _find(graph, arguments.source)
    names = "signature", "dim", "seed", "device", "threads"
    options: dict[str, Any] = {name: getattr(arguments, name) for name in names}
    _report_trial(graph, options)
    embedding, stats = mc.embed(graph, objective="links", **options), mc.statistics
    if arguments.doubtful:
        found = stats.doubtful_links(embedding, graph, top)
    elif arguments.each:
        lists = stats.recommend(embedding, graph, top)
        found = [(a, b, score) for a, partners in lists.items() for b, score in partners]
    else:
        found = stats.predict_links(embedding, graph, top, source=source)
    rows = [
        [_own(a), _own(b), x, *[float(expit(x))] * (not arguments.doubtful)] for a, b, x in found
    ]
    if output:
        scores = ["support"] if arguments.doubtful else ["log_odds", "probability"]
        write_csv(output, ["source", "target", *scores], rows)
        print(f"Wrote {output}")
    else:
        for a, b, *_, score in rows:
            print(f"{score:.3f}\t{printable(a)}\t{printable(b)}")


def _own(label: Label) -> Label:
    """Drop the side's name. A file's labels are pairs for no other reason."""
    return label[1] if isinstance(label, tuple) else label


def _find(graph: mc.Graph, text: str) -> Label:
    """Where both sides have this label, it is the first side's."""
    for label in graph.labels:
        if str(_own(label)) == text:
            return label
    raise ValueError(f"no node has the label {text!r}")


def _report_trial(graph: mc.Graph, options: dict[str, Any]) -> None:
    if not (fraction := min(_SET_ASIDE, spare_edges(graph) / max(len(links_of(graph)[0]), 1))):
        warn("no AUC: the graph has no cycle, so no edge can be set aside without cutting it apart")
        return
    split = mc.statistics.split_edges(graph, fraction, seed=options["seed"])
    for method, auc, hits, count in try_fit(
        mc.embed(split.train, objective="links", **options), split
    ):
        print(
            f"AUC {auc:.4f} and {hits:,} hit(s) of {count:,} edge(s) set aside, by {method}",
            flush=True,
        )
