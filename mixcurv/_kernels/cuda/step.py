"""Many steps of a fit as a single CUDA kernel, compiled for the signature at hand.

A block takes 32 consecutive nodes, so that a warp reads the distances and the state in whole cache
lines. Its warps divide the step's sources between them, which gives a small graph enough threads.
With the layout known to the compiler, the loop over pairs keeps its tables in registers. That loop
is all float32; float64 appears only where a position is updated.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from mixcurv._kernels.compile import shared
from mixcurv._kernels.cuda.runtime import DeviceArray, DeviceKernel
from mixcurv._kernels.elementary import ONE, ZERO
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.losses import Pair, Term, pair_slope, read_step
from mixcurv._kernels.pairs import (
    SAVED_PER_FACTOR,
    factor_place,
    listed_turn,
    measure_factor,
    pull_factor,
    visit_pair,
)  # fmt: skip
from mixcurv._kernels.stepping import move_node, move_radius, write_chart
from mixcurv._kernels.tiles import Table
from mixcurv._kernels.trainer import (
    MOMENTUM,
    OWN_COMPONENT,
    RADIUS,
    SOURCE_NODE,
    SUMS_HEAD,
    TABLE_ROW,
    Controls,
    ListedPairs,
    Plan,
)  # fmt: skip

WARP = 32
MAX_WARPS = 8
_UNROLLED_FACTORS = 8  # the tables of more would not fit in registers
_SHARED_FLOATS = 10_000  # for sources, of the 12,288 that every card gives a block
_EXCHANGED_ROWS = 64
_SIGNATURE = (
    "void(float64[:, ::1], float32[:, ::1], float32[:, :, ::1], float32[:, ::1], float32[:, ::1], "
    "int32[:, :, ::1], float32[:, ::1], float64[:, ::1], int64, float64, float64, "
    "int64[::1], int32[::1], float32[:, ::1], int64, int32[::1], float32[::1], int32[:, ::1])"
)


def _unrolled_visit(plan: Plan) -> Callable[..., None]:
    """Make the equal of ``visit_pair`` for one plan, out of a nested call for each factor.

    The compiler gives up on unrolling the loops over factors when there are more than two or three.
    """
    n_factors = len(plan.kinds)

    @shared
    def innermost(
        squared: Real, radii: Table, controls: Controls, term: Term, pair: Pair, tables: Any
    ) -> Real:
        return pair_slope(squared, pair, controls, term, tables[1])

    def wrap(inner: Callable[..., Real], factor: int) -> Callable[..., Real]:
        place = factor_place(plan, factor)

        @shared
        def outer(
            squared: Real, radii: Table, controls: Controls, term: Term, pair: Pair, tables: Any
        ) -> Real:
            (saved, sums), is_measuring = tables, controls.is_measuring > ZERO
            squared += measure_factor(
                place, n_factors, radii[factor], pair.own, pair.partner, is_measuring, saved
            )
            slope = inner(squared, radii, controls, term, pair, tables)
            pull_factor(place, n_factors, slope, is_measuring, saved, sums)
            return slope

        return outer

    outermost = functools.reduce(wrap, reversed(range(n_factors)), innermost)

    @shared
    def visit(
        _: Plan, radii: Table, controls: Controls, term: Term, pair: Pair, saved: Table, sums: Table
    ) -> None:
        outermost(ZERO, radii, controls, term, pair, (saved, sums))

    return visit


@shared
def _take_ticket(totals: DeviceArray, n_steps: int, n_blocks: int) -> np.int64:
    """Claim the next 32 nodes of the next step, and wait until the step before has ended.

    Only running blocks hold tickets, so no block waits for one that has no room on the card.
    """
    ticket, ended = np.int64(cuda.atomic.add(totals, (n_steps, 0), 1.0)), totals.shape[1] - 1
    if 0 < ticket // n_blocks < n_steps:
        # A step counts its blocks, and then one more for its radii.
        while cuda.atomic.add(totals, (ticket // n_blocks - 1, ended), 0.0) <= n_blocks:
            pass
        cuda.threadfence()  # so that this block reads what the others wrote
    return ticket


@functools.cache
def step_kernel(
    layout: tuple[tuple[int, ...], ...], batch_size: int, has_listed: bool, term_type: Any
) -> DeviceKernel:
    """Make the kernel for a plan's first three fields, and for a class of terms or None."""
    kinds, starts, chart_starts = layout
    like = term_type and term_type._make(ZERO for _ in term_type._fields)
    n_factors, n_coordinates, chart_rows = len(kinds), starts[-1], chart_starts[-1]
    n_totals, n_state_rows = SUMS_HEAD + n_factors, MOMENTUM + n_coordinates
    n_sums = n_totals + n_factors + n_coordinates
    n_saved = SAVED_PER_FACTOR * n_factors + n_coordinates
    visit: Callable[..., None] = visit_pair
    if n_factors <= _UNROLLED_FACTORS:
        visit = _unrolled_visit(Plan(kinds, starts, chart_starts, 0.0, 0.0))
    sources_fit = batch_size * chart_rows <= _SHARED_FLOATS
    exchange_shape = (min(n_sums, _EXCHANGED_ROWS), WARP)
    sources_shape = (batch_size if sources_fit else 1, chart_rows)

    def step(
        positions: DeviceArray, state: DeviceArray, charts: DeviceArray, factors: DeviceArray,
        table: DeviceArray, batches: DeviceArray, schedule: DeviceArray, totals: DeviceArray,
        first_turn: int, reach: float, max_squared_norm: float,
        offsets: DeviceArray, partners: DeviceArray, values: DeviceArray, n_sources: int,
        components: DeviceArray, component_shares: DeviceArray, component_sources: DeviceArray,
    ) -> None:  # fmt: skip
        """Take a step for each batch. ``totals`` has a row and a column to spare, for counting."""
        plan = Plan(kinds, starts, chart_starts, reach, max_squared_norm)
        thread, n_nodes = cuda.threadIdx.x, table.shape[1]
        lane, warp, n_warps = thread % WARP, thread // WARP, cuda.blockDim.x // WARP
        n_blocks, n_steps = (n_nodes + WARP - 1) // WARP, len(batches)
        ticket = cuda.shared.array(1, np.int64)
        sources = cuda.shared.array(sources_shape, np.float32)
        exchange = cuda.shared.array(exchange_shape, np.float32)
        while True:
            if thread == 0:
                ticket[0] = _take_ticket(totals, n_steps, n_blocks)
            cuda.syncthreads()
            index, block = ticket[0] // n_blocks, ticket[0] % n_blocks
            if index >= n_steps:
                return
            turn = first_turn + index
            # Spare threads repeat the last node, since all must reach the barriers.
            is_spare = block * WARP + lane >= n_nodes
            node = min(block * WARP + lane, n_nodes - 1)
            current, batch = charts[turn & 1], batches[index]
            (controls, term), radii = read_step(schedule[index], like), factors[RADIUS]

            if sources_fit:
                for slot in range(warp, batch_size, n_warps):
                    for row in range(lane, chart_rows, WARP):
                        sources[slot, row] = current[batch[SOURCE_NODE, slot], row]
            own = cuda.local.array(chart_rows, np.float32)
            saved = cuda.local.array(n_saved, np.float32)
            sums = cuda.local.array(n_sums, np.float32)
            for row in range(chart_rows):
                own[row] = current[node, row]
            for row in range(n_sums):
                sums[row] = ZERO
            cuda.syncthreads()

            for slot in range(warp, batch_size, n_warps):
                table_row, share = batch[TABLE_ROW, slot], ONE / np.float32(batch_size)
                if batch[SOURCE_NODE, slot] == OWN_COMPONENT:
                    source = current[component_sources[table_row, components[node]]]
                    share *= component_shares[components[node]]
                else:
                    source = sources[slot] if sources_fit else current[batch[SOURCE_NODE, slot]]
                pair = Pair(table[table_row, node], share, ZERO, ZERO, False, own, source)
                visit(plan, radii, controls, term, pair, saved, sums)
            if has_listed:
                listed = ListedPairs(offsets, partners, values, n_sources)
                begin, end, n_wrapped, share = listed_turn(listed, node, turn)
                for slot in range(warp, end - begin, n_warps):
                    entry = slot + (offsets[node] if slot < n_wrapped else begin)
                    inverse, link, back = values[entry, 0], values[entry, 1], values[entry, 2]
                    near = Pair(inverse, share, link, back, True, own, current[partners[entry]])
                    visit(plan, radii, controls, term, near, saved, sums)

            # The warps add up their sums in turn, and the first moves the nodes.
            gathered = cuda.local.array(n_sums, np.float32)  # indexed freely, unlike a register
            for row in range(n_sums):
                gathered[row] = ZERO if is_spare else sums[row]
            for first in range(0, n_sums, _EXCHANGED_ROWS):
                count = min(_EXCHANGED_ROWS, n_sums - first)
                for speaker in range(n_warps - 1, -1, -1):
                    if warp == speaker:
                        for row in range(count):
                            gathered[first + row] += (
                                exchange[row, lane] if warp < n_warps - 1 else ZERO
                            )
                            exchange[row, lane] = gathered[first + row]
                    cuda.syncthreads()
                if controls.is_measuring > ZERO:
                    for row in range(thread, min(count, n_totals - first), cuda.blockDim.x):
                        total = ZERO
                        for other in range(WARP):
                            total += exchange[row, other]
                        cuda.atomic.add(totals, (index, first + row), np.float64(total))
                    cuda.threadfence()
                cuda.syncthreads()
            if warp == 0 and not is_spare:
                position = cuda.local.array(n_coordinates, np.float64)
                own_state = cuda.local.array(n_state_rows, np.float32)
                here = cuda.local.array(n_coordinates, np.float32)
                for row in range(n_coordinates):
                    position[row] = positions[row, node]
                for row in range(n_state_rows):
                    own_state[row] = state[row, node]
                move_node(
                    plan, factors, controls, position, own_state, current[node], gathered, here
                )
                write_chart(plan, position, own_state, charts[1 - (turn & 1), node])
                for row in range(n_coordinates):
                    positions[row, node] = position[row]
                for row in range(n_state_rows):
                    state[row, node] = own_state[row]

            # The radii may change once no block needs them, so the last to finish changes them.
            cuda.syncthreads()
            if thread == 0:
                cuda.threadfence()
                if cuda.atomic.add(totals, (index, n_totals), 1.0) == n_blocks - 1:
                    for factor in range(n_factors):
                        slope = cuda.atomic.add(
                            totals, (index, SUMS_HEAD + factor), 0.0
                        )  # uncached
                        move_radius(factors, factor, slope / n_nodes, controls)
                    cuda.threadfence()
                    cuda.atomic.add(totals, (index, n_totals), 1.0)

    return DeviceKernel(step, _SIGNATURE, variant=(layout, batch_size, has_listed, like))
