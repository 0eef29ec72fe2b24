"""These tests need a GPU or Numba's simulator; test_cuda_without_gpu.py runs them in the latter."""

import pytest

import mixcurv as mc


@pytest.fixture(autouse=True)
def _require_cuda():
    try:
        mc._kernels.backend.select_backend("cuda")
    except mc.DeviceError as error:
        pytest.skip(str(error))
