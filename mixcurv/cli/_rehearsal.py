"""Compiling the kernels that score and draw on a second core, while the first compiles the fit.

Numba compiles on one thread, so this takes a process. It leaves its work in the cache on disk.
"""

import contextlib
import gc
import subprocess
import sys
from collections.abc import Iterator

import mixcurv as mc
from mixcurv._kernels.internals import on_first_compile


@contextlib.contextmanager
def rehearsing() -> Iterator[None]:
    """Start that process if anything is compiled in this context, and stop it at the end."""
    with contextlib.ExitStack() as stack:

        def start() -> None:
            command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            with contextlib.suppress(OSError):  # where none may start, the run is only slower
                process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
                stack.callback(stack.enter_context(process).kill)

        with on_first_compile(start):
            yield


if __name__ == "__main__":
    gc.disable()  # the process is short, and Numba's many objects make each collection slow
    circle = mc.Embedding(mc.Space("S1"), [[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])
    mc.evaluate(circle, circle.distances())
    ends = circle.points, circle.recentered(1).points
    circle.space.distance(*ends)
    circle.space.geodesic(*ends, 0.5)
