"""k-means with Karcher means."""

import math
from dataclasses import dataclass

import numpy as np
from tqdm.std import tqdm

from mixcurv._checks import check_count, warn
from mixcurv._embedding import Embedding, check_embedding
from mixcurv._kernels.backend import Backend, select_backend
from mixcurv._kernels.cpu.neighbors import step_center
from mixcurv._progress import progress_bar
from mixcurv._types import FloatArray, IntArray, Seed
from mixcurv.statistics._neighbors import search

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
        rows = embedding.space.pairwise_distances(points[draws], points, threads=backend.threads)
        outcomes = np.minimum(rows**2, nearest)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(draws[best])
        nearest = odds = outcomes[best]
    return points[chosen]


def _moved_centers(backend: Backend, embedding: Embedding, clusters: Clusters) -> FloatArray:
    centers, layout = clusters.centers.copy(), embedding.space._layout
    sizes = np.bincount(clusters.assignments, minlength=len(centers))
    members = np.split(np.argsort(clusters.assignments, kind="stable"), np.cumsum(sizes)[:-1])

    def step(cluster: int) -> None:
        scratch = np.empty((3, centers.shape[1]))
        step_center(layout, embedding.points, members[cluster], centers[cluster], scratch)

    backend.map(step, np.flatnonzero(sizes).tolist())
    if not sizes.all():  # an emptied cluster takes the point that is worst served
        errors = embedding.space.distance(embedding.points, centers[clusters.assignments])
        centers[sizes == 0] = embedding.points[np.argsort(-errors)[: (sizes == 0).sum()]]
    return centers


def _lloyd(
    backend: Backend, embedding: Embedding, centers: FloatArray, tolerance: float, bar: tqdm
) -> Clusters:
    """Alternate between assigning points and moving each centre one step towards its mean."""
    before = math.inf
    for _ in range(_MAX_ROUNDS):
        rows, distances = search(
            backend, embedding.space._layout, "l2", embedding.points, centers, 1
        )
        clusters = Clusters(rows[:, 0], centers, float((distances**2).sum()))
        bar.update()
        if before - clusters.inertia <= tolerance * clusters.inertia:
            return clusters
        before, centers = clusters.inertia, _moved_centers(backend, embedding, clusters)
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
        return _lloyd(backend, embedding, best.centers, _SETTLED, bar)
