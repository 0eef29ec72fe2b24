"""What the points of a hierarchy say about it, and how much of that is right."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._result import ResultLike, as_result
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._hierarchy import as_hierarchy, named_ends
from mixcurv.models.hierarchy import HierarchyScores, Horizons, rank_ancestors


def _model(result: Embedding) -> Horizons:
    if not (isinstance(result, Embedding) and isinstance(result.model, Horizons)):
        raise ValueError('this needs an Embedding that was fitted with objective="hierarchy"')
    return result.model


def is_a(result: Embedding, pairs: Iterable[tuple[Label, Label]]) -> FloatArray:
    """Score each pair (x, y). Above 0 says that y is an ancestor of x, which x itself is not.

    The score is how far y lies within x's *horizon*, which the fit sets for each node.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> emb = mc.embed(kinds, "H3", objective="hierarchy", seed=0)
    >>> mc.hierarchies.is_a(emb, [("dog", "animal"), ("animal", "dog"), ("dog", "cat")]) > 0
    array([ True, False, False])
    >>> mc.hierarchies.parents(emb), mc.hierarchies.depths(emb)
    (['mammal', 'animal', 'mammal', None, 'animal'], array([2, 1, 2, 0, 1]))
    """
    model = _model(result)
    lower, upper = map(result.index.rows, named_ends(pairs)[:2])
    return model.pair_scores(lower, upper, result.pair_distances(lower, upper))


def parents(result: Embedding) -> list[Label | None]:
    """Give each node's likeliest parent, or None for a root, in the order of ``labels``.

    It measures all pairs, which takes half a minute for 80,000 nodes.
    """
    return [result.labels[row] if row >= 0 else None for row in _model(result).parent_rows(result)]


def depths(result: Embedding) -> IntArray:
    """Count the steps from each node, through `parents`, to a root."""
    above = _model(result).parent_rows(result)
    found, at = np.zeros(len(above), np.int64), above
    while (at >= 0).any():
        found, at = found + (at >= 0), np.where(at >= 0, above[at], -1)
    return found


def evaluate(result: ResultLike, hierarchy: Any) -> HierarchyScores:
    """Score how well the points keep a hierarchy, as Nickel and Kiela (2017) do, on every node.

    ``result`` may be any embedding or construction. Ties count against it.
    """
    points, truth, backend = as_result(result, hierarchy), as_hierarchy(hierarchy), select_backend()
    if isinstance(points, Embedding) and isinstance(points.model, Horizons):
        return points.model.scores(points, truth, backend)
    return rank_ancestors(points, truth, backend)
