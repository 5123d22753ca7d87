"""The picture that every band shares."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from ..core import checks, drawing
from ..core.arrays import Floats
from .bands import BandCurve

BAND_COLOR, MARK_COLOR = drawing.PALETTE[:2]


def draw_band(
    ax: Axes | None,
    curve: BandCurve,
    *,
    time_unit: str,
    ylabel: str,
    level: float,
    value: float | None = 0.0,
    title: str = "",
    kind: str = "simultaneous band",
) -> Axes:
    """Draw an estimate and its band, and mark where the band excludes `value`.

    `ylabel` is drawn as it is, so make it with `core.drawing`. For pointwise limits, pass
    ``kind="pointwise interval"`` and ``value=None``, which marks nothing.
    """
    value = None if value is None else checks.number(value, "value")
    ax = drawing.axes_or_new(ax)
    label = f"{100 * level:g}% {kind}"
    ax.plot(curve.time, curve.estimate, color=BAND_COLOR, label="estimate")
    ax.fill_between(
        curve.time, curve.lower, curve.upper, color=BAND_COLOR, alpha=0.25, lw=0, label=label
    )
    if value is not None:
        low, high = ax.get_ylim()
        # A line far from the band would squeeze it.
        if 2 * low - high <= value <= 2 * high - low:
            ax.axhline(value, color="0.4", linewidth=0.8, zorder=1)
        stretches = (run for run, _ in curve.stretches(value))
        mark_stretches(ax, curve.time, stretches, f"excludes {value:g}")
    finish(ax, time_unit, ylabel, title)
    return ax


def mark_stretches(ax: Axes, time: Floats, stretches: Iterable[slice], label: str) -> None:
    """Bars along the foot of the axes. Each point reaches halfway to its neighbours."""
    edges = np.concatenate([time[:1], (time[1:] + time[:-1]) / 2, time[-1:]])
    ax.margins(y=0.08)
    for count, run in enumerate(stretches):
        start, stop = edges[run.start], edges[run.stop]
        ax.axvspan(start, stop, 0, 0.025, color=MARK_COLOR, lw=0, label=None if count else label)


def finish(ax: Axes, time_unit: str, ylabel: str, title: str) -> None:
    """Label a plot over time."""
    ax.set(
        xlabel=drawing.axis_label("time", time_unit), ylabel=ylabel, title=drawing.literal(title)
    )
    ax.legend(loc="best", frameon=False, fontsize="small")
