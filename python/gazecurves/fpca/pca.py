"""Ordinary PCA of centred rows, with the library's rules for signs and counts."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats

# Entries or shares this close are equal, so that rounding decides neither a sign nor a count.
TIE_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """Unit loadings and their variances, under the names that scikit-learn's PCA gives them."""

    components_: Floats
    explained_variance_: Floats
    explained_variance_ratio_: Floats

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    def transform(self, rows: Floats) -> Floats:
        return rows @ self.components_.T

    def inverse_transform(self, scores: Floats) -> Floats:
        return scores @ self.components_


def principal_axes(rows: Floats, wanted: float) -> PrincipalAxes:
    """The leading axes of centred `rows`: `wanted` of them, or enough to pass that share."""
    # A tall matrix has the right singular vectors of its triangular factor, which is smaller.
    reduced = np.linalg.qr(rows, mode="r") if len(rows) > rows.shape[1] else rows
    _, singular_values, loadings = np.linalg.svd(reduced, full_matrices=False)
    variances = singular_values**2 / (len(rows) - 1)
    shares = variances / variances.sum()
    if isinstance(wanted, int):
        count = wanted
    else:
        target = min(wanted + TIE_TOLERANCE, 1 - TIE_TOLERANCE)
        count = int(np.searchsorted(np.cumsum(shares), target, side="right")) + 1
    return PrincipalAxes(with_positive_peaks(loadings[:count]), variances[:count], shares[:count])


def with_positive_peaks(loadings: Floats) -> Floats:
    """Each row signed so that its largest entry is positive. The first wins a tie."""
    sizes = np.abs(loadings)
    peaks = (sizes >= (1 - TIE_TOLERANCE) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    signs: Floats = np.sign(np.take_along_axis(loadings, peaks[:, None], axis=1))
    return loadings * signs
