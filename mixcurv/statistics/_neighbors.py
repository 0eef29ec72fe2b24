"""Exact nearest neighbours for many queries, a block of rows at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import check_count, require_memory
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import Backend, select_backend, spans
from mixcurv._kernels.cpu.neighbors import select_least
from mixcurv._kernels.manifold import METRIC_CODES, Layout
from mixcurv._types import Device, FloatArray, IntArray, Label

_BLOCK_PAIRS = {"cpu": 2**18, "cuda": 2**24}  # a core's cache, or enough to repay a transfer
_LEAST_ROWS = 64  # over which the cost of laying out the targets is spread


class Neighbors(NamedTuple):
    """For each query, the rows of its nearest points and their distances, nearest first."""

    rows: IntArray
    distances: FloatArray


def search(
    backend: Backend,
    layout: Layout,
    metric: str,
    queries: FloatArray,
    targets: FloatArray,
    k: int,
    skipped: IntArray | None = None,
) -> Neighbors:
    """Find each query's ``k`` nearest targets, other than the one that it skips."""
    found = Neighbors(np.empty((len(queries), k), np.int64), np.empty((len(queries), k)))
    skip = np.full(len(queries), -1) if skipped is None else skipped
    worker = Backend(backend.device, 1)
    fill = backend.kernels("pairwise").pairwise_distances

    def run(rows: slice) -> None:
        table = np.empty((rows.stop - rows.start, len(targets)))
        fill(worker, layout, METRIC_CODES[metric], queries[rows], targets, table)
        select_least(table, skip[rows], found.distances[rows], found.rows[rows])

    blocks = spans(len(queries), max(_LEAST_ROWS, _BLOCK_PAIRS[backend.device] // len(targets)))
    (backend if backend.device == "cpu" else worker).map(run, blocks)
    return found


def nearest_neighbors(
    embedding: Embedding,
    k: int = 5,
    *,
    sources: Iterable[Label] | None = None,
    points: ArrayLike | None = None,
    device: Device = "cpu",
    threads: int | None = None,
) -> Neighbors:
    """Find the exact ``k`` nearest neighbours of many queries, without an n × n array.

    Parameters
    ----------
    embedding : Embedding
    k : int
    sources : iterable, optional
        The queries, as in `Embedding.distances`; all by default. None is its own neighbour.
    points : array_like, shape (m, ambient_dim), optional
        Any points of the space, as queries in place of ``sources``.
    device : {"cpu", "cuda", "auto"}
    threads : int, optional

    Returns
    -------
    Neighbors
        ``rows`` and ``distances``, each with a row for each query. Ties go to the earlier row.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [3]], ["a", "b", "c"])
    >>> mc.statistics.nearest_neighbors(line, k=1).rows.ravel()
    array([1, 0, 1])
    """
    check_embedding(embedding)
    backend, space = select_backend(device, threads), embedding.space
    if points is None:
        skipped = embedding._index.source_rows(sources)
        queries, available = embedding.points[skipped], len(embedding) - 1
    elif sources is None:
        queries = space._points("points", points).reshape(-1, space.ambient_dim)
        skipped, available = None, len(embedding)
    else:
        raise ValueError("pass sources or points as the queries, not both")
    if check_count("k", k) > available:
        raise ValueError(f"k is {k:,}, but there are only {available:,} points to choose from")
    require_memory(16.0 * len(queries) * k, "these neighbours", "lower k, or pass fewer queries")
    return search(backend, space._layout, embedding.metric, queries, embedding.points, k, skipped)
