"""Running one function on many inputs: here, on an executor, or on a Dask cluster."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any, TypeAlias

Mapper: TypeAlias = Callable[[Sequence[Any]], Iterator[Any]]


def check_executor(executor: Any) -> None:
    if not (isinstance(executor, Executor | None) or hasattr(executor, "register_plugin")):
        raise TypeError(
            "executor must be a Dask Client or a concurrent.futures.Executor, "
            f"not a {type(executor).__name__}"
        )


@contextlib.contextmanager
def mapper(task: Callable[[Any], Any], executor: Any) -> Iterator[Mapper]:
    """Give a function that yields the task's results in the order of its inputs."""
    if not hasattr(executor, "register_plugin"):
        yield lambda inputs: (executor.map if executor else map)(task, inputs)
        return
    from distributed import WorkerPlugin, get_worker

    # A plugin takes the graph to each worker once. Unlike scattered data, it reaches new ones too.
    plugin: Any = WorkerPlugin()
    plugin.task, name = task, f"mixcurv-{uuid.uuid4().hex}"

    def run_on_worker(item: Any) -> Any:
        holder: Any = get_worker().plugins[name]
        return holder.task(item)

    def run(inputs: Sequence[Any]) -> Iterator[Any]:
        futures = [executor.submit(run_on_worker, item, pure=False) for item in inputs]
        try:
            yield from (future.result() for future in futures)
        finally:
            executor.cancel(futures)

    executor.register_plugin(plugin, name=name)
    try:
        yield run
    finally:
        with contextlib.suppress(OSError):  # a worker that died has dropped it already
            executor.unregister_worker_plugin(name)
