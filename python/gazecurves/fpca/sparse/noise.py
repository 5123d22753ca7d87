"""Measurement error: its estimate, and its declaration to a fit."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial

from ...core import checks
from ...core.arrays import Floats, sample_array
from ...core.memory import require_memory
from ...core.messages import listing, warn
from ...core.result import Result
from ...core.runner import Runner
from ...core.sets import AnySet, any_set, require_same_units
from .errors import SparseNativeError
from .samples import Pooled, planar_names, pool, require_joint_support
from .smoothing import LEAST_MEAN_POINTS, LEAST_PAIRS, ROUNDING, smooth_mean, unsupported

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The local estimates cover the middle half of the time, where no window is cut short.
SHARES_OF_SPAN = np.linspace(0.25, 0.75, 21)
# 1, u + v and (u - v)², as coefficients of the powers of the lags u (rows) and v (columns).
BASIS = np.array(
    [
        [[1, 0, 0], [0, 0, 0], [0, 0, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 1], [0, -2, 0], [1, 0, 0]],
    ]
)


@dataclass(frozen=True, eq=False, repr=False)
class MeasurementErrorResult(Result):
    """The variance of the noise in each of two dimensions. It unpacks into the two.

    Attributes
    ----------
    time, local_variances
        The estimates around each of several times, of shape (times, 2).
    """

    time: Floats
    local_variances: Floats
    dimensions: tuple[str, ...]
    coordinate_system: str
    time_unit: str

    @property
    def variances(self) -> Floats:
        """The local estimates' mean, or 0 if that is negative."""
        mean: Floats = self.local_variances.mean(axis=0)
        return mean.clip(min=0)

    def __iter__(self) -> Iterator[float]:
        return map(float, self.variances)

    def to_frame(self) -> pd.DataFrame:
        """A row for each dimension."""
        table = {"dimension": self.dimensions, "variance": self.variances}
        return pd.DataFrame({**table, "standard_deviation": np.sqrt(self.variances)})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from .plots import plot_measurement_error

        return plot_measurement_error(self, ax=ax)

    def report(self) -> str:
        from .reports import noise_report

        return noise_report(self)

    def _headline(self) -> Mapping[str, object]:
        return dict(zip(("first_variance", "second_variance"), self, strict=True))


def estimate_measurement_error(
    trajectories: AnySet,
    *,
    dimensions: Iterable[str] = ("x", "y"),
    mean_bandwidth: float,
    covariance_bandwidth: float,
    missing: str = "raise",
    progress: bool | None = None,
) -> MeasurementErrorResult:
    """Estimate the two noise variances that `fit_sparse_mfpca` asks for.

    Noise adds to a sample's variance, but not to its covariance with its neighbours. So it is the
    height of the variance above the covariance surface's ridge.

    Parameters
    ----------
    trajectories
        Cropped to the time that you will analyse.
    dimensions, mean_bandwidth, covariance_bandwidth, missing, progress
        As for `fit_sparse_mfpca`. Movement that is quicker than `covariance_bandwidth` counts as
        noise, as it does in the fit.

    Notes
    -----
    The local fit is linear along the ridge and quadratic across it, and is averaged over the
    middle half of the time. Variance and covariance go through the same fit of the same pairs,
    as half the squared difference of two residuals, so their sampling errors largely cancel.

    References
    ----------
    Yao, Müller and Wang (2005), Functional data analysis for sparse longitudinal data. JASA 100.

    Examples
    --------
    >>> curves, truth = gc.simulate_sparse_planar(n_curves=1000)
    >>> noise = gc.estimate_measurement_error(curves, mean_bandwidth=0.1, covariance_bandwidth=0.1)
    >>> noise.variances.round(2)
    array([0.04, 0.04])
    """
    curves, names = any_set(trajectories), planar_names(dimensions)
    mean_bandwidth = checks.positive(mean_bandwidth, "mean_bandwidth")
    bandwidth = checks.positive(covariance_bandwidth, "covariance_bandwidth")
    require_memory(8 * 40 * int(curves.sample_counts.sum()), "this estimate", "Use fewer curves.")
    samples = pool(curves, names, missing)
    require_joint_support(samples, LEAST_PAIRS)
    start, span = samples.time.min(), np.ptp(samples.time)
    time = start + SHARES_OF_SPAN * span
    with Runner("Measurement error", 1, progress) as runner:
        mean = smooth_mean(samples, samples.time, mean_bandwidth, LEAST_MEAN_POINTS, runner)[0]
        residuals = samples.points - mean
        local = [_nugget(samples, residuals, at, bandwidth, min(bandwidth, span)) for at in time]
    parameters = {
        "dimensions": names,
        "mean_bandwidth": mean_bandwidth,
        "covariance_bandwidth": bandwidth,
        "missing": missing,
    }
    result = MeasurementErrorResult(
        time,
        np.array(local),
        names,
        curves.coordinate_system,
        curves.time_unit,
        provenance=curves.provenance.then(
            "estimate_measurement_error", parameters, **samples.left_out
        ),
    )
    if silent := [name for name, variance in zip(names, result, strict=True) if variance == 0]:
        warn(
            f"found no measurement error in {listing(silent)}, and set it to 0. A fit will then "
            "need a score_ridge, or a variance from the tracker's own precision."
        )
    return result


def declared_noise(
    curves: AnySet, dimensions: tuple[str, ...], kind: object, variance: Any, covariance: Any
) -> tuple[Floats, Any]:
    """The 2 x 2 covariance that a fit's options declare, and where it came from."""
    diagonal = checks.choice(kind, "measurement_error", ("diagonal", "fixed_matrix")) == "diagonal"
    given, other = (variance, covariance) if diagonal else (covariance, variance)
    name = "measurement_error_variance" if diagonal else "measurement_error_covariance"
    if given is None or other is not None:
        hint = " estimate_measurement_error() gives the two variances." * diagonal
        raise _invalid(f"measurement_error={kind!r} takes {name}, and only that.{hint}")
    source: Any = "declared"
    if diagonal and isinstance(given, MeasurementErrorResult):
        require_same_units("coordinate_system", given.coordinate_system, curves.coordinate_system)
        order = [checks.lookup(name, "dimension", given.dimensions) for name in dimensions]
        source, given = given.provenance.last_step, given.variances[order]
    values = sample_array(given, name)
    if values.shape != ((2,) if diagonal else (2, 2)):
        wanted = "2 variances, one for each dimension" if diagonal else "a 2 x 2 matrix"
        raise _invalid(f"{name} must be {wanted}; got shape {values.shape}")
    return noise_matrix(np.diag(values) if diagonal else values, name), source


def noise_matrix(matrix: Floats, name: str) -> Floats:
    """`matrix`, once it is a covariance."""
    slack = ROUNDING * np.abs(matrix).max()
    if not (
        (np.abs(matrix - matrix.T) <= slack).all()
        and np.diag(matrix).min() >= 0
        and np.linalg.eigvalsh(matrix)[0] >= -slack
    ):
        raise _invalid(
            f"{name} must give a symmetric matrix without NaN or negative eigenvalues; "
            f"got {matrix.tolist()}"
        )
    return (matrix + matrix.T) / 2


def _invalid(message: str) -> SparseNativeError:
    return SparseNativeError("invalid_measurement_error_covariance", message)


def _nugget(samples: Pooled, residuals: Floats, at: float, bandwidth: float, unit: float) -> Floats:
    """Half the squared difference of two residuals near `at`, as their lag goes to 0."""
    weights = 1 - ((samples.time - at) / bandwidth) ** 2
    near = weights > 1e-9
    owners = np.repeat(np.arange(len(samples.counts)), samples.counts)[near]
    _, starts, counts = np.unique(owners, return_index=True, return_counts=True)
    if (pairs := int(counts @ (counts - 1))) < LEAST_PAIRS:
        raise unsupported(at, at, bandwidth, f"number {pairs}, and {LEAST_PAIRS} are needed")

    def over_pairs(left: Floats, right: Floats) -> Floats:
        """Sums over pairs of distinct samples: all pairs in a curve, less each sample's own."""
        every: Floats = np.add.reduceat(left, starts).T @ np.add.reduceat(right, starts)
        return every - left.T @ right

    powers = weights[near, None] * polynomial.polyvander((samples.time[near] - at) / unit, 4)
    moments = np.lib.stride_tricks.sliding_window_view(over_pairs(powers, powers), (3, 3))
    design = np.einsum("apq,brs,pqrs->ab", BASIS, BASIS, moments)
    spectrum = np.linalg.eigvalsh(design)
    if spectrum[0] <= ROUNDING * len(powers) * counts.max():
        raise unsupported(at, at, bandwidth, "have too few different lags")
    low, responses = powers[:, :3], []
    for residual in residuals[near].T[:, :, None]:
        gaps = over_pairs(low * residual**2, low) - over_pairs(low * residual, low * residual)
        responses.append(np.tensordot(BASIS, gaps))
    intercepts: Floats = np.linalg.solve(design, np.transpose(responses))[0]
    return intercepts
