"""Ordinary PCA of centred rows, with the library's rules for signs and counts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Floats

# Entries or shares this close are equal, so that rounding decides neither a sign nor a count.
TIE_TOLERANCE = 1e-10
# Cross-products square the condition number, so they serve only variances above this share.
LEAST_SHARE_FROM_PRODUCTS = 1e-5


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
    tall = len(rows) > rows.shape[1]
    squares, vectors = np.linalg.eigh(rows.T @ rows if tall else rows @ rows.T)
    squares, count = squares[::-1], _count(squares[::-1], wanted)
    if squares[count - 1] > LEAST_SHARE_FROM_PRODUCTS * squares[0]:
        leading = vectors.T[::-1][:count]
        loadings = leading if tall else leading @ rows / np.sqrt(squares[:count, None])
    else:
        # A tall matrix has the right singular vectors of its triangular factor, which is smaller.
        reduced = np.linalg.qr(rows, mode="r") if tall else rows
        _, singular_values, loadings = np.linalg.svd(reduced, full_matrices=False)
        squares = singular_values**2
        count = _count(squares, wanted)
    kept = squares[:count]
    return PrincipalAxes(
        with_positive_peaks(loadings[:count]), kept / (len(rows) - 1), kept / squares.sum()
    )


def score_table(scores: Floats, prefix: str = "") -> pd.DataFrame:
    """Scores in the columns ``FPC1``, ``FPC2``..."""
    names = [f"{prefix}FPC{k + 1}" for k in range(scores.shape[1])]
    return pd.DataFrame(scores, columns=names, copy=True)


def _count(squares: Floats, wanted: float) -> int:
    if isinstance(wanted, int):
        return wanted
    target = min(wanted + TIE_TOLERANCE, 1 - TIE_TOLERANCE)
    return int((np.cumsum(squares) > target * squares.sum()).argmax()) + 1


def with_positive_peaks(loadings: Floats) -> Floats:
    """Each row signed so that its largest entry is positive. The first wins a tie."""
    sizes = np.abs(loadings)
    peaks = (sizes >= (1 - TIE_TOLERANCE) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    signs: Floats = np.sign(np.take_along_axis(loadings, peaks[:, None], axis=1))
    return loadings * signs
