"""Nearest neighbours for many queries: by measuring every pair, or by pruning."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import check_count, check_up_to, require_memory
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import Backend, select_backend, spans
from mixcurv._kernels.cpu.neighbors import select_least
from mixcurv._kernels.manifold import METRIC_CODES, Layout
from mixcurv._search.boxes import BoxIndex
from mixcurv._search.descent import descend
from mixcurv._types import Device, FloatArray, IntArray, Label
from mixcurv.geometry._rows import as_points

_BLOCK_PAIRS = {"cpu": 2**18, "cuda": 2**24}  # a core's cache, or enough to repay a transfer
_LEAST_ROWS = 64  # over which the cost of laying out the targets is spread,
_LARGEST_TABLE = 2**24  # unless that would take a thread more than 128 MB
_INDEXED = 2000  # with fewer queries or fewer points, an index does not repay its building
_PAIRS_PER_WORK = 64  # measured in the time of one unit of the index's work
# A search is exact up to this many pairs, and beyond if a query takes no more than this much work.
_EXACT_PAIRS, _EXACT_WORK = 10**10, 256
_TIMED_QUERIES, _CHECKED_QUERIES = 32, 1024  # the latter know a recall of 0.95 to about 0.003
_CAUTION = 0.75  # of the misses allowed, so that the trial's luck does not decide
_LEAST_LIMIT = 64
_DESCENT_WORK = 128  # for each of all points; past this, descent is quicker than an exact search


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
    """Measure every pair, for each query's ``k`` nearest targets other than the one it skips."""
    found = Neighbors(np.empty((len(queries), k), np.int64), np.empty((len(queries), k)))
    skip = np.full(len(queries), -1) if skipped is None else skipped
    worker = Backend(backend.device, 1)
    fill = backend.kernels("pairwise").pairwise_distances

    def run(rows: slice) -> None:
        table = np.empty((rows.stop - rows.start, len(targets)))
        fill(worker, layout, METRIC_CODES[metric], queries[rows], targets, table)
        select_least(table, skip[rows], found.distances[rows], found.rows[rows])

    least_rows = min(_LEAST_ROWS, _LARGEST_TABLE // len(targets))
    blocks = spans(len(queries), max(least_rows, _BLOCK_PAIRS[backend.device] // len(targets)))
    (backend if backend.device == "cpu" else worker).map(run, blocks)
    return found


class _Plan(NamedTuple):
    """A way to search, with its mean work and its share of missed neighbours in a trial."""

    boxes: BoxIndex
    limit: int
    work: float
    misses: float = 0.0


def _pruned_search(
    backend: Backend,
    embedding: Embedding,
    queries: FloatArray,
    k: int,
    skipped: IntArray | None,
    recall: float,
) -> Neighbors | None:
    """Search in the way that a trial finds cheapest, or give None if that is to measure all."""
    trial = np.random.default_rng(0).permutation(len(queries))[:_CHECKED_QUERIES]
    exhaustive_work, unlimited = len(embedding) / _PAIRS_PER_WORK, 2**40
    plans = []
    for has_shells in (False, True):
        boxes = BoxIndex(backend, embedding, queries, skipped, k, has_shells)
        plans.append(_Plan(boxes, unlimited, boxes.sample(trial[:_TIMED_QUERIES], unlimited)[2]))
        if plans[0].work <= _EXACT_WORK:
            break
    best = min(plans, key=attrgetter("work"))
    is_all = skipped is not None and np.array_equal(skipped, np.arange(len(embedding)))
    if recall < 1 and is_all and min(best.work, exhaustive_work) > _DESCENT_WORK * (1 + k / 10):
        trial = trial[::2]
        exact = search(
            backend, embedding.space.layout, embedding.metric, queries[trial], queries, k, trial
        )
        if found := descend(backend, embedding, trial, exact.distances, _CAUTION * (1 - recall)):
            return Neighbors(*found)
    if recall < 1 and len(queries) * len(embedding) > _EXACT_PAIRS and best.work > _EXACT_WORK:
        true, distances, _ = best.boxes.sample(trial, unlimited)
        furthest = distances[:, -1:]
        plans[-1].boxes.favor(true)
        plans = [_Plan(plan.boxes, _LEAST_LIMIT, 0, 1) for plan in plans] + [best]
        while (best := min(plans, key=attrgetter("work"))).misses > _CAUTION * (1 - recall):
            limit = best.limit + best.limit // 6
            _, distances, work = best.boxes.sample(trial, limit)
            plans[plans.index(best)] = _Plan(best.boxes, limit, work, (distances > furthest).mean())
    if best.work > exhaustive_work:
        return None
    return Neighbors(*best.boxes.search(best.limit, best.work))


def nearest_neighbors(
    embedding: Embedding,
    k: int = 5,
    *,
    sources: Iterable[Label] | None = None,
    points: ArrayLike | None = None,
    recall: float = 0.95,
    device: Device = "cpu",
    threads: int | None = None,
) -> Neighbors:
    """Find the ``k`` nearest neighbours of many queries, without an n × n array.

    The search stops early only where pruning is slow: on points scattered over many dimensions.
    Even there it is exact up to 8,000 points, and for chosen queries up to 10¹⁰ pairs.

    Parameters
    ----------
    embedding : Embedding
    k : int
    sources : iterable, optional
        The queries, as in `Embedding.distances`; all by default. None is its own neighbour.
    points : array_like, shape (m, ambient_dim), optional
        Any points of the space, as queries in place of ``sources``.
    recall : float
        The share of the true neighbours that a search must find if it stops early, as measured on
        hundreds of the queries. Pass 1 to be exact at any size. Distances are always exact.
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
        skipped = embedding.index.source_rows(sources)
        queries, available = embedding.points[skipped], len(embedding) - 1
    elif sources is None:
        queries = as_points(space.layout, "points", points).reshape(-1, space.ambient_dim)
        skipped, available = None, len(embedding)
    else:
        raise ValueError("pass sources or points as the queries, not both")
    if check_count("k", k) > available:
        raise ValueError(f"k is {k:,}, but there are only {available:,} points to choose from")
    require_memory(16.0 * len(queries) * k, "these neighbours", "lower k, or pass fewer queries")
    return find_neighbors(backend, embedding, queries, k, skipped, check_up_to("recall", recall, 1))


def find_neighbors(
    backend: Backend,
    embedding: Embedding,
    queries: FloatArray,
    k: int,
    skipped: IntArray | None,
    recall: float = 0.95,
) -> Neighbors:
    found, space = None, embedding.space
    if backend.device == "cpu" and min(len(queries), len(embedding)) >= _INDEXED:
        found = _pruned_search(backend, embedding, queries, k, skipped, recall)
    return found or search(
        backend, space.layout, embedding.metric, queries, embedding.points, k, skipped
    )
