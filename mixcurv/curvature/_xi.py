"""The discrete sectional curvature ξ of Gu et al. (2019), section 3.2."""

import numpy as np

from mixcurv._checks import check_count, require_memory
from mixcurv._kernels import curvature
from mixcurv._kernels.backend import select_backend, spans
from mixcurv._types import Device, FloatArray, IntArray, Label, Seed
from mixcurv.curvature._wedges import Wedges
from mixcurv.graphs import as_graph
from mixcurv.graphs._convert import GraphLike

# Every distinct reference costs a search of the whole graph, so large graphs share a pool of them.
_UNPOOLED_NODES = 10_000
_POOL = 1024
_BATCH = 2**20  # samples at a time, which bounds the memory and the wait for Ctrl-C


def triangle_xi(data: GraphLike, m: Label, b: Label, c: Label, a: Label | None = None) -> float:
    """Give ξ(m; b, c; a): how much longer the median from ``a`` is than it would be in the plane.

    Where ``m`` is as far from ``b`` as from ``c``, this is Gu et al.'s equation (3), scaled:

        ξ = [d(a, m)² + d(b, c)²/4 − (d(a, b)² + d(a, c)²)/2] / (2 d(a, m))

    Elsewhere Stewart's theorem takes the place of the parallelogram law, so that a path has ξ = 0
    whatever its edges' lengths. ξ has the units of length.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    m, b, c : labels
        A node, and two others that are usually its neighbours.
    a : label, optional
        The opposite corner. Left out, ξ is averaged over the other nodes that ``m`` can reach.

    Examples
    --------
    >>> mc.curvature.triangle_xi(mc.graphs.cycle(8), 0, 1, 7, a=4)
    1.0
    >>> mc.curvature.triangle_xi(mc.graphs.tree(branching=3, depth=1), 0, 1, 2, a=3)
    -1.0
    """
    graph = as_graph(data)
    corners = graph.index.rows([m, b, c])
    to_m, to_b, to_c = graph.distance_rows(corners)
    sides = np.array([to_m[corners[1]], to_m[corners[2]], to_b[corners[2]]])
    if not ((sides > 0) & (sides < np.inf)).all():
        raise ValueError(f"{m!r}, {b!r} and {c!r} must be three different, connected points")
    references = np.flatnonzero((to_m > 0) & (to_m < np.inf))
    if a is not None:
        references = references[references == graph.index[a]]
        if not len(references):
            raise ValueError(f"a must be a different point from m = {m!r}, and connected to it")
    return float(np.mean(curvature.xi(*np.array([to_m, to_b, to_c])[:, references], *sides)))


def sample_xi(
    data: GraphLike,
    samples: int = 100_000,
    *,
    neighbors: int | None = None,
    seed: Seed = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> FloatArray:
    """Sample the graph's discrete sectional curvature (Gu et al. 2019, Algorithm 3).

    A sample is `triangle_xi` of a random node m, two different neighbours, and another node of
    m's component. It is negative where the graph branches, zero along paths and positive around
    cycles. Above 10,000 nodes the samples share about 1,024 choices of that last node, so they
    have the right distribution but are not independent.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    samples : int
    neighbors : int, optional
        In place of its edges, take as a node's neighbours this many nearest nodes, less those that
        lie directly behind a nearer one. The default for a distance matrix is 10.
    seed : int or Generator, optional
    device : {"cpu", "cuda", "auto"}
        Where ξ is computed. Shortest paths are always found on the CPU.
    threads : int, optional
    progress : bool, optional
        Whether to show a bar. By default, long jobs show one in terminals and notebooks.

    Returns
    -------
    ndarray, shape (samples,)
        In the data's units of length.

    Examples
    --------
    >>> np.unique(mc.sample_xi(mc.graphs.tree(), 1000, seed=0))
    array([-1.,  0.])
    """
    check_samples(samples)
    wedges = Wedges(select_backend(device, threads), as_graph(data), neighbors)
    return draw_xi(wedges, samples, np.random.default_rng(seed), progress)


def node_xi(
    data: GraphLike,
    samples: int | None = None,
    *,
    neighbors: int | None = None,
    seed: Seed = 0,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> FloatArray:
    """Give each node's mean ξ, over all pairs of its neighbours and all other nodes.

    The exact means take time in proportion to nodes × edges, and no n × n array.

    Parameters
    ----------
    data : Graph, path, networkx graph, sparse matrix, array or DataFrame
    samples : int, optional
        Estimate each node's mean from this many samples. The default is to be exact.
    neighbors, seed, device, threads, progress
        As in `sample_xi`.

    Returns
    -------
    ndarray, shape (n,)
        In the order of the labels, with NaN for nodes of fewer than two neighbours.

    Examples
    --------
    >>> mc.curvature.node_xi(mc.graphs.tree(branching=5, depth=1)).round(6)
    array([-0.6,  nan,  nan,  nan,  nan,  nan])
    """
    wedges = Wedges(select_backend(device, threads), as_graph(data), neighbors)
    if samples is None:
        return _exact_means(wedges, progress)[wedges.rows]
    centers, rng = np.flatnonzero(wedges.degrees > 1), np.random.default_rng(seed)
    check_samples(check_count("samples", samples) * len(centers))
    means = np.full(wedges.graph.n_nodes, np.nan)
    for part in spans(len(centers), _BATCH // samples):
        values = _xi_at(wedges, centers[part].repeat(samples), rng, progress)
        means[centers[part]] = values.reshape(-1, samples).mean(axis=1)
    return means[wedges.rows]


def graph_xi(
    data: GraphLike,
    *,
    neighbors: int | None = None,
    device: Device = "cpu",
    threads: int | None = None,
    progress: bool | None = None,
) -> float:
    """Give the exact mean of the distribution that `sample_xi` draws from, with its options.

    Examples
    --------
    >>> round(mc.curvature.graph_xi(mc.graphs.cycle(9)), 6)  # 9/64
    0.140625
    """
    wedges = Wedges(select_backend(device, threads), as_graph(data), neighbors)
    return float(np.average(np.nan_to_num(_exact_means(wedges, progress)), weights=wedges.weights))


def check_samples(samples: int) -> None:
    require_memory(16.0 * check_count("samples", samples), f"{samples:,} samples", "draw fewer")


def draw_xi(
    wedges: Wedges, samples: int, rng: np.random.Generator, progress: bool | None
) -> FloatArray:
    out = np.empty(samples)
    for part in spans(samples, _BATCH):
        out[part] = _xi_at(wedges, wedges.draw_centers(rng, len(out[part])), rng, progress)
    return out


def _xi_at(
    wedges: Wedges, centers: IntArray, rng: np.random.Generator, progress: bool | None
) -> FloatArray:
    """Draw one sample at each centre, searching once from each distinct reference."""
    pool = _POOL if wedges.graph.n_nodes > _UNPOOLED_NODES else None
    references = wedges.draw_references(rng, centers, pool)
    order = np.argsort(references.astype(np.min_scalar_type(references.max())), kind="stable")
    references, m = references[order], centers[order]
    b, c = wedges.draw_ends(rng, m)
    sides = wedges.distances(np.concatenate([b, c, b]), np.concatenate([m, m, c])).reshape(3, -1)
    kernels, out = wedges.backend.kernels("curvature"), np.empty(len(centers))
    for block, rows in wedges.row_blocks(np.flatnonzero(np.bincount(references)), progress):
        part = slice(*np.searchsorted(references, [block[0], block[-1] + 1]))
        corners = np.column_stack([block.searchsorted(references[part]), m[part], b[part], c[part]])
        out[order[part]] = kernels.triangle_values(rows, corners, sides[:, part].T.copy())
    return out


def _exact_means(wedges: Wedges, progress: bool | None) -> FloatArray:
    adjacency, degrees, components = (
        wedges.adjacency,
        wedges.degrees,
        wedges.graph.source.components,
    )
    nodes = np.arange(len(degrees))
    totals = wedges.backend.kernels("curvature").node_totals(
        wedges.backend,
        adjacency.indptr.astype(np.int64),
        adjacency.indices.astype(np.int32),
        wedges.distances(nodes.repeat(degrees), adjacency.indices),
        wedges.row_blocks(nodes, progress),
    )
    sides, chords, reciprocals = totals.T
    counts = degrees * (degrees - 1.0) * (np.bincount(components)[components] - 1)
    return (sides + chords * reciprocals) / np.where(counts > 0, counts, np.nan)
