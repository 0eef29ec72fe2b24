"""Which edges the rest of a graph supports least."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, diags_array

from mixcurv._checks import check_count
from mixcurv._result import ResultLike
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._sources.edges import pattern
from mixcurv.models.links import products
from mixcurv.statistics._links import links_of
from mixcurv.statistics._ranking import Ranking

_SAMPLES, _SAMPLED_PAIRS = (4, 64), 2**22  # pairs of neighbours for each edge, and for all
_NEARNESS_WORTH = 0.002  # of a usual edge, in units of resource allocation
_ODDS_WORTH, _ODDS_DEGREE = 0.5, 10  # the second is how many other edges earn half that
_ONLY_EDGE, _ONLY_PARENT = 3.0, 5.0  # little can speak against such a link


def doubtful_links(
    result: ResultLike, data: GraphLike, k: int = 10
) -> list[tuple[Label, Label, float]]:
    """Give the ``k`` edges that the rest of the data supports least, worst first, with scores.

    A fit has seen each edge, and so believes in it. The score asks instead whether its ends share
    neighbours, and how near their *other* neighbours lie to each other. It is for ranking, and is
    no probability. In a hierarchy, names and the other parents of relatives count.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.barbell_graph(6, 0)
    >>> emb = mc.embed(graph, objective="links", seed=0)
    >>> mc.statistics.doubtful_links(emb, graph, k=1)[0][:2]
    (5, 6)
    """
    ranking, k = Ranking(result, data, "doubtful_links"), check_count("k", k)
    a, b, _ = links_of(ranking.graph)
    scores = _support(ranking, a, b) if len(a) else np.empty(0)
    labels, worst = ranking.graph.labels, np.argsort(scores, kind="stable")[:k]
    return [(labels[a[edge]], labels[b[edge]], float(scores[edge])) for edge in worst]


def _other_neighbors(edges: csr_array, nodes: IntArray, but: IntArray, rng: Generator) -> IntArray:
    """Draw a neighbour of each node, or the node itself if it has only the excepted one."""
    first, last = edges.indptr[nodes], edges.indptr[nodes + 1] - 1
    drawn = edges.indices[rng.integers(first, np.maximum(last, first + 1))]
    return np.where(first == last, nodes, np.where(drawn == but, edges.indices[last], drawn))


def _support(ranking: Ranking, a: IntArray, b: IntArray) -> FloatArray:
    if ranking.model.is_hierarchy:  # whose scores leave each link itself out of their counts
        # Only names can speak against an only parent.
        is_only = (np.diff(ranking.graph.arrows.indptr)[a] == 1) & (ranking.model.features is None)
        return ranking.scores(a, b) + _ONLY_PARENT * is_only
    edges, rng = pattern(ranking.graph.adjacency), np.random.default_rng(0)
    degrees, nearness = np.diff(edges.indptr), np.full(len(a), -np.inf)
    for _ in range(np.clip(_SAMPLED_PAIRS // len(a), *_SAMPLES)):
        apart = ranking.distances(
            _other_neighbors(edges, a, b, rng), _other_neighbors(edges, b, a, rng)
        )
        nearness = np.logaddexp(nearness, -ranking.model.steepness * np.minimum(apart, 1e100))
    support = np.log(_NEARNESS_WORTH) + nearness - np.median(nearness)
    if not ranking.has_sides:
        shared = products(edges @ diags_array(np.maximum(degrees, 1) ** -0.5), a, b)
        support = np.logaddexp(
            support, np.log(shared, where=shared > 0, out=np.full(len(a), -np.inf))
        )
    others = np.minimum(degrees[a], degrees[b]) - 1
    odds = np.clip(ranking.scores(a, b), -1e100, None)
    return (
        support + _ODDS_WORTH * odds * others / (others + _ODDS_DEGREE) + _ONLY_EDGE * (others == 0)
    )
