"""Trials on a Dask cluster."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence

from distributed import Client, WorkerPlugin, get_worker

from mixcurv.selection._trials import Job, Outcome, Runner, Trial


class _JobHolder(WorkerPlugin):
    """Takes the graph to each worker once. Unlike scattered data, it reaches new workers too."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _run_trial(trial: Trial, holder_name: str) -> Outcome:
    holder = get_worker().plugins[holder_name]
    assert isinstance(holder, _JobHolder)
    return holder.job.run(trial)


@contextlib.contextmanager
def dask_runner(job: Job, client: Client) -> Iterator[Runner]:
    name = f"mixcurv-{uuid.uuid4().hex}"

    def run(trials: Sequence[Trial]) -> Iterator[Outcome]:
        futures = [client.submit(_run_trial, trial, name, pure=False) for trial in trials]
        try:
            yield from (future.result() for future in futures)
        finally:
            client.cancel(futures)

    client.register_plugin(_JobHolder(job), name=name)
    try:
        yield run
    finally:
        with contextlib.suppress(OSError):  # a worker that died has dropped it already
            client.unregister_worker_plugin(name)
