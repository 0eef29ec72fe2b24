"""A fit's state and its table of distances, laid out for the steps on the CPU."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cpu.listed import (
    make_tiles,
)
from mixcurv._kernels.cpu.memory import CACHE_LINE, aligned_zeros
from mixcurv._kernels.cpu.step import CLAIMS, Nodes, Scratch, run_steps
from mixcurv._kernels.lanes import WIDTH
from mixcurv._kernels.pairs import SAVED_PER_FACTOR
from mixcurv._kernels.tiles import TILE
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

_THREAD_BLOCKS = 8  # with fewer blocks than this for each, threads only wait for one another
_THREAD_PARTS = 8  # a thread that finishes early takes over parts from a slower one
_HALVED_NODES, _COPIED_ENTRIES = 150_000, 2**20


def _to_blocks(table: NDArray[Any]) -> NDArray[Any]:
    """Regroup rows by sixteen. Copies of the last row fill the last block."""
    blocks = aligned_zeros(-(-len(table) // WIDTH), table.shape[1], WIDTH, dtype=table.dtype)
    rows, last = blocks.swapaxes(1, 2), (len(blocks) - 1) * WIDTH
    rows[:-1] = table[:last].reshape(rows[:-1].shape)
    rows[-1] = table.take(range(last, last + WIDTH), axis=0, mode="clip")
    return blocks


def entry_type(n_nodes: int) -> np.dtype[Any]:
    """A huge graph's table keeps the upper half of each float32, which is right to 0.4%."""
    return np.dtype(np.uint16 if n_nodes > _HALVED_NODES else np.float32)


class DistanceTable:
    """Rows of 1/D from source nodes to all nodes."""

    WAITS_FOR_ROWS = True

    def __init__(self, n_rows: int, n_nodes: int, n_components: int = 1) -> None:
        dtype = entry_type(n_nodes)
        line = CACHE_LINE // dtype.itemsize
        # An odd number of cache lines in a row spreads a column over the cache's sets.
        self.rows = aligned_zeros(n_rows, (-(-n_nodes // line) | 1) * line, dtype=dtype)
        self.sources = self.device_sources = np.zeros((n_rows, n_components), np.int32)

    def write(
        self, first_row: int, sources: IntArray, inverses: Float32Array, columns: Any
    ) -> None:
        self.sources[first_row : first_row + len(sources)] = sources
        is_halved = self.rows.dtype == np.uint16
        for part in spans(len(sources), _COPIED_ENTRIES // self.rows.shape[1]):
            rows = (inverses[part].view(np.uint32) + 2**15) >> 16 if is_halved else inverses[part]
            self.rows[first_row:][part, columns] = rows


class Trainer:
    """Holds a fit's state in the layout that suits the device, and advances it."""

    SKIPS_HELD = True
    CALL_WORK = 2**29  # pairs times coordinates in about a tenth of a second

    def __init__(
        self,
        backend: Backend,
        plan: Plan,
        state: State,
        table: DistanceTable,
        listed: ListedPairs | None = None,
        components: Components | None = None,
    ) -> None:
        positions, (node_state, factors) = _to_blocks(state.positions), state.pack()
        self._plan, self._table = plan, table
        spare = 0, WIDTH  # the last block is filled with copies of the last node
        self._listed = listed and listed._replace(offsets=np.pad(listed.offsets, spare, "edge"))
        if self._listed and 0 < len(self._listed.partners) < WIDTH:  # that many are read at once
            offsets, partners, values, n_sources = self._listed
            padded = np.pad(partners, spare), np.pad(values, [spare, (0, 0)])
            self._listed = ListedPairs(offsets, *padded, n_sources)
        self._components = components and components._replace(
            labels=np.pad(components.labels, spare, "edge")
        )
        chart_rows = -(-plan.chart_starts[-1] // WIDTH) * WIDTH
        self._nodes = Nodes(
            positions,
            _to_blocks(node_state),
            aligned_zeros(2, len(positions) * WIDTH, chart_rows),
            aligned_zeros(len(positions), SUMS_HEAD + len(plan.kinds)),
            factors,
            len(state.positions),
            np.arange(len(positions)),
        )
        self._moving = np.unique(np.flatnonzero(state.mobility) // WIDTH)
        threads = max(1, min(backend.threads, len(self._moving) // _THREAD_BLOCKS))
        self._team = Backend("cpu", threads)
        self._totals: list[FloatArray] = []
        self._has_charts = False

    def _scratch(self, batch_size: int) -> Scratch:
        n_factors, n_coordinates = len(self._plan.kinds), self._plan.starts[-1]
        chart_rows = self._nodes.charts.shape[2]
        return Scratch(
            sources=aligned_zeros(batch_size // TILE, chart_rows, TILE),
            row_starts=aligned_zeros(batch_size, dtype=np.int64),
            own=aligned_zeros(chart_rows, WIDTH),
            partners=aligned_zeros(chart_rows, TILE, WIDTH),
            near=make_tiles(),
            saved=aligned_zeros(SAVED_PER_FACTOR * n_factors + n_coordinates, TILE, WIDTH),
            sums=aligned_zeros(SUMS_HEAD + 2 * n_factors + n_coordinates, WIDTH),
            here=aligned_zeros(n_coordinates, WIDTH),
            starts=aligned_zeros(WIDTH, dtype=np.int64),
        )

    def _run(self, team: Backend, turn: int, batches: IntArray, schedule: Schedule) -> FloatArray:
        parts = _THREAD_PARTS if team.threads > 1 else 1
        counters = aligned_zeros(CLAIMS + team.threads * parts, CACHE_LINE // 8, dtype=np.int64)
        totals = np.zeros((len(batches), self._nodes.totals.shape[1]))

        def take_part(thread: int) -> None:
            run_steps(
                self._plan, self._nodes, self._table.rows, self._listed, self._components,
                batches, schedule, turn, totals,
                counters, thread * parts, self._scratch(batches.shape[2]),
            )  # fmt: skip

        team.map(take_part, range(team.threads))
        return totals

    def run(self, first_step: int, batches: IntArray, schedule: Schedule) -> None:
        """Take a step for each batch and row of the schedule."""
        if not self._has_charts:  # this also compiles, on the thread that hears Ctrl-C
            self._run(Backend("cpu", 1), first_step, batches[:0], schedule)
            self._nodes.charts[1 - first_step % 2] = self._nodes.charts[first_step % 2]
            self._nodes, self._has_charts = self._nodes._replace(blocks=self._moving), True
        totals = self._run(self._team, first_step, batches, schedule)
        self._totals.append(totals[schedule.is_measuring][:, [LOSS, PAIRS, TERM_LOSS]])

    def take_totals(self) -> FloatArray:
        """Give the first three sums over all nodes, at each measuring step since the last call."""
        taken, self._totals = self._totals, []
        return np.concatenate([np.empty((0, 3)), *taken])

    def state(self) -> State:
        positions, node_state = (
            blocks.swapaxes(1, 2).copy().reshape(-1, blocks.shape[1])[: self._nodes.n_nodes]
            for blocks in (self._nodes.positions, self._nodes.state)
        )
        return State.unpack(positions, node_state, self._nodes.factors.copy())
