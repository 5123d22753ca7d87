"""A distance and its curves as the kernels read them: plain arrays that can go to a worker."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .._native import distance as kernels
from ..core.arrays import Floats, Integers
from ..core.runner import Runner

# The points of all curves end to end, and where each curve starts.
Packed = tuple[Floats, NDArray[np.uintp]]
L2_TERMS_PER_CELL = 8


@dataclass(frozen=True)
class Plan:
    """All that decides a matrix's values. Without `columns` it is that within `rows`.

    `weights` has one for each dimension, or under L2 for each value of a curve.
    """

    rule: str
    weights: Floats
    radius: int | None
    rows: Packed
    columns: Packed | None = None

    @property
    def cells_per_pair(self) -> float:
        """The work of an average pair, in cells of a DTW table."""
        if self.rule == "l2":
            return max(1, len(self.weights) / L2_TERMS_PER_CELL)
        height, width = (np.diff(side[1]).mean() for side in (self.rows, self.columns or self.rows))
        band = width if self.radius is None else min(width, 2 * self.radius + 1)
        return max(1, float(height * band))

    def part(self, rows: range, columns: range) -> "Plan":
        """The plan of one block of the matrix."""
        if self.columns is None and rows == columns:
            return replace(self, rows=_cut(self.rows, rows))
        return replace(
            self, rows=_cut(self.rows, rows), columns=_cut(self.columns or self.rows, columns)
        )

    def fill(self, out: Floats, runner: Runner) -> None:
        """Write the distances to `out`. A flat one is the condensed matrix."""
        if self.rule == "l2":
            kernels.l2_matrix(*self._flat(), self.weights, out, runner)
        else:
            kernels.elastic_matrix(
                self.rows, self.columns, self.rule, self.weights, self.radius, out, runner
            )

    def neighbors(self, k: int, runner: Runner) -> tuple[Floats, Integers]:
        """The distances and positions of each row's `k` nearest columns; NaN and -1 for none."""
        if self.rule == "l2":
            distances, positions = kernels.l2_neighbors(*self._flat(), self.weights, k, runner)
        else:
            distances, positions = kernels.elastic_neighbors(
                self.rows, self.columns, self.rule, self.weights, self.radius, k, runner
            )
        return distances.reshape(-1, k), positions.reshape(-1, k)

    def _flat(self) -> tuple[Floats, Floats | None]:
        shape = (-1, len(self.weights))
        return self.rows[0].reshape(shape), self.columns and self.columns[0].reshape(shape)


def _cut(curves: Packed, span: range) -> Packed:
    points, offsets = curves[0], curves[1][span.start : span.stop + 1]
    return points[offsets[0] : offsets[-1]], offsets - offsets[0]
