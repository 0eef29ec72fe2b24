"""Preparing a fit, in the same way for `embed`, `add_nodes` and the search."""

import threading
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mixcurv._checks import check_choice, check_count, check_positive
from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend
from mixcurv._types import BoolArray, IntArray, Label, Seed
from mixcurv.graphs import Graph
from mixcurv.graphs._convert import GraphLike
from mixcurv.graphs._graph import merge_coincident
from mixcurv.optimize import objectives
from mixcurv.optimize._init import known_rows, warm_start
from mixcurv.optimize._settings import DEFAULT_RATES, WARM_RATE, Optimizer, Settings
from mixcurv.optimize._state import Snapshot, Start
from mixcurv.optimize._targets import Targets
from mixcurv.optimize.objectives.base import Objective

_FEW_STEPS = 100  # nobody expects a shorter fit to have converged


@dataclass(frozen=True)
class Job:
    """What all fits of one call have in common. It can be sent to another process."""

    backend: Backend
    graph: Graph  # of the distinct nodes
    data: Graph  # of all nodes
    rows: IntArray  # and each one's row in the graph
    settings: Settings
    neighbors: int | None
    seed: int
    known: IntArray | None  # each row's in the embedding from which the fit starts, or −1
    is_held: BoolArray | None  # of each row, if only the others are to move
    # A fit renews its table as it goes, so each thread has targets of its own.
    _targets: dict[int, Targets] = field(default_factory=dict, init=False)

    @cached_property
    def objective(self) -> Objective:
        return objectives.for_graph(self.graph, self.settings.objective)

    @property
    def labels(self) -> list[Label]:
        return self.data.labels

    @cached_property
    def _working_graph(self) -> Graph:
        return self.objective.working_graph(self.backend, self.graph)

    @property
    def targets(self) -> Targets:
        if (thread := threading.get_ident()) not in self._targets:
            sampling = self.objective.sampling(self.graph.n_nodes, self.settings.steps)
            arguments = self.backend, self._working_graph, self.objective, sampling, self.seed
            moving = None if self.is_held is None else np.flatnonzero(~self.is_held)
            self._targets[thread] = Targets(
                *arguments, self.neighbors, anchors=self.is_held, moving=moving
            )
        return self._targets[thread]

    def warm_start(self, init: Embedding, rng: np.random.Generator) -> Start:
        """Start from all that an embedding has learned: the caller's, or a trial's of each row."""
        rows = np.arange(self.graph.n_nodes) if self.known is None else self.known
        start = warm_start(
            self._working_graph, self.targets.unit, init.space, init.points, rows, rng
        )
        if not (init.model.name and type(init.model) is self.objective.model):
            return start
        kept = self.objective.thresholds(init.model.values[rows], self.targets.unit)
        return replace(start, thresholds=np.where(rows >= 0, kept, np.nan))

    def begin(self, start: Start, steps: int | None = None) -> Snapshot:
        if self.is_held is not None:
            start = replace(start, mobility=np.where(self.is_held, 0.0, start.mobility))
        settings = replace(self.settings, steps=steps or self.settings.steps)
        return Snapshot.first(self.targets, settings, start)

    def placed(self, last: Snapshot) -> Embedding:
        """Give a fit's result for the distinct nodes, in the data's units."""
        stays = None if self.known is None else self.known >= 0
        found = Embedding(*self.objective.place(self.targets, last, stays), self.graph.labels)
        thresholds = last.state.threshold.astype(float)
        return found.with_model(self.objective.learned(self.targets, found, thresholds))

    def check(self, last: Snapshot) -> None:
        if last.step >= max(last.settings.steps, _FEW_STEPS):
            self.objective.check(self.targets, last)

    def result(self, last: Snapshot) -> Embedding:
        found = self.placed(last)
        info = {**asdict(self.settings), "neighbors": self.neighbors, "seed": self.seed}
        result = Embedding(
            found.space, found.points[self.rows], self.labels, history=last.history,
            info=info | {"device": self.backend.device},
        ).with_model(found.model.of_rows(self.rows))  # fmt: skip
        return result.with_model(self.objective.completed(result, self.data))


def prepare(
    data: GraphLike,
    objective: str | None,
    backend: Backend,
    seed: Seed,
    *,
    neighbors: int | None = None,
    steps: int | None = None,
    optimizer: Optimizer = "adam",
    learning_rate: float | None = None,
    learn_curvature: bool = True,
    init: Any = None,
    holds_init: bool = False,
) -> Job:
    """Check a call's arguments, and fill in its defaults."""
    check_choice("optimizer", optimizer, DEFAULT_RATES)
    if not isinstance(learn_curvature, bool | np.bool_):
        raise TypeError(f"learn_curvature must be True or False, not {learn_curvature!r}")
    if seed is None or isinstance(seed, np.random.Generator):
        seed = int(np.random.default_rng(seed).integers(2**32))  # for the result's record
    graph, chosen = objectives.read(data, objective)
    if neighbors is not None and not chosen.takes_neighbors:
        names = [f'"{one.name}"' for one in objectives.OBJECTIVES.values() if one.takes_neighbors]
        raise ValueError(f"neighbors goes with objective={' or '.join(names)}")
    largest = 0 if isinstance(init, str) else np.bincount(graph.source.components).max()
    usual = chosen.steps(graph.n_nodes, largest)
    steps = usual if steps is None else check_count("steps", steps)
    rate = chosen.rate_share(graph.n_nodes) * DEFAULT_RATES[optimizer]
    distinct, rows = merge_coincident(graph)
    known = is_held = None
    if isinstance(init, Embedding):
        known = np.full(distinct.n_nodes, -1)
        np.maximum.at(known, rows, known_rows(graph, init))
        if holds_init:
            distinct, rows, known = _new_nodes_last(distinct, rows, known)
            is_held = known >= 0
        else:
            rate *= WARM_RATE * min(1, steps / usual)
    rate = check_positive("learning_rate", rate if learning_rate is None else learning_rate)
    learns = bool(learn_curvature) and chosen.learns_curvature
    settings = Settings(chosen.name, optimizer, steps, rate, learns)
    k = None if neighbors is None else check_count("neighbors", neighbors)
    number = check_count("seed", seed, 0)
    return Job(backend, distinct, graph, rows, settings, k, number, known, is_held)


def _new_nodes_last(graph: Graph, rows: IntArray, known: IntArray) -> tuple[Graph, Any, Any]:
    """Nodes take steps in blocks, so new ones that lay scattered would each cost a whole block."""
    is_together = np.count_nonzero(np.diff(known < 0)) <= 1
    if is_together or graph.adjacency is None:  # a matrix's copy would double the memory
        return graph, rows, known
    order = np.argsort(known < 0, kind="stable")
    return graph.subgraph(order), np.argsort(order)[rows], known[order]
