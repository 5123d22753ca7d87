"""Plots of functional principal components."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..core import checks, drawing
from .dense import FPCAResult, component_trajectories


def plot_fpca_modes(
    result: FPCAResult, *, component: int = 0, dimension: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a mode of variation: the mean, and the mean moved along a component by 1 and 2 SD.

    Parameters
    ----------
    component
        Counted from 0.
    dimension
        By default the one that holds most of this component.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> ax = gc.plot_fpca_modes(gc.fit_fpca(study), component=1)
    """
    modes = component_trajectories(result, component, sd_multipliers=(2, 1, 0, -1, -2))
    if dimension is None:
        sizes = result.weights @ (result.components[component] / result.scale) ** 2
        dimension = result.dimension_names[sizes.argmax()]
    column = checks.lookup(dimension, "dimension", result.dimension_names)
    ax = drawing.axes_or_new(ax)
    entries = {
        "+2 SD": "#b2182b",
        "+1 SD": "#f4a582",
        "mean": "black",
        "-1 SD": "#92c5de",
        "-2 SD": "#2166ac",
    }
    for mode, color in zip(modes, entries.values(), strict=True):
        ax.plot(result.time, mode[:, column], color=color)
    drawing.legend(ax, entries.items())
    ax.set(
        xlabel=drawing.axis_label("time", result.time_unit),
        ylabel=drawing.dimension_label(dimension, result.coordinate_system),
        title=_component_label(result, component % result.n_components),
    )
    return ax


def plot_fpca_scree(result: FPCAResult, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and the running total.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> ax = gc.plot_fpca_scree(gc.fit_fpca(study))
    """
    checks.instance(result, "result", FPCAResult)
    ax = drawing.axes_or_new(ax)
    numbers, (each, total) = np.arange(1, result.n_components + 1), drawing.colors(2)
    ax.bar(numbers, result.explained_variance_ratio, color=each)
    ax.plot(numbers, result.cumulative_explained_variance(), "o-", color=total)
    drawing.legend(ax, [("cumulative", total), ("each", each)], linewidth=4)
    ax.set(xlabel="component", ylabel="variance explained", ylim=(0, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_fpca_scores(
    result: FPCAResult,
    *,
    components: Sequence[int] | None = None,
    by: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the curves' scores on two components, or on one against the curves' positions.

    Parameters
    ----------
    components
        Counted from 0. By default the first two.
    by
        A metadata column to colour by.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> ax = gc.plot_fpca_scores(gc.fit_fpca(study), by="target_side")
    """
    count = checks.instance(result, "result", FPCAResult).n_components
    asked = range(min(count, 2)) if components is None else checks.items(components, "components")
    shown = [checks.position(k, "component", count) for k in asked]
    if len(shown) not in (1, 2):
        raise ValueError(f"components must name 1 or 2 components; got {len(shown)}")
    groups = drawing.groups(result.metadata, by)
    ax = drawing.axes_or_new(ax)
    x = result.scores[:, shown[0]]
    y = result.scores[:, shown[1]] if len(shown) == 2 else np.arange(len(x))
    for group in groups:
        at = group.positions
        ax.scatter(x[at], y[at], s=16, color=group.color, alpha=0.7, linewidths=0)
    drawing.group_legend(ax, groups, by, marker="o", linestyle="")
    ax.set_xlabel(_component_label(result, shown[0]))
    ax.set_ylabel(_component_label(result, shown[1]) if len(shown) == 2 else "curve")
    return ax


def _component_label(result: FPCAResult, k: int) -> str:
    return f"FPC{k + 1} ({result.explained_variance_ratio[k]:.1%} of the variance)"
