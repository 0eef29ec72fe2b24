"""The steps of a fit on the CPU.

In a step every node is pulled by the same few sources, and moves at once. Its partners are read
from the charts of the step before, so blocks of nodes are independent of each other, and the
result does not depend on which thread takes which.
"""

from typing import Any, NamedTuple

import numpy as np

from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.cpu.listed import (
    ListedTiles,
    fetch_partners,
    lay_out_listed,
    plan_listed,
)
from mixcurv._kernels.cpu.teamwork import claim, increment, peek, yield_core
from mixcurv._kernels.elementary import ZERO
from mixcurv._kernels.lanes import WIDTH, any_lane, lane_sum, prefetch
from mixcurv._kernels.losses import Pair, Term, read_step
from mixcurv._kernels.pairs import visit_pair
from mixcurv._kernels.stepping import move_node, move_radius, write_chart
from mixcurv._kernels.tiles import TILE, SharedPartners, get, load_rows, load_tile, put, transpose
from mixcurv._kernels.trainer import (
    LISTED_SAMPLES,
    OWN_COMPONENT,
    RADIUS,
    SOURCE_NODE,
    SUMS_HEAD,
    TABLE_ROW,
    Components,
    Controls,
    ListedPairs,
    Plan,
    Schedule,
)  # fmt: skip
from mixcurv._types import Float32Array, FloatArray, IntArray

_CACHED_NODES = 20_000  # up to here, the nodes' state stays in the processor's caches
_SPINS = 4000  # a few microseconds, within which a step's last part usually ends
_STEPS_DONE, _PARTS_DONE, CLAIMS = range(3)


class Nodes(NamedTuple):
    """The nodes. Axes are (block, row, lane), except in the charts."""

    positions: Any
    state: Any
    charts: Any  # (2, node, row): steps read one and write the other, in turn
    totals: Any  # (block, row): the first rows of the sums, added over the block
    factors: Any
    n_nodes: int
    blocks: Any  # those to visit; one whose nodes are all held needs no steps


class Scratch(NamedTuple):
    """One thread's tables."""

    sources: Any
    row_starts: Any  # where each source's row of distances begins
    own: Any
    partners: Any
    near: ListedTiles
    saved: Any
    sums: Any
    here: Any
    starts: Any


@shared
def _gather(charts: Float32Array, member: int, scratch: Scratch) -> None:
    """Copy the charts that begin at ``scratch.starts`` into one member of the tile of partners."""
    for row in range(0, charts.shape[1], WIDTH):
        target = (row * TILE + member) * WIDTH
        transpose(charts, scratch.starts, row, scratch.partners, target, TILE * WIDTH)


@shared
def _visit_listed(
    plan: Plan, charts: Float32Array, radii: Any, controls: Controls, term: Term, scratch: Scratch
) -> None:
    fields, apart = scratch.near.fields, LISTED_SAMPLES * WIDTH
    for slot in range(0, LISTED_SAMPLES, TILE):
        at = slot * WIDTH
        shares = load_tile(scratch.near.shares, at)
        if not any_lane(shares > ZERO):
            continue
        for member in range(TILE):
            for lane in range(WIDTH):
                scratch.starts[lane] = (
                    scratch.near.partners[np.uint64(slot + member), lane] * charts.shape[1]
                )
            _gather(charts, member, scratch)
        link, back = load_tile(fields, at + apart), load_tile(fields, at + 2 * apart)
        pair = Pair(load_tile(fields, at), shares, link, back, True, scratch.own, scratch.partners)
        visit_pair(plan, radii, controls, term, pair, scratch.saved, scratch.sums)


@shared
def _gather_sources(
    components: Components, charts: Float32Array, first: int, rows: IntArray, scratch: Scratch
) -> None:
    """Lay out a tile of sources, for each node those of its own component."""
    for member in range(TILE):
        for lane in range(WIDTH):
            component = components.labels[first + lane]
            scratch.starts[lane] = components.sources[rows[member], component] * charts.shape[1]
            scratch.near.values[member, lane] = components.shares[component]
        _gather(charts, member, scratch)


@shared
def _publish(plan: Plan, nodes: Nodes, block: int, charts: Float32Array, scratch: Scratch) -> None:
    write_chart(plan, nodes.positions[block], nodes.state[block], scratch.own)
    n_rows = charts.shape[1]
    for lane in range(WIDTH):
        scratch.starts[lane] = lane * WIDTH
    for row in range(0, n_rows, WIDTH):
        target = block * WIDTH * n_rows + row
        transpose(scratch.own, scratch.starts, row * WIDTH, charts, target, n_rows)


@shared
def _fetch_ahead(nodes: Nodes, table: Float32Array, batch: IntArray, slot: int, block: int) -> None:
    """Ask for one tile's share of a block's data: the processor cannot follow so many streams."""
    for member in range(slot, slot + TILE):
        prefetch(table, (batch[member], block * WIDTH))
    if nodes.n_nodes <= _CACHED_NODES:
        return
    for member in range(slot, slot + TILE):
        for row in range(member, nodes.positions.shape[1], len(batch)):
            prefetch(nodes.positions, (block, row, 0))
            prefetch(nodes.positions, (block, row, WIDTH // 2))
        for row in range(member, nodes.state.shape[1], len(batch)):
            prefetch(nodes.state, (block, row, 0))
        for row in range(member, nodes.charts.shape[2], len(batch)):
            prefetch(nodes.charts, (0, block * WIDTH, row * WIDTH))
            prefetch(nodes.charts, (1, block * WIDTH, row * WIDTH))


@shared
def _step_block(
    plan: Plan,
    nodes: Nodes,
    table: Float32Array,
    listed: ListedPairs | None,
    components: Components | None,
    batch: IntArray,
    controls: Controls,
    term: Term,
    turn: int,
    block: int,
    next_block: int,
    scratch: Scratch,
) -> None:
    charts, first_node, radii = nodes.charts[turn % 2], block * WIDTH, nodes.factors[RADIUS]
    own, partners, saved, sums = scratch.own, scratch.partners, scratch.saved, scratch.sums
    for lane in range(WIDTH):
        scratch.starts[lane] = (first_node + lane) * charts.shape[1]
    for row in range(0, charts.shape[1], WIDTH):
        transpose(charts, scratch.starts, row, own, row * WIDTH, WIDTH)
    for row in range(len(sums)):
        put(sums, row, 0.0)
    rows, share = batch[TABLE_ROW], np.float32(1 / batch.shape[1])
    if listed is not None and len(listed.partners):  # the first test is settled at compile time
        lay_out_listed(listed, scratch.near, scratch.starts)
        plan_listed(listed, next_block * WIDTH, turn, scratch.near)
    for slot in range(0, len(rows), TILE):
        _fetch_ahead(nodes, table, rows, slot, next_block)
        if listed is not None and len(listed.partners):  # their charts arrive meanwhile
            for at in range(
                slot * LISTED_SAMPLES // len(rows), (slot + TILE) * LISTED_SAMPLES // len(rows)
            ):
                fetch_partners(charts, scratch.near.partners[np.uint64(at)])
        inverses = load_rows(table, scratch.row_starts[slot:], first_node)
        if term is not None and not any_lane(inverses > ZERO):  # strangers of its own side
            continue
        if batch[SOURCE_NODE, slot] != OWN_COMPONENT:
            sources = SharedPartners(scratch.sources[slot // TILE])
            shared_pair = Pair(inverses, share, ZERO, ZERO, False, own, sources)
            visit_pair(plan, radii, controls, term, shared_pair, saved, sums)
        elif components is not None:
            _gather_sources(components, charts, first_node, rows[slot:], scratch)
            pair = Pair(
                inverses,
                share * load_tile(scratch.near.values, 0),
                ZERO,
                ZERO,
                False,
                own,
                partners,
            )
            visit_pair(plan, radii, controls, term, pair, saved, sums)
    if listed is not None and len(listed.partners):
        _visit_listed(plan, charts, radii, controls, term, scratch)
    if controls.is_measuring:
        for row in range(nodes.totals.shape[1]):
            nodes.totals[block, row] = lane_sum(get(sums, row))
    position, state = nodes.positions[block], nodes.state[block]
    move_node(plan, nodes.factors, controls, position, state, own, sums, scratch.here)


@shared
def _finish_step(nodes: Nodes, controls: Controls, totals: FloatArray) -> None:
    if controls.is_measuring:
        for index in range(len(nodes.blocks)):
            for row in range(len(totals)):
                totals[row] += nodes.totals[nodes.blocks[index], row]
    for factor in range(nodes.factors.shape[1]):
        move_radius(nodes.factors, factor, totals[SUMS_HEAD + factor] / nodes.n_nodes, controls)


@kernel
def run_steps(
    plan: Plan,
    nodes: Nodes,
    table: Float32Array,
    listed: ListedPairs | None,
    components: Components | None,
    batches: IntArray,
    schedule: Schedule,
    first_turn: int,
    totals: FloatArray,
    counters: IntArray,
    first_part: int,
    scratch: Scratch,
) -> None:
    """Take part in the steps. Any one thread can do them all, so a late one holds nobody up.

    An empty run of batches stands for a step −1, which only writes the positions' charts.
    """
    n_parts, n_blocks = len(counters) - CLAIMS, len(nodes.blocks)
    for done, step in enumerate(range(0 if len(batches) else -1, len(batches))):
        turn, has_sources = first_turn + step, step < 0
        batch = batches[max(step, 0)]
        controls, term = read_step(schedule.table[max(step, 0)], schedule.term)
        for offset in range(n_parts):
            part = (first_part + offset) % n_parts
            if peek(counters, CLAIMS + part) > done or not claim(counters, CLAIMS + part, done):
                continue
            if not has_sources:
                for slot in range(batch.shape[1]):
                    chart = nodes.charts[turn % 2, batch[SOURCE_NODE, slot]]
                    for row in range(len(chart)):
                        scratch.sources[slot // TILE, row, slot % TILE] = chart[row]
                    scratch.row_starts[slot] = batch[TABLE_ROW, slot] * table.shape[1]
                has_sources = True
            begin, end = part * n_blocks // n_parts, (part + 1) * n_blocks // n_parts
            if listed is not None and len(listed.partners) and begin < end:
                plan_listed(listed, nodes.blocks[begin] * WIDTH, turn, scratch.near)
            for index in range(begin, end):
                block = nodes.blocks[index]
                if step >= 0:
                    _step_block(
                        plan, nodes, table, listed, components, batch, controls, term,
                        turn, block, nodes.blocks[min(index + 1, n_blocks - 1)], scratch,
                    )  # fmt: skip
                _publish(plan, nodes, block, nodes.charts[(turn + 1) % 2], scratch)
            if increment(counters, _PARTS_DONE) % n_parts == n_parts - 1:
                if step >= 0:
                    _finish_step(nodes, controls, totals[step])
                increment(counters, _STEPS_DONE)
        spins = 0
        while peek(counters, _STEPS_DONE) <= done:
            spins += 1
            if spins > _SPINS:
                yield_core()
