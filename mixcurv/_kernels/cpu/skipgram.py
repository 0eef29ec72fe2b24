"""Skip-gram training on the CPU.

A window's scores are a small matrix product, so a row is fetched and moved once for all its pairs.
Threads update the table without locks.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mixcurv._kernels.compile import kernel, shared
from mixcurv._kernels.cpu.memory import aligned_zeros
from mixcurv._kernels.elementary import where
from mixcurv._kernels.lanes import WIDTH, Real, lane_sum, load, prefetch, repeat, store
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
from mixcurv._types import Float32Array, IntArray

_TILE = 3 * WIDTH  # columns in one turn of an inner loop: three sums hide the adder's latency


class _Scratch(NamedTuple):
    """One window's work."""

    rows: IntArray  # of the table, for each slot
    points: Float32Array  # a copy of each slot's row
    duals: Float32Array  # for each target, the row whose dot product with a word's is closeness
    biases: Float32Array  # and what to add to that product
    labels: Float32Array  # of each pair; 0 for one that does not count
    weights: Float32Array  # each pair's measure, and then its weight
    slopes: Float32Array  # of each pair in each group, for the cosh score
    pulls: Float32Array  # for each slot
    totals: Float32Array  # for each slot and group


class Trainer:
    """Holds the table while batches are applied to it, from any number of threads."""

    batch_scale = 1

    def __init__(self, table: Float32Array, packing: Packing, model: Model, reach: int) -> None:
        self._table = aligned_zeros(*table.shape)
        self._table[:] = table
        self._packing, self._model, self._reach = packing, model, reach

    def apply(self, batch: Batch) -> tuple[float, int]:
        """Train on a batch, and give its summed loss and its number of word pairs."""
        n_targets = batch.negatives.shape[1] + 1
        n_slots, n_pairs = n_targets + 2 * self._reach, n_targets * 2 * self._reach
        padded = -(-self._table.shape[1] // _TILE) * _TILE
        n_groups = len(self._packing.groups)
        scratch = _Scratch(
            np.zeros(n_slots, np.int64),
            aligned_zeros(n_slots, padded),
            aligned_zeros(n_targets, padded),
            aligned_zeros(n_targets),
            aligned_zeros(n_pairs + WIDTH),
            aligned_zeros(n_pairs + WIDTH),
            aligned_zeros(n_pairs * (self._model.score == COSH), n_groups, WIDTH),
            aligned_zeros(n_slots, padded),
            aligned_zeros(n_slots, n_groups, WIDTH),
        )
        return _train(self._table, self._packing, self._model, batch, scratch)

    def table(self) -> Float32Array:
        return self._table


@intrinsic
def _sum_by_factor(_: Any, lanes: Any, stride: Any) -> Any:
    """Give each lane the sum of the lanes that are a multiple of ``stride`` away."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, stride = values
        picks = ir.VectorType(ir.IntType(32), WIDTH)
        for gap in (8, 4, 2, 1):
            swapped = builder.shuffle_vector(vector, vector, picks([i ^ gap for i in range(WIDTH)]))
            wanted = builder.icmp_signed("<=", stride, stride.type(gap))
            vector = builder.select(wanted, builder.fadd(vector, swapped), vector)
        return vector

    return lanes(lanes, stride), generate


@intrinsic
def _keep_loops_rolled(_: Any) -> Any:
    """Stop LLVM from unrolling the caller's loops, which all end after a few turns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), generate


@shared
def _by_factor(lanes: Real, stride: int) -> Real:
    return lanes if stride == WIDTH else _sum_by_factor(lanes, stride)


@shared
def _prefetch_ahead(table: Float32Array, model: Model, batch: Batch, position: int) -> None:
    """Fetch the next window's negatives, and the word that is soon to enter a window."""
    _keep_loops_rolled()
    last = len(batch.tokens) - 1
    word = batch.tokens[min(position + 8, last)]
    upcoming = min(position + 1, last)
    for column in range(0, table.shape[1], WIDTH):
        prefetch(table, (word, column))
    for draw in range(batch.negatives.shape[1]):
        row = batch.negatives[upcoming, draw] + model.context_offset
        for column in range(0, table.shape[1], WIDTH):
            prefetch(table, (row, column))


@shared
def _gather(table: Float32Array, model: Model, batch: Batch, position: int, work: _Scratch) -> int:
    """Copy out a window's rows, label its pairs, and give the number of its words."""
    _keep_loops_rolled()
    first, last = window(batch.tokens, position, batch.reaches[position])
    n_targets, n_words = len(work.biases), last - first
    if n_words == 0:
        return 0
    for slot in range(n_targets + n_words):
        row = window_row(batch.tokens, batch.negatives, model.context_offset, position, first, slot)
        work.rows[slot] = row
        for column in range(0, table.shape[1], WIDTH):
            store(work.points, (slot, column), load(table, (row, column)))
    for target in range(n_targets):
        label = ONE if target == 0 else (ZERO if work.rows[target] == work.rows[0] else -ONE)
        for word in range(n_words):
            work.labels[word * n_targets + target] = label
    store(work.labels, n_words * n_targets, ZERO)
    return n_words


@shared
def _measure_closeness(packing: Packing, n_words: int, work: _Scratch) -> None:
    _keep_loops_rolled()
    points, duals, n_targets = work.points, work.duals, len(work.biases)
    for target in range(n_targets):
        bias = repeat(ZERO)
        for column in range(0, len(packing.singles), WIDTH):
            point, singles = load(points, (target, column)), load(packing.singles, column)
            store(duals, (target, column), point * load(packing.products, column) + singles)
            bias += point * singles
        work.biases[target] = lane_sum(bias)
    for word in range(n_words):
        slot = n_targets + word
        for target in range(n_targets):
            left = middle = right = repeat(ZERO)
            for column in range(0, points.shape[1], _TILE):
                second, third = column + WIDTH, column + 2 * WIDTH
                left += load(points, (slot, column)) * load(duals, (target, column))
                middle += load(points, (slot, second)) * load(duals, (target, second))
                right += load(points, (slot, third)) * load(duals, (target, third))
            closeness = lane_sum(left + middle + right) + work.biases[target]
            work.weights[word * n_targets + target] = closeness


@shared
def _measure_distances(packing: Packing, n_words: int, work: _Scratch) -> None:
    _keep_loops_rolled()
    points, groups, n_targets = work.points, packing.groups, len(work.biases)
    for word in range(n_words):
        slot = n_targets + word
        for target in range(n_targets):
            pair, squared = word * n_targets + target, repeat(ZERO)
            for group in range(len(groups)):
                start, product = groups[group, 0], repeat(ZERO)
                for column in range(start + WIDTH, groups[group, 1], WIDTH):
                    product += load(points, (slot, column)) * load(points, (target, column))
                curvature = load(packing.curvatures, start)
                heights = load(points, (slot, start)), load(points, (target, start))
                product = _by_factor(product, groups[group, 2])
                part, slope = squared_distance_and_slope(
                    curvature, cost(curvature, heights[0], heights[1], product)
                )
                store(work.slopes, (pair, group, 0), slope)
                squared -= part * load(packing.singles, start)  # counts a repeated lane once
            work.weights[pair] = lane_sum(squared)


@shared
def _weigh(model: Model, rate: float, n_pairs: int, work: _Scratch) -> float:
    """Turn measures into weights, and give the window's loss."""
    _keep_loops_rolled()
    losses = repeat(ZERO)
    for pair in range(0, n_pairs, WIDTH):
        label = load(work.labels, pair)
        weight, loss = weight_and_loss(model.score, model.theta, load(work.weights, pair), label)
        store(work.weights, pair, weight * rate)
        losses += where(label * label > ZERO, loss, ZERO)
    return lane_sum(losses)


@shared
def _pull_alike(slot: int, n_words: int, work: _Scratch) -> None:
    """Sum a slot's partners, where a pair has one weight for all factors."""
    _keep_loops_rolled()
    first, end, first_pair, gap = partners(slot, len(work.biases), n_words)
    total = ZERO
    for column in range(0, work.points.shape[1], _TILE):
        left = middle = right = repeat(ZERO)
        pair, total = first_pair, ZERO
        for partner in range(first, end):
            weight = work.weights[np.uintp(pair)]
            left += weight * load(work.points, (partner, column))
            middle += weight * load(work.points, (partner, column + WIDTH))
            right += weight * load(work.points, (partner, column + 2 * WIDTH))
            total += weight
            pair += gap
        store(work.pulls, (slot, column), left)
        store(work.pulls, (slot, column + WIDTH), middle)
        store(work.pulls, (slot, column + 2 * WIDTH), right)
    for group in range(work.totals.shape[1]):
        store(work.totals, (slot, group, 0), total)


@shared
def _pull_by_factor(groups: IntArray, slot: int, n_words: int, work: _Scratch) -> None:
    _keep_loops_rolled()
    first, end, first_pair, gap = partners(slot, len(work.biases), n_words)
    for group in range(len(groups)):
        for column in range(groups[group, 0], groups[group, 1], WIDTH):
            pull = total = repeat(ZERO)
            pair = first_pair
            for partner in range(first, end):
                weight = work.weights[np.uintp(pair)] * load(work.slopes, (pair, group, 0))
                pull += weight * load(work.points, (partner, column))
                total += weight
                pair += gap
            store(work.pulls, (slot, column), pull)
            store(work.totals, (slot, group, 0), total)


@shared
def _move(table: Float32Array, packing: Packing, slot: int, work: _Scratch) -> None:
    _keep_loops_rolled()
    row, groups = work.rows[slot], packing.groups
    if len(groups) == 0:
        for column in range(0, table.shape[1], WIDTH):
            moved = load(table, (row, column)) + load(work.pulls, (slot, column))
            store(table, (row, column), moved)
    for group in range(len(groups)):
        start, end, stride = groups[group, 0], groups[group, 1], groups[group, 2]
        xx = xp = pp = repeat(ZERO)
        for column in range(start + WIDTH, end, WIDTH):
            point, pull = load(table, (row, column)), load(work.pulls, (slot, column))
            xx, xp, pp = xx + point * point, xp + point * pull, pp + pull * pull
        of_point, of_pull, height = step(
            load(packing.curvatures, start),
            load(table, (row, start)),
            load(work.totals, (slot, group, 0)),
            load(work.pulls, (slot, start)),
            _by_factor(xx, stride),
            _by_factor(xp, stride),
            _by_factor(pp, stride),
        )
        store(table, (row, start), height)
        for column in range(start + WIDTH, end, WIDTH):
            point, pull = load(table, (row, column)), load(work.pulls, (slot, column))
            store(table, (row, column), of_point * point + of_pull * pull)


@kernel
def _train(
    table: Float32Array, packing: Packing, model: Model, batch: Batch, work: _Scratch
) -> tuple[float, int]:
    _keep_loops_rolled()
    n_targets = len(work.biases)
    loss, n_word_pairs = 0.0, 0
    for position in range(len(batch.tokens)):
        n_words = _gather(table, model, batch, position, work)
        if n_words == 0:
            continue
        _prefetch_ahead(table, model, batch, position)
        if model.score == COSH:
            _measure_distances(packing, n_words, work)
        else:
            _measure_closeness(packing, n_words, work)
        loss += _weigh(model, batch.rates[position], n_words * n_targets, work)
        n_word_pairs += n_words
        for slot in range(n_targets + n_words):
            if model.score == COSH:
                _pull_by_factor(packing.groups, slot, n_words, work)
            else:
                _pull_alike(slot, n_words, work)
            _move(table, packing, slot, work)
    return loss, n_word_pairs
