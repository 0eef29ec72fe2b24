"""``mixcurv links``: list the likeliest missing edges of a graph."""

import argparse
from pathlib import Path
from typing import Any

from scipy.special import expit

import mixcurv as mc
from mixcurv._archive import check_writable
from mixcurv._checks import check_count, warn
from mixcurv._tables import printable, write_csv
from mixcurv.cli._options import add_compute_arguments, add_data_arguments, read_data
from mixcurv.graphs._graph import require_edges
from mixcurv.statistics._links import spare_edges

_SET_ASIDE = 0.1


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "links",
        help="list the likeliest missing edges",
        description="Test the fit on edges that are set aside, then fit the whole graph and list "
        "the likeliest pairs that have no edge.",
        usage="%(prog)s DATA [--top N] [--source LABEL] [--output FILE] [options]",
    )
    add = parser.add_argument
    add("--top", type=int, default=20, metavar="N", help="how many pairs (default: 20)")
    add("--source", metavar="LABEL", help="only this node's pairs")
    add("--signature", metavar="S", help="such as H8xS8, the default, or auto")
    add("--output", metavar="FILE", help="a CSV table, in place of printing the pairs")
    add_data_arguments(parser)
    add_compute_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    top, output, source = check_count("--top", arguments.top), arguments.output, arguments.source
    if output and check_writable(output) == Path(arguments.data).expanduser().resolve():
        raise ValueError(f"--output would overwrite DATA: both are {output}")
    graph = read_data(arguments).graph
    require_edges(graph, "links")
    if source is not None:
        source = next((label for label in graph.labels if str(label) == source), None)
        if source is None:
            raise ValueError(f"no node has the label {arguments.source!r}")
    options = {
        name: getattr(arguments, name) for name in ("signature", "seed", "device", "threads")
    }
    if fraction := min(_SET_ASIDE, spare_edges(graph) / max(graph.n_edges, 1)):
        split = mc.statistics.split_edges(graph, fraction, seed=arguments.seed)
        trial = mc.embed(split.train, objective="links", **options)
        auc = mc.statistics.link_prediction(trial, split).auc
        print(f"AUC {auc:.4f} on {len(split.edges):,} edge(s) that were set aside", flush=True)
    else:
        warn("no AUC: the graph has no cycle, so no edge can be set aside without cutting it apart")
    embedding = mc.embed(graph, objective="links", **options)
    found = mc.statistics.predict_links(embedding, graph, top, source=source)
    rows = [(a, b, score, float(expit(score))) for a, b, score in found]
    if output:
        write_csv(output, ["source", "target", "log_odds", "probability"], rows)
        print(f"Wrote {output}")
    else:
        for a, b, _, chance in rows:
            print(f"{chance:.3f}\t{printable(a)}\t{printable(b)}")
