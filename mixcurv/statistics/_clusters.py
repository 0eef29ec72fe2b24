"""k-means with Karcher means."""

import math
from dataclasses import dataclass

import numpy as np
from tqdm.std import tqdm

from mixcurv._checks import check_count, warn
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import Backend, select_backend
from mixcurv._kernels.cpu.clusters import step_center
from mixcurv._kernels.cpu.pairwise import pairwise_distances
from mixcurv._kernels.lanes import WIDTH
from mixcurv._kernels.manifold import L2
from mixcurv._progress import progress_bar
from mixcurv._search.neighbors import search
from mixcurv._types import FloatArray, IntArray, Seed

# Rounds end when one lowers the inertia by less than this share: enough to rank the restarts,
# and then enough to settle the best of them.
_ROUGH, _SETTLED = 1e-3, 1e-13
_MAX_ROUNDS = 2000
_THREADED_COORDINATES = 2**17  # with fewer, starting threads costs more than they save


@dataclass(frozen=True, eq=False)
class Clusters:
    """What `k_means` found.

    Attributes
    ----------
    assignments : ndarray, shape (n,)
        Each point's cluster, from 0 to k − 1.
    centers : ndarray, shape (k, ambient_dim)
    inertia : float
        The sum of squared distances from the points to their centres.
    """

    assignments: IntArray
    centers: FloatArray
    inertia: float

    def __repr__(self) -> str:
        sizes = np.array2string(np.bincount(self.assignments), separator=", ", threshold=12)
        return f"Clusters(sizes={sizes}, inertia={self.inertia:.6g})"


def _spread_seeds(
    backend: Backend, embedding: Embedding, k: int, rng: np.random.Generator
) -> FloatArray:
    """Choose centres by greedy k-means++: the best of a few draws, weighted by squared distance."""
    points = embedding.points
    chosen: list[int] = []
    nearest, odds = np.full(len(points), np.inf), np.ones(len(points))
    for _ in range(k):
        if not odds.any():
            raise ValueError(f"k is {k:,}, but there are only {len(chosen):,} distinct points")
        draws = rng.choice(len(points), 2 + int(math.log(k)), p=odds / odds.sum())
        rows = np.empty((len(draws), len(points)))
        pairwise_distances(backend, embedding.space.layout, L2, points[draws], points, rows)
        outcomes = np.minimum(rows**2, nearest)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(draws[best])
        nearest = odds = outcomes[best]
    return points[chosen]


def _moved_centers(
    backend: Backend, embedding: Embedding, assignments: IntArray, centers: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Give the next centres, and each point's squared distance from its present one."""
    layout, points = embedding.space.layout, embedding.points
    moved, errors = centers.copy(), np.empty(len(points))
    sizes = np.bincount(assignments, minlength=len(centers))
    order = assignments.astype(np.min_scalar_type(len(centers))).argsort(kind="stable")
    members = np.split(order, np.cumsum(sizes)[:-1])

    def step(cluster: int) -> None:
        zeros = np.zeros((4, centers.shape[1], WIDTH))
        step_center(layout, points, members[cluster], moved[cluster], zeros, errors)

    backend.map(step, np.flatnonzero(sizes).tolist())
    if not sizes.all():  # an emptied cluster takes the point that is worst served
        moved[sizes == 0] = points[np.argsort(-errors)[: (sizes == 0).sum()]]
    return moved, errors


def _lloyd(
    backend: Backend, embedding: Embedding, centers: FloatArray, tolerance: float, bar: tqdm
) -> Clusters:
    """Alternate between assigning points and moving each centre one step towards its mean.

    As in Hamerly's algorithm, a point is looked at again only once the centres have moved far
    enough that another could be its nearest.
    """
    space, points, before = embedding.space, embedding.points, math.inf
    assignments, doubtful = np.empty(len(points), np.int64), np.arange(len(points))
    clearances = np.empty(len(points))  # no centre but a point's own is nearer than this
    for _ in range(_MAX_ROUNDS):
        rows, distances = search(backend, space.layout, "l2", points[doubtful], centers, 2)
        assignments[doubtful], clearances[doubtful] = rows[:, 0], distances[:, 1]
        moved, errors = _moved_centers(backend, embedding, assignments, centers)
        clusters = Clusters(assignments, centers, float(errors.sum()))
        bar.update()
        if before - clusters.inertia <= tolerance * clusters.inertia:
            return clusters
        drifts = space.distance(centers, moved)
        clearances -= drifts.max()
        doubtful = np.flatnonzero(np.sqrt(errors) + drifts[assignments] >= clearances)
        before, centers = clusters.inertia, moved
    warn(f"k-means has not converged in {_MAX_ROUNDS:,} rounds; these are the last clusters found")
    return clusters


def k_means(
    embedding: Embedding,
    k: int,
    *,
    restarts: int = 5,
    seed: Seed = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Clusters:
    """Group the points around ``k`` centres, each the Karcher mean of its cluster.

    Distances are Riemannian (ℓ2) whatever the embedding's metric, since those define the mean.

    Parameters
    ----------
    embedding : Embedding
    k : int
    restarts : int
        How many k-means++ starts to try. The best is run to convergence.
    seed : int or Generator, optional
    threads : int, optional
    progress : bool, optional
        By default terminals and notebooks count the rounds, once they have taken a second.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [1], [10], [11]])
    >>> mc.statistics.k_means(line, 2, seed=0)
    Clusters(sizes=[2, 2], inertia=1)
    """
    check_embedding(embedding)
    backend, rng = select_backend("cpu", threads), np.random.default_rng(seed)
    if check_count("k", k) > len(embedding):
        raise ValueError(f"k is {k:,}, but there are only {len(embedding):,} points")
    if embedding.points.size < _THREADED_COORDINATES:
        backend = Backend("cpu", 1)
    with progress_bar(0, "k-means", " rounds", progress) as bar:
        trials = (
            _lloyd(backend, embedding, _spread_seeds(backend, embedding, k, rng), _ROUGH, bar)
            for _ in range(check_count("restarts", restarts))
        )
        best = min(trials, key=lambda clusters: clusters.inertia)
        centers = _lloyd(backend, embedding, best.centers, _SETTLED, bar).centers
    rows, distances = search(backend, embedding.space.layout, "l2", embedding.points, centers, 1)
    return Clusters(rows[:, 0], centers, float((distances**2).sum()))
