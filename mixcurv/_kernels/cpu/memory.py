"""Arrays laid out for the lanes."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64  # bytes


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Make zeros that start on a cache line, so that no load of lanes straddles two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(n_bytes + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:n_bytes].view(dtype).reshape(shape)
