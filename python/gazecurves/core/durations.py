"""Counting in samples: durations, regular grids, and gaps in the stamps."""

import math
from dataclasses import dataclass

import numpy as np

from . import checks
from .arrays import Flags, Floats
from .grids import seconds_per
from .memory import require_memory
from .messages import counted

# How far a regular grid's steps may be from their median, as a share of it.
JITTER = 0.1
WHOLE_TOLERANCE = 1e-6
MOST_SAMPLES = 2**53


@dataclass(frozen=True)
class Sampling:
    """How a curve is sampled: its median step, or NaN if the grid is not regular."""

    step: float
    time_unit: str

    @classmethod
    def of(cls, time: Floats, time_unit: str, *, omit: bool = False) -> "Sampling":
        """With `omit`, long steps are missing samples, and leave the grid regular."""
        step, short, long = _steps(time)
        regular = not short.any() and (omit or not long.any())
        return cls(step if regular else math.nan, time_unit)

    @property
    def is_regular(self) -> bool:
        return not math.isnan(self.step)

    def require_regular(self, what: str) -> None:
        if not self.is_regular:
            raise ValueError(
                f"{what} needs evenly spaced time stamps, but some steps are more than "
                f"{JITTER:.0%} from the median step. If samples were dropped, missing='omit' "
                "counts the long steps as missing. Otherwise make the steps even with resample()."
            )

    def samples(
        self, duration: object, units: object, name: str, *, least: int = 0, floor: bool = False
    ) -> int:
        """A duration as a number of samples: rounded or, as for a Theiler window, floored."""
        length = checks.number(duration, name, least=0)
        count = length * self._samples_per(units, name)
        if count > MOST_SAMPLES:
            raise ValueError(f"{name} of {length:g} {units} is longer than any recording")
        whole = round(count)
        if abs(count - whole) > WHOLE_TOLERANCE * count:
            # The tolerance makes a half round up in every unit.
            whole = math.floor(count if floor else count + 0.5 + WHOLE_TOLERANCE)
        if whole < least:
            step = "" if units == "samples" else f", at a step of {self.step:g} {self.time_unit}"
            raise ValueError(
                f"{name} must be at least {counted(least, 'sample')}; got {length:g} {units}{step}"
            )
        return whole

    def _samples_per(self, units: object, name: str) -> float:
        if not isinstance(units, str):
            raise TypeError(f"the units of {name} must be text, such as 'samples'; got {units!r}")
        if units.strip().lower() in ("samples", "sample"):
            return 1.0
        given, own = seconds_per(units), seconds_per(self.time_unit)
        if given is None and units != self.time_unit:
            raise ValueError(
                f"the units of {name} must be 'samples', 's', 'ms' or the curves' time unit "
                f"({self.time_unit!r}); got {units!r}"
            )
        if given is not None and own is None:
            raise ValueError(
                f"{name} is in {units}, but the curves' time unit is {self.time_unit!r}. Give it "
                "in samples, or set time_unit when reading."
            )
        self.require_regular(f"{name} in {units}")
        return (given / own if given and own else 1.0) / self.step


def mean_step(time: Floats) -> float:
    """The true step of a regular grid. The median of rounded stamps is off: 17 ms at 60 Hz."""
    return float(time[-1] - time[0]) / (len(time) - 1)


def open_gaps(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Stamps and values, with a NaN sample for each one that a long step skips.

    `values` has shape (..., times, dimensions). Every long step gets at least one sample, so that
    no line or lag runs across it. Take the `Sampling` from the stamps as they were.
    """
    _, short, long = _steps(time)
    if not long.any():
        return time, values
    steps = np.diff(time)
    # Rounded stamps bias the median: 17 ms at 60 Hz. Over a long gap that would lose samples.
    usual = steps[~long & ~short]
    spans = np.where(
        long, np.maximum(np.rint(steps / (usual if usual.size else steps).mean()), 2), 1
    )
    length = spans.sum() + 1
    require_memory(
        8 * length * (values.size / len(time) + 2),
        f"keeping a gap of {steps.max():g} after time {time[steps.argmax()]:g} as missing samples",
        "Check the stamps, or crop() the curves to one side of it.",
    )
    positions = np.append(0, spans.astype(np.int64).cumsum())
    opened = np.full((*values.shape[:-2], int(length), values.shape[-1]), np.nan)
    opened[..., positions, :] = values
    return np.interp(np.arange(length), positions, time), opened


def _steps(time: Floats) -> tuple[float, Flags, Flags]:
    """The median step, and which steps are too short and too long for a regular grid."""
    steps = time[1:] - time[:-1]
    step = float(np.median(steps))
    excess = steps - step
    slack = JITTER * step
    if np.abs(excess).max() > slack:
        slack = max(slack, _tick(time, step))
    slack *= 1 + WHOLE_TOLERANCE
    return step, excess < -slack, excess > slack


def _tick(time: Floats, step: float) -> float:
    """The resolution of stamps that were rounded to decimals or to float32, else 0.

    A tick as long as a step is no rounding: at 1000 Hz, a step of 2 ms is a dropped sample.
    """
    largest = float(np.abs(time).max())
    noise = 2 * float(np.spacing(largest))
    ticks = [noise]
    if largest < np.finfo(np.float32).max and (time.astype(np.float32) == time).all():
        ticks.append(float(np.spacing(np.float32(largest))))
    decimal = 10.0 ** math.floor(math.log10(0.75 * step))
    counts = np.diff(time) / decimal
    if np.abs(counts - np.rint(counts)).max() <= WHOLE_TOLERANCE + noise / decimal:
        ticks.append(decimal + 2 * noise)
    return max((tick for tick in ticks if tick < 0.75 * step), default=0.0)
