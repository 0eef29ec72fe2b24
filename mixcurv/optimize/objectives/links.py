"""A likelihood of a graph's edges, and of the pairs that short random walks join."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, diags_array, issparse

from mixcurv._blas import one_blas_thread
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend, select_backend
from mixcurv._kernels.losses import Links
from mixcurv._kernels.manifold import FLAT
from mixcurv._types import BoolArray, FloatArray, IntArray
from mixcurv.geometry import Space
from mixcurv.graphs import Graph, as_graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._convert_hierarchy import as_hierarchy
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.graphs._sources import Edges
from mixcurv.models import Biases, Model
from mixcurv.models.links import log_loss, sampled_odds
from mixcurv.optimize._coordinates import default_radii, lengths, to_positions
from mixcurv.optimize._driver import fit
from mixcurv.optimize._init import at_origin, displaced
from mixcurv.optimize._likeness import likeness_ties, look_alikes
from mixcurv.optimize._link_terms import hide_links, learn_worths, with_terms
from mixcurv.optimize._loss import DistanceLoss, Sampling, Sizes
from mixcurv.optimize._neighborhoods import Listing, Neighborhoods
from mixcurv.optimize._packing import pack_components
from mixcurv.optimize._parent_terms import with_parent_terms
from mixcurv.optimize._settings import DEFAULT_RATES, Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize._walks import link_chances
from mixcurv.optimize.objectives.likelihood import Likelihood, coarseness, odds_of

# In log-odds: an edge at the start, the first step at dimension 16, and a spectral start's radius.
_HOP, _STEP, _START_RADIUS = 2.5, 1.5, 8.0
_RATE_SHARE = 0.2
_ROOMY_DIM, _SMALL_WORLD = 8, 5.5  # the second is a mean number of hops
_WORK, _STEPS = 4e6, (200, 300)  # steps times nodes; the fewest steps, and the most
_SPARSE_DEGREE = 8  # below which the most is doubled. A denser graph would only be overfitted
_SPREAD = 0.25  # the most that strengths' logarithms deviate, on average
_FEATURE_STEEPNESS = 12.0  # tangent features are then about as long as unit rows
_DIFFUSIONS, _PARTNERS, _LONE_DEGREE = 8, 256, 0.3


class Ties(Graph):
    """Edges of length 1, each with a strength of about 1."""

    def __init__(self, graph: Graph, strengths: csr_array) -> None:
        hops = csr_array(
            (np.ones(strengths.nnz), strengths.indices, strengths.indptr), strengths.shape
        )
        super().__init__(graph.labels, Edges(hops))
        self.strengths, self.sides = strengths, graph.sides


class LinkOdds(Likelihood):
    model = Biases

    def __init__(
        self, name: str, distance: DistanceLoss, steepness: float = 1.0, is_sparse: bool = False
    ) -> None:
        self.is_sparse = is_sparse
        super().__init__(name, distance)
        self.steepness = steepness  # log-odds for each unit of the result's distances
        # Each job has an objective of its own, which may so remember these.
        self.new_nodes: IntArray | None = None  # if all others are held
        self._backend: Backend | None = None
        self._lessons: dict[str, tuple[FloatArray, Any]] = {}  # for each signature

    def read(self, data: GraphLike) -> Graph:
        if (graph := as_graph(data)).adjacency is None or not graph.adjacency.data.any():
            raise ValueError(
                f'objective="links" needs edges, and {graph!r} has none; pass an edge list, a '
                "networkx graph or a sparse adjacency matrix"
            )
        return graph

    def suited_to(self, graph: Graph) -> "LinkOdds":
        steepness = 1.0 if graph.features is None else _FEATURE_STEEPNESS
        return LinkOdds(
            self.name, self.distance, steepness, 2 * graph.n_edges < _SPARSE_DEGREE * graph.n_nodes
        )

    def working_graph(self, backend: Backend, graph: Graph) -> Ties:
        self._backend = backend
        return self._ties(backend, graph, self.new_nodes)

    def _ties(self, backend: Backend, graph: Graph, new: IntArray | None = None) -> Ties:
        """Weights say little of where edges are missing, so their spread is kept small."""
        strengths = graph.adjacency.astype(np.float32)
        logs = np.log(graph.adjacency.data)
        logs -= np.median(logs)
        logs *= _SPREAD / max(abs(logs).mean(), _SPREAD)
        strengths.data = np.exp(-np.clip(logs, -3 * _SPREAD, 3 * _SPREAD), dtype=np.float32)
        if graph.features is not None:
            strengths = strengths.maximum(likeness_ties(backend, graph, new)).astype(np.float32)
        return Ties(graph, strengths)

    def contents(self, graph: Graph) -> list[tuple[Any, ...]]:
        tables = [x for x in (graph.arrows, graph.features) if x is not None]
        return [
            *super().contents(graph),
            *((x.data, x.indices) if issparse(x) else (x,) for x in tables),
        ]

    def signature(self, dim: int | None) -> str:
        dim = dim or 16
        return f"H{dim}" if dim < 4 else f"H{dim - dim // 2}xS{dim // 2}"

    def steps(self, n_nodes: int, largest: int) -> int:
        return int(np.clip(round(_WORK / n_nodes, -1), _STEPS[0], _STEPS[1] * (1 + self.is_sparse)))

    def sampling(self, n_nodes: int, steps: int) -> Sampling:
        """Paths give only the start."""
        return super().sampling(n_nodes, steps)._replace(sources=0)

    def crowds(self, graph: Graph) -> tuple[IntArray, BoolArray]:
        if graph.sides is None:
            return super().crowds(graph)
        return graph.sides.astype(np.int64), ~np.eye(2, dtype=bool)

    def rate_share(self, n_nodes: int) -> float:
        return _RATE_SHARE

    def unit(self, graph: Graph, mean_distance: float) -> float:
        return _HOP * mean_distance / self.steepness

    def pairs(self, listing: Listing) -> Neighborhoods:
        graph, rng = listing.graph, np.random.default_rng([listing.seed, 6])
        assert isinstance(graph, Ties)
        links = link_chances(graph.strengths, graph.sides is not None, listing.moving, rng)
        degrees = graph.strengths.sum(axis=1) + _LONE_DEGREE
        weights = (degrees > _LONE_DEGREE) / np.sqrt(degrees * degrees.mean())  # a lone node stays
        return Neighborhoods.of(links, np.sqrt(degrees / degrees.mean()), weights)

    def term(self, progress: FloatArray, sizes: Sizes) -> Links:
        return Links(
            listed_weight=sizes.listed_weight,
            stranger_weight=sizes.stranger_weight,
            steepness=sizes.unit * self.steepness,
            cap=0.3 / coarseness(sizes.n_nodes),
            threshold_rate=(0.03 if self.is_sparse else 0.06) * (1 - progress),
        )

    def start(
        self, targets: Targets, settings: Settings, space: Space, radii: FloatArray, is_given: bool
    ) -> Start:
        """Eigenvectors give the communities. Where paths are long, they give the overall shape."""
        if not is_given:  # more dimensions put nodes further apart, and would crowd a sphere
            radii = radii * np.where(space.layout.kinds == FLAT, 1, max(space.dim / 16, 1))
        if space.dim < _ROOMY_DIM or targets.unit * self.steepness > _HOP * _SMALL_WORLD:
            return super().start(targets, settings, space, radii, is_given)
        start, rng = (
            at_origin(space, radii, targets.graph.n_nodes),
            np.random.default_rng([targets.seed, 9]),
        )
        directions = _eigenvectors(targets.graph, start.positions.shape[1], rng)
        start = displaced(start, directions * _START_RADIUS / (targets.unit * self.steepness))
        # Each node begins by expecting about as many edges as it has.
        degrees = np.diff(targets.graph.adjacency.indptr) + _LONE_DEGREE
        placed, rows = Embedding(*start.in_units(targets.unit)), rng.choice(len(degrees), _PARTNERS)
        thresholds = degrees / np.sqrt(self._expected(placed, rows, degrees).mean())
        return replace(start, thresholds=thresholds, rate_share=self._rate_share(targets, space))

    def spread(self, targets: Targets, settings: Settings, landmarks: Start) -> Start:
        start = super().spread(targets, settings, landmarks)
        if targets.components:  # they will meet, so they must begin apart
            space, points = start.in_units(targets.unit)
            points = pack_components(targets.graph, targets.unit, space, points)
            positions = to_positions(start.plan, space, points, targets.unit)
            is_lone = np.diff(targets.graph.adjacency.indptr) == 0  # and likeliest to join a hub
            positions[is_lone] = start.positions[is_lone]
            start = replace(start, positions=positions)
        return replace(start, rate_share=self._rate_share(targets, start.space))

    def _rate_share(self, targets: Targets, space: Space) -> float:
        step = _STEP * np.sqrt(max(space.dim / 16, 1)) / (targets.unit * self.steepness)
        return step / (DEFAULT_RATES["adam"] * _RATE_SHARE)

    def _expected(self, placed: Embedding, rows: IntArray, thresholds: FloatArray) -> FloatArray:
        """Estimate the degrees that these nodes would have at a threshold of 1."""
        others = np.random.default_rng(0).choice(
            len(placed), _PARTNERS, p=thresholds / thresholds.sum()
        )
        apart = placed.space.pairwise_distances(placed.points[rows], placed.points[others])
        odds = np.exp(-self.steepness * apart) * (rows[:, None] != others)
        return odds.mean(axis=1) * thresholds.sum() + 1e-9

    def learned(self, targets: Targets, placed: Embedding, thresholds: FloatArray) -> Biases:
        if len(lone := np.flatnonzero(np.diff(targets.graph.adjacency.indptr) == 0)):
            thresholds[lone] = _LONE_DEGREE / self._expected(placed, lone, thresholds)
        return Biases(np.log(thresholds), self.steepness)

    def completed(self, result: Embedding, graph: Graph) -> Model:
        model = Biases(result.model.values, self.steepness)
        if isinstance(graph, Hierarchy):
            return with_parent_terms(model, graph)
        model = replace(model, sides=graph.sides, is_directed=graph.arrows is not None)
        if graph.arrows is None and graph.features is None:
            return model
        backend, old = self._backend or select_backend(), result.model
        if (
            isinstance(old, Biases)
            and old.worths is not None
            and old.is_directed == model.is_directed
        ):
            if (alike := old.look_alikes) is not None:
                alike = look_alikes(backend, graph, np.flatnonzero(old.is_added), alike)
            model = replace(model, worths=old.worths, look_alikes=alike)
            return with_terms(model, result, graph, old)
        if (key := result.space.signature) not in self._lessons:
            self._lessons[key] = self._rehearse(backend, result, graph)
        worths, alike = self._lessons[key]
        return with_terms(replace(model, worths=worths, look_alikes=alike), result, graph)

    def _rehearse(self, backend: Backend, result: Embedding, graph: Graph) -> tuple[Any, Any]:
        """Fit again with some links hidden, since a fit believes in each one that it saw."""
        nodes = np.arange(graph.n_nodes)
        alike = None if graph.features is None else look_alikes(backend, graph, nodes)
        rest, hidden, is_new = hide_links(graph)
        steps = min(result.info.get("steps", np.inf), self.steps(len(nodes), 0))
        settings = Settings(self.name, "adam", steps, _RATE_SHARE * DEFAULT_RATES["adam"], False)
        ties, space = self._ties(backend, rest), Space(result.space.signature)
        targets = Targets(backend, ties, self, self.sampling(len(nodes), steps), 0, None)
        start = self.start(targets, settings, space, default_radii(space, self.radii), False)
        last = fit(targets, Snapshot.first(targets, settings, start))
        points = Embedding(*self.place(targets, last, None))
        model = self.learned(targets, points, last.state.threshold.astype(float))
        return learn_worths(replace(model, look_alikes=alike), points, rest, hidden, is_new), alike

    def grown(self, old: Embedding, data: GraphLike) -> Graph:
        is_hierarchy = isinstance(old.model, Biases) and old.model.is_hierarchy
        graph = as_hierarchy(data) if is_hierarchy else as_graph(data)
        if isinstance(old.model, Biases):
            old.model.check_data(graph)
            had_features = old.model.features is not None or old.model.look_alikes is not None
            if had_features != (graph.features is not None):
                raise ValueError("the fit and the grown graph must both have features=, or neither")
            if old.model.sides is not None and graph.sides is None:
                raise ValueError("the fit had two sides; read the grown graph with bipartite=True")
        return graph

    def thresholds(self, values: FloatArray, unit: float) -> FloatArray:
        return odds_of(values)

    def score(self, targets: Targets, last: Snapshot, result: Callable[[], Embedding]) -> float:
        found, edges = result(), targets.graph.adjacency
        model = Biases(found.model.values, self.steepness, targets.graph.sides)
        return log_loss(*sampled_odds(model, found, edges, targets.backend.threads))


def _eigenvectors(graph: Graph, width: int, rng: Generator) -> FloatArray:
    """Give unit rows of the leading eigenvectors of a lazy walk, roughly."""
    edges = graph.adjacency.astype(np.float32)
    scales = diags_array(np.maximum(edges.sum(axis=1), 1) ** -0.5)
    walk, vectors = scales @ edges @ scales, rng.standard_normal((graph.n_nodes, width), np.float32)
    with one_blas_thread():
        for _ in range(_DIFFUSIONS):
            for _ in range(2):
                vectors += walk @ vectors
            values, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
            vectors = vectors @ (axes / np.sqrt(values + 1e-5 * values[-1])).astype(np.float32)
    return vectors / lengths(vectors.astype(float)) * np.where(edges.sum(axis=1), 1, 0.1)[:, None]


OBJECTIVES = [LinkOdds("links", DistanceLoss(power=2, weight=0.0, nearest=0.3))]
