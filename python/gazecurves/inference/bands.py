"""What every simultaneous band shares."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats
from ..core.messages import span
from ..core.result import Result
from ..core.sampling import runs
from .calibration import ROUNDING

EXCURSION_COLUMNS = ["start", "stop", "n_points", "direction", "peak_time", "peak_estimate"]


class BandCurve(NamedTuple):
    """One estimate over time with its limits, which are NaN where there are none.

    `labels` tells it from the band's other curves: ``{"coefficient": "age", "dimension": "x"}``.
    """

    labels: Mapping[str, str]
    time: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    def stretches(self, value: float) -> list[tuple[slice, str]]:
        """The runs of points where the band is ``"above"`` or ``"below"`` `value`, in order."""
        slack = ROUNDING * np.fmax.reduce(np.abs([self.lower, self.upper]), axis=None)
        sides = {"above": self.lower > value + slack, "below": self.upper < value - slack}
        found = [(run, side) for side, flags in sides.items() for run in runs(flags)]
        return sorted(found, key=lambda stretch: stretch[0].start)


@dataclass(frozen=True, eq=False, repr=False)
class Band(Result):
    """A result that is a simultaneous band.

    A subclass lists its curves in `_curves`. Its ``plot`` passes one to `plots.draw_band`, and
    its ``report`` may end with `_excursion_sentence`.
    """

    @abstractmethod
    def _curves(self) -> Sequence[BandCurve]: ...

    @property
    def _no_effect(self) -> float:
        """The value that `excursions` tests by default. A ratio's is 1."""
        return 0.0

    def excursions(self, value: float | None = None) -> pd.DataFrame:
        """The stretches of time where the band excludes `value`: by default 0, or 1 for a ratio.

        With the band's confidence, the true curve differs from `value` at every one of these
        points. It may differ at others too, so ``start`` is no estimate of when an effect begins.

        Returns
        -------
        DataFrame
            A row for each stretch: its curve, its first and last time, its number of points,
            whether the band is ``above`` or ``below``, and where the estimate is farthest out.
        """
        value = self._no_effect if value is None else checks.number(value, "value")
        curves, rows = self._curves(), []
        for curve in curves:
            for run, side in curve.stretches(value):
                time, estimate = curve.time[run], curve.estimate[run]
                peak = np.abs(estimate - value).argmax()
                stretch = time[0], time[-1], len(time), side, time[peak], estimate[peak]
                rows.append((*curve.labels.values(), *stretch))
        return pd.DataFrame(rows, columns=[*curves[0].labels, *EXCURSION_COLUMNS])

    def _excursion_sentence(self, time_unit: str, most: int = 6) -> str:
        """Where the band excludes no effect, for a report. Intercepts are passed over."""
        curves = [curve for curve in self._curves() if "Intercept" not in curve.labels.values()]
        stretches = [
            f"{side} it {span(curve.time[run], time_unit)}"
            + (f" ({', '.join(curve.labels.values())})" if len(curves) > 1 else "")
            for curve in curves or self._curves()
            for run, side in curve.stretches(self._no_effect)
        ]
        if not stretches:
            return f"The band included {self._no_effect:g} throughout."
        more = f", and in {len(stretches) - most:,} more stretches" * (len(stretches) > most)
        return f"The band excluded {self._no_effect:g}, lying {', '.join(stretches[:most])}{more}."


def grid_frame(time: Floats, dimensions: Sequence[str], **columns: NDArray[Any]) -> pd.DataFrame:
    """A row for each dimension and time, from columns of shape (times, dimensions)."""
    labels = {"time": np.tile(time, len(dimensions)), "dimension": np.repeat(dimensions, len(time))}
    return pd.DataFrame(labels | {name: values.T.ravel() for name, values in columns.items()})


def dimension_curves(
    time: Floats, dimensions: Sequence[str], *arrays: Floats, **labels: str
) -> list[BandCurve]:
    """A curve for each dimension, from an estimate and limits of shape (times, dimensions)."""
    return [
        BandCurve({**labels, "dimension": name}, time, *(array[:, at] for array in arrays))
        for at, name in enumerate(dimensions)
    ]


def dimension_position(dimension: str | None, names: Sequence[str]) -> int:
    """The dimension that a plot shows: by default the first."""
    return 0 if dimension is None else checks.lookup(dimension, "dimension", names)
