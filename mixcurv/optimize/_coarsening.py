"""Coarser versions of a graph, in which each node stands for a cell of closely linked ones."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mixcurv._types import FloatArray, IntArray


def _joined(links: csr_array, cells: IntArray) -> csr_array:
    """Sum the links between cells, and drop those within one."""
    arcs, count = links.tocoo(), cells.max() + 1
    tails, heads = cells[arcs.row], cells[arcs.col]
    apart = tails != heads
    return csr_array((arcs.data[apart], (tails[apart], heads[apart])), (count, count))


def _pair_up(
    links: csr_array, sizes: FloatArray, most: float, rng: np.random.Generator
) -> IntArray:
    """Join each node to the one that it is most tightly bound to, for their sizes."""
    count, nodes = links.shape[0], np.flatnonzero(np.diff(links.indptr))
    # Among equals all would pick the first, and run together in chains.
    bonds = links.data / (sizes * rng.uniform(1, 1.01, count))[links.indices]
    tightest = np.zeros(count, bonds.dtype)
    tightest[nodes] = np.maximum.reduceat(bonds, links.indptr[nodes])
    best = np.flatnonzero(bonds == tightest.repeat(np.diff(links.indptr)))
    best = best[np.searchsorted(best, links.indptr[nodes])][sizes[nodes] < most]
    picks = csr_array(
        (np.ones(len(best), bool), (nodes[sizes[nodes] < most], links.indices[best])), links.shape
    )
    return connected_components(picks, directed=False)[1]


def coarsen(links: csr_array, count: int, rng: np.random.Generator) -> tuple[IntArray, csr_array]:
    """Group the nodes of symmetric links in about ``count`` cells or fewer, if they can be.

    Give each node's cell, and the links between the cells.
    """
    cells, most = np.arange(links.shape[0], dtype=np.int32), links.shape[0] / count
    while links.shape[0] > 1.5 * count and links.nnz:
        groups = _pair_up(links, np.bincount(cells).astype(np.float32), most, rng)
        if groups.max() + 1 > 0.9 * links.shape[0]:
            break
        cells, links = groups[cells], _joined(links, groups)
    return cells, links
