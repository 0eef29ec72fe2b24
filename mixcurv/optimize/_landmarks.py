"""Random nodes of each large component, on which starts are tried."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mixcurv._types import Float32Array, FloatArray, IntArray

LANDMARKS, SAMPLE = 256, 4096
SAMPLED_SIZE = 4 * SAMPLE  # a larger component is first fitted on a sample

Look: TypeAlias = Callable[[int, Float32Array], Any]  # at a group of rows, given the first's number


@dataclass(frozen=True)
class Landmarks:
    distances: list[FloatArray]  # among those of each component, the largest first
    nearest: IntArray  # for every node, the nearest landmark, counted through them all, or −1
    gaps: FloatArray  # and how far that is
    # Of each very large one: many more nodes, the landmarks first, and the rows of the first few.
    samples: list[tuple[IntArray, Float32Array]]


def find_landmarks(
    components: IntArray,
    sources: IntArray,
    n_rows: int,
    is_sampled: bool,
    fill: Callable[[Look], list[Any]],
) -> Landmarks:
    """Take the first ``sources`` of a table, and note their distances while ``fill`` writes it."""
    sizes = np.bincount(components)
    large = np.argsort(-sizes, kind="stable")[: sources.shape[1]]
    nodes = sources[: min(LANDMARKS, sizes.max(), n_rows)].T
    samples = sources.T[: is_sampled * (sizes > SAMPLED_SIZE).sum()]
    among = np.empty((len(large), nodes.shape[1], nodes.shape[1]))
    to_samples = np.empty((len(samples), n_rows, SAMPLE), np.float32)

    def look(first: int, distances: Float32Array) -> tuple[IntArray, Float32Array] | None:
        to_samples[:, first : first + len(distances)] = distances[:, samples].swapaxes(0, 1)
        rows = distances[: max(0, nodes.shape[1] - first)]
        among[:, first : first + len(rows)] = rows[:, nodes].swapaxes(0, 1)
        return _least(zip(itertools.count(first), rows)) if len(rows) else None

    nearest, gaps = _least(filter(None, fill(look)))
    firsts = np.full(len(sizes), -1)
    firsts[large] = np.arange(len(large)) * nodes.shape[1]
    nearest = firsts[components] + nearest * (firsts[components] >= 0)
    pairs = list(zip(samples, to_samples, strict=True))
    return Landmarks(list(among), nearest, gaps.astype(float), pairs)


def _least(rows: Iterable[tuple[Any, Float32Array]]) -> tuple[Any, Any]:
    """Give each column's least value in some named rows, and the first name that has it."""
    names, least = np.array(0, np.int32), np.array(np.inf, np.float32)
    for name, row in rows:
        names, least = np.where(row < least, name, names), np.minimum(least, row)
    return names, least
