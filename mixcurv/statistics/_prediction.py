"""Which pairs of nodes are likeliest to be linked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mixcurv._checks import as_floats, check_count
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import spans
from mixcurv._labels import covering_rows
from mixcurv._result import Result, ResultLike, as_result
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.geometry._frames import factor_columns, unit_coordinates
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import require_edges
from mixcurv.graphs._hierarchy import named_ends
from mixcurv.models import Biases, Model

_BLOCK_PAIRS, _TILE = 2**22, 1024


def link_scores(result: ResultLike, pairs: Iterable[tuple[Label, Label]]) -> FloatArray:
    """Score each pair of labels; larger is likelier to be an edge.

    After a ``"links"`` fit the score is the log-odds, ``bias[a] + bias[b] − distance(a, b)``.
    Otherwise it is minus the distance.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [3]], ["a", "b", "c"], bias=[0, 0, 4])
    >>> mc.statistics.link_scores(line, [("a", "b"), ("a", "c")])
    array([-1.,  1.])
    """
    firsts, seconds = named_ends(pairs)[:2]
    if not isinstance(result, Embedding):
        return -as_floats("distances", list(map(result.distance, firsts, seconds)))
    return _scores(result, result.index.rows(firsts), result.index.rows(seconds))


def _scores(emb: Result, a: IntArray, b: IntArray) -> FloatArray:
    return _link_model(emb).pair_scores(a, b, emb.pair_distances(a, b))


def _link_model(result: Result) -> Model:
    """Give the model that scores a link. Horizons score ancestors, which are something else."""
    if isinstance(result, Embedding) and isinstance(result.model, Biases):
        return result.model
    return Model()


def _shadows(emb: Embedding, rows: IntArray) -> FloatArray:
    """Give flat coordinates in which no two points are further apart than they really are."""
    parts = []
    for kind, radius, columns in factor_columns(emb.space.layout):
        part = emb.points[rows, columns]
        flat = part if kind >= 0 else unit_coordinates(kind, emb.space.origin[columns], part)
        parts.append(radius * (flat - flat.mean(axis=0)))
    return np.hstack(parts)


def _within_reach(shadows: FloatArray, reaches: FloatArray, part: slice) -> tuple[Any, Any]:
    """Find the part's pairs with later rows whose shadows are within the sum of their reaches."""
    lifted = np.c_[shadows[part.start :], np.maximum(reaches[part.start :], 0)]
    lifted /= abs(lifted).max() or 1
    # One product gives (r + r′)² − |x − x′|², with room for float32's rounding.
    own = 2 * lifted[:, -1] ** 2 - (1 - 1e-4) * np.einsum("ni,ni->n", lifted, lifted)
    size, ones = part.stop - part.start, np.ones(len(own))
    left = np.c_[2 * lifted[:size], own[:size], ones[:size]].astype(np.float32)
    right = np.c_[lifted, ones, own].astype(np.float32)
    found = []
    for tile in spans(len(right), _TILE):
        gaps = right[tile] @ left.T
        later = np.flatnonzero(gaps.max(axis=1) >= 0)
        seconds, firsts = (gaps[later] >= 0).nonzero()
        found.append((firsts, later[seconds] + tile.start))
    firsts, seconds = map(np.concatenate, zip(*found, strict=True))
    return firsts + part.start, seconds + part.start


def predict_links(
    result: ResultLike, data: GraphLike, k: int = 10, *, source: Label | None = None
) -> list[tuple[Label, Label, float]]:
    """Give the ``k`` likeliest pairs that are not edges of ``data``, best first, with their scores.

    The search is exact, and needs no n × n array. With ``source``, only that node's pairs count.

    Examples
    --------
    >>> import networkx as nx
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [3], [4]], "abcd")
    >>> mc.statistics.predict_links(line, nx.Graph(["ab", "ad", "cd"]), k=2)
    [('b', 'c', -2.0), ('a', 'c', -3.0)]
    """
    points, k, graph = as_result(result, data), check_count("k", k), as_graph(data)
    require_edges(graph, "predict_links")
    rows, n_nodes = covering_rows(result.labels, graph.labels), graph.n_nodes
    bias = _link_model(points).pair_scores(rows, rows, np.zeros(n_nodes)) / 2
    # Hubs come first, so that the bar is soon high and most later pairs need no measuring.
    nodes = np.argsort(-bias, kind="stable")
    if source is not None:
        nodes = np.r_[graph.index[source], nodes[nodes != graph.index[source]]]
    rows, bias = rows[nodes], bias[nodes]
    is_edge = graph.adjacency.copy()
    is_edge.data = np.ones(is_edge.nnz, bool)
    shadows = None
    if isinstance(points, Embedding) and points.metric != "min":
        shadows = _shadows(points, rows)
    best, bar, start, most = np.empty((3, 0)), -np.inf, 0, max(1, _BLOCK_PAIRS // n_nodes)
    while start < (n_nodes if source is None else 1):
        part, a = slice(start, min(start + _TILE // 2, n_nodes)), None
        if shadows is not None and bar > -np.inf:
            a, b = _within_reach(shadows, bias - bar / 2, part)
            if len(a) > _BLOCK_PAIRS:  # so strongly curved that shadows tell little
                a = shadows = None
        if a is not None:
            scores = _scores(points, rows[a], rows[b])
        else:
            part = slice(start, min(start + most, n_nodes) if source is None else 1)
            table = bias[part, None] + bias - points.distance_rows(rows[part])[:, rows]
            a, b = (table > bar).nonzero()
            a, scores = a + start, table[a, b]
        kept = np.flatnonzero((a < b) & (scores > bar))
        kept = kept[~is_edge[nodes[a[kept]], nodes[b[kept]]]] if len(kept) else kept
        best = np.hstack([best, [scores[kept], a[kept], b[kept]]])
        if best.shape[1] >= k:
            best = best[:, np.argpartition(-best[0], k - 1)[:k]]
            bar = best[0].min()
        start = part.stop
    scores, a, b = best[:, np.lexsort((best[2], best[1], -best[0]))]
    ends = zip(nodes[a.astype(int)], nodes[b.astype(int)], scores.tolist(), strict=True)
    return [(graph.labels[one], graph.labels[other], score) for one, other, score in ends]
