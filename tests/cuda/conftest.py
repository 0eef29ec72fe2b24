"""These tests need a GPU or Numba's simulator; test_cuda_without_gpu.py runs them in the latter."""

import pytest
from numba import from_dtype, typeof, types
from numba.core.sigutils import normalize_signature

import mixcurv as mc


@pytest.fixture(autouse=True)
def _require_cuda():
    try:
        mc._kernels.backend.select_backend("cuda")
    except mc.DeviceError as error:
        pytest.skip(str(error))


def _type_on_a_gpu(argument):
    if not hasattr(argument, "copy_to_host"):
        return typeof(argument)
    layout = "C" if argument.is_c_contiguous() else "A"
    return types.Array(from_dtype(argument.dtype), argument.ndim, layout)


@pytest.fixture(autouse=True)
def _launch_with_declared_types(_require_cuda, monkeypatch):
    """The simulator takes any types, but only the declared ones are known to compile."""
    from mixcurv._kernels.cuda.runtime import DeviceKernel

    launch = DeviceKernel.launch

    def checked(kernel, n_threads, *arguments, **options):
        declared = normalize_signature(kernel.signature)[0]
        assert [str(_type_on_a_gpu(argument)) for argument in arguments] == list(map(str, declared))
        launch(kernel, n_threads, *arguments, **options)

    monkeypatch.setattr(DeviceKernel, "launch", checked)
