"""A picture: t-SNE's loss, with a normaliser for each node, and a little stress."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend
from mixcurv._kernels.losses import Map
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC, SPHERICAL
from mixcurv._metrics import neighbor_precision
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._graph import neighbor_count
from mixcurv.graphs._sources import Edges, Rows, symmetric_adjacency
from mixcurv.graphs._sources.edges import edge_list
from mixcurv.graphs._sources.matrix import nearest_in_rows
from mixcurv.models import Normalizers
from mixcurv.optimize._coarsening import coarsen
from mixcurv.optimize._coordinates import factor_columns, lengths
from mixcurv.optimize._diagnostics import other_units
from mixcurv.optimize._driver import fit
from mixcurv.optimize._init import displaced
from mixcurv.optimize._likeness import likeness_ties
from mixcurv.optimize._loosening import loosened
from mixcurv.optimize._loss import DistanceLoss, Sampling, Sizes
from mixcurv.optimize._multistart import MultiStart, principal_coordinates
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods
from mixcurv.optimize._placing import densest_place
from mixcurv.optimize._settings import DEFAULT_RATES, Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.likelihood import Likelihood, coarseness

_COARSEST = 2000  # a graph of more nodes starts from a map of a coarser one
_SHRINKAGE, _SMOOTHINGS = 4, 2  # from one level to the next, and averages over neighbours after it
_STEPS, _REFINING_ROWS = 800, 128
_NORMALIZER_START = 15.0  # about what the kernel sums to, round a node
_FRAME = 2.5  # mean distances, past which any two nodes attract
_FLAT_LANDMARKS, _FLAT_RADIUS = 100, 10.0
_HUB_POWER = 0.8
_OUTLYING = 10  # times a partner's usual link
_LOOSE = 4.0  # a map's distances are the data's only within a factor of about twice this
_GOLDEN_ANGLE, _LONE_MOBILITY = math.pi * (3 - math.sqrt(5)), 0.05


class Refinement(NamedTuple):
    """The fit that follows a coarser map."""

    steps: int
    strangers: int
    rate: float  # in widths of the kernel
    tightness: float  # from 0 to 1: how much closer neighbours are drawn, the larger the graph
    flat_spread: float  # of near pairs' stretches in flat data; hops zigzag even on a grid


# A table's neighbours are only the nearest few of many, but each edge of a network counts.
TABLE, NETWORK = Refinement(150, 24, 0.6, 1.0, 1.3), Refinement(800, 64, 0.8, 0.0, 2.3)


class Picture(Likelihood):
    """Its curvature is not learned, since it would grow until every point lay on the rim."""

    model = Normalizers
    takes_neighbors = True
    radii = 0.5, 1.2, 0.35  # the map fills a Poincaré disk, the front of a globe, or a circle

    def __init__(self, name: str, distance: DistanceLoss, refinement: Refinement = NETWORK) -> None:
        super().__init__(name, distance)
        self.refinement = refinement

    def suited_to(self, graph: Graph) -> "Picture":
        is_table = graph.adjacency is None or isinstance(graph.source, Rows)
        return Picture(self.name, self.distance, TABLE if is_table else NETWORK)

    def working_graph(self, backend: Backend, graph: Graph) -> Graph:
        """Join nodes that are alike by edges, which are longer the weaker the tie."""
        if graph.features is None or not graph.n_edges:
            return graph
        tails, heads, strengths = edge_list(likeness_ties(backend, graph))
        alike = tails, heads, np.median(graph.adjacency.data) / np.sqrt(strengths)
        both: Any = map(np.concatenate, zip(edge_list(graph.adjacency), alike, strict=True))
        return Graph(graph.labels, Edges(symmetric_adjacency(graph.n_nodes, *both)))

    def signature(self, dim: int | None) -> str:
        return f"H{dim or 2}"

    def search_dim(self, graph: Graph) -> int:
        return 2

    def is_refined(self, n_nodes: int) -> bool:
        return n_nodes > _COARSEST

    def steps(self, n_nodes: int, largest: int) -> int:
        return self.refinement.steps if largest and self.is_refined(n_nodes) else _STEPS

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        usual = super().sampling(n_nodes, steps)
        if not self.is_refined(n_nodes):
            return usual
        return usual._replace(rows=_REFINING_ROWS, strangers=self.refinement.strangers)

    def rate_share(self, n_nodes: int) -> float:
        return coarseness(n_nodes) ** -0.7 / 3

    def cohesion(self, n_nodes: int) -> float:
        """Give the exaggeration at which a table's fit ends."""
        return coarseness(n_nodes) ** 0.55

    def links(self, listing: Listing) -> csr_array:
        """Link each node to its neighbours, more strongly to the nearer ones."""
        graph, count = listing.graph, listing.graph.n_nodes
        if (k := neighbor_count(graph, listing.neighbors)) is None:
            arcs = graph.adjacency.tocoo()
            tails, heads, distances = arcs.row, arcs.col, arcs.data
        else:
            tails, heads, distances, _ = graph.source.near_arcs(listing.backend, k)
        shares = _affinities(tails, distances, count) * _belonging(tails, heads, distances, count)
        if not self.refinement.tightness and len(tails):
            # In a large network, a hub that counted no more than a leaf would have its edges torn.
            emphasis = np.bincount(tails)[tails] ** min(
                math.log(coarseness(count)) / 1.5, _HUB_POWER
            )
            shares *= emphasis / np.average(emphasis, weights=shares)
        return csr_array((shares.astype(np.float32), (tails, heads)), (count, count))

    def pairs(self, listing: Listing) -> Neighborhoods:
        ones = np.ones(count := listing.graph.n_nodes)
        return Neighborhoods.of(self.links(listing), min(_NORMALIZER_START, count / 8) * ones, ones)

    def term(self, progress: FloatArray, sizes: Sizes) -> Map:
        """Gather neighbours for half the fit. From landmarks, only then let the normalisers go."""
        coarse, power = coarseness(sizes.n_nodes), 2 / np.clip(sizes.dim, 2, 4)
        tightness = self.refinement.tightness
        first, held = (4.0, 0.0) if self.is_refined(sizes.n_nodes) else (16.0, 0.5)
        first = min(first, 1 + sizes.n_nodes / 32)  # or a few nodes would all fall on one point
        return Map(
            attraction=sizes.listed_weight,
            repulsion=sizes.stranger_weight,
            exaggeration=np.interp(
                progress, (0, 0.5), (first, min(self.cohesion(sizes.n_nodes) ** tightness, first))
            ),
            # Narrow enough that all nodes have room.
            inverse_area=(sizes.n_nodes / coarse ** (1 - 1.5 * tightness * progress)) ** power,
            crowd_inverse_area=(sizes.n_nodes / coarse ** (1 + 0.5 * tightness)) ** power,
            gravity=1 / sizes.n_nodes,
            frame=_FRAME,
            threshold_rate=0.03 * (progress >= held) * (1 - progress),
        )

    def start(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray, is_given: bool
    ) -> Start:
        if not _lies_flat(targets, space.dim, self.refinement.flat_spread):
            return self._from_cells(targets, settings, space, radii)
        # Such data are their own map, and the term would only fold or tear it.
        radii = (
            radii if is_given else np.where(space.layout.kinds == HYPERBOLIC, _FLAT_RADIUS, radii)
        )
        return replace(self._from_landmarks(targets, settings, space, radii), weight=0.0)

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        return self.start(targets, settings, landmarks.space, landmarks.radii, False)

    def _from_landmarks(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray
    ) -> Start:
        trials = MultiStart(targets, self.shaping(targets, settings), space.ambient_dim)
        start = super().spread(targets, settings, self.shape(trials, space, radii))
        return _surround_largest(targets.graph, start) if targets.components else start

    def _from_cells(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray
    ) -> Start:
        """Map a coarser graph, and put each node at its cell: its steps could not cross the map."""
        count, near = targets.graph.n_nodes, targets.listed
        if near is None or not self.is_refined(count):
            return self._from_landmarks(targets, settings, space, radii)
        rng = np.random.default_rng([targets.seed, 8])
        links = csr_array(
            (near.values[:, 1] + near.values[:, 2], near.partners, near.offsets), (count, count)
        )
        cells, between = coarsen(links, max(_COARSEST // 2, count // _SHRINKAGE), rng)
        kept, level = np.unique(cells, return_index=True)[1], _Level(self, between, count)
        graph = Graph(list(range(len(kept))), targets.graph.source.merged(kept, cells))
        steps = min(level.steps(len(kept), 1), _STEPS * settings.steps // self.refinement.steps)
        rate = DEFAULT_RATES["adam"] * level.rate_share(len(kept))
        upper = Targets(
            targets.backend, graph, level, level.sampling(len(kept), steps), targets.seed
        )
        own = replace(settings, optimizer="adam", steps=steps, learning_rate=rate)
        start = level._from_cells(upper, own, space, radii)
        start = fit(upper, Snapshot.first(upper, own, start)).as_start()

        positions, totals = start.positions[cells], links.sum(axis=1)[:, None]
        for _ in range(_SMOOTHINGS):
            positions = (links @ positions + 1e-3 * positions) / (totals + 1e-3)
        for kind, columns in factor_columns(start.plan):
            positions[:, columns] /= lengths(positions[:, columns]) if kind == SPHERICAL else 1
        width = math.sqrt(coarseness(count) / count)
        share = self.refinement.rate * width / (DEFAULT_RATES["adam"] * self.rate_share(count))
        start = replace(start, positions=positions, rate_share=share)
        return displaced(start, rng.normal(scale=0.3 / math.sqrt(count), size=positions.shape))

    def place(
        self, targets: Targets, last: Snapshot, is_held: BoolArray | None
    ) -> tuple[Space, FloatArray]:
        start, count = last.as_start(), targets.graph.n_nodes
        is_knotted = self.refinement.tightness and self.is_refined(count)
        if is_knotted and last.state.weight.any() and last.state.mobility.all():
            start = loosened(start, round(2 + 2.5 * math.log(coarseness(count))))
        return start.in_units(targets.unit)

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Normalizers:
        return Normalizers(thresholds)

    def place_rows(
        self, fitted: Embedding, graph: Graph, rows: IntArray, lengths: FloatArray
    ) -> FloatArray:
        owners = np.arange(len(rows)).repeat(rows.shape[1])
        links = _affinities(owners, lengths.ravel(), graph.n_nodes).reshape(rows.shape)
        return densest_place(fitted.space, fitted.points[rows], links)

    def check_growth(self, old: Embedding, grown: Graph, placed: Embedding) -> str | None:
        return super().check_growth(old, grown, placed) or other_units(old, grown, placed, _LOOSE)

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        threads = targets.backend.threads
        return 1 - neighbor_precision(result(), targets.graph, targets.neighbors, threads)


class _Level(Picture):
    """The map of a graph of cells, whose links are known."""

    def __init__(self, finer: Picture, links: csr_array, n_finer: int) -> None:
        super().__init__(finer.name, finer.distance, finer.refinement)
        self._links = csr_array(diags_array(1 / np.maximum(links.sum(axis=1), 1e-30)) @ links)
        self._cohesion = finer.cohesion(n_finer)
        is_shrinking = links.shape[0] < 0.9 * n_finer
        self._is_refined = is_shrinking and int(np.count_nonzero(np.diff(links.indptr))) > _COARSEST

    def is_refined(self, n_nodes: int) -> bool:
        return self._is_refined

    def cohesion(self, n_nodes: int) -> float:
        return self._cohesion  # the finest level's, which only fills the shapes that are made here

    def links(self, listing: Listing) -> csr_array:
        return self._links


def _lies_flat(targets: Targets, dim: int, most_spread: float) -> bool:
    """Tell whether flat space holds the distances of even the nearest landmarks."""
    true = targets.landmarks.distances[0]
    if len(true) < _FLAT_LANDMARKS or targets.components:
        return False
    (rows, columns), points = nearest_in_rows(true, 4), principal_coordinates(true, dim)
    ratios = np.linalg.norm(points[rows] - points[columns], axis=1) / true[rows, columns]
    low, high = np.quantile(ratios, [0.1, 0.9])
    return bool(high < most_spread * low)


def _affinities(tails: IntArray, distances: FloatArray, n_nodes: int) -> FloatArray:
    """Share each tail's attention among its arcs, by how much longer they are than its shortest.

    A large map has too few steps to satisfy all, so there the nearest count for more.
    """
    shortest = np.full(tails.max(initial=0) + 1, np.inf)
    np.minimum.at(shortest, tails, distances)
    excess = distances - shortest[tails]
    typical = (np.bincount(tails, excess) / np.maximum(np.bincount(tails), 1))[tails]
    excess *= -min(1 + 0.75 * math.log(coarseness(n_nodes)) ** 2, 4)
    shares = np.exp(excess / np.maximum(typical, 1e-6 * shortest[tails] + 1e-300))
    return shares / np.bincount(tails, shares)[tails]


def _belonging(tails: IntArray, heads: IntArray, distances: FloatArray, count: int) -> FloatArray:
    """Loosen an outlier's links: those that are far longer than most of the partner's own."""
    logs = np.log(distances)
    usual = np.bincount(tails, logs, count) / np.maximum(np.bincount(tails, minlength=count), 1)
    return np.exp(-2 * np.maximum(logs - usual[heads] - math.log(_OUTLYING), 0))


def _surround_largest(graph: Graph, start: Start) -> Start:
    """Set components round the largest as a sunflower does its seeds, at an equal area a node."""
    sizes = np.bincount(graph.source.components)
    order = np.argsort(-sizes, kind="stable")
    areas, ranks = sizes[order] / sizes.max(), np.argsort(order)[graph.source.components]
    rings = (np.sqrt(areas.cumsum() - areas) + np.sqrt(areas))[ranks] * (ranks > 0)
    rings *= min(1, _FRAME / 2 / rings.max())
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
