"""Trial fits of the whole graph, here or on an executor's workers."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import Backend
from mixcurv._metrics import evaluate
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.optimize._coordinates import make_plan
from mixcurv.optimize._fit import Fit, first_snapshot, space_and_points
from mixcurv.optimize._near import neighbor_count
from mixcurv.optimize._problem import Problem
from mixcurv.optimize._schedule import OBJECTIVES, WARM_RATE, Settings
from mixcurv.optimize._start import Start, extend, melt
from mixcurv.optimize._warm import warm_start

_SCORED_SOURCES = 1024
_SETTLED = 0.001  # a sample that fits this closely has found the data's shape; heat could lose it


@dataclass(frozen=True)
class Trial:
    """A fit to run: from the landmarks' start, or from points for every node."""

    space: Space
    start: Start | np.ndarray
    steps: int


@dataclass(frozen=True)
class Outcome:
    score: float
    embedding: Embedding


@dataclass(frozen=True)
class Job:
    """What all trials of a search have in common."""

    backend: Backend
    graph: Graph
    settings: Settings
    neighbors: int | None
    seed: int
    # A fit renews its problem's pool as it goes, so each thread has a problem of its own.
    _problems: dict[int, Problem] = field(default_factory=dict, init=False)

    @property
    def info(self) -> dict[str, Any]:
        """What a result records of how it was made."""
        return {**asdict(self.settings), "seed": self.seed, "device": self.backend.device}

    @property
    def problem(self) -> Problem:
        thread = threading.get_ident()
        if thread not in self._problems:
            self._problems[thread] = Problem(
                self.backend,
                self.graph,
                self.seed,
                ranks=self.settings.ranks,
                neighbors=self.neighbors,
            )
        return self._problems[thread]

    def run(self, trial: Trial) -> Outcome:
        problem, rng = self.problem, np.random.default_rng([self.seed, 4])
        settings = replace(self.settings, steps=trial.steps)
        if isinstance(trial.start, Start):
            plan, is_warm = (
                make_plan(trial.space),
                trial.start.loss < _SETTLED ** OBJECTIVES[settings.objective].power,
            )
            melts = settings.learn_curvature and not is_warm
            start = extend(
                plan, melt(plan, trial.start) if melts else trial.start, problem.landmarks, rng
            )
        else:
            rows, is_warm = np.arange(self.graph.n_nodes), True
            plan, start = warm_start(self.graph, problem.unit, trial.space, trial.start, rows, rng)
        if is_warm:
            settings = replace(settings, learning_rate=WARM_RATE * settings.learning_rate)
        fit = Fit(problem, settings, first_snapshot(problem, trial.space, plan, start))
        last = fit.finish()
        embedding = Embedding(*space_and_points(last, problem.unit), history=last.history)
        return Outcome(fit.final_loss() + self._ranking_loss(embedding), embedding)

    def run_all(self, trials: Sequence[Trial]) -> Iterator[Outcome]:
        return map(self.run, trials)

    def _ranking_loss(self, embedding: Embedding) -> float:
        if not self.settings.ranks or self.graph.n_edges == 0:
            return 0.0
        scores = evaluate(
            Embedding(embedding.space, embedding.points, self.graph.labels),
            self.graph,
            neighbors=neighbor_count(self.graph, self.neighbors),
            sources=_SCORED_SOURCES,
            threads=self.backend.threads,
        )
        return OBJECTIVES[self.settings.objective].map_worth * (1 - (scores.map or 0.0))


Runner: TypeAlias = Callable[[Sequence[Trial]], Iterator[Outcome]]


@contextlib.contextmanager
def trial_runner(job: Job, executor: Any, threads: int | None) -> Iterator[Runner]:
    """Give a function that runs trials and yields their outcomes in order."""
    if executor is None:
        yield job.run_all
        return
    # Workers run side by side, so each takes one thread unless told otherwise.
    graph = Graph(
        job.graph.labels, job.graph.adjacency if job.graph._matrix is None else job.graph._matrix
    )
    remote = replace(job, graph=graph, backend=Backend(job.backend.device, threads or 1))
    if hasattr(executor, "register_plugin"):
        from mixcurv.selection._dask import dask_runner

        with dask_runner(remote, executor) as runner:
            yield runner
    else:
        yield lambda trials: executor.map(remote.run, trials)


def check_executor(executor: Any) -> None:
    if not (
        executor is None or isinstance(executor, Executor) or hasattr(executor, "register_plugin")
    ):
        raise TypeError(
            "executor must be a Dask Client or a concurrent.futures.Executor, "
            f"not a {type(executor).__name__}"
        )
