"""From pooled samples to a mean and an eigensystem."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.grids import functional_trapezoid_weights
from ...core.runner import Runner
from .operator import Eigensystem, decompose
from .samples import Pooled
from .smoothing import ROUNDING, smooth_covariance, smooth_mean


@dataclass(frozen=True)
class Estimate:
    """The smoothed mean and covariance on the grid, each with its support, and the components."""

    mean: Floats
    mean_counts: Integers
    smoothed: Floats
    pair_counts: Integers
    system: Eigensystem


def estimate(samples: Pooled, grid: Floats, options: Mapping[str, Any], runner: Runner) -> Estimate:
    """`options` are those of `fit_sparse_mfpca`."""
    size = len(grid)
    means, mean_counts = smooth_mean(
        samples,
        np.concatenate([grid, samples.time]),
        options["mean_bandwidth"],
        options["mean_min_local_points"],
        runner,
    )
    smoothed, pair_counts = smooth_covariance(
        samples,
        samples.points - means[size:],
        grid,
        options["covariance_bandwidth"],
        options["covariance_min_local_pairs"],
        runner,
    )
    system = decompose(
        smoothed,
        functional_trapezoid_weights(grid),
        options["n_components"],
        psd_action=options["psd_action"],
        psd_tolerance=options["psd_tolerance"],
        positive_eigen_tolerance=options["positive_eigen_tolerance"],
        rounding=(ROUNDING * np.abs(samples.points).max()) ** 2,
    )
    return Estimate(means[:size].copy(), mean_counts[:size], smoothed, pair_counts, system)
