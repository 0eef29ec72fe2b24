"""The chance of a link for each edge, and for the pairs that short random walks join."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs._sources.edges import random_steps

_WALK_SHARE = 0.55  # of a node's links, which the sparsest graphs approach; a dense one has half
_WALKS_PER_NODE, _MOST_WALKS = 40, 2**20
_BRANCHING, _SLOWEST_DECAY, _LEAST_SHARE = 1.9, 0.88, 0.15
_MOST_CHANCE = 0.98
_TRIAL_WALKS = 2**14


def _evenness(edges: csr_array, rng: Generator) -> float:
    """Say, up to 1, how often walks of two steps end at a neighbour, beside those of three."""
    path = [rng.choice(edges.indices, _TRIAL_WALKS)]
    for _ in range(3):
        path.append(random_steps(edges, path[-1], rng))
    is_onward = (path[0] != path[2]) & (path[1] != path[3])
    if not is_onward.any():
        return 1.0
    two, three = (np.count_nonzero(edges[path[0][is_onward], end[is_onward]]) for end in path[2:])
    return min(1.0, 2 * (two + 1) / (three + 1))


def _shares(strengths: csr_array, has_sides: bool, rng: Generator) -> FloatArray:
    """Give the share of walks of two steps, of three, and so on. Sparser graphs take more."""
    mean_degree = strengths.sum() / np.count_nonzero(np.diff(strengths.indptr))
    shares = min(_BRANCHING / mean_degree, _SLOWEST_DECAY) ** np.arange(16)
    shares = shares[shares > _LEAST_SHARE]
    shares *= _WALK_SHARE / (shares.sum() + 1)
    shares[::2] *= 0 if has_sides else _evenness(strengths, rng)
    return np.trim_zeros(shares, "b")


def link_chances(
    strengths: csr_array, has_sides: bool, moving: IntArray | None, rng: Generator
) -> csr_array:
    """Spread each edge's strength over itself and the ends of walks that begin with it.

    So a node's links sum to about its degree. Two steps give the resource allocation index.
    """
    n_nodes, offsets, arcs = strengths.shape[0], strengths.indptr, strengths.tocoo()
    shares = _shares(strengths, has_sides, rng)
    if not len(shares):
        return strengths.minimum(_MOST_CHANCE)
    is_start = np.zeros(n_nodes, bool)
    is_start[slice(None) if moving is None else moving] = True
    tails, heads, weights = (column[is_start[arcs.row]] for column in (*arcs.coords, arcs.data))
    links = csr_array(((1 - shares.sum()) * weights, (tails, heads)), arcs.shape)
    per_node = _WALKS_PER_NODE * (2 - is_start.mean())  # held nodes send no walks back
    repeats = max(1, round(min(per_node * n_nodes / arcs.nnz, _MOST_WALKS / max(len(tails), 1))))
    starts, firsts = np.tile(tails, repeats), np.tile(heads, repeats)
    ends, carried = firsts, np.tile(weights, repeats) / repeats
    marks = np.r_[0, np.cumsum(arcs.data, dtype=float)]  # a strong edge is walked more
    is_even = (arcs.data == arcs.data[0]).all()
    for share in shares:
        if is_even:
            ends = random_steps(strengths, ends, rng)
        else:
            taken = marks.searchsorted(rng.uniform(marks[offsets[ends]], marks[offsets[ends + 1]]))
            ends = arcs.col[np.clip(taken - 1, offsets[ends], offsets[ends + 1] - 1)]
        # A walk that has come home counts for its first edge, so that no link is lost.
        partners = np.where(ends == starts, firsts, ends)
        if share:
            links += csr_array((np.float32(share) * carried, (starts, partners)), arcs.shape)
    # A walk is as likely backwards, so a pair takes the mean over those of its ends that start any.
    links += links.T
    n_starts = 1 + np.logical_and(*(is_start[end] for end in links.tocoo().coords))
    links.data = np.minimum(links.data / n_starts, _MOST_CHANCE)
    return links
