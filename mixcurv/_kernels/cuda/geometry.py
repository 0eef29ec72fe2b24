"""Exponential maps, a thread for each row.

A block's rows pass through shared memory, so that device memory is read and written in order.
"""

import numpy as np
from numba import cuda

from mixcurv._kernels.backend import Backend, spans
from mixcurv._kernels.cuda.runtime import (
    BLOCK_THREADS,
    LAYOUT,
    device_empty,
    device_kernel,
    to_device,
)
from mixcurv._kernels.manifold import Layout, product_exp, product_gradient, row
from mixcurv._types import FloatArray, IntArray

_SHARED_COORDINATES = 2048  # for the points, and as many for the vectors
_LEAST_STAGED_ROWS = 32  # a warp; wider rows fill whole cache lines without staging
_SLAB_COORDINATES = 2**24  # of each table that is on the device at one time


@device_kernel(
    f"{LAYOUT}, float64[:, ::1], float64[:, ::1], float64, boolean, int64, int64, float64[:, ::1]"
)
def _exps(
    kinds: IntArray,
    starts: IntArray,
    radii: FloatArray,
    x: FloatArray,
    v: FloatArray,
    scale: float,
    is_gradient: bool,
    block_rows: int,
    pitch: int,
    out: FloatArray,
) -> None:
    """Rows are staged ``pitch`` apart in shared memory, or not at all if that is 0."""
    points = cuda.shared.array(_SHARED_COORDINATES, np.float64)
    vectors = cuda.shared.array(_SHARED_COORDINATES, np.float64)
    thread, first, n_columns = cuda.threadIdx.x, cuda.blockIdx.x * block_rows, out.shape[1]
    count = min(block_rows, len(out) - first)
    n_staged = count * n_columns if pitch else 0
    for slot in range(thread, n_staged, BLOCK_THREADS):
        index, column = divmod(slot, n_columns)
        points[index * pitch + column] = x[row(x, first + index), column]
        vectors[index * pitch + column] = v[row(v, first + index), column]
    cuda.syncthreads()
    if thread < count:
        own = slice(thread * pitch, thread * pitch + n_columns)
        point = points[own] if pitch else x[row(x, first + thread)]
        vector = vectors[own] if pitch else v[row(v, first + thread)]
        result = vectors[own] if pitch else out[first + thread]
        layout = Layout(kinds, starts, radii)
        if is_gradient:
            product_gradient(layout, point, vector, result)
            vector = result
        product_exp(layout, point, vector, scale, result)
    cuda.syncthreads()
    for slot in range(thread, n_staged, BLOCK_THREADS):
        index, column = divmod(slot, n_columns)
        out[first + index, column] = vectors[index * pitch + column]


def exp(
    backend: Backend,
    layout: Layout,
    x: FloatArray,
    v: FloatArray,
    scale: float,
    is_gradient: bool,
    out: FloatArray,
) -> None:
    """Write Exp_x(scale·v), where v is a tangent vector or an ambient gradient."""
    factors = [to_device(array) for array in layout]
    pitch = out.shape[1] | 1  # odd, so that a warp's rows start in different banks
    block_rows = min(BLOCK_THREADS, _SHARED_COORDINATES // pitch)
    if block_rows < _LEAST_STAGED_ROWS:
        block_rows, pitch = BLOCK_THREADS, 0
    for rows in spans(len(out), _SLAB_COORDINATES // out.shape[1]):
        tables = [to_device(table[rows] if len(table) > 1 else table) for table in (x, v)]
        result = device_empty(out[rows].shape)
        n_threads = -(-len(result) // block_rows) * BLOCK_THREADS
        _exps.launch(n_threads, *factors, *tables, scale, is_gradient, block_rows, pitch, result)
        result.copy_to_host(out[rows])
