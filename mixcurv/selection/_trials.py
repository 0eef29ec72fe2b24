"""Trial fits of the whole graph."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mixcurv._embedding import Embedding
from mixcurv._kernels.backend import select_backend
from mixcurv._types import Device
from mixcurv.optimize._driver import fit
from mixcurv.optimize._job import Job
from mixcurv.optimize._multistart import relax_curvature
from mixcurv.optimize._settings import WARM_RATE
from mixcurv.optimize._state import Snapshot, Start


@dataclass(frozen=True)
class Trial:
    """A fit to run, from a start of the landmarks or from points for every node."""

    start: Start | Embedding
    share: float  # of a plain fit's steps
    rate_share: float = WARM_RATE  # if it starts from points

    def first_snapshot(self, job: Job) -> Snapshot:
        targets, objective, start = job.targets, job.objective, self.start
        if isinstance(start, Embedding):
            start = job.warm_start(start, np.random.default_rng([job.seed, 4]))
            start = replace(start, rate_share=self.rate_share)
        else:
            if objective.shaping(targets, job.settings).learn_curvature:
                start = relax_curvature(start)
            start = objective.spread(targets, job.settings, start)
        return job.begin(start, math.ceil(self.share * job.settings.steps))


@dataclass(frozen=True)
class Outcome:
    score: float
    last: Snapshot
    embedding: Embedding  # with its components still on top of one another
    device: str


def run_trial(job: Job, trial: Trial) -> Outcome:
    targets, objective = job.targets, job.objective
    last = fit(targets, trial.first_snapshot(job))
    score = objective.score(targets, last, lambda: job.placed(last)) if job.graph.n_edges else 0.0
    found = Embedding(*last.as_start().in_units(targets.unit))
    model = objective.learned(targets, found, last.state.threshold.astype(float))
    return Outcome(score, last, found.with_model(model), job.backend.device)


@dataclass
class Worker:
    """Runs trials in whatever process it is sent to, on the device that it finds there."""

    job: Job
    device: Device
    threads: int

    @cached_property
    def _local_job(self) -> Job:
        return replace(self.job, backend=select_backend(self.device, self.threads))

    def __call__(self, trial: Trial) -> Outcome:
        return run_trial(self._local_job, trial)
