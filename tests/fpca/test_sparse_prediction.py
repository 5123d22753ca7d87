import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gazecurves as gc
from support import sparse_twins as twins
from support.curves import dense, ragged
from support.results import check_result, drawn
from support.sparse_twins import sparse_fit

CURVES, TRUTH = gc.simulate_sparse_planar(n_curves=1200, n_samples=(3, 12))
NEW = CURVES[1190:]
WIDTHS = {"mean_bandwidth": 0.1, "covariance_bandwidth": 0.1}


@pytest.fixture(scope="module")
def fit():
    return sparse_fit(CURVES[:1000], n_components=4)


def test_the_fitted_curves_get_their_own_scores_whatever_the_order_of_dimensions(fit):
    again = gc.score_sparse_mfpca(fit, CURVES[:20].select(["y", "x"]))
    assert_array_equal(again.scores, fit.scores[:20])
    check_result(again)


def test_new_curves_get_their_true_scores(fit):
    scores = gc.score_sparse_mfpca(fit, CURVES[1000:]).scores
    assert abs(np.corrcoef(scores[:, 0], TRUTH.scores[1000:, 0])[0, 1]) > 0.98


def test_times_beyond_the_fit_are_refused_or_left_out(fit):
    late = ragged([[0.2, 0.5, 1.5]], [np.ones((3, 2))])
    with pytest.raises(gc.SparseNativeError, match="^native_time_outside_fitted_support: .*'c0'"):
        gc.score_sparse_mfpca(fit, late)
    assert_array_equal(
        gc.score_sparse_mfpca(fit, late, analysis_support_action="restrict").scores,
        gc.score_sparse_mfpca(fit, late.crop(0, 1)).scores,
    )


def test_other_units_are_refused(fit):
    with pytest.raises(ValueError, match="coordinate_system differs"):
        gc.score_sparse_mfpca(fit, dense(np.ones((1, 2, 2)), coordinate_system="pixels"))


def test_a_reconstruction_is_the_conditional_gaussian(fit):
    paths = gc.reconstruct_sparse_mfpca(fit, NEW, calibration="plug_in")
    for at, curve in enumerate(zip(NEW.time, NEW.values, strict=True)):
        means, explained, _ = twins.conditional(fit, *curve, fit.covariance)
        assert_allclose((paths.values[at] - fit.mean).T.ravel(), means, atol=1e-10)
        left = np.diag(fit.covariance) - explained
        assert_allclose(paths.standard_errors[at].T.ravel() ** 2, left, atol=1e-10)


def test_a_truncated_reconstruction_is_the_scores_times_the_components(fit):
    scored = gc.score_sparse_mfpca(fit, NEW)
    paths = gc.reconstruct_sparse_mfpca(fit, NEW, n_components=1, calibration="plug_in")
    first = fit.eigenfunctions[0]
    assert_allclose(paths.values, fit.mean + scored.scores[:, :1, None] * first)
    assert_allclose(paths.standard_errors, scored.score_standard_errors[:, :1, None] * abs(first))


@pytest.mark.parametrize("n_components", [None, 2])
def test_the_jackknife_of_ten_curves_leaves_out_each_in_turn(n_components):
    curves, _ = gc.simulate_dense_curves(n_curves=12, n_time=11)

    def paths(rows, calibration="plug_in"):
        fit = sparse_fit(curves[rows], covariance_bandwidth=0.3)
        options = {"n_components": n_components, "calibration": calibration}
        return gc.reconstruct_sparse_mfpca(fit, curves[8:], **options)

    refits = [paths(np.delete(np.arange(10), at)).values for at in range(10)]
    expected = paths(range(10)).standard_errors ** 2 + 9 * np.var(refits, axis=0)
    assert_allclose(paths(range(10), "jackknife").standard_errors ** 2, expected)


def test_the_limits_cover_where_the_plug_in_ones_fall_short():
    covered = {"jackknife": [], "plug_in": []}
    for seed in range(6):
        curves, truth = gc.simulate_sparse_planar(n_curves=50, random_state=seed)
        fit, latent = sparse_fit(curves), truth.latent_on_truth_grid[:, ::10]
        for calibration, found in covered.items():
            paths = gc.reconstruct_sparse_mfpca(fit, calibration=calibration)
            found.append((paths.lower <= latent) & (latent <= paths.upper))
    assert np.mean(covered["plug_in"]) < 0.9
    assert 0.94 < np.mean(covered["jackknife"]) < 0.99


def test_a_refit_without_support_names_the_way_out():
    times = [np.linspace(0, 1, 21)] + [np.linspace(0, 0.5, 11)] * 9
    rng = np.random.default_rng(0)
    fit = sparse_fit(ragged(times, [rng.normal(size=(len(time), 2)) for time in times]))
    with pytest.raises(gc.SparseNativeError, match="^insufficient_mean_local_support.*'plug_in'"):
        gc.reconstruct_sparse_mfpca(fit)


def test_an_unscored_curve_has_no_path(fit):
    gappy = ragged(
        [[0, 0.5], [0, 0.5], [0.5, 2]], np.multiply.outer([1, np.nan, 1], np.ones((2, 2)))
    )
    lenient = {"score_failure_action": "retain_nan", "analysis_support_action": "restrict"}
    paths = gc.reconstruct_sparse_mfpca(fit, gappy, missing="omit", **lenient)
    assert paths.trajectories.curve_ids == ("c0", "c2")
    assert_array_equal(np.isnan(paths.upper).mean(axis=(1, 2)), [0, 1])


def test_the_reconstruction_result(fit):
    paths = gc.reconstruct_sparse_mfpca(fit, NEW, confidence_level=0.5)
    check_result(paths)
    row = paths.to_frame().query("curve_id == 'c1192' and dimension == 'y'").iloc[4]
    assert (row["time"], row["estimate"]) == (0.2, paths.values[1, 4, 1])
    assert (row["upper"] - row["estimate"]) / row["standard_error"] == pytest.approx(0.67449, 1e-5)
    assert_allclose(drawn(paths.plot(curve="c1192")).lines[1].get_ydata(), NEW.values[1][:, 0])


def test_the_noise_estimate_equals_a_regression_on_all_pairs():
    curves = CURVES[:40]
    noise = gc.estimate_measurement_error(curves, mean_bandwidth=0.2, covariance_bandwidth=0.15)
    times, first, second = twins.pairs(curves, 0.2)
    for at, found in zip(noise.time, noise.local_variances, strict=True):
        u, v = (times - at).T
        terms = np.column_stack([u + v, (u - v) ** 2])
        assert_allclose(
            found, twins.local_fit(times - at, (first - second) ** 2 / 2, 0.15, terms)[0]
        )


def test_the_noise_estimate_is_right_and_goes_into_a_fit_by_name():
    curves, _ = gc.simulate_sparse_planar(
        n_curves=1000, measurement_error_covariance=[[0.02, 0.03], [0.03, 0.2]]
    )
    noise = gc.estimate_measurement_error(curves, **WIDTHS)
    assert_allclose(tuple(noise), [0.02, 0.2], rtol=0.1)
    check_result(noise)
    fit = sparse_fit(curves[:99], dimensions=("y", "x"), measurement_error_variance=noise)
    assert_array_equal(np.diag(fit.measurement_error_covariance), noise.variances[::-1])
    assert "estimated error variances" in fit.report()


def test_a_dimension_without_noise_is_named():
    curves = ragged(CURVES.time[:200], [values * (1, 0) for values in CURVES.values[:200]])
    with pytest.warns(gc.GazecurvesWarning, match="no measurement error in 'y'"):
        assert gc.estimate_measurement_error(curves, **WIDTHS).variances[1] == 0


def test_the_noise_estimate_needs_near_pairs_at_several_lags():
    curves, _ = gc.simulate_dense_curves(n_time=11)
    with pytest.raises(gc.SparseNativeError, match="Raise covariance_bandwidth"):
        gc.estimate_measurement_error(curves, mean_bandwidth=0.3, covariance_bandwidth=0.11)
