"""Changing what space, time and size are measured from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from ..core import checks
from ..core.arrays import Floats
from ..core.grids import time_tolerance
from ..core.interpolation import METHODS, MaxGap, gap_limit, interpolate
from ..core.memory import require_memory
from ..core.messages import counted, listing, warn
from ..core.sets import AnySet, IrregularTrajectorySet, TrajectorySet, any_set
from ..io.recording import Recording
from .signals import GAZE_PAIRS, Data, interval, screen_of, signals_of, y_direction_of

Curves = TypeVar("Curves", TrajectorySet, IrregularTrajectorySet)
# Sizes in centimetres beside a distance in millimetres, or the reverse, fall outside this.
PLAUSIBLE_WIDTH_DEGREES = (6, 140)


def to_degrees(
    data: Data,
    *,
    width_mm: float | None = None,
    distance_mm: float | None = None,
    height_mm: float | None = None,
    width_px: float | None = None,
    height_px: float | None = None,
) -> Data:
    """Convert gaze on a screen to degrees of visual angle: 0 at the centre, with y upwards.

    Each axis is the arctangent of the offset from the centre over the distance, for an eye in
    front of the centre.

    Parameters
    ----------
    data
        A recording or a set, in pixels or normalized coordinates. A set that was not cut from
        recordings is taken to have its origin at the top left.
    width_mm, distance_mm, height_mm, width_px, height_px
        The screen. Those that the recording has need no mention. Without a height in millimetres,
        pixels are taken to be square.

    Examples
    --------
    >>> curves = gc.TrajectorySet([0, 1], [[[500, 400], [1000, 0]]], ["a"], ["x", "y"],
    ...                           coordinate_system="pixels")
    >>> gc.to_degrees(curves, width_px=1000, height_px=800, width_mm=500, distance_mm=250).values
    array([[[ 0.        ,  0.        ],
            [45.        , 38.65980825]]])
    """
    signals = signals_of(data)
    if data.coordinate_system not in ("pixels", "normalized"):
        raise ValueError(
            f"to_degrees() converts pixels or normalized coordinates; got "
            f"{data.coordinate_system!r}. Set coordinate_system when reading."
        )
    sizes = {"width_mm": width_mm, "distance_mm": distance_mm, "height_mm": height_mm}
    screen = screen_of(data, **sizes, width_px=width_px, height_px=height_px)
    if screen.height_mm is None and screen.width_mm and screen.width_px and screen.height_px:
        screen = replace(screen, height_mm=screen.width_mm * screen.height_px / screen.width_px)
    in_pixels: bool = data.coordinate_system == "pixels"
    needed = [
        "width_mm",
        "distance_mm",
        *(["width_px", "height_px"] if in_pixels else ["height_mm"]),
    ]
    known: dict[str, Any] = vars(screen)
    if lacking := [name for name in needed if known[name] is None]:
        raise ValueError(f"the data do not say how large the screen is; give {', '.join(lacking)}")
    span = 2 * np.degrees(np.arctan(known["width_mm"] / 2 / known["distance_mm"]))
    if not PLAUSIBLE_WIDTH_DEGREES[0] < span < PLAUSIBLE_WIDTH_DEGREES[1]:
        warn(f"the screen would be {span:.3g} degrees wide; check that all sizes are in mm")
    y_direction = y_direction_of(data)
    if y_direction == "mixed":
        raise ValueError("the recordings' y axes differ; call to_degrees() before cut_trials()")

    def angle(position: Floats, name: str) -> Floats:
        side = "width" if name[0] == "x" else "height"
        share = position / (known[f"{side}_px"] if in_pixels else 1)
        offset = (share - (0.5 if screen.origin == "corner" else 0)) * known[f"{side}_mm"]
        sign = -1 if side == "height" and y_direction == "down" else 1
        angles: Floats = sign * np.degrees(np.arctan(offset / known["distance_mm"])) + 0.0
        return angles

    names = [name for pair in GAZE_PAIRS for name in pair if name in signals.columns]
    if not names:
        signals.gaze_pairs()
    fields: dict[str, Any] = {"coordinate_system": "degrees"}
    if isinstance(data, Recording):
        events = data.events.assign(**{n: angle(data.events[n].to_numpy(), n) for n in "xy"})
        fields |= {"events": events, "y_direction": "up", "screen": screen}
    columns = {name: angle(signals.columns[name], name) for name in names}
    return signals.changed(columns, "to_degrees", known, {"y_direction": "up"}, **fields)


def normalize_time(
    curves: AnySet,
    n_time: int = 101,
    *,
    max_gap: MaxGap = "auto",
    method: Literal["linear", "pchip"] = "linear",
) -> TrajectorySet:
    """Stretch each curve to run from 0 to 1, on one grid, as is usual for trials that self-end.

    Latencies and speeds lose their meaning, so each curve's length is kept in the metadata as
    ``original_duration``.

    Parameters
    ----------
    curves
        Either kind of set.
    n_time
        The points of the new grid.
    max_gap, method
        As for `resample`, in the original time unit.

    Examples
    --------
    >>> gc.normalize_time(gc.simulate_visual_world(), 5).time
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    found = any_set(curves, "curves")
    count = checks.integer(n_time, "n_time", least=2)
    checks.choice(method, "method", METHODS)
    shape = (len(found), count, found.n_dimensions)
    require_memory(16.0 * np.prod(shape, dtype=float), f"{count:,} time points", "Lower n_time.")
    values = np.empty(shape)
    for at, time in enumerate(found.curve_times):
        stamps = np.linspace(time[0], time[-1], count)
        limit = gap_limit(max_gap, time, found.time_unit)
        for column, signal in enumerate(found.values[at].T):
            values[at, :, column] = interpolate(time, signal, stamps, limit, method)
    durations = [time[-1] - time[0] for time in found.curve_times]
    labels = found.labels(
        time_unit="normalized",
        metadata=found.metadata.assign(original_duration=durations),
        provenance=found.provenance.then(
            "normalize_time",
            {"n_time": count, "max_gap": max_gap, "method": method},
            original_time_unit=found.time_unit,
        ),
    )
    return TrajectorySet(np.linspace(0, 1, count), values, **labels)


def baseline_correct(
    curves: Curves,
    window: tuple[float, float],
    *,
    method: Literal["subtract", "divide"] = "subtract",
    dimensions: str | Sequence[str] | None = None,
) -> Curves:
    """Measure each curve from its own mean in a window.

    A curve without a sample in the window becomes NaN, and is named in a warning. Subtracting is
    less upset by a blink in the baseline than dividing is (Mathôt et al. 2018).

    Parameters
    ----------
    curves
        Either kind of set.
    window
        Its start and stop, both included, in the set's time unit.
    method
        ``"subtract"`` or ``"divide"``.
    dimensions
        By default the pupil's if the set has any, and else all. Each one's baseline goes into the
        metadata, as ``baseline_pupil`` for example.

    Examples
    --------
    >>> curves = gc.TrajectorySet([-1, 0, 1], [[[3], [5], [9]]], ["a"], "pupil")
    >>> gc.baseline_correct(curves, (-1, 0)).dimension("pupil")
    array([[-1.,  1.,  5.]])
    """
    any_set(curves, "curves")
    signals = signals_of(curves)
    start, stop = interval(window, "window")
    divides = checks.choice(method, "method", ("subtract", "divide")) == "divide"
    pupils = [name for name in signals.columns if name.startswith("pupil")]
    names = signals.chosen((pupils or None) if dimensions is None else dimensions)
    slack = max(map(time_tolerance, curves.curve_times))
    inside = (signals.time >= start - slack) & (signals.time <= stop + slack)
    if not inside.any():
        raise ValueError(
            f"no sample lies from {start:g} to {stop:g}; time runs from {signals.time.min():g} to "
            f"{signals.time.max():g} ({signals.time_unit})"
        )

    curve_of_sample = np.repeat(np.arange(len(curves)), curves.sample_counts)
    columns, baselines = {}, {}
    for name in names:
        column = signals.columns[name]
        used = inside & ~np.isnan(column)
        sums = np.bincount(curve_of_sample[used], column[used], len(curves))
        counts = np.bincount(curve_of_sample[used], minlength=len(curves))
        means = baselines[f"baseline_{name}"] = sums / np.where(counts, counts, np.nan)
        if divides and (means <= 0).any():
            raise ValueError(
                f"the baseline of {name!r} is not positive in "
                f"{listing(curves.metadata.index[means <= 0])}; use method='subtract'"
            )
        columns[name] = (np.divide if divides else np.subtract)(column, means[curve_of_sample])
    lacking = np.flatnonzero(np.isnan(list(baselines.values())).any(axis=0))
    if without := [curves.curve_ids[at] for at in lacking]:
        warn(
            f"{counted(len(without), 'curve')} had no sample in the baseline, and became NaN: "
            f"{listing(without)}"
        )
    return signals.changed(
        columns,
        "baseline_correct",
        {"window": (start, stop), "method": method, "dimensions": names},
        {"without_baseline": without},
        metadata=curves.metadata.assign(**baselines),
    )
