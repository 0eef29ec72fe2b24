"""Saving a fit in progress, so that the same call can finish it."""

import contextlib
import hashlib
import time
from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np

from mixcurv._archive import (
    Archive,
    blame_file,
    check_writable,
    is_stream,
    open_archive,
    write_archive,
)
from mixcurv._checks import check_choice, check_count, check_up_to, warn
from mixcurv._kernels.manifold import FLAT, HYPERBOLIC
from mixcurv._kernels.trainer import MOMENTUM, State
from mixcurv._types import FilePath
from mixcurv.geometry import Space
from mixcurv.optimize._coordinates import MAX_REACH, factor_columns, make_plan
from mixcurv.optimize._settings import Settings
from mixcurv.optimize._state import Snapshot

_INTERVAL = 5.0  # seconds of work that a kill may cost,
_WORK_PER_SAVE = 20  # unless saving would then take more than one part in this many
_ON_SPHERE = 1e-4


def fingerprint(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f8" if array.dtype.kind == "f" else "<i8").data)
    return digest.hexdigest()


def _from_version_1(header: dict[str, Any], arrays: MutableMapping[str, Any]) -> None:
    """Name the columns of its two tables. It did not record which embedding ``init`` was."""
    nodes = "mobility", "second_moment", "threshold", "threshold_moment", "weight"
    factors = "radii", "radius_momentum", "radius_moment", "radius_step"
    arrays.update(zip(nodes, arrays["traits"].T, strict=False), momentum=arrays["traits"][:, 5:])
    arrays.update(zip(factors, arrays["factors"], strict=True))
    header["info"] = header["settings"]


def _check(snapshot: Snapshot, n_nodes: int) -> None:
    """Refuse what no fit could have reached. The kernels check neither bounds nor values."""
    state, settings = snapshot.state, snapshot.settings
    plan = make_plan(snapshot.space, check_up_to("reach", snapshot.reach, MAX_REACH))
    if check_count("step", snapshot.step, 0) > settings.steps:
        raise ValueError(f"it is at step {snapshot.step:,} of {settings.steps:,}")
    for name, array in {**state._asdict(), "history": snapshot.history}.items():
        if array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ValueError(f"not every number of its {name} is a finite float")
        if name.endswith("moment") and (array < 0).any():
            raise ValueError(f"its {name} is negative")
    nodes, factors = state.pack()
    if not (
        state.positions.shape == state.momentum.shape == (n_nodes, plan.starts[-1])
        and state.positions.dtype == np.float64
        and nodes.shape[1] == MOMENTUM + plan.starts[-1]
        and factors.shape[1:] == plan.kinds.shape
        and snapshot.history.ndim == 1
    ):
        raise ValueError("its arrays have the wrong shapes or types")
    if (state.radii <= 0).any():
        raise ValueError("a radius is not positive")
    for kind, columns in factor_columns(plan):
        excess = np.hypot.reduce(state.positions[:, columns], axis=1, initial=0) - 1
        if kind != FLAT and (excess >= 0 if kind == HYPERBOLIC else abs(excess) > _ON_SPHERE).any():
            raise ValueError("a position is off the manifold")


class Checkpoint:
    """A file that belongs to one call, for ``n_nodes`` nodes.

    ``former`` has what those arguments that were left out stood for, up to format version 2.

    Attributes
    ----------
    snapshot : Snapshot or None
        What the file held, if it existed.
    version : int
        The format in which it did.
    seed, settings
        Those of that call, which hold even if the defaults have changed since.
    """

    def __init__(
        self,
        path: FilePath,
        n_nodes: int,
        call: Mapping[str, Any],
        former: Mapping[str, Any],
        seed: int,
        settings: Settings,
    ) -> None:
        self._path, self.seed, self.settings = check_writable(path), seed, settings
        if is_stream(path):
            raise PermissionError(f"cannot keep a checkpoint in {path}: it is no ordinary file")
        self._call, self._former, self._due = call, {**call, **former}, 0.0
        self.snapshot, self._has_failed = None, False
        self._spare: Path | None = None
        if self._path.exists():
            with open_archive(path) as archive:
                self.snapshot = self._read(path, archive, n_nodes)

    def _read(self, path: FilePath, archive: Archive, n_nodes: int) -> Snapshot:
        if archive.kind != "checkpoint":
            raise ValueError(f"{path} holds a saved {archive.kind}, not a checkpoint; pick another")
        with blame_file(path):
            header, arrays = dict(archive.header), ChainMap({}, cast(Any, archive.arrays))
            call = self._call if archive.version > 2 else self._former
            changed = [name for name, value in header["call"].items() if call[name] != value]
            if not changed:
                if archive.version == 1:
                    _from_version_1(header, arrays)
                self.version = archive.version
                self.seed = check_count("seed", header["seed"], 0)
                self.settings = Settings(**header["info"])
                check_choice(
                    "objective",
                    self.settings.objective,
                    {call["objective"], self._former["objective"]},
                )
                snapshot = Snapshot(
                    Space(header["signature"]), header["reach"], Settings(**header["settings"]),
                    State(*(arrays[name] for name in State._fields)), header["step"],
                    arrays["history"], float(header.get("error", 0)),
                )  # fmt: skip
                _check(snapshot, n_nodes)
                return snapshot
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
            "error": snapshot.error,
        }
        arrays = {**snapshot.state._asdict(), "history": snapshot.history}
        earlier = self._spare
        try:
            write_archive(self._path, Archive("checkpoint", header, arrays))
            self._spare = None
        except OSError as error:
            if not self._has_failed:
                warn(f"the fit goes on, but its checkpoint was not saved as asked: {error}")
            self._has_failed, self._spare = True, getattr(error, "spare", earlier)
        if earlier and earlier != self._spare:
            with contextlib.suppress(OSError):  # one spare is enough, under the name that was told
                earlier.unlink() if self._spare is None else self._spare.replace(earlier)
                self._spare = self._spare and earlier
        ended = time.monotonic()
        self._due = ended + max(_INTERVAL, _WORK_PER_SAVE * (ended - began))
