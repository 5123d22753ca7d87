import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gazecurves as gc
from support.curves import dense
from support.results import check_result

LOOKS = dense(np.random.default_rng(0).dirichlet([4, 2, 2], size=(12, 5)))


@given(st.integers(0, 2**32), st.integers(2, 5), st.integers(-2, 1))
def test_log_ratios_and_their_inverse(seed, parts, reference):
    shares = np.random.default_rng(seed).dirichlet(np.full(parts, 3), size=(3, 4))
    ratios = gc.alr_transform(shares, reference_dimension=reference)
    assert_allclose(np.exp(ratios), np.delete(shares / shares[:, :, [reference]], reference, 2))
    back = gc.inverse_alr(ratios, reference_dimension=reference, n_dimensions=parts)
    assert_allclose(back, shares)


def test_zeros_are_raised_to_epsilon():
    assert_allclose(gc.alr_transform([[[0, 1]]], epsilon=0.01), np.log(0.01))


def test_the_inverse_does_not_overflow():
    shares = gc.inverse_alr([[[800, 799], [-800, -900]]], reference_dimension=-1, n_dimensions=3)
    assert_allclose(shares[0], [[1 / (1 + np.exp(-1)), 1 / (1 + np.e), 0], [0, 0, 1]])


@pytest.mark.parametrize("reference", [3, -4])
def test_a_reference_out_of_range_does_not_wrap(reference):
    with pytest.raises(IndexError):
        gc.alr_transform(LOOKS.values, reference_dimension=reference)
    with pytest.raises(IndexError):
        gc.inverse_alr(np.zeros((1, 1, 2)), reference_dimension=reference, n_dimensions=3)


@pytest.mark.parametrize("shares", [[50, 50], [1.2, -0.2], [0.3, 0.3]])
def test_what_is_no_composition_is_refused(shares):
    with pytest.raises(ValueError, match="curve 0 at time point 1"):
        gc.alr_transform([[[0.5, 0.5], shares]])


def test_all_components_rebuild_the_shares():
    fit = gc.fit_compositional_fpca(LOOKS, reference_dimension="y", n_components=10)
    assert fit.fpca.dimension_names == ("log(x/y)", "log(z/y)")
    assert_allclose(fit.reconstruct(), LOOKS.values)
    assert_allclose(fit.reconstruct(1).sum(axis=2), 1)
    check_result(fit)
