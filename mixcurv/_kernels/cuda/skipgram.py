"""Skip-gram training on a GPU, with the CPU's table, windows and arithmetic.

Each block of threads walks its own stretch of a batch, and shares one window's work among its
threads. Blocks update the table without locks.
"""

import numpy as np
from numba import cuda

from mixcurv._kernels.compile import shared
from mixcurv._kernels.cuda.runtime import DeviceArray, device_empty, device_kernel, to_device
from mixcurv._kernels.lanes import Real
from mixcurv._kernels.skipgram import (
    COSH,
    ONE,
    ZERO,
    Batch,
    Model,
    Packing,
    cost,
    partners,
    squared_distance_and_slope,
    step,
    weight_and_loss,
    window,
    window_row,
)
from mixcurv._types import Float32Array

_BLOCK_THREADS = 64
# Windows in flight overwrite each other's steps, so their number is kept small beside the batch.
_MAX_BLOCKS, _FEWEST_WINDOWS = 1024, 128


class Trainer:
    """Holds the table on the device while batches are applied to it."""

    batch_scale = 16  # larger batches than the CPU's, to fill the device

    def __init__(self, table: Float32Array, packing: Packing, model: Model, reach: int) -> None:
        self._table, self._model, self._reach = to_device(table), model, reach
        self._factors, self._curvatures = to_device(packing.factors), to_device(packing.curvatures)
        owners = np.zeros(table.shape[1], np.int64)  # the factor of each column
        for factor, (height, first, stride, dim) in enumerate(packing.factors):
            owners[height] = owners[first : first + dim * stride : stride] = factor
        self._owners = to_device(owners)

    def apply(self, batch: Batch) -> tuple[float, int]:
        """Train on a batch, and give its summed loss and its number of word pairs."""
        n_blocks = min(max(len(batch.tokens) // _FEWEST_WINDOWS, 1), _MAX_BLOCKS)
        n_targets = batch.negatives.shape[1] + 1
        n_slots, n_pairs = n_targets + 2 * self._reach, n_targets * 2 * self._reach
        n_slopes = self._factors.shape[0] if self._model.score == COSH else 1
        outcomes = device_empty((n_blocks, _BLOCK_THREADS, 2))
        _train.launch(
            n_blocks * _BLOCK_THREADS,
            self._table,
            self._factors,
            self._curvatures,
            self._owners,
            *self._model,
            *map(to_device, batch),
            device_empty((n_blocks, n_slots), np.int64),
            device_empty((n_blocks, n_pairs, n_slopes), np.float32),
            device_empty((n_blocks, n_slots, self._table.shape[1]), np.float32),
            outcomes,
            block=_BLOCK_THREADS,
        )
        loss, n_word_pairs = outcomes.copy_to_host().sum(axis=(0, 1))
        return float(loss), int(n_word_pairs)

    def table(self) -> Float32Array:
        return self._table.copy_to_host()


@shared
def _product(x: DeviceArray, y: DeviceArray, first: int, stride: int, count: int) -> Real:
    total = ZERO
    for axis in range(count):
        total += x[first + axis * stride] * y[first + axis * stride]
    return total


@shared
def _measure(
    x: DeviceArray,
    y: DeviceArray,
    factors: DeviceArray,
    curvatures: DeviceArray,
    score: int,
    slopes: DeviceArray,
) -> Real:
    """Give a pair's measure, and write its slope in each factor or its one slope for all."""
    slopes[0] = ONE
    if len(factors) == 0:
        return _product(x, y, 0, 1, len(x))
    measure = ZERO
    for factor in range(len(factors)):
        height = factors[factor, 0]
        spatial = _product(x, y, factors[factor, 1], factors[factor, 2], factors[factor, 3])
        pair_cost = cost(curvatures[height], x[height], y[height], spatial)
        if score == COSH:
            squared, slopes[factor] = squared_distance_and_slope(curvatures[height], pair_cost)
            measure += squared
        else:
            measure -= pair_cost
    return measure


@shared
def _move(
    x: DeviceArray, pull: DeviceArray, place: DeviceArray, curvature: Real, total: Real
) -> None:
    height, first, stride, dim = place[0], place[1], place[2], place[3]
    of_point, of_pull, x[height] = step(
        curvature,
        x[height],
        total,
        pull[height],
        _product(x, x, first, stride, dim),
        _product(x, pull, first, stride, dim),
        _product(pull, pull, first, stride, dim),
    )
    for axis in range(dim):
        column = first + axis * stride
        x[column] = of_point * x[column] + of_pull * pull[column]


@device_kernel(
    "void(f4[:, ::1], i8[:, ::1], f4[::1], i8[::1], i8, f4, i8, i4[::1], i4[::1], i4[:, ::1], "
    "f4[::1], i8[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f8[:, :, ::1])"
)
def _train(
    table: DeviceArray,
    factors: DeviceArray,
    curvatures: DeviceArray,
    owners: DeviceArray,
    score: int,
    theta: float,
    context_offset: int,
    tokens: DeviceArray,
    reaches: DeviceArray,
    negatives: DeviceArray,
    rates: DeviceArray,
    all_rows: DeviceArray,
    all_weights: DeviceArray,
    all_pulls: DeviceArray,
    outcomes: DeviceArray,
) -> None:
    block, thread, n_threads = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    rows, weights, pulls = all_rows[block], all_weights[block], all_pulls[block]
    n_targets, width = negatives.shape[1] + 1, table.shape[1]
    stretch = (len(tokens) + len(all_rows) - 1) // len(all_rows)
    loss, n_word_pairs = ZERO, 0
    for position in range(block * stretch, min((block + 1) * stretch, len(tokens))):
        first, last = window(tokens, position, reaches[position])
        n_words = last - first
        if n_words == 0:
            continue
        n_slots = n_targets + n_words
        for slot in range(thread, n_slots, n_threads):
            rows[slot] = window_row(tokens, negatives, context_offset, position, first, slot)
        cuda.syncthreads()

        for pair in range(thread, n_words * n_targets, n_threads):
            target, word = pair % n_targets, n_targets + pair // n_targets
            measure = _measure(
                table[rows[word]], table[rows[target]], factors, curvatures, score, weights[pair]
            )
            weight, pair_loss = weight_and_loss(score, theta, measure, -ONE if target else ONE)
            if target and rows[target] == rows[0]:
                weight = pair_loss = ZERO
            for factor in range(weights.shape[1]):
                weights[pair, factor] *= weight * rates[position]
            loss += pair_loss
            n_word_pairs += target == 0
        cuda.syncthreads()

        for entry in range(thread, n_slots * width, n_threads):
            slot, column = entry // width, entry % width
            factor = owners[column] if score == COSH else 0
            first_partner, end, pair, gap = partners(slot, n_targets, n_words)
            pull = ZERO
            for partner in range(first_partner, end):
                pull += weights[pair, factor] * table[rows[partner], column]
                pair += gap
            pulls[slot, column] = pull
        cuda.syncthreads()

        # A thread moves one factor of a row. Repeats of the row fall to the same thread, in turn.
        n_parts = len(factors) if len(factors) else width
        for entry in range(thread, n_slots * n_parts, n_threads):
            own_slot, part = entry // n_parts, entry % n_parts
            row = rows[own_slot]
            for slot in range(n_slots):
                if rows[slot] != row:
                    continue
                if slot < own_slot:
                    break
                if len(factors) == 0:
                    table[row, part] += pulls[slot, part]
                    continue
                first_partner, end, pair, gap = partners(slot, n_targets, n_words)
                total = ZERO
                for turn in range(end - first_partner):
                    total += weights[pair + turn * gap, part if score == COSH else 0]
                _move(table[row], pulls[slot], factors[part], curvatures[factors[part, 0]], total)
        cuda.syncthreads()
    outcomes[block, thread, 0] = loss
    outcomes[block, thread, 1] = n_word_pairs
