from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gazecurves as gc
from support.results import check_result
from support.sparse_twins import sparse_fit

GENERATORS = [gc.simulate_dense_curves, gc.simulate_repeated_trials, gc.simulate_sparse_planar]


def covariance(truth):
    """Shape (dimensions, dimensions, times, times)."""
    functions = truth.eigenfunctions[:, ::10]
    return np.einsum("k,ksa,ktb->abst", truth.eigenvalues, functions, functions)


@pytest.mark.parametrize("simulate", GENERATORS)
def test_the_truth_is_orthonormal_seeded_and_behind_the_curves(simulate):
    curves, truth = simulate(random_state=3)
    weights, functions = gc.functional_trapezoid_weights(truth.truth_grid), truth.eigenfunctions
    products = np.einsum("t,jtd,ktd->jk", weights, functions, functions)
    assert_allclose(products, np.eye(len(functions)), atol=1e-12)
    assert_array_equal(curves.values, truth.observed_pre_missing)
    time, latent = truth.observation_times[5], truth.latent_on_truth_grid[5, :, 1]
    expected = np.interp(time, truth.truth_grid, latent)
    assert_allclose(truth.latent_at_observation_times[5][:, 1], expected, atol=1e-3)
    assert_array_equal(simulate(random_state=np.random.default_rng(3))[0].values, curves.values)
    assert not np.array_equal(simulate(random_state=4)[0].values, curves.values)
    check_result(truth)


@pytest.mark.parametrize("distribution", ["normal", "student_t"])
def test_scores_and_noise_have_the_stated_variances(distribution):
    noise = [[0.04, -0.03], [-0.03, 0.09]]
    _, truth = gc.simulate_sparse_planar(
        n_curves=4000, score_distribution=distribution, measurement_error_covariance=noise
    )
    assert_allclose(truth.scores.var(axis=0), [1.6, 0.64, 0.4, 0.16], rtol=0.12)
    assert_allclose(np.cov(np.concatenate(truth.measurement_noise).T), noise, rtol=0.04)


def test_dependence_changes_only_the_cross_blocks():
    apart, linked, turned = (
        covariance(gc.simulate_sparse_planar(n_curves=1, **design)[1])
        for design in ({"rho_xy": 0}, {"rho_xy": -0.6}, {"asymmetry": 0.8})
    )
    assert_allclose([linked[0, 0], turned[0, 0], turned[1, 1]], [apart[0, 0]] * 3, atol=1e-12)
    assert_allclose(linked[0, 1], -0.6 * apart[0, 0], atol=1e-12)
    assert np.abs(turned[0, 1] - turned[0, 1].T).max() > 0.5


def test_a_participants_trials_share_scores():
    _, truth = gc.simulate_repeated_trials(n_participants=3, n_trials=2)
    assert_array_equal(truth.participant_scores[::2], truth.participant_scores[1::2])
    assert len(np.unique(truth.participant_scores[:, 0])) == 3


def test_warps_rise_keep_their_ends_and_have_the_stated_size():
    warps = gc.simulate_dense_curves(n_curves=800, phase_sd=0.05)[1].phase_warps_on_truth_grid
    assert (np.diff(warps) > 0).all()
    assert_allclose(warps[:, [0, -1]] - [0, 1], 0, atol=1e-15)
    assert warps[:, 20].std() == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize("loss", ["random", "position", "eccentricity", "velocity", "phase"])
def test_loss_follows_its_mechanism(loss):
    curves, truth = gc.simulate_sparse_planar(n_curves=100, n_samples=80, loss=loss, loss_rate=0.3)
    time, latent = np.array(curves.time), np.array(truth.latent_at_pre_missing_times)
    lost = np.isnan(curves.dimension("x"))
    assert_array_equal(lost, truth.missingness_mask)
    assert lost.mean() == 0.3
    velocity = np.array([np.gradient(p, t, axis=0) for p, t in zip(latent, time, strict=True)])
    risks = {
        "position": latent.sum(axis=2),
        "eccentricity": np.linalg.norm(latent, axis=2),
        "velocity": np.linalg.norm(velocity, axis=2),
        "phase": time,
    }
    links = {name: np.corrcoef(risk.ravel(), lost.ravel())[0, 1] for name, risk in risks.items()}
    if loss == "random":
        assert_allclose(list(links.values()), 0, atol=0.04)
    else:
        assert links[loss] == max(links.values()) > 0.4


def perfect_fit(rho_xy, mixing):
    """A fit that holds the truth, with its first two components mixed by a matrix."""
    curves, truth = gc.simulate_sparse_planar(n_curves=60, rho_xy=rho_xy, marginal_eigenvalues=[1])
    (cxx, cxy), (_, cyy) = covariance(truth)
    fit = replace(
        sparse_fit(curves),
        mean=truth.mean[::10],
        eigenvalues=np.square(mixing) @ truth.eigenvalues,
        eigenfunctions=np.tensordot(mixing, truth.eigenfunctions[:, ::10], axes=1),
        scores=truth.scores @ np.transpose(mixing),
        covariance_cxx=cxx,
        covariance_cxy=cxy,
        covariance_cyy=cyy,
    )
    return fit, truth


@pytest.mark.parametrize(
    ("rho_xy", "mixing"), [(0.6, [[0, -1], [1, 0]]), (0, [[0.6, 0.8], [-0.8, 0.6]])]
)
def test_order_signs_and_rotations_within_a_tie_are_no_errors(rho_xy, mixing):
    assessment = gc.evaluate_sparse_mfpca_recovery(*perfect_fit(rho_xy, mixing))
    table = assessment.to_frame().query("not metric.str.contains('condition|psd')")
    assert_allclose(table["value"], (table["better"] == "higher").astype(float), atol=1e-9)
    assert ("score_rmse[0]" in assessment.as_mapping()) == (rho_xy != 0)
    check_result(assessment)


def test_known_errors_are_measured():
    fit, truth = perfect_fit(0.6, np.eye(2))
    wrong = replace(
        fit,
        mean=fit.mean + np.array([3, 4]),
        covariance_cxy=fit.covariance_cxy + 2,
        eigenvalues=fit.eigenvalues * 1.1,
    )
    found = gc.evaluate_sparse_mfpca_recovery(wrong, truth).as_mapping()
    expected = {
        "mean_ise": 25,
        "reconstruction_ise": 25,
        "covariance_block_ise[cyx]": 4,
        "covariance_ise": 8,
        "eigenvalue_relative_error[1]": 0.1,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_truth_must_be_of_the_same_study():
    fit = sparse_fit(gc.simulate_sparse_planar(n_curves=60)[0])
    with pytest.raises(ValueError, match="another study"):
        gc.evaluate_sparse_mfpca_recovery(fit, gc.simulate_sparse_planar(random_state=1)[1])


def test_a_fit_to_a_window_is_compared_with_that_windows_components():
    curves, truth = gc.simulate_sparse_planar(n_curves=1000, n_samples=20)
    window = {"evaluation_grid": np.linspace(0, 0.6, 13), "analysis_support_action": "restrict"}
    found = gc.evaluate_sparse_mfpca_recovery(sparse_fit(curves, **window), truth).as_mapping()
    assert found["eigenvalue_relative_error[0]"] < 0.1
    assert found["score_correlation[0]"] > 0.99
