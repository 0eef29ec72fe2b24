"""Drawing a random hyperbolic graph without looking at every pair."""

import math

import numpy as np
from scipy.sparse import csr_array

from mixcurv._checks import check_count, check_positive, check_up_to, require_memory
from mixcurv._embedding import Embedding
from mixcurv._kernels.cpu.random_graphs import Disk, later_neighbors
from mixcurv._types import FloatArray, Seed
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._sources import Edges
from mixcurv.random_graphs._model import (
    MAX_ALPHA,
    expected_degree,
    radius_for_degree,
    radius_quantiles,
)

_RING_WIDTH = 1.0  # narrower rings test fewer pairs, but take more searches
_BLOCK = 2**18  # nodes, and neighbours, between looks for Ctrl-C
_BYTES_PER_NODE, _BYTES_PER_ARC = 120.0, 24.0


class HyperbolicGraph(Graph):
    """A `Graph` that `hyperbolic` drew, with the points that it came from.

    Attributes
    ----------
    radii, angles : ndarray
        Each node's distance from the centre, and its angle in [0, 2π).
    radius, alpha : float
        The model's parameters.
    """

    def __init__(
        self,
        adjacency: csr_array,
        radii: FloatArray,
        angles: FloatArray,
        radius: float,
        alpha: float,
    ) -> None:
        super().__init__(list(range(len(radii))), Edges(adjacency))
        self.radii, self.angles, self.radius, self.alpha = radii, angles, radius, alpha

    def to_embedding(self) -> Embedding:
        """Give the nodes as points of H2, with curvature −1."""
        sinh = np.sinh(self.radii)
        columns = np.cosh(self.radii), sinh * np.cos(self.angles), sinh * np.sin(self.angles)
        return Embedding(Space("H2"), np.column_stack(columns), self.labels)


def hyperbolic(
    n_nodes: int,
    *,
    radius: float | None = None,
    mean_degree: float | None = None,
    alpha: float = 0.75,
    seed: Seed = None,
) -> HyperbolicGraph:
    """Scatter points in a hyperbolic disk, and link those no further apart than its radius.

    This is the model of Krioukov et al. 2010: angles are uniform, and radii have a density in
    proportion to sinh αr. The time taken is close to linear in the nodes and edges. The graph need
    not be connected.

    Parameters
    ----------
    n_nodes : int
    radius, mean_degree : float
        Give one: the disk's radius, up to 60, or the expected mean degree that sets it.
    alpha : float
        Up to 10. At 1 the points are uniform; for α ≥ ½ degrees follow a power law of exponent
        2α + 1.
    seed : int or numpy.random.Generator, optional

    Returns
    -------
    HyperbolicGraph
        Nodes are numbered ring by ring from the centre, and by angle within a ring.

    Examples
    --------
    >>> graph = mc.random_graphs.hyperbolic(1000, mean_degree=30.8, seed=0)
    >>> graph.n_nodes, round(graph.radius, 1), graph.radii.shape
    (1000, 10.0, (1000,))
    """
    n_nodes, alpha = check_count("n_nodes", n_nodes), check_up_to("alpha", alpha, MAX_ALPHA)
    if (radius is None) == (mean_degree is None):
        raise ValueError("give exactly one of radius and mean_degree")
    if radius is None:
        radius = radius_for_degree(n_nodes, check_positive("mean_degree", mean_degree), alpha)
    degree = expected_degree(n_nodes, radius, alpha)
    require_memory(
        n_nodes * (_BYTES_PER_NODE + _BYTES_PER_ARC * degree),
        f"{n_nodes:,} nodes of mean degree {degree:,.0f}",
        "use fewer nodes, a larger radius or a lower mean_degree",
    )
    disk = _scatter(n_nodes, float(radius), alpha, np.random.default_rng(seed))
    return HyperbolicGraph(_link(disk), disk.radii, disk.angles, disk.radius, alpha)


def _scatter(n_nodes: int, radius: float, alpha: float, rng: np.random.Generator) -> Disk:
    radii = np.minimum(radius_quantiles(rng.random(n_nodes), radius, alpha), radius)
    angles = np.sort(rng.uniform(0, math.tau, n_nodes))
    rings = -((radius - radii) / _RING_WIDTH).astype(np.int8)  # counted from the crowded rim
    order = np.argsort(rings, kind="stable")
    radii, angles = radii[order], angles[order]
    starts = np.flatnonzero(np.diff(rings[order], prepend=1))
    innermost = np.minimum.reduceat(radii, starts)
    return Disk(radii, np.sinh(radii), angles, np.append(starts, n_nodes), innermost, radius)


def _link(disk: Disk) -> csr_array:
    n_nodes = len(disk.radii)
    buffer, offsets = np.empty(n_nodes + _BLOCK, np.int32), np.zeros(n_nodes + 1, np.int64)
    node, found = 0, []
    while node < n_nodes:
        node, count = later_neighbors(disk, node, min(node + _BLOCK, n_nodes), buffer, offsets[1:])
        found.append(buffer[:count].copy())
    heads = np.concatenate(found)
    if 2 * len(heads) > np.iinfo(np.int32).max:
        raise ValueError(f"{len(heads):,} edges are past the limit of 2^30")
    upper = csr_array(
        (np.ones(len(heads), bool), heads, offsets.cumsum(dtype=np.int32)), (n_nodes, n_nodes)
    )
    links = upper + upper.T
    return csr_array((np.ones(links.nnz), links.indices, links.indptr), links.shape)
