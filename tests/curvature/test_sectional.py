import numpy as np
import pytest
from scipy import stats

import mixcurv as mc
from mixcurv.curvature import sample_sectional, sectional, sectional_moments

SPACES = [
    mc.Space("H2xS8", [-1, 2]),
    mc.Space("H3xS1xE2xS2", [-4, 9, 0, 0.25]),
    mc.Space("H2^5", [-1, -2, -3, -4, -5]),
]


def gaussian_planes(space, count=200_000):
    x, y = np.random.default_rng(0).normal(size=(2, count, space.dim))
    cuts = np.cumsum([factor.dim for factor in space.factors])[:-1]

    def area(x, y):
        return (x * x).sum(1) * (y * y).sum(1) - (x * y).sum(1) ** 2

    parts = zip(space.curvatures, np.split(x, cuts, 1), np.split(y, cuts, 1), strict=True)
    return sum(curvature * area(u, v) for curvature, u, v in parts) / area(x, y)


@pytest.mark.parametrize("space", SPACES)
def test_samples_and_moments_match_planes_spanned_by_gaussians(space):
    planes = gaussian_planes(space)
    assert stats.ks_2samp(sample_sectional(space, seed=1), planes).pvalue > 0.01
    for power, moment in enumerate(sectional_moments(space, 4), 1):
        assert moment == pytest.approx(np.mean(planes**power), abs=4 * stats.sem(planes**power))


def test_moments_have_their_closed_forms():
    np.testing.assert_allclose(sectional_moments("S5xE5", 2), [2 / 9, 7 / 99])
    np.testing.assert_allclose(sectional_moments(SPACES[0]), [11 / 9, 1.66127946, 2.408991], 1e-6)


def test_one_factor_has_constant_curvature():
    space = mc.Space("H3", [-4])
    np.testing.assert_allclose(sample_sectional(space, 10), -4)
    np.testing.assert_allclose(sectional_moments(space), [-4, 16, -64])


def random_planes(space, count):
    x = space.random_points(count, scale=0.4, seed=0)
    u, v = space.project_tangent(x, np.random.default_rng(1).normal(size=(2, *x.shape)))
    return x, u, v


@pytest.mark.parametrize("space", SPACES)
def test_curvature_is_the_rate_at_which_geodesics_fail_to_spread(space):
    x, u, v = random_planes(space, 20)
    u, v = u / space.norm(x, u)[:, None], v / space.norm(x, v)[:, None]
    t, cosine = 0.01, space.inner(x, u, v)
    apart = space.distance(space.exp(x, t * u), space.exp(x, t * v))
    measured = 3 * (t**2 * (2 - 2 * cosine) - apart**2) / (t**4 * (1 - cosine**2))
    np.testing.assert_allclose(sectional(space, x, u, v), measured, atol=2e-3)


@pytest.mark.parametrize("space", SPACES)
def test_curvature_lies_between_the_factors_and_zero(space):
    values = sectional(space, *random_planes(space, 2000))
    assert min(0, *space.curvatures) <= values.min() < values.max() <= max(0, *space.curvatures)


def test_what_spans_no_plane_is_refused():
    with pytest.raises(ValueError, match="parallel"):
        sectional("E2", [0, 0], [1, 1], [2, 2])
    with pytest.raises(ValueError, match="no plane"):
        sample_sectional("S1")
