"""Plots of functional principal components."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..core import checks, drawing
from ..core.arrays import Floats
from ..core.grids import functional_trapezoid_weights
from .dense import FPCAResult, component_trajectories
from .sparse.result import SparseMFPCAResult, SparseScoreResult
from .sparse.samples import planar_names

Scored = FPCAResult | SparseScoreResult
Fitted = FPCAResult | SparseMFPCAResult
MODES = {
    "+2 SD": "#b2182b",
    "+1 SD": "#f4a582",
    "mean": "black",
    "-1 SD": "#92c5de",
    "-2 SD": "#2166ac",
}
SHIFTS = np.array([2.0, 1.0, 0.0, -1.0, -2.0])


def plot_fpca_modes(
    result: Fitted, *, component: int = 0, dimension: str | None = None, ax: Axes | None = None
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
    time, names, modes = _modes(result, component)
    if dimension is None:
        scale = result.scale if isinstance(result, FPCAResult) else 1
        sizes = functional_trapezoid_weights(time) @ ((modes[0] - modes[-1]) / scale) ** 2
        dimension = names[sizes.argmax()]
    column = checks.lookup(dimension, "dimension", names)
    ax = drawing.axes_or_new(ax)
    for mode, color in zip(modes, MODES.values(), strict=True):
        ax.plot(time, mode[:, column], color=color)
    drawing.legend(ax, MODES.items())
    ax.set(
        xlabel=drawing.axis_label("time", result.time_unit),
        ylabel=drawing.dimension_label(dimension, result.coordinate_system),
        title=component_label(result, component),
    )
    return ax


def plot_fpca_paths(
    result: Fitted,
    *,
    component: int = 0,
    dimensions: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a mode of variation as paths on the screen. A dot marks where each path ends.

    Parameters
    ----------
    result
        A dense or a sparse fit.
    component
        Counted from 0.
    dimensions
        The horizontal and the vertical dimension. By default the fit's first two.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> ax = gc.plot_fpca_paths(gc.fit_mfpca(study))
    """
    _, names, modes = _modes(result, component)
    plane = planar_names(names[:2] if dimensions is None else dimensions)
    columns = [checks.lookup(name, "dimension", names) for name in plane]
    ax = drawing.axes_or_new(ax)
    for mode, color in zip(modes, MODES.values(), strict=True):
        ax.plot(*mode[:, columns].T, "o-", markevery=[-1], color=color)
    drawing.legend(ax, MODES.items())
    drawing.as_screen(ax, plane, result.coordinate_system)
    ax.set_adjustable("datalim")
    ax.set_title(component_label(result, component))
    return ax


def plot_fpca_scree(result: Scored, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and the running total.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> ax = gc.plot_fpca_scree(gc.fit_fpca(study))
    """
    shares = _scored(result).explained_variance_ratio
    ax = drawing.axes_or_new(ax)
    numbers, (each, total) = np.arange(1, result.n_components + 1), drawing.colors(2)
    ax.bar(numbers, shares, color=each)
    ax.plot(numbers, np.cumsum(shares), "o-", color=total)
    drawing.legend(ax, [("cumulative", total), ("each", each)], linewidth=4)
    ax.set(xlabel="component", ylabel="variance explained", ylim=(0, 1.03))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return ax


def plot_fpca_scores(
    result: Scored,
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
    count = _scored(result).n_components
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
    ax.set_xlabel(component_label(result, shown[0]))
    ax.set_ylabel(component_label(result, shown[1]) if len(shown) == 2 else "curve")
    return ax


def _scored(result: Scored) -> Scored:
    if isinstance(result, SparseScoreResult):
        return result
    return checks.instance(result, "result", FPCAResult)


def _modes(result: Fitted, component: int) -> tuple[Floats, tuple[str, ...], Floats]:
    """The grid, the dimensions, and the mean moved by each of `SHIFTS`."""
    if isinstance(result, SparseMFPCAResult):
        k = checks.position(component, "component", result.n_components)
        step = np.sqrt(result.eigenvalues[k]) * result.eigenfunctions[k]
        return result.evaluation_grid, result.dimensions, result.mean + SHIFTS[:, None, None] * step
    modes = component_trajectories(result, component, sd_multipliers=SHIFTS)
    return result.time, result.dimension_names, modes


def component_label(result: Scored, component: int) -> str:
    k = component % result.n_components
    return f"FPC{k + 1} ({result.explained_variance_ratio[k]:.1%} of the variance)"
