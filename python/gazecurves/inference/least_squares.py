"""Least squares at each point, on the units observed there, and its bootstraps.

This is `jackknife` with ``A_i = x_i x_i'`` and ``s_i = x_i r_i``, where it has a closed form.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .. import _native
from ..core.arrays import Floats, Integers
from ..core.memory import require_memory
from ..core.runner import Runner
from ..core.stages import stages
from .calibration import fewest_at_a_point, require_some_point, without_rounding
from .means import plug_in_maxima

# The share of the information below which a direction, or all units but one, hold none.
SINGULAR = 1e-10
# A resample of a small group may hold little but copies of one unit, and so next to no variance.
# Its standard error counts as at least this share of the sample's.
LEAST_ERROR = 0.25


@dataclass(frozen=True, eq=False)
class PointwiseFit:
    """Points that observe the same units share a pattern, and with it their linear algebra.

    Attributes
    ----------
    responses
        Shape (units, points).
    solvers
        Shape (patterns, coefficients, units): 0 at unobserved units, NaN if there is no fit.
    remainders
        Shape (patterns, units): 1 - leverage, and NaN at unobserved units.
    """

    design: Floats
    responses: Floats
    calibration: str
    patterns: Integers
    solvers: Floats
    remainders: Floats

    @classmethod
    def of(cls, design: Floats, responses: Floats, calibration: str) -> Self:
        responses = responses.reshape(len(responses), -1)
        require_memory(
            8 * responses.size * (4 * design.shape[1] + 4),
            f"a regression of {len(design):,} units at {responses.shape[1]:,} points",
            "Resample the curves to fewer time points.",
        )
        observed = np.ascontiguousarray(~np.isnan(responses.T))
        keys = observed.view(f"V{len(design)}")[:, 0]
        _, first, patterns = np.unique(keys, return_index=True, return_inverse=True)
        # On an orthonormal basis the predictors' units and offsets cost no digits.
        basis, triangle = np.linalg.qr(design)
        masked = basis.T * observed[first, None, :]
        information = masked @ basis
        singular = np.linalg.eigvalsh(information)[:, 0] < SINGULAR
        information[singular] = np.eye(design.shape[1])
        solvers = np.linalg.solve(information, masked)
        solvers[singular] = np.nan
        remainders = np.where(observed[first], 1 - (solvers * basis.T).sum(axis=1), np.nan)
        solvers = np.linalg.inv(triangle) @ solvers
        return cls(design, responses, calibration, patterns, solvers, remainders)

    @cached_property
    def coefficients(self) -> Floats:
        """Shape (coefficients, points)."""
        return np.asarray(self._shares(self.responses.T).sum(axis=-1))

    @cached_property
    def residuals(self) -> Floats:
        """Shape (points, units). Studentized, each is from the fit without its own unit."""
        residuals = (self.responses - self.design @ self.coefficients).T
        if self.calibration == "plug_in":
            return residuals
        return np.asarray(residuals * self._inflations[self.patterns])

    @cached_property
    def shares(self) -> Floats:
        """Shape (coefficients, points, units). A replicate moves by ``shares @ multipliers``."""
        return self._shares(self.residuals)

    @cached_property
    def standard_errors(self) -> Floats:
        """Shape (coefficients, points): the jackknife's (HC3), or plug-in HC1."""
        n, p = self.design.shape
        counts = np.count_nonzero(~np.isnan(self.responses), axis=0)
        fewest = max(fewest_at_a_point(n, self.calibration), p + 1)
        usable = counts >= fewest
        if self.calibration == "plug_in":
            factor = counts / np.maximum(counts - p, 1)
        else:
            factor = 1 - 1 / np.maximum(counts, 1)
            usable &= np.fmin.reduce(self.remainders, axis=1)[self.patterns] >= SINGULAR
        errors = np.sqrt(factor * np.square(self.shares).sum(axis=-1))
        gains = np.abs(self.solvers).sum(axis=-1).T[:, self.patterns]
        errors = without_rounding(errors / gains, self.responses) * gains
        errors[:, ~usable] = np.nan
        require_some_point(errors, fewest)
        return np.asarray(errors)

    def maxima(self, multipliers: Floats, runner: Runner) -> Floats:
        """Each replicate's largest |t| for each coefficient, of shape (B, coefficients)."""
        if self.calibration == "plug_in":
            return plug_in_maxima(self.shares, self.standard_errors, multipliers, runner)
        design, solvers, residuals, variances = (
            np.ascontiguousarray(np.nan_to_num(array))
            for array in (
                self.design,
                self.solvers.reshape(-1, len(self.design)),
                self.residuals,
                self.standard_errors.T**2,
            )
        )
        patterns = solvers, self._inflations, self.patterns.astype(np.uintp)
        return _native.inference.pointwise_wild_maxima(
            design, patterns, residuals, variances, multipliers, runner
        )

    def pooled_maxima(self, multipliers: Floats, counts: Floats, runner: Runner) -> Floats:
        """`refit_maxima` for the intercept and every second replicate, and else `maxima`.

        Signs take the errors to be symmetric, and so give too narrow a band if they are skewed.
        Resampling follows the skew, but its ties give too wide a band for a slope.
        """
        parts = stages(runner, 2)
        wild, refits = self.maxima(multipliers, next(parts)), self.refit_maxima(counts, next(parts))
        refits[::2, 1:] = 0
        return np.where(refits > 0, refits, wild)

    def refit_maxima(self, counts: Floats, runner: Runner) -> Floats:
        """As `maxima`, for units drawn `counts` times. 0 where those give no standard error."""
        basis, triangle = np.linalg.qr(self.design)
        basis, coefficients, residuals, floors = map(
            np.ascontiguousarray,
            (
                basis,
                np.linalg.inv(triangle),
                (self.responses - self.design @ self.coefficients).T,
                np.nan_to_num(LEAST_ERROR * self.standard_errors.T) ** 2,
            ),
        )
        return _native.inference.pointwise_refit_maxima(
            basis, coefficients, residuals, floors, counts, runner
        )

    @property
    def _inflations(self) -> Floats:
        return 1 / np.where(self.remainders >= SINGULAR, self.remainders, np.inf)

    def _shares(self, values: Floats) -> Floats:
        return self.solvers.transpose(1, 0, 2)[:, self.patterns] * np.nan_to_num(values)


def lone_unit(design: Floats) -> int | None:
    """The first row without which the design loses rank."""
    lone = 1 - np.square(np.linalg.qr(design)[0]).sum(axis=1) < SINGULAR
    return int(lone.argmax()) if lone.any() else None
