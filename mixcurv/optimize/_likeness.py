"""Nodes whose features are alike, and ties between them, which a fit takes beside the edges."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse, vstack

from mixcurv._blas import one_blas_thread
from mixcurv._kernels.backend import Backend, spans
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
_LOOK_ALIKES = 20
_KEY_COLUMNS, _KEY_ROWS, _TRIED = 32, 128, 2  # the last is for each look-alike that is kept
_BLOCK_ENTRIES, _EXACT_PAIRS = 2**22, 2**25


def strongest(table: csr_array, k: int) -> csr_array:
    """Keep the ``k`` largest of each row's stored numbers."""
    sizes, is_kept = np.diff(table.indptr), np.ones(table.nnz, bool)
    long = np.flatnonzero(sizes > k)
    grades = np.ceil(2 * np.log2(sizes[long]))  # rows of about one length are padded to a block
    for rows in (long[grades == grade] for grade in np.unique(grades)):
        steps = np.arange(sizes[rows].max())
        places, is_real = table.indptr[rows, None] + steps, steps < sizes[rows, None]
        values = np.where(is_real, -table.data.take(places, mode="clip"), np.nan)  # sorts last
        is_kept[places[is_real]] = False
        is_kept[np.take_along_axis(places, np.argpartition(values, k - 1)[:, :k], 1)] = True
    offsets = np.r_[0, np.minimum(sizes, k).cumsum()].astype(table.indptr.dtype)
    return csr_array((table.data[is_kept], table.indices[is_kept], offsets), table.shape)


def strongest_products(left: csr_array, right: csr_array, k: int) -> csr_array:
    """Give the `strongest` of a product that may be too large to hold."""
    work = np.cumsum((left != 0) @ np.diff(right.indptr).astype(np.int64)) // _BLOCK_ENTRIES
    blocks = np.split(np.arange(len(work)), np.flatnonzero(np.diff(work)) + 1)
    return vstack([strongest(left[rows] @ right, k) for rows in blocks], "csr")


def most_alike(
    backend: Backend, table: Any, rows: IntArray, k: int
) -> tuple[IntArray, IntArray, FloatArray]:
    """Give each of these unit rows' ``k`` likest others among them, and their cosines."""
    search = RowSearch(backend, Features(table[rows].astype(np.float64), "cosine"), k + 1, 0)
    near, apart = search.nearest()
    tails, heads, cosines = rows.repeat(near.shape[1]), rows[near.ravel()], 1 - apart.ravel()
    kept = (tails != heads) & (cosines > 1e-6)
    return tails[kept], heads[kept], cosines[kept]


def _described_sides(graph: Graph) -> list[IntArray]:
    is_described = squared_norms(graph.features) > 0
    sides = np.zeros(graph.n_nodes, bool) if graph.sides is None else graph.sides
    return [np.flatnonzero(is_described & (sides == side)) for side in (False, True)]


def likely_alike(backend: Backend, asked: Any, table: Any, k: int) -> tuple[Any, Any]:
    """Give pairs of rows, among which are most of each asked one's ``k`` likest."""
    count = table.shape[0]
    if asked.shape[0] * count <= _EXACT_PAIRS:
        found, others = [], table.T.tocsr() if issparse(table) else table.T
        for part in spans(asked.shape[0], _BLOCK_ENTRIES // count):
            with one_blas_thread():
                cosines = asked[part] @ others
            cosines = cosines.toarray() if issparse(cosines) else cosines
            found.append(np.argpartition(-cosines, k - 1)[:, :k].copy())
        near: IntArray = np.vstack(found)
    elif issparse(table):  # rows that are alike mostly share one of their heaviest columns
        keys = strongest(table.T.tocsr(), _KEY_ROWS)
        return strongest_products(strongest(asked, _KEY_COLUMNS), keys, _TRIED * k).tocoo().coords
    else:
        search = RowSearch(backend, Features(table.astype(np.float64), "cosine"), k, 0)
        near = search.nearest(asked.astype(np.float64))[0]
    return np.arange(len(near)).repeat(k), near.ravel()


def look_alikes(backend: Backend, graph: Graph, nodes: IntArray, known: Any = None) -> csr_array:
    """Give these nodes' cosines with the likest of their side, and bring known ones up to date."""
    found = csr_array((graph.n_nodes, graph.n_nodes), dtype=np.float32)
    for rows in _described_sides(graph):
        if len(asked := np.intersect1d(rows, nodes)):
            k = min(_LOOK_ALIKES + 1, len(rows))
            a, b = likely_alike(backend, graph.features[asked], graph.features[rows], k)
            cosines = products(graph.features, a := asked[a], b := rows[b]).astype(np.float32)
            kept = (a != b) & (cosines > 1e-6)
            found += csr_array((cosines[kept], (a[kept], b[kept])), found.shape)
    found = found.maximum(found.T)
    return strongest(found if known is None else found.maximum(known), _LOOK_ALIKES)


def _sample_cosines(graph: Graph, steps: int) -> tuple[FloatArray, FloatArray]:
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
    linked, others = _sample_cosines(graph, 1 if graph.sides is None else 2)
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


def likeness_ties(backend: Backend, graph: Graph, new: IntArray | None = None) -> csr_array:
    """Give symmetric strengths: of all nodes, or of a few new ones, which need no topics.

    A node without edges has no other guide, so its own are full.
    """
    trust, count = _trust(graph), graph.n_nodes
    topics = _topics(graph, trust) if new is None else None
    alike = None if new is None else look_alikes(backend, graph, new)
    ties = csr_array((count, count))
    for rows in _described_sides(graph):
        if len(rows) > 1:
            k = min(_NEAREST, 1 + len(rows) // _NEAREST)
            if new is None or alike is None:
                tails, heads, _ = most_alike(backend, topics, rows, k)
            else:
                own = np.intersect1d(rows, new)
                tails, heads = strongest(alike[own], k).tocoo().coords
                tails = own[tails]
            strengths = np.where(np.diff(graph.adjacency.indptr)[tails], trust, 1) * _STRENGTH
            ties += csr_array((strengths, (tails, heads)), ties.shape)
    return ties.maximum(ties.T)
