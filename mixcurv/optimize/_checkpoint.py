"""Saving a fit in progress, so that the same call can finish it."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from mixcurv._archive import Archive, blame_file, check_writable, read_archive, write_archive
from mixcurv._kernels.trainer import State
from mixcurv._types import FilePath
from mixcurv.geometry import Space
from mixcurv.graphs import Graph
from mixcurv.graphs._hierarchy import Hierarchy
from mixcurv.optimize._coordinates import make_plan
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot

_INTERVAL = 5.0  # seconds of work that a kill may cost,
_WORK_PER_SAVE = 20  # unless saving would then take more than one part in this many


def fingerprint(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f8" if array.dtype.kind == "f" else "<i8").data)
    return digest.hexdigest()


def _from_version_1(header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Name the columns of its two tables. It did not record which embedding ``init`` was."""
    nodes = "mobility", "second_moment", "threshold", "threshold_moment", "weight"
    factors = "radii", "radius_momentum", "radius_moment", "radius_step"
    arrays.update(zip(nodes, arrays["traits"].T, strict=False), momentum=arrays["traits"][:, 5:])
    arrays.update(zip(factors, arrays["factors"], strict=True))
    header["info"] = header["settings"]


class Checkpoint:
    """A file that belongs to one call: its data and its ``arguments``.

    Attributes
    ----------
    snapshot : Snapshot or None
        What the file held, if it existed.
    seed, settings
        Those of that call, which hold even if the defaults have changed since.
    """

    def __init__(
        self,
        path: FilePath,
        graph: Graph,
        arguments: Mapping[str, Any],
        seed: int,
        settings: Settings,
    ) -> None:
        self._path, self.seed, self.settings = check_writable(path), seed, settings
        data = fingerprint(*graph._edges() if graph.has_edges else [graph._matrix])
        if isinstance(graph, Hierarchy) and settings.objective == "hierarchy":
            data += fingerprint(graph._parents.indptr, graph._parents.indices)
        self._call = {**arguments, "data": f"{graph.n_nodes}:{data}"}
        self._due = 0.0
        self.snapshot = self._read(path, graph.n_nodes) if self._path.exists() else None

    def _read(self, path: FilePath, n_nodes: int) -> Snapshot:
        archive = read_archive(path)
        if archive.kind != "checkpoint":
            raise ValueError(f"{path} holds a saved {archive.kind}, not a checkpoint; pick another")
        with blame_file(path):
            header, arrays = dict(archive.header), dict(archive.arrays)
            changed = [name for name, value in header["call"].items() if self._call[name] != value]
            if not changed:
                if archive.version == 1:
                    _from_version_1(header, arrays)
                self.seed, self.settings = int(header["seed"]), Settings(**header["info"])
                space = Space(header["signature"])
                state = State(*(arrays[name] for name in State._fields))
                # The kernels check no bounds.
                shape = n_nodes, make_plan(space).starts[-1]
                if not (state.positions.shape == state.momentum.shape == shape) or (
                    state.pack()[1].shape != (4, len(space.factors))
                ):
                    raise ValueError("its arrays have the wrong shapes")
                return Snapshot(
                    space, float(header["reach"]), Settings(**header["settings"]),
                    state, int(header["step"]), arrays["history"],
                )  # fmt: skip
        raise ValueError(
            f"{path} is the checkpoint of a fit with different {' and '.join(changed)}; repeat "
            "that call to resume it, or choose another path"
        )

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, snapshot: Snapshot) -> None:
        began = time.monotonic()
        header = {
            "call": self._call,
            "seed": self.seed,
            "info": asdict(self.settings),
            "settings": asdict(snapshot.settings),
            "signature": snapshot.space.signature,
            "reach": snapshot.reach,
            "step": snapshot.step,
        }
        arrays = {**snapshot.state._asdict(), "history": snapshot.history}
        write_archive(self._path, Archive("checkpoint", header, arrays))
        ended = time.monotonic()
        self._due = ended + max(_INTERVAL, _WORK_PER_SAVE * (ended - began))
