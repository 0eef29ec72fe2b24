"""Kernels for NVIDIA GPUs. Nothing here is imported until a caller asks for one."""

from importlib.util import find_spec

_EXTRA = "install mixcurv with the extra that matches your driver, [cuda12] or [cuda13]"


def what_is_missing() -> str | None:
    """Say why CUDA cannot be used, or give None when it can."""
    if find_spec("numba_cuda") is None:
        return f"numba-cuda is not installed; {_EXTRA}"
    try:
        from numba import cuda
    except (ImportError, AttributeError) as error:
        return f"numba-cuda does not load ({error}); {_EXTRA}"
    try:
        if len(cuda.gpus) == 0:
            return "the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    except Exception as error:  # the driver's bindings raise unrelated types
        cause = " ".join(str(error).split())[:200]
        return f"no NVIDIA driver with a GPU was found ({cause}); check nvidia-smi"
    if not cuda.is_available():
        return f"CUDA's compiler library, NVVM, was not found; {_EXTRA}"
    return None
