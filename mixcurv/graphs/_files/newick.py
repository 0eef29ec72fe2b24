"""Newick trees and networks, alone or within NEXUS.

DendroPy reads these too, but takes quadratic time over a node's children, recurses for each
level, and refuses repeated names and hybrid nodes.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mixcurv._checks import require_memory, warn
from mixcurv._kernels.backend import spans
from mixcurv._labels import MadeUpLabel
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._edges import EdgeList, graph_from_edges
from mixcurv.graphs._files.request import Reading, Request, unexpected
from mixcurv.graphs._graph import Graph
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._matrices import check_dense_size
from mixcurv.graphs._sources import Matrix
from mixcurv.graphs._tables.numbers import NumberReader

_BYTES_PER_NODE = 500
_QUOTED = r"(?<!\w)'(?:[^']++|'')*+'"
_COMMENT = re.compile(rf"({_QUOTED})|\[(?:[^\[\]]++|\[[^\[\]]*\])*+\]")
_TOKEN = re.compile(rf"(?P<word>{_QUOTED}|[^\s(),:;'\[\]][^\n(),:;\[\]]*)|\S")
_COMMAND = re.compile(rf"(\w+)((?:{_QUOTED}|[^;])*+)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_HYBRID = re.compile(r"#(?:H|LGT|R)\d+$")


class Branches(NamedTuple):
    labels: list[Label]  # in preorder
    children: IntArray
    parents: IntArray
    lengths: FloatArray | None
    layout: str


@dataclass
class _Tree:
    names: list[str] = field(default_factory=lambda: [""])
    parents: list[int] = field(default_factory=lambda: [-1])
    lengths: dict[int, str] = field(default_factory=dict)


def _unquote(word: str) -> str:
    return word[1:-1].replace("''", "'") if word[0] == "'" else word.strip()


def _parse(text: str, start: int) -> tuple[_Tree, int]:
    """Give the tree at ``start``, and where it ends."""
    tree, node, n_colons, previous = _Tree(), 0, 0, "("
    for found in _TOKEN.finditer(text, start):
        token = found.lastgroup or found[0]
        if token == "word" and previous != "word":
            if not n_colons:
                tree.names[node] = _unquote(found[0])
            elif n_colons == 1:  # in Rich Newick, a support and a probability may follow
                tree.lengths[node] = found[0]
        elif token == ":":
            n_colons += 1
        elif (token == "(" and previous in "(,") or (token == "," and node):
            tree.parents.append(node if token == "(" else tree.parents[node])
            tree.names.append("")
            node, n_colons = len(tree.names) - 1, 0
        elif token == ")" and node:
            node, n_colons = tree.parents[node], 0
        elif token == ";" and not node:
            return tree, found.end()
        else:
            raise unexpected(found, "Newick; check its parentheses, and quote names that hold any")
        previous = token
    if node:
        raise ValueError("the tree's parentheses are not all closed; is the file cut short?")
    return tree, len(text)


def _find_nexus_trees(text: str) -> tuple[list[int], dict[str, str]]:
    """Give where the trees start, and the names that the first one's leaves stand for."""
    starts: list[int] = []
    names: dict[str, str] = {}
    for command in _COMMAND.finditer(text):
        kind = command[1].lower()
        if kind in ("tree", "utree"):
            if title := re.match(rf"(?:{_QUOTED}|[^=])*+=", command[2]):
                starts.append(command.start(2) + title.end())
        elif kind in ("taxlabels", "translate") and not starts:
            words = list(map(_unquote, _WORD.findall(command[2])))
            if kind == "translate":
                names |= zip(words[::2], words[1::2], strict=False)
            else:
                names = {str(at): name for at, name in enumerate(words, 1)} | {x: x for x in words}
    return starts, names


def read_branches(request: Request) -> Branches:
    n_nodes = request.text.count(",") + request.text.count("(")
    require_memory(_BYTES_PER_NODE * n_nodes, f"reading {request.path}", "use a part of it")
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), request.text)
    is_nexus = text.lstrip()[:6].upper() == "#NEXUS"
    starts, translation = _find_nexus_trees(text) if is_nexus else ([0], {})
    tree, end = _parse(text, starts[0] if starts else len(text))
    if len(tree.names) == 1:
        raise ValueError("the file holds no tree")
    if len(starts) > 1 or (not is_nexus and "(" in text[end:]):
        warn("the file holds several trees, and only the first was read")
    inner = set(tree.parents)
    names = [x if at in inner else translation.get(x, x) for at, x in enumerate(tree.names)]

    # Extended Newick mentions a node once under each of its parents, with a tag such as #H1.
    firsts = np.arange(len(names))
    tagged: dict[str, int] = {}
    for node, name in enumerate(names):
        if tag := _HYBRID.search(name):
            firsts[node] = first = tagged.setdefault(tag[0], node)
            names[first] = max(names[first], name, key=len)
    kept, rows = np.unique(firsts, return_inverse=True)
    parents = rows[tree.parents[1:]]
    is_leaf = np.bincount(parents, minlength=len(kept)) == 0
    labels = _label([names[node] for node in kept], is_leaf.tolist())
    lengths = _read_lengths(tree, [labels[row] for row in rows[1:]], request)
    layout = f"a {'NEXUS' if is_nexus else 'Newick'} tree of {is_leaf.sum():,} leaves"
    return Branches(labels, rows[1:], parents, lengths, layout)


def _read_lengths(tree: _Tree, below: list[Label], request: Request) -> FloatArray | None:
    if request.weights == "ignore":
        return None
    advice = 'weights="ignore" leaves the lengths out'
    cells = [tree.lengths.get(node, "nan") for node in range(1, len(tree.names))]
    lengths = NumberReader().read(cells, lambda at: f"the branch above {below[at]!r}", advice)
    if (is_missing := np.isnan(lengths)).any():
        if not lengths[~is_missing].any():
            return None
        raise ValueError(
            f"the branch above {below[is_missing.argmax()]!r} has no length, though others have; "
            f"{advice}"
        )
    if n_negative := np.count_nonzero(lengths < 0):  # as neighbour joining leaves them
        warn(f"{n_negative:,} negative branch length(s), down to {lengths.min():g}, became 0")
    return np.maximum(lengths, 0)


def _label(names: list[str], is_leaf: list[bool]) -> list[Label]:
    """Keep the names, but not the support values that inner nodes carry in their place."""
    taken = {name for name, leaf in zip(names, is_leaf, strict=True) if leaf}
    counts: Counter[str] = Counter()
    labels: list[Label] = []
    for row, (name, leaf) in enumerate(zip(names, is_leaf, strict=True)):
        label = name
        if not name or (not leaf and (name in taken or re.fullmatch(r"[\d./]+", name))):
            label = MadeUpLabel(f"node {row}")
        elif leaf:
            counts[name] += 1
            label = name if counts[name] == 1 else f"{name} ({counts[name]})"
        while label != name and label in taken:
            label = type(label)(f"{label}'")
        taken.add(label)
        labels.append(label)
    if repeated := next((name for name, count in counts.items() if count > 1), None):
        warn(f"leaves that share a name were numbered, as in {repeated + ' (2)'!r}")
    return labels


def read_rooted_tree(request: Request) -> Reading:
    labels, children, parents, lengths, layout = read_branches(request)
    if lengths is not None and not np.isfinite(lengths).all():
        warn("the branch lengths were left out, since some are not finite")
        lengths = None
    return Reading(Hierarchy(labels, children, parents, lengths), layout)


def read_tree(request: Request) -> Reading:
    labels, children, parents, lengths, layout = read_branches(request)
    edges = EdgeList(labels, parents, children, lengths, weights="length")
    if not request.leaves_only:
        return Reading(edges, layout)
    check_dense_size(len(leaves := np.setdiff1d(children, parents)))
    graph = graph_from_edges(edges, request.weights)
    parts = (leaves[part] for part in spans(len(leaves), 256))
    among = np.vstack([graph.distance_rows(part)[:, leaves] for part in parts])
    distances = Matrix(np.minimum(among, among.T))
    return Reading(Graph([labels[leaf] for leaf in leaves], distances), layout)
