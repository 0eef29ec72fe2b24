"""Gromov's δ: how far a metric is from a tree's."""

from dataclasses import dataclass

import numpy as np

from mixcurv._checks import check_count
from mixcurv._kernels.backend import select_backend, spans
from mixcurv._types import FloatArray, IntArray, Label, Seed
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike

_POOL = 512  # nodes that the quadruples are drawn from; each costs a search of the graph
_CLIMBERS = 16  # of the worst quadruples, which are then made worse
_ROUNDS = 3  # of moving each corner in turn; later ones seldom gain
_BATCH = 2**20
_SEARCHES = 64


@dataclass(frozen=True)
class Hyperbolicity:
    """What `gromov_delta` found, in the data's units.

    Attributes
    ----------
    lower_bound : float
        The largest δ of any four nodes that were tried. The graph's δ is at least this.
    witness : tuple
        The labels of those four nodes.
    mean : float
        The mean δ of four random nodes.
    diameter : float
        The longest distance seen, also a lower bound. No δ exceeds half the true diameter.
    samples : int
    """

    lower_bound: float
    witness: tuple[Label, ...]
    mean: float
    diameter: float
    samples: int

    def __repr__(self) -> str:
        return (
            f"Hyperbolicity(delta >= {self.lower_bound:.4g}, mean={self.mean:.3g}, "
            f"diameter >= {self.diameter:.4g}, from {self.samples:,} samples)"
        )


def gromov_delta(
    data: GraphLike, samples: int = 1_000_000, *, seed: Seed = 0, threads: int | None = None
) -> Hyperbolicity:
    """Bound Gromov's δ-hyperbolicity from below, by sampling the largest component.

    Four nodes pair off in three ways. Their δ is half the gap between the two largest sums of
    distances, which is 0 in a tree, and a graph's δ is the largest of all. Quadruples are drawn
    among 512 random nodes; the worst few then move a corner at a time to the worst node of all.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    samples : int
    seed : int or Generator
    threads : int, optional

    Examples
    --------
    >>> mc.curvature.gromov_delta(mc.graphs.cycle(40)).lower_bound
    10.0
    """
    check_count("samples", samples)
    threads, rng = select_backend("cpu", threads).threads, np.random.default_rng(seed)
    graph = as_graph(as_graph(data), largest_component=True)
    if graph.n_nodes < 4:
        raise ValueError(f"δ needs four connected nodes, and there are only {graph.n_nodes}")
    pool = rng.permutation(graph.n_nodes)[:_POOL]
    parts = spans(len(pool), _SEARCHES)
    among = np.vstack([graph.distance_rows(pool[part], threads=threads)[:, pool] for part in parts])
    total, worst = 0.0, np.empty((4, 0), np.int64)
    for part in spans(samples, _BATCH):
        size = part.stop - part.start
        w, x, y, z = drawn = np.hstack([_draw_quadruples(rng, len(pool), size), worst])
        deltas = _delta(
            among[w, x] + among[y, z], among[w, y] + among[x, z], among[w, z] + among[x, y]
        )
        total += deltas[:size].sum()
        worst = drawn[:, np.argsort(deltas, kind="stable")[-_CLIMBERS:]]
    bound, witness = _climb(graph, pool[worst], threads)
    outlier = _finite(graph.distance_rows(pool[:1])).argmax()
    diameter = float(
        max(_finite(among).max(), _finite(graph.distance_rows(np.array([outlier]))).max())
    )
    labels = tuple(graph.labels[row] for row in witness)
    return Hyperbolicity(bound, labels, float(total / samples), diameter, samples)


def _draw_quadruples(rng: np.random.Generator, n_nodes: int, count: int) -> IntArray:
    """Draw columns of four different numbers below ``n_nodes``."""
    drawn = rng.integers(n_nodes - np.arange(4)[:, None], size=(4, count))
    for earlier in (2, 1, 0):
        drawn[earlier + 1 :] += drawn[earlier + 1 :] >= drawn[earlier]
    return drawn


def _finite(values: FloatArray) -> FloatArray:
    """Count as 0 whatever involves a distance that a matrix lacks."""
    return np.where(values < np.inf, values, 0.0)


def _delta(first: FloatArray, second: FloatArray, third: FloatArray) -> FloatArray:
    low, high = np.minimum(first, second), np.maximum(first, second)
    with np.errstate(invalid="ignore"):
        return _finite(np.abs(high - np.maximum(low, third)) / 2)


def _climb(graph: Graph, corners: IntArray, threads: int) -> tuple[float, IntArray]:
    """Give the largest δ reached, and its corners."""
    climbers = np.arange(corners.shape[1])
    x, y, z = corners[1:]
    to_x, to_y, to_z = (graph.distance_rows(nodes, threads=threads) for nodes in (x, y, z))
    for _ in range(4 * _ROUNDS):
        deltas = _delta(
            to_x + to_y[climbers, z, None],
            to_y + to_x[climbers, z, None],
            to_z + to_x[climbers, y, None],
        )
        deltas[climbers, [x, y, z]] = -1
        corners = np.array([x, y, z, deltas.argmax(axis=1)])
        x, y, z = corners[1:]
        to_x, to_y, to_z = to_y, to_z, graph.distance_rows(z, threads=threads)
    return float(deltas.max()), corners[:, deltas.max(axis=1).argmax()]
