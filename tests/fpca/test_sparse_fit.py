import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gazecurves as gc
from gazecurves.fpca.sparse.operator import decompose
from support import sparse_twins as twins
from support.curves import dense, ragged
from support.processes import check_ctrl_c_stops, linux_only, peak_growth, posix_only
from support.results import check_result, drawn
from support.sparse_twins import GRID, fixed_noise, sparse_fit

CURVES, TRUTH = gc.simulate_sparse_planar(n_curves=150, asymmetry=0.8)
STRICT = {"psd_action": "error", "psd_tolerance": 1e-8, "positive_eigen_tolerance": 1e-10}


@pytest.fixture(scope="module")
def fit():
    return sparse_fit(CURVES)


def changed(curves, time=lambda time: time, values=lambda values: values):
    return ragged([time(t) for t in curves.time], [values(v) for v in curves.values])


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.floats(0.4, 2), st.floats(0.6, 2), st.sampled_from([0, 0.01]))
def test_it_equals_its_equations(seed, mean_bandwidth, bandwidth, ridge):
    # Some curves have more samples than the grid has points, and some have fewer.
    curves, _ = gc.simulate_sparse_planar(n_curves=12, n_samples=(2, 14), random_state=seed)
    grid = np.array([0, 0.15, 0.4, 0.5, 0.8, 1])
    fit = sparse_fit(
        curves,
        evaluation_grid=grid,
        mean_bandwidth=mean_bandwidth,
        covariance_bandwidth=bandwidth,
        score_ridge=ridge,
        **fixed_noise([[0.04, 0.02], [0.02, 0.09]]),
    )
    surfaces, counts = twins.blocks(curves, grid, mean_bandwidth, bandwidth)
    assert_allclose(fit.mean, twins.mean_at(curves, grid, mean_bandwidth), atol=1e-10)
    ours = [fit.smoothed_cxx, fit.smoothed_cxy, fit.smoothed_cyx, fit.smoothed_cyy]
    assert_allclose(ours, surfaces, atol=1e-9)
    assert_array_equal(fit.covariance_support_counts["cxy"], counts)

    targets = fit.eigenvalues[:, None] * fit.eigenfunctions.transpose(0, 2, 1).reshape(2, -1)
    ends = fit.score_diagnostics[["minimum_eigenvalue", "maximum_eigenvalue"]].to_numpy()
    for at, curve in enumerate(zip(curves.time, curves.values, strict=True)):
        means, explained, spectrum = twins.conditional(fit, *curve, targets)
        assert_allclose(fit.scores[at], means, atol=1e-9)
        assert_allclose(fit.score_standard_errors[at] ** 2, fit.eigenvalues - explained, atol=1e-9)
        assert_allclose(ends[at], spectrum[[0, -1]], rtol=1e-8)


@pytest.mark.parametrize("bandwidth", [0.02, 0.3])
def test_the_mean_is_exact_where_samples_crowd_beside_a_thin_stretch(bandwidth):
    rng = np.random.default_rng(0)
    times = [np.unique([*rng.uniform(0, 0.1, 60), *rng.random(8), 0, 1]) for _ in range(60)]
    curves = ragged(times, [1e4 + rng.normal(size=(len(time), 2)) for time in times])
    fit = sparse_fit(curves, mean_bandwidth=bandwidth)
    assert_allclose(fit.mean, twins.mean_at(curves, GRID, bandwidth), rtol=0, atol=1e-7)


def known_operator(eigenvalues):
    """A covariance with these eigenvalues on an uneven grid, its weights and its eigenfunctions."""
    rng = np.random.default_rng(0)
    weights = gc.functional_trapezoid_weights(rng.uniform(0.1, 1, 9).cumsum())
    basis = np.linalg.qr(rng.normal(size=(18, len(eigenvalues))))[0].T
    functions = basis / np.sqrt(np.tile(weights, 2))
    return (functions.T * eigenvalues) @ functions, weights, functions


def test_a_known_eigenstructure_comes_back_ordered_orthonormal_and_signed():
    covariance, weights, functions = known_operator([1, 5, 0.2])
    system = decompose(covariance, weights, 3, **STRICT)
    found = system.eigenfunctions.transpose(0, 2, 1).reshape(3, -1)
    assert_allclose(system.eigenvalues, [5, 1, 0.2])
    assert_allclose(np.abs(found), np.abs(functions[[1, 0, 2]]), atol=1e-12)
    assert_allclose(found * np.tile(weights, 2) @ found.T, np.eye(3), atol=1e-12)
    assert_allclose(found.max(axis=1), np.abs(found).max(axis=1))
    assert_allclose(system.covariance, covariance, atol=1e-12)


def test_tied_eigenvalues_give_the_right_subspace():
    covariance, weights, functions = known_operator([2, 2, 1])
    found = decompose(covariance, weights, 2, **STRICT).eigenfunctions
    found = found.transpose(0, 2, 1).reshape(2, -1)
    assert_allclose(found.T @ found, functions[:2].T @ functions[:2], atol=1e-12)


def test_projection_removes_the_negative_part_and_measures_it():
    covariance, weights, functions = known_operator([4, -3])
    system = decompose(covariance, weights, 1, **STRICT | {"psd_action": "project"})
    assert_allclose(system.covariance, 4 * np.outer(functions[0], functions[0]), atol=1e-12)
    audit = system.diagnostics
    assert audit["substantial_negative_eigenvalue_count"] == 1
    assert audit["operator_correction_frobenius_norm"] == pytest.approx(3)
    assert audit["relative_operator_correction_frobenius_norm"] == pytest.approx(0.6)
    assert audit["correction_frobenius_norm"] == pytest.approx(3 * functions[1] @ functions[1])


@pytest.mark.parametrize(
    ("cxy", "cyx", "code"),
    [(2, 2, "joint_covariance_psd_failure"), (0.5, 0.4, "joint_covariance_symmetry_failure")],
)
def test_valid_marginal_blocks_do_not_make_a_valid_whole(cxy, cyx, code):
    with pytest.raises(gc.SparseNativeError, match=f"^{code}: "):
        decompose(np.kron([[1, cxy], [cyx, 1]], np.eye(3)), np.ones(3), 1, **STRICT)


@pytest.mark.parametrize(
    "design",
    [
        *({"rho_xy": rho} for rho in (-0.6, 0, 0.3, 0.6, 0.9)),
        {"asymmetry": 0.8},
        {"measurement_error_covariance": [[0.25, 0.2], [0.2, 0.25]]},
    ],
    ids=str,
)
def test_it_recovers_the_truth_and_better_from_more_curves(design):
    curves, truth = gc.simulate_sparse_planar(n_curves=1600, **design)
    noise = fixed_noise(truth.measurement_noise_covariance)
    few, many = (
        gc.evaluate_sparse_mfpca_recovery(sparse_fit(part, **noise), truth).as_mapping()
        for part in (curves[:50], curves)
    )
    for error in ("mean_ise", "covariance_ise", "score_subspace_procrustes_rmse[all]"):
        assert many[error] < few[error], error
    assert many["mean_ise"] < 0.01
    assert many["covariance_ise"] < 0.015 * (truth.eigenvalues**2).sum()
    assert many["subspace_principal_cosine[all, 0]"] > 0.99
    assert many["eigenvalue_relative_error[0]"] < 0.15


def test_the_cross_block_keeps_its_direction():
    curves, truth = gc.simulate_sparse_planar(n_curves=1000, asymmetry=1.2, rho_xy=0.9)
    x, y = truth.eigenfunctions[:, ::10].transpose(2, 0, 1)
    cxy, found = (x.T * truth.eigenvalues) @ y, sparse_fit(curves).covariance_cxy
    assert np.linalg.norm(found - cxy) < 0.15 * np.linalg.norm(found.T - cxy)


def test_correlated_error_stays_out_of_the_cross_block():
    noise = [[1, 0.9], [0.9, 1]]
    curves, _ = gc.simulate_sparse_planar(
        marginal_eigenvalues=[0.01], n_curves=1000, n_samples=5, measurement_error_covariance=noise
    )
    # Same-time products would put about 0.3 on the diagonal.
    assert abs(np.diag(sparse_fit(curves, **fixed_noise(noise)).smoothed_cxy).mean()) < 0.04


def test_scores_do_not_depend_on_how_many_are_returned(fit):
    assert_allclose(sparse_fit(CURVES, n_components=4).scores[:, :2], fit.scores)


def test_a_finer_grid_and_a_small_ridge_change_little(fit):
    finer = sparse_fit(CURVES, evaluation_grid=np.linspace(0, 1, 81), score_ridge=1e-4)
    assert_allclose(finer.eigenvalues, fit.eigenvalues, rtol=0.01)
    assert_allclose(finer.scores, fit.scores, atol=0.06)


@pytest.mark.parametrize(("pace", "size"), [(1000, 1e9), (1e-6, 1e-9)])
def test_units_only_rescale_the_answer(fit, pace, size):
    other = sparse_fit(
        changed(CURVES, lambda time: (time + 5) * pace, lambda values: (values + 500) * size),
        evaluation_grid=(GRID + 5) * pace,
        mean_bandwidth=0.15 * pace,
        covariance_bandwidth=0.2 * pace,
        measurement_error_variance=np.full(2, 0.04 * size**2),
    )
    assert_allclose(other.scores / size / np.sqrt(pace), fit.scores, atol=1e-8)


def test_threads_change_no_bit():
    curves, _ = gc.simulate_sparse_planar(n_curves=600)
    one, three = (sparse_fit(curves, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.scores, three.scores)


def test_omitted_samples_are_as_if_never_recorded():
    values = np.array(gc.simulate_dense_curves(n_curves=30, n_time=21)[0].values)
    lost = np.random.default_rng(0).random((30, 21)) < 0.3
    lost[0] = True
    values[lost, 0] = values[0] = np.nan
    fit = sparse_fit(dense(values, GRID), missing="omit")
    kept = [(GRID[~gone], curve[~gone]) for curve, gone in zip(values[1:], lost[1:], strict=True)]
    assert_array_equal(fit.scores, sparse_fit(ragged(*zip(*kept, strict=True))).scores)
    assert fit.provenance.last_step["empty_curves"] == ["c0"]
    assert f"left out {lost.sum()} missing samples and 1 empty curve" in fit.report()


def test_restricting_equals_dropping_the_samples_outside():
    kept = [time <= 0.8 for time in CURVES.time]
    values = [np.where(k[:, None], v, np.nan) for k, v in zip(kept, CURVES.values, strict=True)]
    window = {"evaluation_grid": np.linspace(0, 0.8, 9)}
    assert_array_equal(
        sparse_fit(CURVES, analysis_support_action="restrict", **window).scores,
        sparse_fit(ragged(CURVES.time, values), missing="omit", **window).scores,
    )


def with_nan(columns):
    values = [curve.copy() for curve in CURVES.values]
    values[3][2, columns] = np.nan
    return ragged(CURVES.time, values)


NOISE = np.random.default_rng(0).normal(size=(40, 3, 2))
ENDS = dense(NOISE[:, :2], [0, 1])
LONE = dense(np.where(np.arange(120).reshape(40, 3, 1) % 4, np.nan, NOISE), [0, 0.5, 1])
NO_NOISE = {"measurement_error_variance": (0, 0)}
SCORE_FAILURES = {
    "curve_too_sparse_for_joint_score_system": {"min_score_time_points": 13},
    "joint_score_covariance_not_positive_definite": {**NO_NOISE, "evaluation_grid": [0, 0.5, 1]},
    "joint_score_covariance_ill_conditioned": {"score_condition_limit": 10},
}


@pytest.mark.parametrize(
    ("code", "curves", "options"),
    [
        ("insufficient_joint_support", CURVES[:2], {}),
        ("insufficient_within_curve_covariance_pairs", LONE, {"missing": "omit"}),
        ("insufficient_cross_covariance_pairs", CURVES, {"covariance_min_local_pairs": 10**6}),
        ("insufficient_mean_local_support", CURVES, {"mean_bandwidth": 1e-4}),
        ("insufficient_mean_local_support", ENDS, {"mean_bandwidth": 0.9}),
        ("insufficient_covariance_local_support", CURVES, {"covariance_bandwidth": 0.005}),
        (
            "insufficient_cross_covariance_local_support",
            ENDS,
            {"mean_bandwidth": 2, "covariance_bandwidth": 2},
        ),
        ("invalid_measurement_error_covariance", CURVES, fixed_noise([[1, 2], [2, 1]])),
        ("invalid_measurement_error_covariance", CURVES, fixed_noise([[1, 0], [0.5, 1]])),
        ("invalid_measurement_error_covariance", CURVES, {"measurement_error_variance": None}),
        ("invalid_measurement_error_covariance", CURVES, {"measurement_error_variance": 0.1}),
        ("joint_covariance_psd_failure", CURVES, {"psd_action": "error"}),
        ("insufficient_positive_joint_components", CURVES, {"n_components": 42}),
        ("insufficient_positive_joint_components", changed(CURVES, values=np.ones_like), {}),
        ("coordinate_specific_missingness_unsupported", with_nan([0]), {}),
        ("nonfinite_sparse_planar_observation", with_nan([0, 1]), {}),
        ("observations_outside_analysis_support", CURVES, {"evaluation_grid": GRID[1:]}),
        ("evaluation_grid_outside_pooled_support", CURVES, {"evaluation_grid": 2 * GRID}),
        *((code, CURVES, options) for code, options in SCORE_FAILURES.items()),
    ],
)
def test_each_failure_has_its_code(code, curves, options):
    with pytest.raises(gc.SparseNativeError, match=f"^{code}: ") as caught:
        sparse_fit(curves, **options)
    assert caught.value.code == code


def test_a_grid_as_fine_as_a_fast_trackers_samples_is_refused():
    with pytest.raises(ValueError, match="3 to 1,001 time points; got 2,500"):
        sparse_fit(CURVES, evaluation_grid=np.linspace(0, 1, 2500))


@pytest.mark.parametrize("code", SCORE_FAILURES)
def test_curves_that_cannot_be_scored_can_be_kept(code):
    fit = sparse_fit(CURVES, score_failure_action="retain_nan", **SCORE_FAILURES[code])
    assert set(fit.score_diagnostics["status_code"]) == {code}
    assert set(fit.score_diagnostics["solve_status"]) == {"not_attempted"}
    assert np.isnan(fit.scores).all()
    assert "150 curves could not be scored" in fit.report()


def test_the_result_and_its_plots(fit):
    check_result(fit)
    assert fit.covariance_pair_counts["xy"] == 150 * 12 * 11
    assert np.linalg.eigvalsh(fit.covariance)[0] > -1e-12
    meshes = drawn(gc.plot_sparse_covariance(fit, smoothed=True)).collections
    assert_allclose(meshes[1].get_array(), fit.smoothed_cxy)
    assert_allclose(meshes[2].get_array(), fit.smoothed_cxy.T)
    far = fit.mean + 2 * np.sqrt(fit.eigenvalues[1]) * fit.eigenfunctions[1]
    assert_allclose(drawn(gc.plot_fpca_paths(fit, component=1)).lines[0].get_xydata(), far)
    assert_allclose(
        drawn(gc.plot_fpca_modes(fit, dimension="y")).lines[2].get_ydata(), fit.mean.T[1]
    )


@linux_only
def test_memory_never_holds_the_pairs():
    setup = """
        curves, _ = gc.simulate_sparse_planar(n_curves=10, n_samples=5000)
        fit, noise = gc.fit_sparse_mfpca, gc.estimate_measurement_error
        widths = {"mean_bandwidth": 0.1, "covariance_bandwidth": 0.1}
    """
    call = """fit(curves, n_components=2, evaluation_grid=np.linspace(0, 1, 21), **widths,
        psd_action="project", measurement_error="diagonal",
        measurement_error_variance=noise(curves, **widths))"""
    # There are 250 million pairs.
    assert peak_growth(setup, call) < 50e6


@posix_only
def test_ctrl_c_stops_a_long_fit():
    check_ctrl_c_stops(
        "curves, _ = gc.simulate_sparse_planar(n_curves=100, n_samples=1000); gc.fit_sparse_mfpca",
        "gc.fit_sparse_mfpca(curves, n_components=1, evaluation_grid=np.linspace(0, 1, 700), "
        "mean_bandwidth=1, covariance_bandwidth=1, measurement_error='diagonal', "
        "measurement_error_variance=(1, 1))",
    )


def test_the_first_score_of_all_real_trials_is_the_targets_side_in_any_unit(adults):
    def fitted(curves):
        widths = {"mean_bandwidth": 100, "covariance_bandwidth": 200, "missing": "omit"}
        return sparse_fit(
            curves,
            evaluation_grid=np.linspace(-1000, 1500, 26),
            measurement_error_variance=gc.estimate_measurement_error(
                curves.crop(-1000, 1500), **widths
            ),
            analysis_support_action="restrict",
            **widths,
        )

    fit = fitted(adults)
    assert fit.n_curves == 1216
    assert ((fit.scores[:, 0] > 0) == (fit.metadata["target_side"] == "right")).mean() > 0.95
    degrees = fitted(changed(adults, values=lambda pixels: (pixels - (512, 384)) * 0.0275))
    assert_allclose(degrees.scores / 0.0275, fit.scores, atol=1e-5)
