"""The formats that SciPy, networkx and DendroPy read, with checks where those are lenient."""

import contextlib
import io
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from mixcurv._checks import warn
from mixcurv._kernels.backend import spans
from mixcurv._types import Label
from mixcurv.graphs._build import check_dense_size, graph_from_edges
from mixcurv.graphs._files.names import find_named_weights
from mixcurv.graphs._files.numbers import brief
from mixcurv.graphs._files.request import Reading, Request, names_or_ids, numbered_labels
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._objects import graph_from_array, graph_from_networkx, graph_from_sparse

MAX_TREE_DEPTH = 10_000
_recursion_lock = threading.Lock()

_INDICES = r"[0-9]{1,9}[ \t]+[0-9]{1,9}"
_VALUES = {
    "pattern": "",
    "integer": r"-?[0-9]{1,18}",
    "real": r"-?(?:(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[Ii]nf(?:inity)?|[Nn]a[Nn])",
}


@contextlib.contextmanager
def parsing(name: str) -> Iterator[None]:
    """Give one kind of error for all that a library raises on a malformed file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise ValueError(f"cannot be read as {name}: {cause[:300] or repr(error)}") from None


def read_npy(request: Request) -> Reading:
    request.path.open("rb").close()  # a missing file is not a malformed one
    with parsing("an uncompressed .npy file of numbers"):
        array = np.lib.format.open_memmap(request.path, "r")  # so its header can claim no memory
    if request.format == "adjacency":
        return Reading(graph_from_sparse(array, None, request.weights), "an adjacency matrix")
    return Reading(graph_from_array(array, None, request.weights), "a NumPy array")


def read_matrix_market(request: Request) -> Reading:
    from scipy.io import mminfo, mmread

    text = request.text.lstrip() + "\n"
    content = text.encode()
    with parsing("Matrix Market"):
        n_rows, n_columns, n_entries, layout, field, _ = mminfo(io.BytesIO(content))
    if n_rows != n_columns or not n_rows or field not in _VALUES:
        raise ValueError(f"a graph needs a square real matrix, not {n_rows} × {n_columns} {field}")
    n_lines = text.count("\n")
    if (n_entries if layout == "coordinate" else n_rows * (n_rows - 1) // 2) > n_lines:
        raise ValueError(
            f"the header claims {n_entries:,} entries and the file has {n_lines - 1:,} lines; "
            "is it cut short?"
        )
    labels = numbered_labels(n_rows, 2 * n_lines)
    # SciPy reads as much of an entry as it understands, so that 1,5 would be 1.
    entry = r"[ \t]+".join(filter(None, [_INDICES * (layout == "coordinate"), _VALUES[field]]))
    size_line = re.search(r"^[ \t]*[^%\s].*\n", text, re.MULTILINE)
    other = re.compile(rf"^(?![ \t]*+(?:{entry})?[ \t]*$).+", re.MULTILINE)
    if bad := other.search(text, size_line.end() if size_line else 0):
        line = text.count("\n", 0, bad.start()) + 1
        raise ValueError(f"line {line}: {brief(bad[0])} is no {field} entry in {layout} format")
    with parsing("Matrix Market"):
        matrix = mmread(io.BytesIO(content))
    if layout == "array" and request.format != "adjacency":
        return Reading(graph_from_array(matrix, labels, request.weights), "Matrix Market, dense")
    graph = graph_from_sparse(matrix, labels, request.weights, add_repeats=False)
    return Reading(graph, "Matrix Market")


def _xml(request: Request) -> bytes:
    """Give XML as it lies, since it declares its own encoding, unless one was passed."""
    if request.encoding is None:
        return bytes(request.read_bytes())
    return re.sub(r"^<\?xml[^>]*>", "", request.text).encode()


def read_graphml(request: Request) -> Reading:
    import networkx

    content = _xml(request)
    if re.search(rb"</graph>\s*<graph[\s>]", content):
        raise ValueError("the file holds several graphs; save each on its own")
    with parsing("GraphML"):
        network = networkx.read_graphml(io.BytesIO(content), force_multigraph=True)
    return _from_attributes(network, "GraphML", request)


def read_gexf(request: Request) -> Reading:
    import networkx

    # Version 1.3 goes by two namespaces, of which networkx knows at most one.
    newest = rb"http://(?:www\.)?gexf\.net/1\.(?:3|2(?!draft))"
    content = re.sub(newest, b"http://www.gexf.net/1.2draft", _xml(request))
    with parsing("GEXF"):
        network = networkx.read_gexf(io.BytesIO(content))
    return _from_attributes(network, "GEXF", request)


def read_gml(request: Request) -> Reading:
    import networkx

    # networkx refuses a repeated edge unless the file declares that it has some.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", request.text, count=1)
    with parsing("GML"):
        network = networkx.parse_gml(text, label=None)
    return _from_attributes(network, "GML", request)


def _from_attributes(network: Any, layout: str, request: Request) -> Reading:
    """Find the labels and weights among the attributes that a file gave to nodes and edges."""
    labels: list[Label] = [str(node) for node in network]
    for attribute in ("name", "label"):
        names = [name if name is None else str(name) for _, name in network.nodes(data=attribute)]
        labels = names_or_ids(names, labels)
    defaults = network.graph.get("edge_default")
    defaults = defaults if isinstance(defaults, dict) else {}
    keys = list(
        {str(key): None for *_, data in network.edges(data=True) for key in data} | defaults
    )
    if request.columns is None:
        found = [keys[at] for at in find_named_weights(keys)] * (request.weights != "ignore")
    else:
        found = [str(name) for name in request.columns[2:]]
        if not {*found} <= {*keys}:
            raise ValueError(f"no edge has the attribute {found[0]!r}; they have {keys[:8]}")
    others = [key for key in keys if key not in ("id", "label")]
    if len(found) > 1 or (request.weights in ("length", "strength") and others and not found):
        raise ValueError(
            f"cannot tell which of the edge attributes {(found or others)[:8]} holds the weights; "
            f"pass one as in columns={('source', 'target', (found or others)[0])}, "
            'or weights="ignore" for none'
        )
    weight = found[0] if found else None
    graph = graph_from_networkx(network, labels, request.weights, weight, defaults.get(weight, 1))
    return Reading(graph, f"{layout}, with weights from {weight!r}" if weight else layout)


def _parse_trees(text: str, schema: str) -> list[Any]:
    """Give the first tree, and the second if there is one."""
    import dendropy

    trees = dendropy.Tree.yield_from_files(
        [io.StringIO(text)],
        schema,
        taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
        case_sensitive_taxon_labels=True,
        preserve_underscores=True,
        extract_comment_metadata=False,
    )
    with _recursion_lock:  # DendroPy recurses once for each level
        usual_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(usual_limit + MAX_TREE_DEPTH)
        try:
            return list(islice(trees, 2))
        except RecursionError:
            raise ValueError(
                f"it is past the limit of {MAX_TREE_DEPTH:,} levels; save it as an edge list"
            ) from None
        finally:
            sys.setrecursionlimit(usual_limit)


def tree_arcs(request: Request) -> tuple[list[Label], Any, Any, Any, str]:
    """Read Newick, alone or within NEXUS: labels in preorder, children, parents and lengths."""
    text = request.text
    layout = "NEXUS" if text.lstrip()[:6].upper() == "#NEXUS" else "Newick"
    with parsing(layout):
        trees = _parse_trees(text, layout.lower())
    if not trees or trees[0].seed_node.is_leaf():
        raise ValueError(f"cannot be read as {layout}: it holds no tree")
    if len(trees) > 1:
        warn("the file holds several trees, and only the first was read")
    nodes = list(trees[0].preorder_node_iter())
    rows = {node: row for row, node in enumerate(nodes)}
    labels = _tree_labels([node.taxon.label if node.taxon else node.label for node in nodes], nodes)
    lengths = [node.edge.length for node in nodes[1:]]
    if None in lengths and any(lengths) and request.weights != "ignore":
        raise ValueError(
            f"the branch above {labels[lengths.index(None) + 1]!r} has no length, though others "
            'have; weights="ignore" leaves the lengths out'
        )
    parents = np.array([rows[node.parent_node] for node in nodes[1:]])
    layout = f"a {layout} tree of {sum(node.is_leaf() for node in nodes):,} leaves"
    found = None if None in lengths else np.array(lengths, float)
    return labels, np.arange(1, len(nodes)), parents, found, layout


def read_tree(request: Request) -> Reading:
    labels, children, parents, lengths, layout = tree_arcs(request)
    graph = graph_from_edges(
        labels, parents, children, lengths, weights=request.weights or "length"
    )
    if request.leaves_only:
        check_dense_size(len(leaves := np.setdiff1d(children, parents)))
        parts = (leaves[part] for part in spans(len(leaves), 256))
        among = np.vstack([graph._distance_rows(part)[:, leaves] for part in parts])
        graph = Graph([labels[leaf] for leaf in leaves], np.minimum(among, among.T))
    return Reading(graph, layout)


def _tree_labels(names: list[str | None], nodes: list[Any]) -> list[Label]:
    """Keep the names, but not the support values that inner nodes carry in their place."""
    taken = {name for name, node in zip(names, nodes, strict=True) if node.is_leaf()}
    labels: list[Label] = []
    for row, (name, node) in enumerate(zip(names, nodes, strict=True)):
        if not name or (not node.is_leaf() and (name in taken or re.fullmatch(r"[\d./]+", name))):
            name = f"node {row}"
            while name in taken:
                name += "'"
        taken.add(name)
        labels.append(name)
    return labels
