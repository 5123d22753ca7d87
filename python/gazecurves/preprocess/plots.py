"""Plots of looks and of data quality."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..core import checks
from ..core.drawing import PALETTE, axes_or_new, axis_label, colors, groups, legend, literal
from .looks import ELSEWHERE, AoiLooks
from .quality import QualityReport

LINE_STYLES = ("-", "--", ":", "-.")
MOST_PARTICIPANT_LABELS = 60


def plot_looks(looks: AoiLooks, ax: Axes | None, by: str | None) -> Axes:
    shares = looks.shares()
    levels = groups(shares.metadata, by)
    ax = axes_or_new(ax)
    entries, styles = [], []
    for at, (name, color) in enumerate(zip(looks.areas, colors(len(looks.areas)), strict=True)):
        for level, style in zip(levels, cycle(LINE_STYLES)):
            mean = pd.DataFrame(shares.values[level.positions, :, at]).mean()
            shown = "0.6" if name == ELSEWHERE else color
            ax.plot(shares.time, mean, color=shown, linestyle=style)
            entries.append((f"{name}, {level.label}" if by else name, shown))
            styles.append(style)
    ax.set(xlabel=axis_label("time", shares.time_unit), ylabel="share of looks", ylim=(-0.02, 1.02))
    legend(ax, entries, by and f"area, {by}")
    if (box := ax.get_legend()) is not None:
        for line, style in zip(box.get_lines(), styles, strict=False):
            line.set(linestyle=style)
    return ax


def plot_quality(report: QualityReport, ax: Axes | None, measure: str) -> Axes:
    units = {
        "loss": "unknown",
        "longest_gap": report.time_unit,
        "effective_rate": "Hz",
        "precision": report.coordinate_system,
    }
    checks.choice(measure, "measure", units)
    summary = report.by_participant[measure].sort_values(ascending=measure != "effective_rate")
    ax = axes_or_new(ax)
    places = summary.index.get_indexer(pd.Index(report.participants))
    # Within a participant's column, trials run from left to right.
    order = report.table.groupby(places).cumcount().to_numpy()
    spread = 0.6 * ((order + 0.5) / np.bincount(places)[places] - 0.5)
    ax.scatter(places + spread, report.table[measure], s=10, color=PALETTE[0], alpha=0.5, lw=0)
    columns = np.arange(len(summary))
    ax.hlines(summary, columns - 0.4, columns + 0.4, color=PALETTE[1], linewidth=2)
    labelled = columns[:: 1 + len(summary) // MOST_PARTICIPANT_LABELS]
    ax.set_xticks(labelled, map(literal, summary.index[labelled]), rotation=90)
    ax.set(xlabel="participant", ylabel=axis_label(measure.replace("_", " "), units[measure]))
    if measure == "loss":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax, [("trial", PALETTE[0]), ("participant", PALETTE[1])], linewidth=3)
    return ax
