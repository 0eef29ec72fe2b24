"""A picture: t-SNE's loss, with a normaliser for each node, and a little stress."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from mixcurv._embedding import Embedding
from mixcurv._kernels.losses import Map
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._metrics import neighbor_precision
from mixcurv._types import FloatArray, IntArray
from mixcurv.graphs import Graph
from mixcurv.graphs._graph import neighbor_count
from mixcurv.models import Normalizers
from mixcurv.optimize._coordinates import factor_columns, lengths
from mixcurv.optimize._diagnostics import other_units
from mixcurv.optimize._init import displaced
from mixcurv.optimize._loss import DistanceLoss, Sizes
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.likelihood import Likelihood, coarseness

_NORMALIZER_START = 15.0  # about what the kernel sums to, round a node
_LOOSE = 4.0  # a map's distances are the data's only within a factor of about twice this
_GOLDEN_ANGLE, _LONE_MOBILITY = math.pi * (3 - math.sqrt(5)), 0.05


class Picture(Likelihood):
    """Its curvature is not learned, since it would grow until every point lay on the rim."""

    model = Normalizers
    takes_neighbors = True
    usual_steps = 800
    radii = 0.5, 1.2, 0.35  # the map fills a Poincaré disk, the front of a globe, or a circle

    def signature(self, dim: int | None) -> str:
        return f"H{dim or 2}"

    def search_dim(self, graph: Graph) -> int:
        return 2

    def rate_share(self, n_nodes: int) -> float:
        return coarseness(n_nodes) ** -0.7 / 3

    def pairs(self, listing: Listing) -> Neighborhoods:
        """Link each node to its neighbours, more strongly to the nearer ones."""
        graph = listing.graph
        if (k := neighbor_count(graph, listing.neighbors)) is None:
            arcs = graph.adjacency.tocoo()
            tails, heads, distances = arcs.row, arcs.col, arcs.data
        else:
            tails, heads, distances, _ = graph.source.near_arcs(listing.backend, k)
        links = csr_array((affinities(tails, distances), (tails, heads)), (graph.n_nodes,) * 2)
        ones = np.ones(graph.n_nodes)
        return Neighborhoods.of(links, _NORMALIZER_START * ones, ones)

    def term(self, progress: FloatArray, sizes: Sizes) -> Map:
        """Gather neighbours for half the fit, and only then let the normalisers go."""
        coarse = coarseness(sizes.n_nodes)
        return Map(
            attraction=sizes.listed_weight,
            repulsion=sizes.stranger_weight,
            exaggeration=np.interp(progress, (0, 0.5), (16, 1)),
            # Narrow enough that all nodes have room.
            inverse_area=(sizes.n_nodes / coarse) ** (2 / np.clip(sizes.dim, 2, 4)),
            threshold_rate=0.03 * (progress > 0.5) * (1 - progress) / coarse,
        )

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        start = super().spread(targets, settings, landmarks)
        return _surround_largest(targets.graph, start) if targets.components else start

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Normalizers:
        return Normalizers(thresholds)

    def check_growth(self, old: Embedding, grown: Graph, placed: Embedding) -> str | None:
        return super().check_growth(old, grown, placed) or other_units(old, grown, placed, _LOOSE)

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        threads = targets.backend.threads
        return 1 - neighbor_precision(result(), targets.graph, targets.neighbors, threads)


def affinities(tails: IntArray, distances: FloatArray) -> FloatArray:
    """Share each tail's attention among its arcs, by how much longer they are than its shortest."""
    shortest = np.full(tails.max(initial=0) + 1, np.inf)
    np.minimum.at(shortest, tails, distances)
    excess = distances - shortest[tails]
    typical = np.bincount(tails, excess)[tails] / np.bincount(tails)[tails]
    shares = np.exp(-excess / np.maximum(typical, 1e-6 * shortest[tails] + 1e-300))
    return shares / np.bincount(tails, shares)[tails]


def _surround_largest(graph: Graph, start: Start) -> Start:
    """Set components round the largest as a sunflower does its seeds, at an equal area a node."""
    sizes = np.bincount(graph.source.components)
    order = np.argsort(-sizes, kind="stable")
    areas, ranks = sizes[order] / sizes.max(), np.argsort(order)[graph.source.components]
    rings = (np.sqrt(areas.cumsum() - areas) + np.sqrt(areas))[ranks] * (ranks > 0)
    factor = int(np.argmax([factor.dim for factor in start.space.factors]))
    (kind, columns), radius = list(factor_columns(start.plan))[factor], start.radii[factor]
    if kind != FLAT:
        rings = 2 * radius * (np.arcsinh if kind == HYPERBOLIC else np.arctan)(rings / radius / 2)
    shifts, angles = np.zeros_like(start.positions), _GOLDEN_ANGLE * ranks
    plane = shifts[:, columns][:, int(kind == SPHERICAL) :][:, :2]
    plane[:] = (rings * [np.cos(angles), np.sin(angles)]).T[:, : plane.shape[1]]
    if kind == HYPERBOLIC:  # there a shape stays whole only if the shift is made first
        positions = start.positions.copy()
        own, shift = positions[:, columns], shifts[:, columns]
        center = shift * np.tanh(lengths(shift) / radius / 2) / lengths(shift)
        shift[:] = own * 2 * radius * np.arctanh(lengths(own)) / lengths(own)
        own[:], start = center, replace(start, positions=positions)
    # Nothing pulls on a lone node, so at the full rate it would flee the picture.
    mobility = np.where(sizes[graph.source.components] > 1, 1, _LONE_MOBILITY)
    return replace(displaced(start, shifts), mobility=mobility)


OBJECTIVES = [Picture("map", DistanceLoss(power=2, weight=10.0, nearest=1.0))]
