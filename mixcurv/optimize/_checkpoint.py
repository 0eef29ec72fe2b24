"""Saving a fit in progress, so that the same call can finish it."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from mixcurv._archive import Archive, blame_file, check_writable, read_archive, write_archive
from mixcurv._kernels.trainer import MOMENTUM, N_FACTOR_ROWS, State
from mixcurv._types import FilePath
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.optimize._coordinates import make_plan
from mixcurv.optimize._fit import Snapshot
from mixcurv.optimize._schedule import Settings

_INTERVAL = 5.0  # seconds of work that a kill may cost,
_WORK_PER_SAVE = 20  # unless saving would then take more than one part in this many


def _fingerprint(graph: Graph) -> str:
    digest = hashlib.sha256()
    if graph.adjacency is None:
        digest.update(np.ascontiguousarray(graph._matrix, "<f8").data)
    else:
        for array, kind in zip(graph._edges(), ("<i8", "<i8", "<f8"), strict=True):
            digest.update(np.ascontiguousarray(array, kind).data)
    return f"{graph.n_nodes}:{digest.hexdigest()}"


class Checkpoint:
    """A file that belongs to one call: its data and its ``arguments``.

    Attributes
    ----------
    snapshot : Snapshot or None
        What the file held, if it existed.
    seed : int
    settings : Settings
        Those of that fit, which hold even if the defaults have changed since.
    """

    def __init__(self, path: FilePath, graph: Graph, arguments: Mapping[str, Any]) -> None:
        self._path = check_writable(path)
        self._call = {**arguments, "data": _fingerprint(graph)}
        self._due = 0.0
        self.snapshot: Snapshot | None = None
        if self._path.exists():
            self._read(path, graph.n_nodes)

    def _read(self, path: FilePath, n_nodes: int) -> None:
        archive = read_archive(path)
        if archive.kind != "checkpoint":
            raise ValueError(f"{path} holds a saved {archive.kind}, not a checkpoint; pick another")
        with blame_file(path):
            header, arrays = archive.header, archive.arrays
            changed = [name for name, value in header["call"].items() if self._call[name] != value]
            if not changed:
                space = Space(header["signature"])
                plan = make_plan(space, float(header["reach"]))
                width = plan.starts[-1]
                state = State(
                    arrays["positions"].astype(np.float64).reshape(n_nodes, width),
                    arrays["traits"].astype(np.float32).reshape(n_nodes, MOMENTUM + width),
                    arrays["factors"].astype(np.float32).reshape(N_FACTOR_ROWS, len(plan.kinds)),
                )
                self.snapshot = Snapshot(space, plan, state, int(header["step"]), arrays["history"])
                self.seed, self.settings = int(header["seed"]), Settings(**header["settings"])
        if changed:
            raise ValueError(
                f"{path} is the checkpoint of a fit with different {' and '.join(changed)}; repeat "
                "that call to resume it, or choose another path"
            )

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, snapshot: Snapshot, seed: int, settings: Settings) -> None:
        began = time.monotonic()
        header = {
            "call": self._call,
            "seed": seed,
            "settings": asdict(settings),
            "signature": snapshot.space.signature,
            "reach": snapshot.plan.reach,
            "step": snapshot.step,
        }
        arrays = {**snapshot.state._asdict(), "history": snapshot.history}
        write_archive(self._path, Archive("checkpoint", header, arrays))
        ended = time.monotonic()
        self._due = ended + max(_INTERVAL, _WORK_PER_SAVE * (ended - began))
