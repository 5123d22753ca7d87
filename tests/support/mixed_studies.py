"""Studies drawn from the mixed model itself, and short ways to fit them."""

import numpy as np
import pandas as pd

import gazecurves as gc

TRIAL_CURVES = {"trial_column": "trial", "trial_random_effect": "functional_intercept"}
SLOPE = {"random_slope_predictor": "condition"}
EVERYTHING = {**TRIAL_CURVES, **SLOPE, "residual_correlation": "ar1"}
SMALL_BASES = {
    "fixed_basis_size": 4,
    "random_basis_size": 2,
    "trial_random_basis_size": 2,
    "spline_degree": 1,
}
PROFILES = pd.DataFrame({"profile_id": ["a", "b"], "condition": [1, 0]})


def trial_set(values, n_trials, time=None):
    """Rows of `values` are trials, `n_trials` for each participant, in alternating conditions."""
    values = np.asarray(values, dtype=float)
    who, trial = np.divmod(np.arange(len(values)), n_trials)
    metadata = pd.DataFrame({"participant": who, "trial": trial, "condition": trial % 2})
    return gc.TrajectorySet(
        50.0 * np.arange(values.shape[1]) if time is None else time,
        values[:, :, None],
        [f"{p}/{t}" for p, t in zip(who, trial, strict=True)],
        ["y"],
        metadata,
        time_unit="ms",
        participant_column="participant",
    )


def gaussian_study(seed=0, n=10, n_trials=4, m=8, *, sd=(1, 0.7, 0.8), rho=0.5, gaps=0, time=None):
    """The effect runs from 0 to 1. Random intercepts, slopes and trial curves are lines whose ends
    have the SDs `sd`; the residual SD is 0.5."""
    rng, ramp = np.random.default_rng(seed), np.linspace(0, 1, m)
    who, trial = np.divmod(np.arange(n * n_trials), n_trials)
    intercepts, slopes, own = (
        rng.normal(0, spread, (count, 2)) @ [1 - ramp, ramp]
        for spread, count in zip(sd, (n, n, len(who)), strict=True)
    )
    correlation = rho ** np.abs(np.subtract.outer(range(m), range(m)))
    noise = rng.normal(0, 0.5, own.shape) @ np.linalg.cholesky(correlation).T
    values = 2 + intercepts[who] + (trial % 2)[:, None] * (ramp + slopes[who]) + own + noise
    return trial_set(np.where(rng.random(own.shape) < gaps, np.nan, values), n_trials, time)


def count_study(family, seed=0, n=14, n_trials=6, m=8, *, gaps=0):
    """Counts whose effect runs from 0 to 1 on the link's scale, and the options to fit them."""
    rng, shape = np.random.default_rng(seed), (n * n_trials, m)
    linear = np.outer(np.arange(shape[0]) % n_trials % 2, np.linspace(0, 1, m)) - 0.3
    if family == "poisson":
        sizes = rng.uniform(1, 3, shape)
        counts, options = rng.poisson(sizes * np.exp(linear)), {"exposure": sizes}
    else:
        grouped = {"binomial_denominator": rng.integers(1, 6, shape)}
        options = grouped if family == "binomial" else {}
        counts = rng.binomial(options.get("binomial_denominator", 1), 1 / (1 + np.exp(-linear)))
    values = np.where(rng.random(shape) < gaps, np.nan, counts)
    return trial_set(values, n_trials), {"family": family, **options}


def changed(study, where, value):
    """`study` with `value` at the (trials, times) `where`."""
    values = study.values.copy()
    values[where] = value
    return study.with_values(values)


def fit_mixed(study, **options):
    defaults = {"predictors": ["condition"], "missing": "omit", **SMALL_BASES}
    return gc.fit_functional_mixed_effects_regression(study, **defaults | options)


def fit_gee(study, **options):
    defaults = {"predictors": ["condition"], "missing": "omit", "family": "binomial"}
    return gc.fit_generalized_function_on_scalar_regression(study, **defaults | options)


def mixed_band(fit, **options):
    replicates = gc.bootstrap_functional_mixed_effects_coefficients(fit, n_bootstrap=199)
    return gc.functional_mixed_effects_simultaneous_bands(replicates, **options)


def gee_replicates(fit):
    return gc.bootstrap_generalized_function_on_scalar_coefficients(fit, n_bootstrap=199)


def gee_band(fit, **options):
    return gc.generalized_function_on_scalar_simultaneous_bands(gee_replicates(fit), **options)
