"""A fit beside the usual heuristic for its kind of graph, on edges that were held out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv._labels import pair_ends
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._sources.edges import pattern
from mixcurv.statistics._links import EdgeSplit, area_under_curve
from mixcurv.statistics._ranking import Leaders, Ranking

_MOST_PAIRS, _BLOCK_PAIRS = 2**26, 2**21


class Verdict(NamedTuple):
    method: str
    auc: float
    hits: int  # among as many of the best open pairs as there are held-out edges
    n_hidden: int


def heuristic(graph: Graph) -> tuple[str, Callable[[IntArray], Any]]:
    """Give a count of paths by name, and its sparse rows."""
    is_directed = graph.arrows is not None
    links = (graph.arrows if is_directed else pattern(graph.adjacency)).astype(np.float32)
    out, back = (np.maximum(links.sum(axis=axis), 1) for axis in (1, 0))
    if graph.sides is None and (not is_directed or 2 * (links * links.T).nnz > links.nnz):
        onward, reverse = diags_array(1 / (out + is_directed * back)) @ links, links.T.tocsr() * 1e3
        name = "the reverse arrow" if is_directed else "resource allocation"
        return name, lambda rows: links[rows] @ onward + is_directed * reverse[rows]
    second = (diags_array(back**-0.5) @ links.T).tocsr()
    third = diags_array(out**-0.5) @ links
    return "paths of three steps", lambda rows: links[rows] @ second @ third


def try_fit(result: Embedding, split: EdgeSplit) -> list[Verdict]:
    """In a large graph, only the pairs of a random sample of the nodes count."""
    graph, ranking = split.train, Ranking(result, split.train, "a trial")
    count, is_ordered = graph.n_nodes, ranking.is_directed or ranking.has_sides
    edges, others = (
        [graph.index.rows(end) for end in pair_ends(pairs)]
        for pairs in (split.edges, split.non_edges)
    )
    sources = np.flatnonzero(~ranking.sides | ranking.is_directed)
    sources = np.random.default_rng(0).permutation(sources)[: max(_MOST_PAIRS // count, 16)]
    marks = [csr_array((np.ones(len(a), bool), (a, b)), (count, count)) for a, b in (edges, others)]
    n_hidden, (name, paths) = marks[0][sources].nnz, heuristic(graph)
    if not (n_hidden and marks[1][sources].nnz):
        return []
    fitted, nodes = ranking.tables(np.arange(count)), np.arange(count)
    leaders, found = [Leaders(n_hidden, count) for _ in range(2)], list[list[FloatArray]]()
    for part in spans(len(sources), _BLOCK_PAIRS // count):
        odds = fitted(block := sources[part])
        is_open = (odds > -np.inf) & (is_ordered | (block[:, None] < nodes))
        tables = odds, paths(block).toarray()
        found.append([table[pairs[block].nonzero()] for table in tables for pairs in marks])
        for best, table in zip(leaders, tables, strict=True):
            best.add_table(block, nodes, np.where(is_open, table, -np.inf))
    scores = list(map(np.concatenate, zip(*found, strict=True)))
    return [
        Verdict(method, area_under_curve(*pair), int(marks[0][best.a, best.b].sum()), n_hidden)
        for method, pair, best in zip(
            ("the fit", name), (scores[:2], scores[2:]), leaders, strict=True
        )
    ]
