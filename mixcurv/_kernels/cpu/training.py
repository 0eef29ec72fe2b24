"""The steps of a fit on the CPU.

In a step every node is pulled by the same few sources, and moves at once. Its partners are read
from the charts of the step before, so blocks of nodes are independent of each other, and the
result does not depend on which thread takes which.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixcurv._kernels.backend import Backend
from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.cpu.memory import CACHE_LINE, aligned_zeros
from mixcurv._kernels.cpu.teamwork import claim, increment, peek, yield_core
from mixcurv._kernels.lanes import WIDTH, lane_sum, prefetch
from mixcurv._kernels.pair_loss import NOTES_PER_FACTOR, ONE, near_pair, visit_pair
from mixcurv._kernels.stepping import move_node, move_radius, write_chart
from mixcurv._kernels.tiles import TILE, SharedPartners, get, load_rows, put, transpose
from mixcurv._kernels.trainer import (
    FAR_RANKING,
    IS_MEASURING,
    LOSS,
    N_CONTROLS,
    NEAR_RANKING,
    NEAR_SAMPLES,
    PAIRS,
    RADIUS,
    SUMS_HEAD,
    NearPairs,
    Plan,
    State,
)
from mixcurv._types import Float32Array, FloatArray, IntArray

_THREAD_BLOCKS = 8  # with fewer blocks than this for each, threads only wait for one another
_CACHED_NODES = 20_000  # up to here, the nodes' state stays in the processor's caches
_SPINS = 4000  # a few microseconds, within which a step's last part usually ends
_THREAD_PARTS = 8  # a thread that finishes early takes over parts from a slower one
_STEPS_DONE, _PARTS_DONE, _CLAIMS = range(3)


class _Cloud(NamedTuple):
    """The nodes. Axes are (block, row, lane), except in the charts."""

    positions: Any
    traits: Any
    charts: Any  # (2, node, row): steps read one and write the other, in turn
    totals: Any  # (block, row): the first rows of the sums, added over the block
    factors: Any
    n_nodes: int


class _Scratch(NamedTuple):
    """One thread's tables."""

    sources: Any
    pool_starts: Any  # where each source's row begins
    own: Any
    partners: Any
    pairs: Any  # each sampled near pair's 1/D, its share and its two sides
    notes: Any
    sums: Any
    here: Any
    starts: Any


@shared
def _sample_near_pairs(
    near: NearPairs, first_node: int, turn: int, slot: int, cloud: _Cloud, scratch: _Scratch
) -> bool:
    """Lay out a tile of the block's near pairs, and tell whether it has any."""
    charts, has_pairs = cloud.charts[turn % 2], False
    for member in range(TILE):
        for lane in range(WIDTH):
            node = first_node + lane
            partner, pair = near_pair(near, node, turn, slot + member, cloud.n_nodes)
            has_pairs |= partner != node
            scratch.starts[lane] = partner * charts.shape[1]
            for row in range(len(pair)):
                scratch.pairs[row, member, lane] = pair[row]
        for row in range(0, charts.shape[1], WIDTH):
            target = (row * TILE + member) * WIDTH
            transpose(charts, scratch.starts, row, scratch.partners, target, TILE * WIDTH)
    return has_pairs


@shared
def _publish(
    plan: Plan, cloud: _Cloud, block: int, charts: Float32Array, scratch: _Scratch
) -> None:
    write_chart(plan, cloud.positions[block], cloud.traits[block], scratch.own)
    n_rows = charts.shape[1]
    for lane in range(WIDTH):
        scratch.starts[lane] = lane * WIDTH
    for row in range(0, n_rows, WIDTH):
        target = block * WIDTH * n_rows + row
        transpose(scratch.own, scratch.starts, row * WIDTH, charts, target, n_rows)


@shared
def _fetch_ahead(cloud: _Cloud, pool: Float32Array, batch: IntArray, slot: int, block: int) -> None:
    """Ask for one tile's share of a block's data: the processor cannot follow so many streams."""
    for member in range(slot, slot + TILE):
        prefetch(pool, (batch[member], block * WIDTH))
    if cloud.n_nodes <= _CACHED_NODES:
        return
    for member in range(slot, slot + TILE):
        for row in range(member, cloud.positions.shape[1], len(batch)):
            prefetch(cloud.positions, (block, row, 0))
            prefetch(cloud.positions, (block, row, WIDTH // 2))
        for row in range(member, cloud.traits.shape[1], len(batch)):
            prefetch(cloud.traits, (block, row, 0))
        for row in range(member, cloud.charts.shape[2], len(batch)):
            prefetch(cloud.charts, (0, block * WIDTH, row * WIDTH))
            prefetch(cloud.charts, (1, block * WIDTH, row * WIDTH))


@shared
def _step_block(
    plan: Plan,
    cloud: _Cloud,
    pool: Float32Array,
    near: NearPairs | None,
    batch: IntArray,
    controls: Float32Array,
    turn: int,
    block: int,
    scratch: _Scratch,
) -> None:
    charts, first_node, radii = cloud.charts[turn % 2], block * WIDTH, cloud.factors[RADIUS]
    own, notes, sums = scratch.own, scratch.notes, scratch.sums
    for lane in range(WIDTH):
        scratch.starts[lane] = (first_node + lane) * charts.shape[1]
    for row in range(0, charts.shape[1], WIDTH):
        transpose(charts, scratch.starts, row, own, row * WIDTH, WIDTH)
    for row in range(len(sums)):
        put(sums, row, 0.0)
    share = np.float32(1 / len(batch))
    for slot in range(0, len(batch), TILE):
        _fetch_ahead(cloud, pool, batch, slot, block + 1)
        pair = load_rows(pool, scratch.pool_starts[slot:], first_node)
        sources = SharedPartners(scratch.sources[slot // TILE])
        if near is None:  # settled at compile time
            visit_pair(plan, radii, controls, None, sources, pair, share, own, notes, sums)
        else:
            strangers = -ONE, -ONE, controls[FAR_RANKING]
            visit_pair(plan, radii, controls, strangers, sources, pair, share, own, notes, sums)
    if near is not None:
        for slot in range(0, NEAR_SAMPLES, TILE):
            if not _sample_near_pairs(near, first_node, turn, slot, cloud, scratch):
                break
            pairs, shares, partners = get(scratch.pairs, 0), get(scratch.pairs, 1), scratch.partners
            ranks = get(scratch.pairs, 2), get(scratch.pairs, 3), controls[NEAR_RANKING]
            visit_pair(plan, radii, controls, ranks, partners, pairs, shares, own, notes, sums)
    if controls[IS_MEASURING]:
        for row in range(cloud.totals.shape[1]):
            cloud.totals[block, row] = lane_sum(get(sums, row))
    position, traits = cloud.positions[block], cloud.traits[block]
    move_node(plan, cloud.factors, controls, position, traits, own, sums, scratch.here)


@shared
def _finish_step(cloud: _Cloud, controls: Float32Array, totals: FloatArray) -> None:
    if controls[IS_MEASURING]:
        for block in range(len(cloud.totals)):
            for row in range(len(totals)):
                totals[row] += cloud.totals[block, row]
    for factor in range(cloud.factors.shape[1]):
        move_radius(cloud.factors, factor, totals[SUMS_HEAD + factor] / cloud.n_nodes, controls)


@kernel
def _run_steps(
    plan: Plan,
    cloud: _Cloud,
    pool: Float32Array,
    pool_nodes: IntArray,
    near: NearPairs | None,
    batches: IntArray,
    schedule: Float32Array,
    first_turn: int,
    totals: FloatArray,
    counters: IntArray,
    first_part: int,
    scratch: _Scratch,
) -> None:
    """Take part in the steps. Any one thread can do them all, so a late one holds nobody up.

    An empty schedule stands for a step −1, which only writes the positions' charts.
    """
    n_parts, n_blocks = len(counters) - _CLAIMS, len(cloud.positions)
    for done, step in enumerate(range(0 if len(schedule) else -1, len(schedule))):
        turn, has_sources = first_turn + step, step < 0
        for offset in range(n_parts):
            part = (first_part + offset) % n_parts
            if peek(counters, _CLAIMS + part) > done or not claim(counters, _CLAIMS + part, done):
                continue
            if not has_sources:
                for slot in range(batches.shape[1]):
                    chart = cloud.charts[turn % 2, pool_nodes[batches[step, slot]]]
                    for row in range(len(chart)):
                        scratch.sources[slot // TILE, row, slot % TILE] = chart[row]
                    scratch.pool_starts[slot] = batches[step, slot] * pool.shape[1]
                has_sources = True
            for block in range(part * n_blocks // n_parts, (part + 1) * n_blocks // n_parts):
                if step >= 0:
                    batch, controls = batches[step], schedule[step]
                    _step_block(plan, cloud, pool, near, batch, controls, turn, block, scratch)
                _publish(plan, cloud, block, cloud.charts[(turn + 1) % 2], scratch)
            if increment(counters, _PARTS_DONE) % n_parts == n_parts - 1:
                if step >= 0:
                    _finish_step(cloud, schedule[step], totals[step])
                increment(counters, _STEPS_DONE)
        spins = 0
        while peek(counters, _STEPS_DONE) <= done:
            spins += 1
            if spins > _SPINS:
                yield_core()


def _to_blocks(table: NDArray[Any]) -> NDArray[Any]:
    """Regroup rows by sixteen. Copies of the last row fill the last block."""
    filled = np.pad(table, [(0, -len(table) % WIDTH), (0, 0)], "edge")
    blocks = aligned_zeros(len(filled) // WIDTH, table.shape[1], WIDTH, dtype=table.dtype)
    blocks[:] = filled.reshape(-1, WIDTH, table.shape[1]).swapaxes(1, 2)
    return blocks


class Pool:
    """Rows of 1/D from source nodes to all nodes."""

    WAITS_FOR_ROWS = True

    def __init__(self, n_rows: int, n_nodes: int) -> None:
        # An odd number of cache lines in a row spreads a column over the cache's sets.
        self.rows = aligned_zeros(n_rows, (-(-n_nodes // WIDTH) | 1) * WIDTH)
        self.nodes = np.zeros(n_rows, np.int64)

    def write(self, first_row: int, nodes: IntArray, inverses: Float32Array) -> None:
        self.nodes[first_row : first_row + len(nodes)] = nodes
        self.rows[first_row : first_row + len(nodes), : inverses.shape[1]] = inverses


class Trainer:
    """Holds a fit's state in the layout that suits the device, and advances it."""

    CALL_WORK = 2**29  # pairs times coordinates in about a tenth of a second

    def __init__(
        self, backend: Backend, plan: Plan, state: State, pool: Pool, near: NearPairs | None
    ) -> None:
        positions, n_nodes = _to_blocks(state.positions), len(state.positions)
        self._plan, self._pool, self._near = plan, pool, near
        if near is not None:
            self._near = near._replace(offsets=np.pad(near.offsets, (0, WIDTH), "edge"))
        chart_rows = -(-plan.chart_starts[-1] // WIDTH) * WIDTH
        self._cloud = _Cloud(
            positions,
            _to_blocks(state.traits),
            aligned_zeros(2, len(positions) * WIDTH, chart_rows),
            aligned_zeros(len(positions), SUMS_HEAD + len(plan.kinds)),
            state.factors.copy(),
            n_nodes,
        )
        threads = max(1, min(backend.threads, len(positions) // _THREAD_BLOCKS))
        self._team = Backend("cpu", threads)
        self._totals: list[FloatArray] = []
        # No steps: this writes the charts. It also compiles here, where Ctrl-C is heard.
        no_steps = np.empty((0, TILE), np.int64), np.empty((0, N_CONTROLS), np.float32)
        self._run(Backend("cpu", 1), 0, *no_steps)
        self._cloud.charts[1] = self._cloud.charts[0]  # a resumed fit may begin with either

    def _scratch(self, batch_size: int) -> _Scratch:
        n_factors, n_coordinates = len(self._plan.kinds), self._plan.starts[-1]
        chart_rows = self._cloud.charts.shape[2]
        return _Scratch(
            sources=aligned_zeros(batch_size // TILE, chart_rows, TILE),
            pool_starts=aligned_zeros(batch_size, dtype=np.int64),
            own=aligned_zeros(chart_rows, WIDTH),
            partners=aligned_zeros(chart_rows, TILE, WIDTH),
            pairs=aligned_zeros(4, TILE, WIDTH),
            notes=aligned_zeros(NOTES_PER_FACTOR * n_factors + n_coordinates, TILE, WIDTH),
            sums=aligned_zeros(SUMS_HEAD + 2 * n_factors + n_coordinates, WIDTH),
            here=aligned_zeros(n_coordinates, WIDTH),
            starts=aligned_zeros(WIDTH, dtype=np.int64),
        )

    def _run(
        self, team: Backend, turn: int, batches: IntArray, schedule: Float32Array
    ) -> FloatArray:
        threads = team.threads
        parts = _THREAD_PARTS if threads > 1 else 1
        counters = aligned_zeros(_CLAIMS + threads * parts, CACHE_LINE // 8, dtype=np.int64)
        totals = np.zeros((len(schedule), self._cloud.totals.shape[1]))

        def take_part(thread: int) -> None:
            _run_steps(
                self._plan, self._cloud, self._pool.rows, self._pool.nodes, self._near,
                batches, schedule, turn, totals,
                counters, thread * parts, self._scratch(batches.shape[1]),
            )  # fmt: skip

        team.map(take_part, range(threads))
        return totals

    def run(self, first_step: int, batches: IntArray, schedule: Float32Array) -> None:
        """Take a step for each row of the schedule, with those rows of the pool as sources."""
        totals = self._run(self._team, first_step, batches, schedule)
        self._totals.append(totals[schedule[:, IS_MEASURING] > 0][:, [LOSS, PAIRS]])

    def take_totals(self) -> FloatArray:
        """Give the summed loss and count of pairs at each measuring step since the last call."""
        taken, self._totals = self._totals, []
        return np.concatenate([np.empty((0, 2)), *taken])

    def state(self) -> State:
        positions, traits = (
            blocks.swapaxes(1, 2).reshape(-1, blocks.shape[1])[: self._cloud.n_nodes].copy()
            for blocks in (self._cloud.positions, self._cloud.traits)
        )
        return State(positions, traits, self._cloud.factors.copy())
