"""The one training loop, for every objective, optimiser, device and caller."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mixcurv._kernels.backend import spans
from mixcurv._kernels.notice import announcing
from mixcurv._kernels.trainer import Schedule
from mixcurv._progress import progress_bar
from mixcurv._types import IntArray
from mixcurv.optimize._checkpoint import Checkpoint
from mixcurv.optimize._coordinates import make_plan
from mixcurv.optimize._schedule import make_schedule
from mixcurv.optimize._state import Snapshot
from mixcurv.optimize._targets import Targets

# A fit is cut into rounds. Each has its own random numbers and one renewal of the table, so that
# nothing depends on where a fit was stopped and resumed.
_ROUNDS = 32
_ROUND_STEPS = 64, 1024  # the least and the most
_GATHERING_COST = 3


def _trainer(targets: Targets, snapshot: Snapshot) -> Any:
    plan = make_plan(snapshot.space, snapshot.reach)
    return targets.backend.kernels("training").Trainer(
        targets.backend, plan, snapshot.state, targets.table, targets.listed, targets.components
    )


def _stretches(
    targets: Targets, first: Snapshot, pairs_per_call: int, every: int | None
) -> Iterator[tuple[int, IntArray, Schedule]]:
    """Give runs of steps that end several times a second, and at each multiple of ``every``."""
    settings, step, length = first.settings, first.step, _ROUND_STEPS[1]
    if targets.is_renewed:
        length = int(np.clip(-(-settings.steps // _ROUNDS), *_ROUND_STEPS))
    for number, steps in list(enumerate(spans(settings.steps, length)))[step // length :]:
        targets.renew(number)
        numbers = np.arange(steps.start, steps.stop)
        batches = targets.batches(np.random.default_rng([targets.seed, 3, number]), len(numbers))
        schedule = make_schedule(targets, first, numbers)
        while step < steps.stop:
            stop = min(step + max(1, pairs_per_call // batches.shape[2]), steps.stop)
            stop = min(stop, (step // every + 1) * every) if every else stop
            part = slice(step - steps.start, stop - steps.start)
            yield step, batches[part], schedule._replace(table=schedule.table[part])
            step = stop


def _advanced(targets: Targets, earlier: Snapshot, trainer: Any, step: int) -> Snapshot:
    loss, pairs, term = trainer.take_totals().T
    errors = loss / np.where(pairs > 0, pairs, 1)
    history = targets.loss.distance.weight * errors + term / targets.graph.n_nodes
    return replace(
        earlier, state=trainer.state(), step=step, history=np.r_[earlier.history, history],
        error=float(errors[-1]) if len(errors) else earlier.error,
    )  # fmt: skip


def fit(
    targets: Targets,
    first: Snapshot,
    *,
    description: str = "Embedding",
    progress: bool | None = False,
    checkpoint: Checkpoint | None = None,
    callback: Callable[[Snapshot], bool] | None = None,
    every: int | None = None,
) -> Snapshot:
    """Run to the last step, or until the callback, which is called ``every`` steps, says True."""
    trainer, latest, steps = _trainer(targets, first), first, first.settings.steps
    cost = _GATHERING_COST if targets.listed or targets.components else 1
    count, width = first.state.positions.shape
    visited = max(1, int(np.count_nonzero(first.state.mobility))) if trainer.SKIPS_HELD else count
    pairs_per_call = trainer.CALL_WORK // (cost * visited * width)
    with progress_bar(steps, description, "step", progress) as bar, announcing(progress):
        for step, batches, schedule in _stretches(targets, first, pairs_per_call, every):
            trainer.run(step, batches, schedule)
            step += len(batches)
            bar.update(step - bar.n)
            is_saved = checkpoint and (checkpoint.is_due or step == steps)
            is_watched = every and (step % every == 0 or step == steps)
            if is_saved or is_watched or step == steps:
                latest = _advanced(targets, latest, trainer, step)
            if checkpoint and is_saved:
                checkpoint.save(latest)
            if callback and is_watched and callback(latest):
                break
    return latest


def measure_loss(targets: Targets, last: Snapshot) -> float:
    """Give the loss on distances over the whole table."""
    trainer, batches = _trainer(targets, last), targets.batches(np.random.default_rng(0))
    steps = np.full(len(batches), last.settings.steps - 1)
    trainer.run(0, batches, make_schedule(targets, last, steps, is_still=True))
    loss, pairs, _ = trainer.take_totals().sum(axis=0)
    return float(loss / pairs) if pairs else 0.0
