"""A tree from embedded distances."""

import re
from typing import Any

import numpy as np

from mixcurv._kernels.cpu.joining import closest_pair
from mixcurv._result import ResultLike, as_result

MAX_LEAVES = 10_000  # neighbour joining takes cubic time


def to_newick(result: ResultLike) -> str:
    """Join neighbours by the embedded distances, and give the unrooted tree as Newick text.

    Every label becomes a leaf, quoted if it must be. A negative branch gets length 0. This takes
    seconds for thousands of labels, and refuses more than 10,000.

    Examples
    --------
    >>> line = mc.Embedding(mc.Space("E1"), [[0], [2]], ["a", "b (old)"])
    >>> mc.hierarchies.to_newick(line)
    "(a:1.0,'b (old)':1.0);"
    """
    points = as_result(result)
    names = list(map(str, points.labels))
    if not 2 <= len(names) <= MAX_LEAVES or len(set(names)) < len(names):
        raise ValueError(
            f"to_newick takes 2 to {MAX_LEAVES:,} labels that differ as text, not these "
            f"{len(names):,}"
        )
    distances, trees = points.distances(), list(map(_quoted, names))
    if not np.isfinite(totals := distances.sum(axis=1)).all():
        raise ValueError("to_newick needs a distance for every pair, and some have none")
    for count in range(len(trees), 3, -1):
        means, last = totals[:count] / (count - 2), count - 1
        b, a = closest_pair(distances, means)
        to_a = (distances[a, b] + means[a] - means[b]) / 2
        trees[a] = _joined([trees[a], trees[b]], [to_a, distances[a, b] - to_a])
        both = distances[a, :count] + distances[b, :count]
        distances[a, :count] = distances[:count, a] = joined = (both - distances[a, b]) / 2
        totals[:count] += joined - both
        totals[a] = joined.sum() - joined[a] - joined[b]
        # The last row takes the place of the one that has gone.
        distances[b, :count] = distances[:count, b] = distances[last, :count].copy()
        distances[a, a] = distances[b, b] = 0
        trees[b], totals[b] = trees[last], totals[last]
    sums = distances[:3, :3].sum(axis=1)
    return _joined(trees[:3], sums - sums.sum() / 4) + ";"


def _joined(trees: list[str], lengths: Any) -> str:
    branches = zip(trees, lengths, strict=True)
    return f"({','.join(f'{tree}:{max(float(length), 0.0)}' for tree, length in branches)})"


def _quoted(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.]*", name)
    return name if is_plain else "'" + name.replace("'", "''") + "'"
