"""Ties between nodes whose features are alike, which a fit takes beside the real edges."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from mixcurv._blas import one_blas_thread
from mixcurv._kernels.backend import Backend
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._row_search import RowSearch
from mixcurv.graphs._sources.edges import random_steps
from mixcurv.graphs._sources.features import Features, squared_norms
from mixcurv.models.links import products

_NEAREST, _STRENGTH = 15, 0.3  # of a real edge
_TOPICS = 32
_SAMPLE = 20_000
_LEAST_TRUST, _TRUSTED_AUC = 0.02, 0.8


def most_alike(
    backend: Backend, table: Any, rows: IntArray, k: int
) -> tuple[IntArray, IntArray, FloatArray]:
    """Give each of these unit rows' ``k`` likest others among them, and their cosines."""
    search = RowSearch(backend, Features(table[rows].astype(np.float64), "cosine"), k + 1, 0)
    near, apart = search.nearest()
    tails, heads, cosines = rows.repeat(near.shape[1]), rows[near.ravel()], 1 - apart.ravel()
    kept = (tails != heads) & (cosines > 1e-6)
    return tails[kept], heads[kept], cosines[kept]


def sample_cosines(graph: Graph, steps: int) -> tuple[FloatArray, FloatArray]:
    """Give the cosines of pairs that a walk of so many steps joins, and of shuffled ones."""
    rng, is_described = np.random.default_rng(0), squared_norms(graph.features) > 0
    ends = starts = rng.choice(graph.adjacency.indices, _SAMPLE)
    for _ in range(steps):
        ends = random_steps(graph.adjacency, ends, rng)

    def cosines(ends: IntArray) -> FloatArray:
        kept = is_described[starts] & is_described[ends] & (starts != ends)
        return products(graph.features, starts[kept], ends[kept])

    return cosines(ends), cosines(rng.permutation(ends))


def _trust(graph: Graph) -> float:
    """Say, from 0 to 1, how much more alike linked nodes are than others."""
    linked, others = sample_cosines(graph, 1 if graph.sides is None else 2)
    if not (len(linked) and len(others)):
        return 1.0
    others = np.sort(others)
    auc = np.mean([np.searchsorted(others, linked, side) for side in ("left", "right")]) / len(
        others
    )
    return float(np.clip((auc - 0.5) / (_TRUSTED_AUC - 0.5), _LEAST_TRUST, 1))


def _topics(graph: Graph, trust: float) -> Any:
    """Blend each node's features with its neighbours', and keep their main directions."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    table, edges = graph.features, (graph.adjacency != 0).astype(np.float32)
    if table.shape[1] > _TOPICS:
        with one_blas_thread():
            left, sizes, _ = randomized_svd(table, _TOPICS, random_state=0)
        table = left * sizes
    if graph.sides is None:
        scales = diags_array(1 / np.sqrt(edges.sum(axis=1) + 1))
        table = scales @ (scales @ table + trust * edges @ (scales @ table))
    return normalize(table)


def likeness_ties(backend: Backend, graph: Graph) -> csr_array:
    """Give symmetric strengths. A node without edges has no other guide, so its own are full."""
    trust, count = _trust(graph), graph.n_nodes
    topics, is_described = _topics(graph, trust), squared_norms(graph.features) > 0
    sides = np.zeros(count, bool) if graph.sides is None else graph.sides
    ties = csr_array((count, count))
    for rows in (np.flatnonzero(is_described & (sides == side)) for side in (False, True)):
        if len(rows) > 1:
            k = min(_NEAREST, 1 + len(rows) // _NEAREST)
            tails, heads, _ = most_alike(backend, topics, rows, k)
            strengths = np.where(np.diff(graph.adjacency.indptr)[tails], trust, 1) * _STRENGTH
            ties += csr_array((strengths, (tails, heads)), ties.shape)
    return ties.maximum(ties.T)
