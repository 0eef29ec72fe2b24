"""One step of a fit as a single CUDA kernel, compiled for the signature at hand.

A block takes 32 consecutive nodes, so that a warp reads the pool and the state in whole cache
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
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.pair_loss import (
    NOTES_PER_FACTOR,
    ONE,
    ZERO,
    Ranks,
    factor_place,
    measure_factor,
    near_pair,
    pair_slope,
    pull_factor,
    visit_pair,
)
from mixcurv._kernels.stepping import move_node, move_radius, write_chart
from mixcurv._kernels.tiles import Table
from mixcurv._kernels.trainer import (
    BATCH,
    FAR_RANKING,
    IS_MEASURING,
    MOMENTUM,
    NEAR_RANKING,
    NEAR_SAMPLES,
    RADIUS,
    SUMS_HEAD,
    NearPairs,
    Plan,
)

WARP = 32
MAX_WARPS = 8
POOL_ROW, SOURCE_NODE = range(2)  # the two rows of a step's batch
_UNROLLED_FACTORS = 8  # the tables of more would not fit in registers
_SHARED_FLOATS = 10_000  # for sources, of the 12,288 that every card gives a block
_EXCHANGED_ROWS = 64
_SIGNATURE = (
    "void(float64[:, ::1], float32[:, ::1], float32[:, :, ::1], float32[:, ::1], float32[:, ::1], "
    "int32[:, :, ::1], float32[:, ::1], float64[:, ::1], int64, int64, float64, float64, "
    "int64[::1], int32[::1], float32[::1], int8[::1])"
)


def _unrolled_visit(plan: Plan) -> Callable[..., None]:
    """Make the equal of ``visit_pair`` for one plan, out of a nested call for each factor.

    The compiler gives up on unrolling the loops over factors when there are more than two or three.
    """
    n_factors = len(plan.kinds)

    @shared
    def innermost(squared: Real, radii: Table, notes: Table, pair: Any) -> Real:
        inverse, share, ranks, own, partner, controls, is_measuring, sums = pair
        return pair_slope(
            squared, inverse, share, ranks, own, partner, controls, is_measuring, sums
        )

    def wrap(inner: Callable[..., Real], factor: int) -> Callable[..., Real]:
        place = factor_place(plan, factor)

        @shared
        def outer(squared: Real, radii: Table, notes: Table, pair: Any) -> Real:
            _, _, _, own, partner, _, is_measuring, sums = pair
            radius = radii[factor]
            squared += measure_factor(place, n_factors, radius, own, partner, is_measuring, notes)
            slope = inner(squared, radii, notes, pair)
            pull_factor(place, n_factors, slope, is_measuring, notes, sums)
            return slope

        return outer

    outermost = functools.reduce(wrap, reversed(range(n_factors)), innermost)

    @shared
    def visit(
        _: Plan, radii: Table, controls: Table, ranks: Ranks | None, partner: Table,
        inverse: Real, share: Real, own: Table, notes: Table, sums: Table,
    ) -> None:  # fmt: skip
        is_measuring = controls[IS_MEASURING] > ZERO
        pair = inverse, share, ranks, own, partner, controls, is_measuring, sums
        outermost(ZERO, radii, notes, pair)

    return visit


@functools.cache
def step_kernel(
    kinds: tuple[int, ...], starts: tuple[int, ...], chart_starts: tuple[int, ...], has_near: bool
) -> DeviceKernel:
    n_factors, n_coordinates, chart_rows = len(kinds), starts[-1], chart_starts[-1]
    n_totals, n_traits = SUMS_HEAD + n_factors, MOMENTUM + n_coordinates
    n_sums = n_totals + n_factors + n_coordinates
    n_notes = NOTES_PER_FACTOR * n_factors + n_coordinates
    visit: Callable[..., None] = visit_pair
    if n_factors <= _UNROLLED_FACTORS:
        visit = _unrolled_visit(Plan(kinds, starts, chart_starts, 0.0, 0.0))
    sources_fit = BATCH * chart_rows <= _SHARED_FLOATS
    exchange_shape = (min(n_sums, _EXCHANGED_ROWS), WARP)
    sources_shape = (BATCH if sources_fit else 1, chart_rows)

    def step(
        positions: DeviceArray,
        traits: DeviceArray,
        charts: DeviceArray,
        factors: DeviceArray,
        pool: DeviceArray,
        batches: DeviceArray,
        schedule: DeviceArray,
        totals: DeviceArray,
        index: int,
        turn: int,
        reach: float,
        wall: float,
        offsets: DeviceArray,
        partners: DeviceArray,
        inverses: DeviceArray,
        roles: DeviceArray,
    ) -> None:
        """Take step ``index`` of the schedule. The last column of ``totals`` counts blocks."""
        plan = Plan(kinds, starts, chart_starts, reach, wall)
        thread, n_nodes, batch_size = cuda.threadIdx.x, pool.shape[1], batches.shape[2]
        lane, warp, n_warps = thread % WARP, thread // WARP, cuda.blockDim.x // WARP
        # Spare threads repeat the last node, since all must reach the barriers.
        is_spare = cuda.blockIdx.x * WARP + lane >= n_nodes
        node = min(cuda.blockIdx.x * WARP + lane, n_nodes - 1)
        current, batch = charts[turn & 1], batches[index]
        controls, radii = schedule[index], factors[RADIUS]

        sources = cuda.shared.array(sources_shape, np.float32)
        if sources_fit:
            for slot in range(warp, batch_size, n_warps):
                for row in range(lane, chart_rows, WARP):
                    sources[slot, row] = current[batch[SOURCE_NODE, slot], row]
        own = cuda.local.array(chart_rows, np.float32)
        notes = cuda.local.array(n_notes, np.float32)
        sums = cuda.local.array(n_sums, np.float32)
        for row in range(chart_rows):
            own[row] = current[node, row]
        for row in range(n_sums):
            sums[row] = ZERO
        cuda.syncthreads()

        share = ONE / np.float32(batch_size)
        for slot in range(warp, batch_size, n_warps):
            source = sources[slot] if sources_fit else current[batch[SOURCE_NODE, slot]]
            inverse = pool[batch[POOL_ROW, slot], node]
            if has_near:
                ranks = -ONE, -ONE, controls[FAR_RANKING]
                visit(plan, radii, controls, ranks, source, inverse, share, own, notes, sums)
            else:
                visit(plan, radii, controls, None, source, inverse, share, own, notes, sums)
        if has_near:
            near = NearPairs(offsets, partners, inverses, roles)
            for slot in range(warp, NEAR_SAMPLES, n_warps):
                partner, (inverse, share, own_side, side) = near_pair(
                    near, node, turn, slot, n_nodes
                )
                ranks, chart = (own_side, side, controls[NEAR_RANKING]), current[partner]
                visit(plan, radii, controls, ranks, chart, inverse, share, own, notes, sums)

        # The warps add up their sums in turn, and the first moves the nodes.
        exchange = cuda.shared.array(exchange_shape, np.float32)
        gathered = cuda.local.array(n_sums, np.float32)  # indexed freely, unlike a register
        for row in range(n_sums):
            gathered[row] = ZERO if is_spare else sums[row]
        for first in range(0, n_sums, _EXCHANGED_ROWS):
            count = min(_EXCHANGED_ROWS, n_sums - first)
            for speaker in range(n_warps - 1, -1, -1):
                if warp == speaker:
                    for row in range(count):
                        gathered[first + row] += exchange[row, lane] if warp < n_warps - 1 else ZERO
                        exchange[row, lane] = gathered[first + row]
                cuda.syncthreads()
            if controls[IS_MEASURING] > ZERO:
                for row in range(thread, min(count, n_totals - first), cuda.blockDim.x):
                    total = ZERO
                    for other in range(WARP):
                        total += exchange[row, other]
                    cuda.atomic.add(totals, (index, first + row), np.float64(total))
                cuda.threadfence()
            cuda.syncthreads()
        if warp == 0 and not is_spare:
            position = cuda.local.array(n_coordinates, np.float64)
            own_traits = cuda.local.array(n_traits, np.float32)
            here = cuda.local.array(n_coordinates, np.float32)
            for row in range(n_coordinates):
                position[row] = positions[row, node]
            for row in range(n_traits):
                own_traits[row] = traits[row, node]
            move_node(plan, factors, controls, position, own_traits, current[node], gathered, here)
            write_chart(plan, position, own_traits, charts[1 - (turn & 1), node])
            for row in range(n_coordinates):
                positions[row, node] = position[row]
            for row in range(n_traits):
                traits[row, node] = own_traits[row]

        # The radii may change once no block needs them, so the last to finish changes them.
        cuda.syncthreads()
        if thread == 0:
            cuda.threadfence()
            if cuda.atomic.add(totals, (index, n_totals), 1.0) == cuda.gridDim.x - 1:
                for factor in range(n_factors):
                    slope = cuda.atomic.add(totals, (index, SUMS_HEAD + factor), 0.0)  # uncached
                    move_radius(factors, factor, slope / n_nodes, controls)

    return DeviceKernel(step, _SIGNATURE)
