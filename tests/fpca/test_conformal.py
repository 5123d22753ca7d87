import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import EmpiricalCovariance, MinCovDet

import gazecurves as gc
from support.curves import dense
from support.results import check_result, drawn

CURVES, TRUTH = gc.simulate_dense_curves(n_curves=100, n_time=15)
SIZE = {"nonconformity": "score_mahalanobis"}


def review(curves, **options):
    return gc.split_conformal_fpca_anomaly(curves[:40], curves[40:79], curves[79:], **options)


@pytest.mark.parametrize("options", [{}, SIZE], ids=["rmse", "mahalanobis"])
def test_p_values_hold_their_level_under_heavy_tails(options):
    rng = np.random.default_rng(0)
    studies = [review(dense(rng.standard_t(2, (120, 6))), **options) for _ in range(150)]
    p_values = np.array([study.p_values for study in studies])
    for level in (0.05, 0.25):
        rates = (p_values <= level).mean(axis=1)
        assert abs(rates.mean() - level) < 3 * rates.std() / np.sqrt(len(rates))


@pytest.mark.parametrize(
    ("name", "estimator"),
    [("empirical", EmpiricalCovariance()), ("robust", MinCovDet(random_state=0))],
)
def test_mahalanobis_scores_equal_scikit_learns(name, estimator):
    result = review(CURVES, mahalanobis_covariance=name, **SIZE)
    scores = gc.transform_fpca(result.reference, CURVES[79:])
    assert_allclose(
        result.target_scores, estimator.fit(result.reference.scores).mahalanobis(scores)
    )


def test_each_measure_finds_its_own_kind_of_anomaly():
    values = np.repeat(TRUTH.mean[None], 2, axis=0)
    values[0, 7] += 3
    values[1] += 8 * TRUTH.eigenfunctions[0]
    curves = dense([*CURVES.values[:79], *values], CURVES.time)
    assert_array_equal(review(curves).review_flags, [True, False])
    assert_array_equal(review(curves, **SIZE).review_flags, [False, True])


def test_rounding_flags_no_curve_that_the_components_rebuild():
    exact, _ = gc.simulate_dense_curves(n_curves=200, noise_sd=0)
    assert_array_equal(review(exact).p_values, 1)
    with pytest.raises(ValueError, match="vary along 3 components"):
        review(exact, n_components=4, **SIZE)


def test_a_curve_may_be_in_only_one_set():
    with pytest.raises(ValueError, match="calibration and targets share 1 curve: 'c079'"):
        gc.split_conformal_fpca_anomaly(CURVES[:40], CURVES[40:79], CURVES[78:])


def test_a_level_out_of_reach_is_pointed_out():
    with pytest.warns(gc.GazecurvesWarning, match="nothing can be flagged"):
        review(CURVES, alpha=0.01)


def test_the_plotted_threshold_parts_the_flagged_from_the_rest():
    result = review(CURVES, alpha=0.3)
    check_result(result)
    threshold = drawn(result.plot()).lines[0].get_ydata()[0]
    assert 0 < result.review_flags.sum() < result.n_targets
    assert_array_equal(result.target_scores > threshold, result.review_flags)
