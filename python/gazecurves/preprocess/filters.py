"""Filling short gaps, smoothing, and lowering the rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ..core import checks
from ..core.arrays import Floats
from ..core.grids import seconds_per
from ..core.interpolation import METHODS, MaxGap, gap_limit, interpolate
from ..core.sampling import usual_step
from ..core.sets import AnySet, TrajectorySet
from ..io.recording import Recording
from .resampling import even_grid
from .signals import Data, Signals, signals_of

MOST_ORDER = 8
# Stamps this even, relative to a step, share one set of weights.
EVEN_STEPS = 1e-5
CELLS_AT_ONCE = 1_000_000
# With this many new steps on either side, a Hamming window's stop band starts below half the rate.
FILTER_REACH = 10
CUTOFF_SHARE_OF_RATE = 0.4


def fill_gaps(
    data: Data,
    *,
    max_gap: MaxGap = "auto",
    method: Literal["linear", "pchip"] = "linear",
    dimensions: str | Sequence[str] | None = None,
) -> Data:
    """Interpolate the missing samples in short gaps. The stamps stay as they are.

    Nothing is filled at the ends of a curve, or between a recording's blocks.

    Parameters
    ----------
    data
        A recording or a set.
    max_gap
        The longest time between two observed samples to bridge, in the data's time unit. ``"auto"``
        is 75 ms or 1.5 median steps, whichever is more. None bridges every gap.
    method
        ``"linear"``, or the shape-preserving cubic ``"pchip"`` (Fritsch and Butland 1984), which
        takes its slopes from the samples around the gap.
    dimensions
        Those to fill. By default all.

    Examples
    --------
    >>> curves = gc.TrajectorySet([0, 10, 20], [[[1], [np.nan], [3]]], ["a"], "x", time_unit="ms")
    >>> gc.fill_gaps(curves).dimension("x")
    array([[1., 2., 3.]])
    """
    signals = signals_of(data)
    checks.choice(method, "method", METHODS)
    columns = {name: signals.columns[name].copy() for name in signals.chosen(dimensions)}
    filled = dict.fromkeys(columns, 0)
    for piece in signals.pieces:
        if len(time := signals.time[piece]) < 2:
            continue
        limit = gap_limit(max_gap, time, signals.time_unit)
        for name, column in columns.items():
            if (lost := np.isnan(signal := column[piece])).any():
                signal[lost] = interpolate(time, signal, time[lost], limit, method)
                filled[name] += int(lost.sum() - np.isnan(signal).sum())
    parameters = {"max_gap": max_gap, "method": method, "dimensions": list(columns)}
    return signals.changed(columns, "fill_gaps", parameters, {"filled": filled})


def smooth(
    data: Data, window: float, *, order: int = 2, dimensions: str | Sequence[str] | None = None
) -> Data:
    """Smooth with local polynomials (Savitzky and Golay 1964), never across a gap.

    Each stretch between missing samples or pauses is smoothed alone, and its first and last
    windows also serve for its ends. Uneven stamps are fitted where they lie.

    Parameters
    ----------
    data
        A recording or a set.
    window
        Its length in the data's time unit, which becomes the nearest odd number of samples.
    order
        The polynomials' degree.
    dimensions
        Those to smooth. By default all.

    Examples
    --------
    >>> curves = gc.TrajectorySet(range(5), [[[0], [0], [9], [0], [0]]], ["a"], "x")
    >>> gc.smooth(curves, 3, order=0).dimension("x").round()
    array([[3., 3., 3., 3., 3.]])
    """
    signals = signals_of(data)
    length = checks.positive(window, "window")
    degree = checks.integer(order, "order", least=0, most=MOST_ORDER)
    columns = {name: signals.columns[name].copy() for name in signals.chosen(dimensions)}
    pieces = [piece for piece in signals.pieces if piece.stop - piece.start > 1]
    longest = max((np.ptp(signals.time[piece]) for piece in pieces), default=0.0)
    if length > longest:
        raise ValueError(
            f"the window of {length:g} is longer than the longest stretch of data, {longest:g}; "
            f"it must be in the data's time unit ({signals.time_unit})"
        )
    widths = np.ones(len(signals.time), dtype=np.int64)
    for piece in pieces:
        step = usual_step(signals.time[piece])
        widths[piece] = width = 2 * int(length / step / 2 + 1e-6) + 1
        if width < degree + 2 and piece.stop - piece.start > degree + 1:
            raise ValueError(
                f"a window of {length:g} holds {width} of the samples, which are {step:.4g} apart "
                f"({signals.time_unit}), so a polynomial of order {degree} would change nothing. "
                f"Make it at least {(degree + 1 + (degree + 1) % 2) * step:.4g}."
            )
    # Columns with the same gaps share their weights, which are costly on uneven stamps.
    alike: dict[bytes, list[Floats]] = {}
    for column in columns.values():
        alike.setdefault(np.isnan(column).tobytes(), []).append(column)
    for group in alike.values():
        for run in signals.stretches(~np.isnan(group[0])):
            width = min(int(widths[run.start]), run.stop - run.start)
            if width > degree + 1:
                _fit_polynomials(signals.time[run], [each[run] for each in group], width, degree)
    parameters = {"window": length, "order": degree, "dimensions": list(columns)}
    return signals.changed(columns, "smooth", parameters, {"window_samples": widths.max()})


@overload
def downsample(data: Recording, rate: float) -> Recording: ...
@overload
def downsample(data: AnySet, rate: float) -> TrajectorySet: ...
def downsample(data: Recording | AnySet, rate: float) -> Recording | TrajectorySet:
    """Lower the sampling rate, first removing what the new rate could not hold.

    Each stretch between gaps passes a zero-phase low-pass filter (a Hamming-windowed sinc, cut off
    at 0.4 of the new rate). No gap is bridged. Like any sharp filter, it rings near a saccade, by
    up to 9% of its size. A set comes back on one grid, at multiples of the new step.

    Parameters
    ----------
    data
        A recording or a set.
    rate
        Samples a second.

    Examples
    --------
    >>> gc.downsample(gc.simulate_visual_world(rate=500), 50).crop(0, 60).time
    array([ 0., 20., 40., 60.])
    """
    signals: Signals[Any] = signals_of(data)
    new_rate = checks.positive(rate, "rate")
    if (seconds := seconds_per(signals.time_unit)) is None:
        raise ValueError(f"rate is in samples a second, but the time unit is {signals.time_unit!r}")
    new_step = 1 / seconds / new_rate
    steps = [usual_step(time) for p in signals.pieces if len(time := signals.time[p]) > 1]
    if not steps or new_step < np.median(steps) * (1 + EVEN_STEPS):
        raise ValueError(
            f"a rate of {new_rate:g} Hz is no lower than the data's; resample() changes the grid "
            "without filtering"
        )
    provenance = data.provenance.then(
        "downsample", {"rate": new_rate}, cutoff_hz=CUTOFF_SHARE_OF_RATE * new_rate
    )
    if not isinstance(data, Recording):
        grid = even_grid(data, new_rate)
        values = np.stack(_low_passed(signals, [grid] * len(data), new_step))
        return TrajectorySet(grid, values, **data.labels(provenance=provenance))

    ends = [signals.time[[piece.start, piece.stop - 1]] * new_rate for piece in signals.pieces]
    grids = [np.arange(np.ceil(a - 1e-6), np.floor(b + 1e-6) + 1) / new_rate + 0.0 for a, b in ends]
    if sum(map(len, grids)) < 2:
        raise ValueError(f"a rate of {new_rate:g} Hz leaves fewer than 2 samples")
    values = np.concatenate(_low_passed(signals, grids, new_step))
    blocks = data.samples["block"].to_numpy()[[piece.start for piece in signals.pieces]]
    table = {
        "time": np.concatenate(grids).round(9),
        **dict(zip(signals.columns, values.T, strict=True)),
        "block": np.repeat(blocks, list(map(len, grids))),
    }
    return replace(data, samples=pd.DataFrame(table), sampling_rate=new_rate, provenance=provenance)


def _fit_polynomials(time: Floats, columns: list[Floats], width: int, degree: int) -> None:
    """Give each sample the value of the polynomial that fits the `width` samples around it."""
    count, half, steps = len(time), width // 2, np.diff(time)
    pairs = [(column.copy(), column) for column in columns]
    if width % 2 and np.ptp(steps) <= EVEN_STEPS * steps[0]:
        basis = np.linalg.qr(np.vander(np.linspace(-1, 1, width), degree + 1))[0]
        for signal, smoothed in pairs:
            smoothed[:width] = basis @ (basis.T @ signal[:width])
            smoothed[count - half :] = basis[half + 1 :] @ (basis.T @ signal[-width:])
            smoothed[half : count - half] = np.correlate(signal, basis @ basis[half])
        return
    for rows in np.array_split(np.arange(count), 1 + count * width // CELLS_AT_ONCE):
        first = (rows - half).clip(0, count - width)
        offsets = sliding_window_view(time, width)[first] - time[rows, None]
        offsets /= offsets[:, -1:] - offsets[:, :1]
        basis = np.linalg.qr(np.polynomial.polynomial.polyvander(offsets, degree))[0]
        weights = np.einsum("rwk,rk->rw", basis, basis[np.arange(len(rows)), rows - first])
        for signal, smoothed in pairs:
            smoothed[rows] = np.vecdot(weights, sliding_window_view(signal, width)[first])


def _low_passed(signals: Signals[Data], grids: list[Floats], new_step: float) -> list[Floats]:
    """Each piece's filtered columns at the stamps of its grid."""
    from scipy.signal import convolve

    found = [np.full((len(grid), len(signals.columns)), np.nan) for grid in grids]
    starts, slack = [piece.start for piece in signals.pieces], 1e-6 * new_step
    for at, column in enumerate(signals.columns.values()):
        for run in signals.stretches(~np.isnan(column)):
            piece = int(np.searchsorted(starts, run.start, "right")) - 1
            time, grid = signals.time[run], grids[piece]
            inside = slice(*np.searchsorted(grid, [time[0] - slack, time[-1] + slack]))
            even, step = np.linspace(time[0], time[-1], len(time), retstep=True)
            signal = np.interp(even, time, column[run])
            if len(time) > 1 and inside.stop > inside.start and step < new_step:
                reach = int(np.ceil(FILTER_REACH * new_step / step))
                lags = np.arange(-reach, reach + 1) * step / new_step
                taps = np.sinc(2 * CUTOFF_SHARE_OF_RATE * lags) * np.hamming(len(lags))
                # Around its first value, so that still gaze stays exactly still.
                padded = np.pad(signal - signal[0], reach, mode="symmetric")
                signal = signal[0] + convolve(padded, taps / taps.sum(), mode="valid")
            found[piece][inside, at] = np.interp(grid[inside], even, signal)
    return found
