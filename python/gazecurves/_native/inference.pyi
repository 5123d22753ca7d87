from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.runner import Runner

def resampled_maxima(
    strata: tuple[Floats, int, Floats], n_groups: int, weights: Floats, runner: Runner
) -> Floats: ...
def onsets(
    strata: tuple[Floats, int, Floats],
    series: tuple[Floats, Floats, Floats],
    duration: float,
    signs: Sequence[float],
    weights: Floats,
    runner: Runner,
) -> Floats: ...
def linear_maxima(terms: Floats, n_groups: int, weights: Floats, runner: Runner) -> Floats: ...
def wild_maxima(
    model: tuple[Floats, Floats, Floats, Floats],
    variances: Floats,
    n_groups: int,
    weights: Floats,
    runner: Runner,
) -> Floats: ...
def pointwise_wild_maxima(
    design: Floats,
    patterns: tuple[Floats, Floats, NDArray[np.uintp]],
    residuals: Floats,
    variances: Floats,
    weights: Floats,
    runner: Runner,
) -> Floats: ...
def pointwise_refit_maxima(
    basis: Floats,
    coefficients: Floats,
    residuals: Floats,
    floors: Floats,
    weights: Floats,
    runner: Runner,
) -> Floats: ...
def anova_statistics(
    anova: tuple[Floats, int, Floats, bool], weights: Floats, runner: Runner
) -> Floats: ...
def cluster_masses(
    anova: tuple[Floats, int, Floats, bool],
    thresholds: Floats,
    n_times: int,
    weights: Floats,
    runner: Runner,
) -> Floats: ...
def projections(
    scores: Floats,
    targets: Floats,
    residuals: Floats,
    n_residual: int,
    weights: Floats,
    runner: Runner,
) -> Floats: ...
