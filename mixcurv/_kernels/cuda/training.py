"""A fit on the GPU. Its state and pool stay there, and a step is one launch and nothing else."""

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
from mixcurv._kernels.trainer import IS_MEASURING, LOSS, PAIRS, SUMS_HEAD, NearPairs, Plan, State
from mixcurv._types import Float32Array, FloatArray, IntArray

MAX_COORDINATES = 256  # every thread keeps several copies of its node
_STAGED_ROWS = 64
_FULL_CARD = 2**17  # threads that keep the largest cards busy
_NO_NEAR_PAIRS = NearPairs(*(np.zeros(1, kind) for kind in ("i8", "i4", "f4", "i1")))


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
    traits: DeviceArray,
    charts: DeviceArray,
) -> None:
    node, plan = cuda.grid(1), Plan(kinds, starts, chart_starts, reach, 0.0)
    if node < positions.shape[1]:
        for parity in range(2):
            write_chart(plan, positions[:, node], traits[:, node], charts[parity, node])


class Pool:
    """Rows of 1/D. New ones cross the bus on a stream of their own, while steps go on."""

    WAITS_FOR_ROWS = False

    def __init__(self, n_rows: int, n_nodes: int) -> None:
        work = f"{n_rows:,} rows of distances to {n_nodes:,} nodes"
        require_device_memory(4 * (n_rows + _STAGED_ROWS) * n_nodes, work, 'pass device="cpu"')
        self.rows = device_empty((n_rows, n_nodes), np.float32)
        self.nodes = np.zeros(n_rows, np.int64)
        self.stream, self._upload = cuda.stream(), cuda.stream()
        self._staged = device_empty((_STAGED_ROWS, n_nodes), np.float32)
        self._stage_is_free = cuda.event()

    def write(self, first_row: int, nodes: IntArray, inverses: Float32Array) -> None:
        self.nodes[first_row : first_row + len(nodes)] = nodes
        for part in spans(len(nodes), _STAGED_ROWS):
            staged = self._staged[: part.stop - part.start]
            self._stage_is_free.wait(self._upload)
            staged.copy_to_device(inverses[part], stream=self._upload)
            self._upload.synchronize()
            rows = self.rows[first_row + part.start : first_row + part.stop]
            rows.copy_to_device(staged, stream=self.stream)
            self._stage_is_free.record(self.stream)


class Trainer:
    """Holds a fit's state with a row for each coordinate, so that loads coalesce."""

    CALL_WORK = 2**36  # pairs times coordinates between two returns to the training loop

    def __init__(
        self, backend: Backend, plan: Plan, state: State, pool: Pool, near: NearPairs | None
    ) -> None:
        self._n_nodes, n_coordinates = state.positions.shape
        if n_coordinates > MAX_COORDINATES:
            raise DeviceError(
                f"a fit on the GPU takes at most {MAX_COORDINATES:,} coordinates, not "
                f'{n_coordinates:,}; pass device="cpu"'
            )
        self._plan, self._pool = plan, pool
        kinds, starts, chart_starts = (tuple(table.tolist()) for table in plan[:3])
        self._kernel = step_kernel(kinds, starts, chart_starts, near is not None)
        self._near = [to_device(table) for table in near or _NO_NEAR_PAIRS]
        self._positions, self._traits = to_device(state.positions.T), to_device(state.traits.T)
        self._factors = to_device(state.factors)
        self._charts = device_empty((2, self._n_nodes, chart_starts[-1]), np.float32)
        layout = [to_device(table) for table in plan[:3]]
        _write_charts.launch(
            self._n_nodes, *layout, plan.reach, self._positions, self._traits, self._charts
        )
        cuda.synchronize()
        self._warps = min(MAX_WARPS, -(-_FULL_CARD // self._n_nodes), -(-self._n_nodes // WARP))
        # Freeing device memory waits for the device, so tables are kept until results are read.
        self._calls: list[tuple[IntArray, list[DeviceArray]]] = []

    def run(self, first_step: int, batches: IntArray, schedule: Float32Array) -> None:
        """Queue a step for each row of the schedule, and return without waiting for them."""
        stream, block = self._pool.stream, WARP * self._warps
        with_nodes = np.stack([batches, self._pool.nodes[batches]], axis=1).astype(np.int32)
        totals = np.zeros((len(schedule), SUMS_HEAD + len(self._plan.kinds) + 1))
        tables = [cuda.to_device(table, stream) for table in (with_nodes, schedule, totals)]
        self._calls.append((np.flatnonzero(schedule[:, IS_MEASURING]), tables))
        state = self._positions, self._traits, self._charts, self._factors, self._pool.rows
        for index in range(len(schedule)):
            self._kernel.launch(
                -(-self._n_nodes // WARP) * block,
                *state, *tables, index, first_step + index,
                self._plan.reach, self._plan.wall, *self._near,
                block=block, stream=stream,
            )  # fmt: skip

    def take_totals(self) -> FloatArray:
        """Give the summed loss and count of pairs at each measuring step since the last call."""
        calls, self._calls = self._calls, []
        copies = [(steps, tables[-1].copy_to_host()) for steps, tables in calls]
        self._pool.stream.synchronize()  # the copies queue behind the steps, on the same stream
        totals = [table[steps][:, [LOSS, PAIRS]] for steps, table in copies]
        return np.concatenate([np.empty((0, 2)), *totals])

    def state(self) -> State:
        self._pool.stream.synchronize()
        positions, traits = (
            table.copy_to_host().T.copy() for table in (self._positions, self._traits)
        )
        return State(positions, traits, self._factors.copy_to_host())
