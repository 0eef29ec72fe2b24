"""What a link model of a hierarchy adds to its points: counts of relatives, and names.

A fit has seen every link, and so cannot say how much each sign is worth for a missing one. The
weights are those of a conditional logit on links hidden from the Cell and the Gene Ontology,
and on terms that curators added to the Cell and the Human Phenotype Ontology.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse, vstack

from mixcurv._kernels.backend import select_backend
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources.features import squared_norms
from mixcurv.models import Biases
from mixcurv.models.links import products
from mixcurv.optimize._likeness import likely_alike, strongest

_DISTANCE, _BIAS, _CHILDREN, _LEAF = 0.4, 0.5, 0.45, -1.3
_SIBLINGS, _GRANDPARENTS, _UNCLES = 0.9, 0.9, 0.65
_COSINE, _VOTE, _INCLUSION, _NAMESAKES = 5.0, 0.63, 1.9, 30
_BESIDE_NAMES = 0.5  # the share of their weight that distances keep
_TWIN, _WHOLLY = -5.0, 0.995
# A term with no link has only its name to go by.
_NEW_COSINE, _NEW_VOTE, _NEW_LIKEST = 10.0, 0.9, 2.2
_LEAST_SHARE = 0.005  # smaller ones say little, and would fill the tables beside a hub


def _shares(counts: Any, totals: Any = None) -> csr_array:
    totals = counts.sum(axis=1) if totals is None else totals
    shares = csr_array(diags_array(1 / np.maximum(totals, 1)) @ counts)
    return shares * (shares >= _LEAST_SHARE)


def _counts_of_relatives(links: Any) -> csr_array:
    """Favour siblings' other parents, those of children's other parents, and uncles."""
    n_children, up = links.sum(axis=0), _shares(links)
    co_parents = links.T @ links
    co_parents -= diags_array(co_parents.diagonal())
    siblings = links @ _shares(co_parents, n_children)
    uncles = up @ up @ _shares(links.T)
    # At a link that there is, its own share is taken out.
    own = diags_array(links @ (1 / np.maximum(n_children, 1))) @ links
    own -= links @ diags_array(1 / np.maximum(n_children, 1))
    siblings = (siblings - own).maximum(0)
    uncles -= uncles * links
    grandparents = _shares(co_parents) @ links
    return (
        _SIBLINGS * (20 * siblings).log1p()
        + _GRANDPARENTS * (20 * grandparents).log1p()
        + _UNCLES * (100 * uncles).log1p()
    )


def _signs_in_names(features: Any, links: Any, is_new: Any) -> csr_array:
    """Favour the parents of terms with like names, and a name that lies within the child's."""
    named = np.flatnonzero(squared_norms(features))
    if not len(placed := named[~is_new[named]]):
        return csr_array(links.shape)
    count = min(_NAMESAKES + 1, len(placed))
    a, b = likely_alike(select_backend(), features[named], features[placed], count)
    a, b = named[a], placed[b]
    alike = strongest(csr_array((products(features, a, b).clip(0), (a, b)), links.shape), count)
    a, b = alike.tocoo().coords
    likest = (alike.data / np.maximum(alike.max(axis=1).toarray().ravel()[a], 1e-9)) ** 8
    cosines = alike.data * (a != b)
    votes = (100 * csr_array((cosines**4, (a, b)), links.shape) @ links).log1p()
    direct = is_new[a] * _NEW_LIKEST * likest
    if issparse(features):
        within = products(vstack([features.sign(), features**2], "csr"), a, b + len(is_new))
        # A name that is nearly the child's, with something of its own, is that of a twin.
        direct += _TWIN * cosines**3 * (within < _WHOLLY) + ~is_new[a] * _INCLUSION * within**2
    signs = diags_array(np.where(is_new, _NEW_VOTE, _VOTE)) @ votes
    signs = csr_array(signs + csr_array((direct * (a != b), (a, b)), links.shape))
    a, b = signs.tocoo().coords
    signs.data[is_new[a]] += _NEW_COSINE * products(features, a[is_new[a]], b[is_new[a]])
    return signs


def with_parent_terms(model: Biases, hierarchy: Hierarchy) -> Biases:
    links = hierarchy.parent_links.astype(np.float32)
    n_children, is_new = links.sum(axis=0), np.diff(hierarchy.adjacency.indptr) == 0
    receiving = (_BIAS - 1) * model.values + _CHILDREN * np.log1p(n_children)
    model = replace(
        model,
        steepness=_DISTANCE * model.steepness,
        is_hierarchy=True,
        sending=-model.values,
        receiving=receiving + _LEAF * (n_children == 0),
        corrections=_counts_of_relatives(links),
    )
    if (features := hierarchy.features) is None:
        return model
    return replace(
        model,
        steepness=_BESIDE_NAMES * model.steepness,
        features=features * np.float32(np.sqrt(_COSINE)),
        corrections=csr_array(model.corrections + _signs_in_names(features, links, is_new)),
    )
