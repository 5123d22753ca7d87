"""Sparse FPCA as its equations read: every pair is formed, and every system is built in full."""

from itertools import permutations

import numpy as np

import gazecurves as gc

GRID = np.linspace(0, 1, 21)
SETTINGS = {
    "n_components": 2,
    "evaluation_grid": GRID,
    "mean_bandwidth": 0.15,
    "covariance_bandwidth": 0.2,
    "psd_action": "project",
    "measurement_error": "diagonal",
    "measurement_error_variance": (0.04, 0.04),
}


def sparse_fit(curves, **changes):
    """A fit with settings that suit `simulate_sparse_planar`."""
    return gc.fit_sparse_mfpca(curves, **SETTINGS | changes)


def fixed_noise(matrix):
    return {
        "measurement_error": "fixed_matrix",
        "measurement_error_variance": None,
        "measurement_error_covariance": matrix,
    }


def local_fit(lags, responses, bandwidth, terms=None):
    """The intercept of a weighted regression on the lags, or on `terms`, and its support."""
    weights = (1 - (lags / bandwidth) ** 2).clip(min=0).prod(axis=1)
    design = np.column_stack([np.ones(len(lags)), lags if terms is None else terms])
    roots = np.sqrt(weights)[:, None]
    return np.linalg.lstsq(roots * design, roots * responses)[0][0], np.count_nonzero(weights)


def mean_at(curves, times, bandwidth):
    time, points = np.concatenate(curves.time), np.concatenate(curves.values)
    return np.array([local_fit(time[:, None] - at, points, bandwidth)[0] for at in times])


def pairs(curves, mean_bandwidth):
    """The two times of each ordered pair, and its first and second residual."""
    found = []
    for time, points in zip(curves.time, curves.values, strict=True):
        residuals = points - mean_at(curves, time, mean_bandwidth)
        found += [(time[[*at]], *residuals[[*at]]) for at in permutations(range(len(time)), 2)]
    return map(np.array, zip(*found, strict=True))


def blocks(curves, grid, mean_bandwidth, bandwidth):
    """The surfaces xx, xy, yx and yy, and the pairs behind each cell."""
    times, first, second = pairs(curves, mean_bandwidth)
    products = (first[:, :, None] * second[:, None]).reshape(-1, 4)
    fits = [local_fit(times - (s, t), products, bandwidth) for s in grid for t in grid]
    surfaces, counts = map(np.array, zip(*fits, strict=True))
    return surfaces.T.reshape(4, len(grid), -1), counts.reshape(len(grid), -1)


def conditional(fit, time, points, targets):
    """Means and explained variances of `targets` (all x, then all y), and the system's spectrum."""
    grid = fit.evaluation_grid
    blend = np.kron(np.eye(2), np.array([np.interp(time, grid, u) for u in np.eye(len(grid))]).T)
    noise = fit.measurement_error_covariance + fit.settings["score_ridge"] * np.eye(2)
    system = blend @ fit.covariance @ blend.T + np.kron(noise, np.eye(len(time)))
    seen = targets @ blend.T
    gain = np.linalg.solve(system, seen.T).T
    residuals = points.T.ravel() - blend @ fit.mean.T.ravel()
    return gain @ residuals, (gain * seen).sum(axis=1), np.linalg.eigvalsh(system)
