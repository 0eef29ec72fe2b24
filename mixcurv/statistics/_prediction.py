"""Which pairs of nodes are likeliest to be linked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mixcurv._checks import as_floats, check_count
from mixcurv._embedding import Embedding
from mixcurv._result import ResultLike
from mixcurv._types import FloatArray, Label
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._convert_hierarchy import named_ends
from mixcurv.statistics._ranking import Ranking, link_model


def link_scores(result: ResultLike, pairs: Iterable[tuple[Label, Label]]) -> FloatArray:
    """Score each pair of labels; larger is likelier to be an edge.

    After a ``"links"`` fit the score is the log-odds, ``bias[a] + bias[b] − distance(a, b)``.
    With arrows or features it also weighs paths and look-alikes, and is the log-odds that the pair
    is a missing link. Two nodes of one side get −inf. After any other fit the score is minus the
    distance.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [3]], ["a", "b", "c"], bias=[0, 0, 4])
    >>> mc.statistics.link_scores(line, [("a", "b"), ("a", "c")])
    array([-1.,  1.])
    """
    firsts, seconds = named_ends(pairs)
    if not isinstance(result, Embedding):
        return -as_floats("distances", list(map(result.distance, firsts, seconds)))
    a, b = result.index.rows(firsts), result.index.rows(seconds)
    return link_model(result).pair_scores(a, b, result.pair_distances(a, b))


def recommend(
    result: ResultLike, data: GraphLike, k: int = 10, *, sources: Iterable[Label] | None = None
) -> dict[Label, list[tuple[Label, float]]]:
    """Give each source's ``k`` likeliest new partners, best first, with their scores.

    By default the sources are all the nodes, or all those of the first side. In a directed graph
    the partners are those that a source may point to. No n × n array is needed.

    Examples
    --------
    >>> likes = mc.as_graph([("ann", "jazz"), ("bo", "jazz"), ("bo", "soul")], bipartite=True)
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [2], [4]], likes.labels)
    >>> mc.statistics.recommend(line, likes)
    {'ann': [('soul', -4.0)], 'bo': []}
    """
    ranking, k = Ranking(result, data, "recommend"), check_count("k", k)
    graph = ranking.graph
    if isinstance(sources, str) or not isinstance(sources, Iterable | None):
        raise TypeError(f"sources must be a list of labels, such as [{sources!r}]")
    nodes = np.flatnonzero(~ranking.sides) if sources is None else graph.index.rows(sources)
    found: dict[Label, Any] = dict.fromkeys(graph.labels[node] for node in nodes.tolist())
    for a, b, scores in ranking.best_for_each(nodes, k):
        for node, partners, own in zip(a.tolist(), b.tolist(), scores.tolist(), strict=True):
            pairs = zip(partners, own, strict=True)
            found[graph.labels[node]] = [(graph.labels[x], y) for x, y in pairs if y > -np.inf]
    return found


def predict_links(
    result: ResultLike, data: GraphLike, k: int = 10, *, source: Label | None = None
) -> list[tuple[Label, Label, float]]:
    """Give the ``k`` likeliest pairs that are not edges of ``data``, best first, with their scores.

    The search is exact, and needs no n × n array. With ``source``, only that node's pairs count.
    A pair joins the first side to the second, if there are two, and follows any arrows. In a
    hierarchy it is a child and a parent that is not yet implied, and would make no cycle.

    Examples
    --------
    Two groups in which everyone knows everyone, but for one pair:

    >>> import networkx as nx
    >>> friends = nx.barbell_graph(6, 0)
    >>> friends.remove_edge(0, 1)
    >>> emb = mc.embed(friends, objective="links", seed=0)
    >>> [(a, b) for a, b, score in mc.statistics.predict_links(emb, friends, k=1)]
    [(0, 1)]
    """
    if source is not None:
        return [(source, *pair) for pair in recommend(result, data, k, sources=[source])[source]]
    ranking = Ranking(result, data, "predict_links")
    a, b, scores = ranking.best_of_all(check_count("k", k))
    labels, ends = ranking.graph.labels, zip(a, b, scores.tolist(), strict=True)
    return [(labels[one], labels[other], score) for one, other, score in ends]
