"""Declaring and launching CUDA kernels, and allocating device memory."""

import threading
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec
from typing import Any, TypeAlias

import numpy as np
from numba import cuda
from numpy.typing import DTypeLike, NDArray

from mixcurv._kernels.backend import DeviceError
from mixcurv._kernels.compile import source_digest
from mixcurv._kernels.internals import keep_on_disk

DeviceArray: TypeAlias = Any

BLOCK_THREADS = 128
LAYOUT = "int64[::1], int64[::1], float64[::1]"  # the fields of a Layout, as kernel arguments
_MAX_BLOCKS = 2**31 - 1
_COMPILER = metadata.version("numba-cuda") if find_spec("numba_cuda") else None
_CONFIG_LOCK = threading.Lock()


class DeviceKernel:
    """A ``@cuda.jit`` kernel with its argument types, so that it can compile without a GPU."""

    def __init__(self, function: Callable[..., None], signature: str, variant: Any = None) -> None:
        """``variant`` tells apart the kernels that one function makes, in the cache on disk."""
        self.function = function
        self.signature = signature
        # Nothing is linked in, and without link-time optimisation the tested code is what runs.
        options = {} if cuda.config.ENABLE_CUDASIM else {"lto": False}
        self.dispatcher = cuda.jit(function, **options)
        versions = variant, _COMPILER
        keep_on_disk(self.dispatcher, source_digest(function.__module__) + repr(versions))

    def launch(
        self, n_threads: int, *arguments: Any, block: int = BLOCK_THREADS, stream: Any = 0
    ) -> None:
        """Start at least ``n_threads`` threads in one dimension, without waiting for them."""
        blocks = -(-n_threads // block)
        if blocks > _MAX_BLOCKS:
            raise DeviceError(f"{n_threads:,} threads are more than one launch can start")
        if blocks:
            self._configured(blocks, block, stream)(*arguments)

    def _configured(self, *grid: Any) -> Callable[..., None]:
        # Small inputs are legitimate, so Numba's advice about occupancy is only noise.
        with _CONFIG_LOCK:
            setting = cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS
            cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = 0
            try:
                return self.dispatcher[grid]
            finally:
                cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = setting


def device_kernel(signature: str) -> Callable[[Callable[..., None]], DeviceKernel]:
    return lambda function: DeviceKernel(function, signature)


def require_device_memory(n_bytes: int, work: str, remedy: str) -> None:
    context = cuda.current_context()
    if n_bytes <= context.get_memory_info().free:
        return
    context.memory_manager.deallocations.clear()  # Numba frees dropped arrays in batches
    if n_bytes > (free := context.get_memory_info().free):
        raise DeviceError(
            f"{work} would need {n_bytes / 1e9:,.2f} GB on the GPU, which has {free / 1e9:,.2f} GB "
            f"free; {remedy}"
        )


def device_empty(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> DeviceArray:
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    require_device_memory(n_bytes, f"an array of shape {shape}", 'pass device="cpu"')
    return cuda.device_array(shape, np.dtype(dtype))


def to_device(array: NDArray[Any]) -> DeviceArray:
    on_device = device_empty(array.shape, array.dtype)
    if array.size:
        on_device.copy_to_device(np.ascontiguousarray(array))
    return on_device
