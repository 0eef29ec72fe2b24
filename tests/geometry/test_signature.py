import pytest
from hypothesis import given
from hypothesis import strategies as st

import mixcurv as mc


def shapes(space):
    return [(factor.kind, factor.dim) for factor in space.factors]


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        ("H5xS5", [("H", 5), ("S", 5)]),
        (" s1 × h 1 X e1", [("S", 1), ("H", 1), ("E", 1)]),
        ("H2^2xE2xS2^2", [("H", 2), ("H", 2), ("E", 2), ("S", 2), ("S", 2)]),
    ],
)
def test_factors_keep_their_order_whatever_the_case_and_spacing(signature, expected):
    assert shapes(mc.Space(signature)) == expected


@given(st.lists(st.tuples(st.sampled_from("HSE"), st.integers(1, 3)), min_size=1, max_size=8))
def test_a_spaces_signature_reads_back_as_the_same_factors(factors):
    space = mc.Space("x".join(f"{kind}{dim}" for kind, dim in factors))
    assert shapes(mc.Space(space.signature)) == factors


def test_only_neighbouring_equal_factors_are_written_as_a_power():
    assert mc.Space("H2xH2xS1xH2").signature == "H2^2xS1xH2"


@pytest.mark.parametrize("signature", ["", "H", "5", "Q2", "H2x", "H2S2", "H-1", "H2.5", "H2^"])
def test_a_malformed_signature_is_refused_with_an_example(signature):
    with pytest.raises(ValueError, match="H5xS5"):
        mc.Space(signature)


@pytest.mark.parametrize("signature", ["H0", "S2^0"])
def test_dimension_zero_is_refused(signature):
    with pytest.raises(ValueError, match="dimension 0"):
        mc.Space(signature)


@pytest.mark.parametrize("signature", ["H2^999999999999", "E999999999999"])
def test_a_huge_signature_is_refused_by_its_limit(signature):
    with pytest.raises(ValueError, match="limit"):
        mc.Space(signature)


def test_a_signature_must_be_text():
    with pytest.raises(TypeError, match="string"):
        mc.Space(5)


@pytest.mark.parametrize(
    ("signature", "curvature", "needed"),
    [("H2", 1, "negative"), ("H2", 0, "negative"), ("S2", -1, "positive"), ("E2", 1, "zero")],
)
def test_a_curvature_of_the_wrong_sign_is_refused(signature, curvature, needed):
    with pytest.raises(ValueError, match=needed):
        mc.Space(signature, curvature)


def test_each_factor_takes_one_curvature():
    with pytest.raises(ValueError, match="each of its 3 factors"):
        mc.Space("H2^3", [-1, -1])


def test_the_radius_is_one_over_the_root_of_the_curvature():
    space = mc.Space("H2xS2xE2", [-4, 0.25, 0])
    assert [factor.radius for factor in space.factors] == [0.5, 2, float("inf")]
