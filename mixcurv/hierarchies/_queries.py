"""Questions to a fitted hierarchy, and how well its points alone would answer them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mixcurv._checks import check_count
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._result import ResultLike, as_result
from mixcurv._types import FloatArray, IntArray, Label
from mixcurv.graphs._convert_hierarchy import as_hierarchy, named_ends
from mixcurv.models.hierarchy import HierarchyScores, Horizons, rank_ancestors

_BARELY = 1e-9


def _model(result: Embedding) -> Horizons:
    if not (isinstance(result, Embedding) and isinstance(result.model, Horizons)):
        raise ValueError('this needs an Embedding that was fitted with objective="hierarchy"')
    return result.model


def is_a(result: Embedding, pairs: Iterable[tuple[Label, Label]]) -> FloatArray:
    """Score each pair (x, y). Above 0 says that y is an ancestor of x, which x itself is not.

    The sign is exact, from the links that the result keeps. The size is how far y lies within x's
    *horizon*, or all but 0 where the points are wrong. A result without links has only the points.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> emb = mc.embed(kinds, "H3", objective="hierarchy", seed=0)
    >>> mc.hierarchies.is_a(emb, [("dog", "animal"), ("animal", "dog"), ("dog", "cat")]) > 0
    array([ True, False, False])
    """
    model = _model(result)
    lower, upper = map(result.index.rows, named_ends(pairs))
    scores = model.pair_scores(lower, upper, result.pair_distances(lower, upper))
    if (known := model.known(result)) is None or not len(lower):
        return scores
    signs = np.where(known.ancestor_links[lower, upper], 1, -1)
    return signs * np.maximum(signs * scores, _BARELY)


def _parent_rows(result: Embedding) -> IntArray:
    known = _model(result).known(result)
    return _model(result).parent_rows(result) if known is None else known.deepest_parents


def parents(result: Embedding) -> list[Label | None]:
    """Give each node's deepest parent, or None for a root, in the order of ``labels``.

    A result without links guesses them from all pairs, which takes half a minute for 80,000 nodes.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> emb = mc.embed(kinds, "H3", objective="hierarchy", seed=0)
    >>> dict(zip(emb.labels, mc.hierarchies.parents(emb)))
    {'dog': 'mammal', 'mammal': 'animal', 'cat': 'mammal', 'animal': None, 'bee': 'animal'}
    """
    return [result.labels[row] if row >= 0 else None for row in _parent_rows(result)]


def depths(result: Embedding) -> IntArray:
    """Count the steps from each node, through `parents`, to a root.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> emb = mc.embed(kinds, "H3", objective="hierarchy", seed=0)
    >>> dict(zip(emb.labels, mc.hierarchies.depths(emb).tolist()))
    {'dog': 2, 'mammal': 1, 'cat': 2, 'animal': 0, 'bee': 1}
    """
    if (known := _model(result).known(result)) is not None:
        return known.depths.copy()
    above = _parent_rows(result)
    found, at = np.zeros(len(above), np.int64), above
    while (at >= 0).any():
        found, at = found + (at >= 0), np.where(at >= 0, above[at], -1)
    return found


def similar(data: Any, label: Label, k: int = 10) -> list[tuple[Label, float]]:
    """Give the ``k`` terms most like one, best first, with Lin's similarity from 0 to 1.

    That is the information in two terms' most particular common ancestor, over their own mean. A
    term's information is minus the logarithm of the share of all terms that are or lie below it.
    ``data`` is a hierarchy, or a ``"hierarchy"`` fit.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> [term for term, _ in mc.hierarchies.similar(kinds, "dog", k=2)]
    ['mammal', 'cat']
    """
    terms = _model(data).known(data) if isinstance(data, Embedding) else as_hierarchy(data)
    if terms is None:
        raise ValueError("this result was saved without its links; pass the hierarchy itself")
    row, below = terms.index[label], terms.descendant_links
    information = np.log(terms.n_nodes / (1 + np.diff(below.indptr)))
    shared, line = np.zeros(terms.n_nodes), np.r_[row, terms.ancestor_links[[row]].indices]
    for top in line[np.argsort(information[line])]:
        shared[below.indices[below.indptr[top] : below.indptr[top + 1]]] = shared[top] = (
            information[top]
        )
    scores = 2 * shared / np.maximum(information + information[row], _BARELY)
    order = np.argsort(-scores, kind="stable")
    return [(terms.labels[x], float(scores[x])) for x in order[order != row][: check_count("k", k)]]


def evaluate(result: ResultLike, hierarchy: Any) -> HierarchyScores:
    """Score how well the points keep a hierarchy, as Nickel and Kiela (2017) do, on every node.

    ``result`` may be any embedding or construction. Ties count against it. The links that a
    result keeps play no part.

    Examples
    --------
    >>> kinds = [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("bee", "animal")]
    >>> emb = mc.embed(kinds, "H3", objective="hierarchy", seed=0)
    >>> mc.hierarchies.evaluate(emb, kinds)
    HierarchyScores(mean_rank=1.0, map=1.0, f1=1.0, parent_accuracy=1.0)
    """
    points, truth, backend = as_result(result, hierarchy), as_hierarchy(hierarchy), select_backend()
    if isinstance(points, Embedding) and isinstance(points.model, Horizons):
        return points.model.scores(points, truth, backend)
    return rank_ancestors(points, truth, backend)
