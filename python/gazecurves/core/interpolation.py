"""Interpolation that neither extrapolates nor bridges long gaps."""

from typing import Literal

import numpy as np

from . import checks
from .arrays import Floats
from .grids import seconds_per, time_tolerance

MaxGap = float | Literal["auto"] | None
METHODS = ("linear", "pchip")
# Shorter than a blink, so only the tracker's own drop-outs are bridged.
AUTO_GAP_SECONDS = 0.075
AUTO_GAP_STEPS = 1.5


def gap_limit(max_gap: MaxGap, time: Floats, time_unit: str) -> float:
    """The ``max_gap`` option as a length of time, for a curve with these stamps."""
    if max_gap is None or max_gap == np.inf:
        return np.inf
    if not isinstance(max_gap, str):
        return checks.number(max_gap, "max_gap", least=0)
    if max_gap != "auto":
        raise ValueError(f"max_gap must be a number, 'auto' or None; got {max_gap!r}")
    seconds = seconds_per(time_unit)
    shortest = AUTO_GAP_SECONDS / seconds if seconds else 0.0
    return max(shortest, AUTO_GAP_STEPS * float(np.median(np.diff(time))))


def interpolate(time: Floats, signal: Floats, at: Floats, limit: float, method: str) -> Floats:
    """`signal` at the times `at`: NaN outside its observed samples, and in gaps over `limit`."""
    slack, observed = time_tolerance(time), ~np.isnan(signal)
    time, signal = time[observed], signal[observed]
    values = np.full(len(at), np.nan)
    if not len(time):
        return values

    after = np.searchsorted(time, at - slack).clip(max=len(time) - 1)
    on_sample = np.abs(time[after] - at) <= slack
    values[on_sample] = signal[after[on_sample]]
    inside = (at > time[0]) & (at < time[-1]) & ~on_sample
    bridged = inside & (time[after] - time[after - 1] <= limit + slack)
    if method == "pchip" and bridged.any():
        from scipy.interpolate import PchipInterpolator

        values[bridged] = PchipInterpolator(time, signal)(at[bridged])
    else:
        values[bridged] = np.interp(at[bridged], time, signal)
    return values
