"""The training loop, for every objective, optimiser and device."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mixcurv._kernels import trainer
from mixcurv._kernels.trainer import Plan, State
from mixcurv._types import FloatArray
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import scaled_space, to_points
from mixcurv.optimize._problem import Problem
from mixcurv.optimize._schedule import Settings, draw_batches, make_schedule
from mixcurv.optimize._start import Start, fresh_state, measure_loss

# A fit is cut into rounds. Each has its own random numbers and one renewal of the pool, so that
# nothing depends on where a fit was stopped and resumed.
_ROUNDS = 32
_ROUND_STEPS = 64, 1024  # the least and the most
_NEAR_COST = 3


@dataclass(frozen=True)
class Snapshot:
    """A fit between two steps. ``space`` gives the factors; their radii are in the state."""

    space: Space
    plan: Plan
    state: State
    step: int
    history: FloatArray


def first_snapshot(problem: Problem, space: Space, plan: Plan, start: Start) -> Snapshot:
    state = fresh_state(start)
    if problem.vicinity is not None:
        state.traits[:, trainer.THRESHOLD] = problem.vicinity.thresholds
        state.traits[:, trainer.IMPORTANCE] = problem.vicinity.importance
    return Snapshot(space, plan, state, 0, np.empty(0))


def space_and_points(snapshot: Snapshot, unit: float) -> tuple[Space, FloatArray]:
    """Give the result so far, in the data's units."""
    positions, _, factors = snapshot.state
    if not (np.isfinite(positions).all() and np.isfinite(factors).all()):
        raise ValueError("the fit diverged, and its points are not finite; lower learning_rate")
    radii = factors[trainer.RADIUS].astype(float) * unit
    return scaled_space(snapshot.space, radii), to_points(snapshot.plan, positions, unit)


class Fit:
    """A fit in progress."""

    def __init__(self, problem: Problem, settings: Settings, snapshot: Snapshot) -> None:
        self._problem, self._settings, self._first = problem, settings, snapshot
        self.step, self._history = snapshot.step, snapshot.history
        near = problem.vicinity and problem.vicinity.pairs
        self._trainer = problem.backend.kernels("training").Trainer(
            problem.backend, snapshot.plan, snapshot.state, problem.pool, near
        )
        self._step_work = snapshot.state.positions.size * (_NEAR_COST if near else 1)

    def advance(self, pause_every: int | None = None) -> Iterator[int]:
        """Run to the end, pausing several times a second and at each multiple of a step count."""
        problem, settings = self._problem, self._settings
        length = _ROUND_STEPS[1]
        if problem.n_rows < problem.graph.n_nodes:
            length = int(np.clip(-(-settings.steps // _ROUNDS), *_ROUND_STEPS))
        for number in range(self.step // length, -(-settings.steps // length)):
            first, last = number * length, min((number + 1) * length, settings.steps)
            rng = np.random.default_rng([problem.seed, 3, number])
            batches = draw_batches(rng, problem.n_rows, last - first)
            schedule = make_schedule(settings, slice(first, last), problem.graph.n_nodes)
            problem.renew(number)
            stride = max(1, self._trainer.CALL_WORK // (self._step_work * batches.shape[1]))
            while self.step < last:
                stop = min(self.step + stride, last)
                if pause_every:
                    stop = min(stop, (self.step // pause_every + 1) * pause_every)
                part = slice(self.step - first, stop - first)
                self._trainer.run(self.step, batches[part], schedule[part])
                self.step = stop
                yield stop

    def snapshot(self) -> Snapshot:
        loss, pairs = self._trainer.take_totals().T
        self._history = np.concatenate([self._history, loss / np.where(pairs > 0, pairs, 1)])
        first = self._first
        return Snapshot(first.space, first.plan, self._trainer.state(), self.step, self._history)

    def finish(self) -> Snapshot:
        for _ in self.advance():
            pass
        return self.snapshot()

    def final_loss(self) -> float:
        """Measure the loss on distances over the whole pool, once the last snapshot is taken."""
        sizes = self._problem.n_rows, self._problem.graph.n_nodes
        return measure_loss(self._trainer, self._settings, self.step, *sizes)
