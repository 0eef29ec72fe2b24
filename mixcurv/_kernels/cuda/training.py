"""A fit on the GPU. State and distances stay there, and one launch takes many steps."""

from typing import Any

import numpy as np
from numba import cuda

from mixcurv._kernels.backend import Backend, DeviceError, spans
from mixcurv._kernels.cuda.runtime import (
    DeviceArray,
    device_empty,
    device_kernel,
    require_device_memory,
    to_device,
)
from mixcurv._kernels.cuda.step import MAX_WARPS, WARP, step_kernel
from mixcurv._kernels.stepping import write_chart
from mixcurv._kernels.trainer import (
    LOSS,
    PAIRS,
    SUMS_HEAD,
    TERM_LOSS,
    Components,
    ListedPairs,
    Plan,
    Schedule,
    State,
)  # fmt: skip
from mixcurv._types import Float32Array, FloatArray, IntArray

MAX_COORDINATES = 256  # every thread keeps several copies of its node
_STAGED_ROWS = 64
_FULL_CARD = 2**17  # threads that keep the largest cards busy
_NONE_LISTED = ListedPairs(np.zeros(1, "i8"), np.zeros(1, "i4"), np.zeros((1, 3), "f4"), 1)
_CONNECTED = Components(np.zeros(1, "i4"), np.zeros(1, "f4"), None)


@device_kernel(
    "void(int64[::1], int64[::1], int64[::1], float64, float64[:, ::1], float32[:, ::1], "
    "float32[:, :, ::1])"
)
def _write_charts(
    kinds: DeviceArray,
    starts: DeviceArray,
    chart_starts: DeviceArray,
    reach: float,
    positions: DeviceArray,
    state: DeviceArray,
    charts: DeviceArray,
) -> None:
    node, plan = cuda.grid(1), Plan(kinds, starts, chart_starts, reach, 0.0)
    if node < positions.shape[1]:
        for parity in range(2):
            write_chart(plan, positions[:, node], state[:, node], charts[parity, node])


class DistanceTable:
    """Rows of 1/D. New ones cross the bus on a stream of their own, while steps go on."""

    WAITS_FOR_ROWS = False

    def __init__(self, n_rows: int, n_nodes: int, n_components: int = 1) -> None:
        work = f"{n_rows:,} rows of distances to {n_nodes:,} nodes"
        require_device_memory(4 * (n_rows + _STAGED_ROWS) * n_nodes, work, 'pass device="cpu"')
        self.rows = device_empty((n_rows, n_nodes), np.float32)
        self.sources = np.zeros((n_rows, n_components), np.int32)
        self.device_sources = to_device(self.sources)
        self.stream, self._upload = cuda.stream(), cuda.stream()
        self._staged = device_empty((_STAGED_ROWS, n_nodes), np.float32)
        self._stage_is_free = cuda.event()

    def write(
        self, first_row: int, sources: IntArray, inverses: Float32Array, columns: Any
    ) -> None:
        written = slice(first_row, first_row + len(sources))
        self.sources[written] = sources
        if self.sources.shape[1] > 1:  # otherwise the batches name them
            self.device_sources[written].copy_to_device(self.sources[written], stream=self.stream)
        for part in spans(len(sources), _STAGED_ROWS):
            staged = self._staged[: part.stop - part.start]
            whole = np.zeros(staged.shape, np.float32)
            whole[:, columns] = inverses[part]
            self._stage_is_free.wait(self._upload)
            staged.copy_to_device(whole, stream=self._upload)
            self._upload.synchronize()
            rows = self.rows[first_row + part.start : first_row + part.stop]
            rows.copy_to_device(staged, stream=self.stream)
            self._stage_is_free.record(self.stream)


class Trainer:
    """Holds a fit's state with a row for each coordinate, so that loads coalesce."""

    # Pairs times coordinates in one launch. A card that drives a screen allows only two seconds.
    CALL_WORK = 2**33
    SKIPS_HELD = False  # the kernel visits every node

    def __init__(
        self,
        backend: Backend,
        plan: Plan,
        state: State,
        table: DistanceTable,
        listed: ListedPairs | None = None,
        components: Components | None = None,
    ) -> None:
        self._n_nodes, n_coordinates = state.positions.shape
        if n_coordinates > MAX_COORDINATES:
            raise DeviceError(
                f"a fit on the GPU takes at most {MAX_COORDINATES:,} coordinates, not "
                f'{n_coordinates:,}; pass device="cpu"'
            )
        self._plan, self._table, self._has_listed = plan, table, listed is not None
        listed, components = listed or _NONE_LISTED, components or _CONNECTED
        self._pairs = [*map(to_device, listed[:3]), listed.n_sources]
        self._pairs += [*map(to_device, components[:2]), table.device_sources]
        node_state, factors = state.pack()
        self._positions, self._state = to_device(state.positions.T), to_device(node_state.T)
        self._factors = to_device(factors)
        self._charts = device_empty((2, self._n_nodes, int(plan.chart_starts[-1])), np.float32)
        layout = [to_device(table) for table in plan[:3]]
        _write_charts.launch(
            self._n_nodes, *layout, plan.reach, self._positions, self._state, self._charts
        )
        cuda.synchronize()
        self._warps = min(MAX_WARPS, -(-_FULL_CARD // self._n_nodes), -(-self._n_nodes // WARP))
        # Freeing device memory waits for the device, so tables are kept until results are read.
        self._calls: list[tuple[IntArray, list[DeviceArray]]] = []
        self._launched: Any = None  # an event that follows the last launch

    def run(self, first_step: int, batches: IntArray, schedule: Schedule) -> None:
        """Queue a step for each batch and row of the schedule, and wait for the launch before.

        The card stays busy, and progress, Ctrl-C and checkpoints keep in step with it.
        """
        stream, block = self._table.stream, WARP * self._warps
        layout = tuple(tuple(table.tolist()) for table in self._plan[:3])
        term_type: Any = schedule.term and type(schedule.term)
        kernel = step_kernel(layout, batches.shape[2], self._has_listed, term_type)
        totals = np.zeros((len(batches) + 1, SUMS_HEAD + len(self._plan.kinds) + 1))
        on_host = batches.astype(np.int32), schedule.table, totals
        tables = [cuda.to_device(table, stream) for table in on_host]
        self._calls.append((np.flatnonzero(schedule.is_measuring), tables))
        state = self._positions, self._state, self._charts, self._factors, self._table.rows
        kernel.launch(
            min(-(-self._n_nodes // WARP) * block, _FULL_CARD),
            *state, *tables, first_step, self._plan.reach, self._plan.max_squared_norm,
            *self._pairs, block=block, stream=stream,
        )  # fmt: skip
        before, self._launched = self._launched, cuda.event()
        self._launched.record(stream)
        if before is not None:
            before.synchronize()

    def take_totals(self) -> FloatArray:
        """Give the first three sums over all nodes, at each measuring step since the last call."""
        calls, self._calls = self._calls, []
        copies = [(steps, tables[-1].copy_to_host()) for steps, tables in calls]
        self._table.stream.synchronize()  # the copies queue behind the steps, on the same stream
        totals = [table[steps][:, [LOSS, PAIRS, TERM_LOSS]] for steps, table in copies]
        return np.concatenate([np.empty((0, 3)), *totals])

    def state(self) -> State:
        self._table.stream.synchronize()
        positions, state = (
            table.copy_to_host().T.copy() for table in (self._positions, self._state)
        )
        return State.unpack(positions, state, self._factors.copy_to_host())
