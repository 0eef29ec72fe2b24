"""Bringing a block's listed pairs into lanes, a block ahead of their use."""

from typing import Any, NamedTuple

import numpy as np

from mixcurv._kernels.compile import shared
from mixcurv._kernels.cpu.memory import aligned_zeros
from mixcurv._kernels.elementary import HALF, ZERO, where
from mixcurv._kernels.lanes import WIDTH, prefetch
from mixcurv._kernels.pairs import listed_turn
from mixcurv._kernels.tiles import get, put, transpose
from mixcurv._kernels.trainer import LISTED_SAMPLES, ListedPairs
from mixcurv._types import Float32Array, IntArray

_BEGIN, _END, _SHARE = range(3)


class ListedTiles(NamedTuple):
    """One thread's tables, with a lane for each node of a block."""

    # Of the next block:
    entries: Any  # where to read sixteen pairs
    planned: Any  # which of those are the node's own, and their share
    wrapped: Any  # where its list begins, and how many come from there instead
    # Of this one, with a row for each pair:
    partners: Any
    shares: Any
    fields: Any  # their values, one field after another
    values: Any  # on their way there


def make_tiles() -> ListedTiles:
    return ListedTiles(
        aligned_zeros(WIDTH, dtype=np.int64),
        aligned_zeros(3, WIDTH),
        aligned_zeros(2, WIDTH, dtype=np.int64),
        aligned_zeros(LISTED_SAMPLES, WIDTH, dtype=np.int32),
        *(aligned_zeros(count * LISTED_SAMPLES, WIDTH) for count in (1, 3, 3)),
    )


@shared
def plan_listed(listed: ListedPairs, first: int, turn: int, tiles: ListedTiles) -> None:
    """Find the pairs of a block's step, and ask for them."""
    for lane in range(WIDTH):
        begin, end, n_wrapped, share = listed_turn(listed, first + lane, turn)
        entry, head = min(begin, len(listed.partners) - WIDTH), listed.offsets[first + lane]
        tiles.entries[lane], tiles.wrapped[0, lane], tiles.wrapped[1, lane] = entry, head, n_wrapped
        tiles.planned[_BEGIN, lane], tiles.planned[_END, lane] = begin - entry, end - entry
        tiles.planned[_SHARE, lane] = share
        head = head if n_wrapped else entry
        for line in range(4):
            prefetch(listed.values, (entry, line * WIDTH))
        for line in range(3):
            prefetch(listed.values, (head, line * WIDTH))
        prefetch(listed.partners, (entry,))
        prefetch(listed.partners, (entry + WIDTH - 1,))
        prefetch(listed.partners, (head,))


@shared
def lay_out_listed(listed: ListedPairs, tiles: ListedTiles, starts: IntArray) -> None:
    """Put the planned pairs in lanes. Others that lie beside them come too, at a share of 0."""
    transpose(listed.partners, tiles.entries, 0, tiles.partners, 0, WIDTH)
    for lane in range(WIDTH):
        starts[lane] = 3 * tiles.entries[lane]
    for row in range(0, 3 * LISTED_SAMPLES, WIDTH):
        transpose(listed.values, starts, row, tiles.values, row * WIDTH, WIDTH)
    for node in range(np.uint64(WIDTH)):
        for near in range(np.uint64(tiles.wrapped[1, node])):
            entry, place = np.uint64(tiles.wrapped[0, node]) + near, np.uint64(3) * np.uint64(near)
            tiles.partners[near, node] = listed.partners[entry]
            for field in range(3):
                tiles.values[place + np.uint64(field), node] = listed.values[entry, field]
    for slot in range(LISTED_SAMPLES):
        at = np.float32(slot) + HALF
        is_live = (get(tiles.planned, _BEGIN) < at) & (get(tiles.planned, _END) > at)
        put(tiles.shares, slot, where(is_live, get(tiles.planned, _SHARE), ZERO))
        for field in range(3):
            value = where(is_live, get(tiles.values, 3 * slot + field), ZERO)
            put(tiles.fields, field * LISTED_SAMPLES + slot, value)


@shared
def fetch_partners(charts: Float32Array, partners: IntArray) -> None:
    for row in range(0, charts.shape[1], WIDTH):
        for lane in range(WIDTH):
            prefetch(charts, (partners[lane], row))
