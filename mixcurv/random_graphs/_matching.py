"""Umeyama's approximate graph matching, and the auction that rounds it to a permutation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from mixcurv._checks import as_floats, require_memory
from mixcurv._kernels.cpu.random_graphs import UNASSIGNED, place_bids
from mixcurv._kernels.lanes import WIDTH
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike

MAX_MATCH_NODES = 20_000
_EPSILONS = 5.0 ** -np.arange(2, 15)  # of the scores' range: from 0.04 down to under 1e-9
_SCORES_PER_CALL = 2**27  # between looks for Ctrl-C


def auction(scores: ArrayLike) -> IntArray:
    """Give the permutation ``p`` that maximises the sum of ``scores[i, p[i]]``.

    This is Bertsekas's auction with ε-scaling. For n rows the sum is within 2·10⁻¹⁰ n times the
    scores' range of the best; integer scores of a range under 5·10⁹ / n get the best exactly.

    Parameters
    ----------
    scores : array_like, shape (n, n)
        Finite.

    Examples
    --------
    >>> mc.random_graphs.auction([[1, 5, 0], [2, 4, 0], [0, 0, 1]])
    array([1, 0, 2])
    """
    given = as_floats("scores", scores)
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise ValueError(f"scores must be a square matrix, not of shape {given.shape}")
    n_rows = len(given)
    if n_rows < 2:
        return np.arange(n_rows)
    require_memory(8.0 * given.size, f"an auction of {n_rows:,} rows", "solve a smaller one")
    # In [−1, 0], rounding can never swallow the least ε. Halves cannot overflow.
    padded = np.full((n_rows, -(-n_rows // WIDTH) * WIDTH), -np.inf)
    scaled = np.multiply(given, 0.5, out=padded[:, :n_rows])
    scaled -= scaled.max(axis=1, keepdims=True)
    scaled /= -scaled.min() or 1.0
    prices, max_bids = np.zeros(padded.shape[1]), _SCORES_PER_CALL // n_rows
    for epsilon in _EPSILONS:
        owners, waiting, n_waiting = np.full(n_rows, UNASSIGNED), np.arange(n_rows), n_rows
        while n_waiting:
            n_waiting = place_bids(padded, prices, owners, waiting, n_waiting, epsilon, max_bids)
    return np.argsort(owners)


def match(data: GraphLike, other: GraphLike) -> IntArray:
    """Pair the nodes of two graphs so that their matrices A and B look alike (Umeyama 1988).

    With eigenvectors U and V in the order of their eigenvalues, this is the `auction` of the
    scores ``abs(U) @ abs(V).T``. It finds a relabelled copy exactly when no eigenvalue repeats, as
    with random weights, and is otherwise a heuristic. Time is cubic in the number of nodes.

    Parameters
    ----------
    data, other : graph or distance matrix
        With equally many nodes, up to 20,000. The matrices hold the edges' lengths.

    Returns
    -------
    ndarray
        The row ``p[i]`` of ``other`` for each row ``i`` of ``data``: A resembles ``B[p][:, p]``.

    Examples
    --------
    >>> a = np.array([[0, 2, 3], [2, 0, 4], [3, 4, 0]])
    >>> b = a[[2, 0, 1]][:, [2, 0, 1]]
    >>> mc.random_graphs.match(a, b)
    array([1, 2, 0])
    """
    first, second = as_graph(data), as_graph(other)
    if first.n_nodes != second.n_nodes:
        raise ValueError(
            f"the graphs must have equally many nodes, not {first.n_nodes:,} and {second.n_nodes:,}"
        )
    if first.n_nodes > MAX_MATCH_NODES:
        raise ValueError(f"{first.n_nodes:,} nodes are past the limit of {MAX_MATCH_NODES:,}")
    require_memory(48.0 * first.n_nodes**2, f"matching {first.n_nodes:,} nodes", "use fewer")
    left, right = _eigenvector_sizes(first), _eigenvector_sizes(second)
    return auction(_interruptibly(lambda: left @ right.T))


def _eigenvector_sizes(graph: Graph) -> FloatArray:
    matrix = graph.distances() if graph.adjacency is None else graph.adjacency.toarray()
    finite = as_floats("a matrix to match", matrix)
    return _interruptibly(lambda: np.abs(np.linalg.eigh(finite).eigenvectors))


def _interruptibly(work: Callable[[], FloatArray]) -> FloatArray:
    """Wait for LAPACK from another thread, since it never looks for Ctrl-C."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result()
    finally:
        pool.shutdown(wait=False)
