"""One step of neighbour joining (Saitou and Nei 1987), on the first rows of a matrix."""

import math

import numpy as np

from mixcurv._kernels.compile import kernel
from mixcurv._types import FloatArray


@kernel
def closest_pair(distances: FloatArray, means: FloatArray) -> tuple[int, int]:
    """Give the rows, the later first, whose distance less both their ``means`` is least."""
    least, pair = math.inf, (1, 0)
    for row in range(1, len(means)):
        own, bar = distances[row], least + means[row]
        is_better = False
        for column in range(np.uint64(row)):  # with no branch, so that it vectorises
            is_better |= own[column] - means[column] < bar
        for other in range(row if is_better else 0):
            if own[other] - means[other] - means[row] < least:
                least, pair = own[other] - means[other] - means[row], (row, other)
    return pair
