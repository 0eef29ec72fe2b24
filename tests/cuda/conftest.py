"""These tests need a GPU or Numba's simulator; test_cuda_without_gpu.py runs them in the latter."""

import numpy as np
import pytest

import mixcurv as mc


@pytest.fixture(autouse=True)
def _require_cuda():
    try:
        mc._kernels.backend.select_backend("cuda")
    except mc.DeviceError as error:
        pytest.skip(str(error))


def _type_name(argument):
    if getattr(argument, "ndim", 0):
        last = "::1" if argument.is_c_contiguous() else ":"
        return f"{argument.dtype}[{':,' * (argument.ndim - 1)}{last}]"
    return np.asarray(argument).dtype.name.replace("bool", "boolean")


@pytest.fixture(autouse=True)
def _launch_with_declared_types(_require_cuda, monkeypatch):
    """The simulator takes any types, but only the declared ones are known to compile."""
    from mixcurv._kernels.cuda.runtime import DeviceKernel

    launch = DeviceKernel.launch

    def checked(kernel, n_threads, *arguments, **options):
        declared = kernel.signature.replace(" ", "").removeprefix("void").strip("()")
        assert ",".join(map(_type_name, arguments)) == declared
        launch(kernel, n_threads, *arguments, **options)

    monkeypatch.setattr(DeviceKernel, "launch", checked)
