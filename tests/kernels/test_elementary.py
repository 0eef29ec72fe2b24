"""The SIMD lanes and their elementary functions, against NumPy."""

from fractions import Fraction

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from mixcurv._kernels import elementary as el
from mixcurv._kernels.lanes import WIDTH, any_lane, lane_sum, load, repeat, store

NAMES = [
    *("sqrt", "inverse_sqrt", "log1p", "arithmetic", "fma", "polynomial", "minimum", "maximum"),
    *("between", "lane_sum", "any_lane", "rounded"),
]


@njit
def apply_all(values, out):
    for first in range(0, len(values), WIDTH):
        x = load(values, first)
        store(out, (0, first), el.sqrt(x))
        store(out, (1, first), el.inverse_sqrt(x))
        store(out, (2, first), el.log1p(x))
        store(out, (3, first), (2 * x + 1) / (x + 3) - (0 - x))
        store(out, (4, first), el.fma(x, x, -1 * (x * x)))
        store(out, (5, first), el.polynomial(el.minimum(x, 10), (1.0, 2.0, 3.0)))
        store(out, (6, first), el.minimum(x, 1))
        store(out, (7, first), el.maximum(1, x))
        store(out, (8, first), el.where((x > 1) & (x < 100), x, -1))
        store(out, (9, first), lane_sum(x))
        store(out, (10, first), repeat(values.dtype.type(any_lane(x > 1))))
        store(out, (11, first), lane_sum(el.double(el.single(x))))


@pytest.fixture(scope="module", params=[np.float32, np.float64])
def results(request):
    """Give inputs as float64, each function's outputs, and the precision's machine epsilon."""
    values = np.concatenate([np.logspace(-15, 15, 64 * WIDTH), np.linspace(0.01, 3, 64 * WIDTH)])
    values = values.astype(request.param)
    out = np.empty((len(NAMES), len(values)), request.param)
    apply_all(values, out)
    return values.astype(float), dict(zip(NAMES, out, strict=True)), np.finfo(request.param).eps


def test_arithmetic_and_roots_are_right_to_a_few_roundings(results):
    x, found, eps = results
    assert_allclose(found["arithmetic"], (2 * x + 1) / (x + 3) + x, rtol=3 * eps)
    assert_allclose(found["sqrt"], np.sqrt(x), rtol=eps)
    assert_allclose(found["inverse_sqrt"], x**-0.5, rtol=4 * eps)
    assert_allclose(found["polynomial"], np.polyval([3, 2, 1], x.clip(max=10)), rtol=3 * eps)


def test_log1p_is_right_to_rounding_in_double_and_to_five_digits_in_single(results):
    x, found, eps = results
    assert_allclose(found["log1p"], np.log1p(x), rtol=1e-5 if eps > 1e-10 else 3 * eps)


def test_fma_rounds_once(results):
    x, found, _ = results
    rounded = (x.astype(found["fma"].dtype) ** 2).tolist()
    expected = [Fraction(a) ** 2 - Fraction(b) for a, b in zip(x.tolist(), rounded, strict=True)]
    assert_allclose(found["fma"], np.array(expected, float), rtol=0, atol=1e-44)


def test_comparisons_choose_lane_by_lane(results):
    x, found, _ = results
    assert_array_equal(found["minimum"], np.minimum(x, 1))
    assert_array_equal(found["maximum"], np.maximum(x, 1))
    assert_array_equal(found["between"], np.where((x > 1) & (x < 100), x, -1))


def test_reductions_take_in_all_sixteen_lanes(results):
    x, found, eps = results
    groups = x.reshape(-1, WIDTH)
    assert_allclose(found["lane_sum"][::WIDTH], groups.sum(axis=1), rtol=4 * eps)
    assert_array_equal(found["any_lane"][::WIDTH], (groups > 1).any(axis=1))


def test_single_rounds_to_float32(results):
    x, found, eps = results
    expected = x.astype(np.float32).astype(float).reshape(-1, WIDTH).sum(axis=1)
    assert_allclose(found["rounded"][::WIDTH], expected, rtol=4 * eps)
