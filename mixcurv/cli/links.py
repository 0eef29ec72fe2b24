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
from mixcurv.cli._options import (
    add_arrows_argument,
    add_compute_arguments,
    add_data_arguments,
    quoted,
    read_data,
)
from mixcurv.graphs._descriptions import titles_of
from mixcurv.graphs._files.features import read_descriptions
from mixcurv.graphs._graph import Graph, require_edges
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.statistics._links import links_of, spare_edges
from mixcurv.statistics._trial import try_fit

_SET_ASIDE = 0.1
Pairs = list[tuple[Label, Label, float]]
Titles = dict[Label, str]


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "links",
        help="list the likeliest missing edges",
        description="Test the fit on edges that are set aside, then fit the whole graph and list "
        "the likeliest pairs that have no edge. For an ontology, list the likeliest missing "
        "parents and the most doubtful ones.",
        usage="%(prog)s DATA [--top N] [--source LABEL | --each | --doubtful] [options]",
    )
    add = parser.add_argument
    add("--top", type=int, default=20, metavar="N", help="how many pairs (default: 20)")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--source", metavar="LABEL", help="only this node's pairs: a label, SIDE:LABEL or a title")
    only("--each", action="store_true", help="that many for each node, or each of the first side")
    only("--doubtful", action="store_true", help="list the least supported edges instead")
    add("--hierarchy", action="store_true", help="read a table as children and their parents")
    add_arrows_argument(parser)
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
    graph = read_data(arguments, Hierarchy if arguments.hierarchy else Graph).graph
    require_edges(graph, "links")
    titles = _titles(graph, arguments.features)
    source = None if arguments.source is None else _find(graph, titles, arguments.source)
    names = "signature", "dim", "seed", "device", "threads"
    options: dict[str, Any] = {name: getattr(arguments, name) for name in names}
    if not isinstance(graph, Hierarchy):
        _report_trial(graph, options)
    embedding, stats = mc.embed(graph, objective="links", **options), mc.statistics
    if arguments.doubtful:
        found = stats.doubtful_links(embedding, graph, top)
    elif arguments.each:
        lists = stats.recommend(embedding, graph, top)
        found = [(a, b, score) for a, partners in lists.items() for b, score in partners]
    else:
        found = stats.predict_links(embedding, graph, top, source=source)
    if not isinstance(graph, Hierarchy):
        _report_pairs(found, titles, arguments.doubtful, output)
    elif arguments.doubtful or arguments.each or source is not None:
        _report_parents(titles, {"doubtful" if arguments.doubtful else "missing": found}, output)
    else:
        doubtful = stats.doubtful_links(embedding, graph, top)
        _report_parents(titles, {"missing": found, "doubtful": doubtful}, output)
    if output:
        print(f"Wrote {output}")


def _titles(graph: Graph, features: str | None) -> Titles:
    if isinstance(graph, Hierarchy) and graph.names:
        return dict(zip(graph.labels, graph.names, strict=True))
    return titles_of(graph, read_descriptions(features, graph)) if features else {}


def _report_pairs(found: Pairs, titles: Titles, is_doubtful: bool, output: str | None) -> None:
    if not output:
        for a, b, x in found:
            score = x if is_doubtful else expit(x)
            print(f"{score:.3f}", _shown(a, titles), _shown(b, titles), sep="\t")
        return
    columns = ["source", "target", *(["support"] if is_doubtful else ["log_odds", "probability"])]
    rows = [[_own(a), _own(b), x, *[float(expit(x))] * (not is_doubtful)] for a, b, x in found]
    if titles:
        columns += ["source_name", "target_name"]
        for row, (a, b, _) in zip(rows, found, strict=True):
            row += [titles.get(a, ""), titles.get(b, "")]
    write_csv(output, columns, rows)


def _report_parents(titles: Titles, lists: dict[str, Pairs], output: str | None) -> None:
    if output:
        write_csv(
            output,
            ["link", "child", "parent", "score", "child_name", "parent_name"],
            [
                [kind, a, b, x, titles.get(a, ""), titles.get(b, "")]
                for kind in lists
                for a, b, x in lists[kind]
            ],
        )
        return
    for kind, found in lists.items():
        print(f"{kind.capitalize()} links, as score, child and parent:")
        for a, b, score in found:
            print(f"{score:.2f}", _shown(a, titles), _shown(b, titles), sep="\t")


def _own(label: Label) -> Label:
    """Drop the side's name. A file's labels are pairs for no other reason."""
    return label[1] if isinstance(label, tuple) else label


def _shown(label: Label, titles: Titles) -> str:
    return printable(f"{titles[label]} ({_own(label)})" if titles.get(label) else _own(label))


def _spelt(label: Label) -> str:
    return ":".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _find(graph: Graph, titles: Titles, text: str) -> Label:
    """Find a node by its label, with or without its side, or else by its title."""
    found = [label for label in graph.labels if text in (str(_own(label)), _spelt(label))]
    found = found or [label for label, title in titles.items() if title == text]
    if not found:
        raise ValueError(f"no node has the label {text!r}")
    if found[1:]:
        others = " or ".join(f"--source {quoted(_spelt(label))}" for label in found[1:4])
        warn(f"--source {quoted(text)} was taken as {_spelt(found[0])}; you may mean {others}")
    return found[0]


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
