"""Keeping the least few of each row of a block of distances."""

import numpy as np

from mixcurv._kernels.compile import kernel
from mixcurv._types import FloatArray, IntArray

_RUN = 32  # few entries beat a row's worst, so they are sought a vectorised run at a time


@kernel
def keep_least(
    block: FloatArray, queries: IntArray, columns: IntArray, least: FloatArray, found: IntArray
) -> None:
    """Merge each row of the block into its query's ascending ``least``, named in ``found``."""
    k, width = least.shape[1], block.shape[1]
    for row in range(len(queries)):
        query = queries[row]
        for first in range(0, width, _RUN):
            worst, last, count = least[query, k - 1], min(first + _RUN, width), 0
            for column in range(first, last):
                count += block[row, np.uint64(column)] < worst
            for column in range(first, last if count else first):
                value, place = block[row, column], k - 1
                if value < least[query, place]:
                    while place and value < least[query, place - 1]:
                        least[query, place] = least[query, place - 1]
                        found[query, place] = found[query, place - 1]
                        place -= 1
                    least[query, place], found[query, place] = value, columns[column]
