"""The plot of a recording."""

import numpy as np
from matplotlib.axes import Axes

from ..core.drawing import PALETTE, axes_or_new, axis_label, legend, literal
from ..core.sampling import pauses
from .recording import Recording

BLINK_COLOR = "0.85"


def plot_recording(recording: Recording, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    time = recording.samples["time"].to_numpy()
    breaks = np.flatnonzero(pauses(time, 1 / recording.sampling_rate)) + 1
    entries = list(zip("xy", PALETTE, strict=False))
    for name, color in entries:
        signal = np.insert(recording.samples[name].to_numpy(), breaks, np.nan)
        ax.plot(np.insert(time, breaks, np.nan), signal, color=color, linewidth=0.8)
    blinks = recording.events[recording.events["kind"] == "blink"]
    if len(blinks):
        spans = list(zip(blinks["start"], blinks["stop"] - blinks["start"], strict=True))
        ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), color=BLINK_COLOR)
        entries.append(("blink", BLINK_COLOR))
    ax.set_xlabel("time (s)")
    ax.set_ylabel(axis_label("gaze", recording.coordinate_system))
    ax.set_title(literal(recording.name))
    legend(ax, entries, linewidth=3)
    return ax
