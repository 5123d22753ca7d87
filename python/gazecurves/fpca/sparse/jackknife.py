"""How much reconstructions owe to the particular curves that were fitted."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Floats
from ...core.runner import Runner
from .errors import SparseNativeError
from .estimation import estimate
from .operator import path_covariance, time_major
from .result import SparseMFPCAResult
from .samples import Pooled, pool
from .scoring import ScoreSystem

GROUPS = 10
# A refit has fewer samples than the fit, so it asks only for what fixes a line and a plane.
LENIENT = {"psd_action": "project", "mean_min_local_points": 2, "covariance_min_local_pairs": 3}


def refit_variance(
    fit: SparseMFPCAResult,
    samples: Pooled,
    paths: Floats,
    n_components: int | None,
    rng: np.random.Generator,
    runners: Iterator[Runner],
) -> Floats:
    """The grouped jackknife variance of `paths`, the reconstructions of `samples`.

    It takes two `runners` for each group.
    """
    grid, noise = fit.evaluation_grid, fit.measurement_error_covariance
    options = fit.settings | LENIENT | {"n_components": n_components or 1}
    fitted = pool(fit.observations, fit.dimensions, fit.settings["missing"], grid)
    count = min(GROUPS, fit.n_curves)
    groups = rng.permutation(fit.n_curves) % count
    total, squares = np.zeros_like(paths), np.zeros_like(paths)
    for group in range(count):
        try:
            refit = estimate(fitted.subset(groups != group), grid, options, next(runners))
        except SparseNativeError as error:
            raise SparseNativeError(
                error.code,
                f"the limits need {count} refits that each leave out some curves, and one failed "
                f"(calibration='plug_in' does without them): {error.args[1]}",
                error.details,
            ) from None
        system = refit.system
        model = ScoreSystem(grid, refit.mean, time_major(system.covariance), noise, options)
        targets = path_covariance(
            model.covariance, system.eigenvalues, system.eigenfunctions, n_components
        )
        change = refit.mean + model.means(samples, targets, next(runners)).reshape(paths.shape)
        change -= paths
        total += change
        squares += change**2
    spread: Floats = (squares - total**2 / count).clip(min=0)
    return spread * (count - 1) / count
