"""Plots of the curves themselves. A missing sample leaves a break in its line."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import imread
from numpy.typing import ArrayLike

from . import drawing
from .arrays import Floats, finite_array
from .sets import TrajectorySet, any_set


def plot_gaze_paths(
    curves: object,
    *,
    by: str | None = None,
    dimensions: Sequence[str] = ("x", "y"),
    background: str | PathLike[str] | ArrayLike | None = None,
    extent: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each curve as a path on the screen.

    Parameters
    ----------
    curves
        Either kind of set.
    by
        A metadata column to colour by.
    dimensions
        The horizontal and the vertical dimension.
    background
        The stimulus, as an image file or array. The view is then the image.
    extent
        The coordinates of the image's left, right, bottom and top edge. By default its top left
        corner is the origin, and it measures its own pixels, or 1 by 1 in a normalized set.

    Examples
    --------
    >>> ax = gc.plot_gaze_paths(gc.simulate_visual_world(n_participants=2), by="target_side")
    """
    found = any_set(curves, "curves")
    columns = found.dimension_positions(dimensions)
    if len(columns) != 2:
        raise ValueError(f"a path needs 2 dimensions; got {len(columns)}")
    if background is None and extent is not None:
        raise ValueError("extent says where a background lies, but no background was given")
    groups = drawing.groups(found.metadata, by)
    ax = drawing.axes_or_new(ax)
    _draw_crowd(ax, [curve[:, columns] for curve in found.values], groups, 1.0)
    drawing.as_screen(ax, [found.dimension_names[at] for at in columns], found.coordinate_system)
    if background is not None:
        _draw_stimulus(ax, background, extent, found.coordinate_system)
    drawing.group_legend(ax, groups, by)
    return ax


def plot_time_courses(
    curves: object, *, dimension: str | None = None, by: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw one dimension against time: every curve and, on a common grid, each group's mean.

    A mean covers the curves that are observed at each time. An irregular set has none until it
    is resampled.

    Parameters
    ----------
    curves
        Either kind of set.
    dimension
        By default the first.
    by
        A metadata column to group by.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(n_participants=2), rate=30)
    >>> ax = gc.plot_time_courses(study, dimension="x", by="target_side")
    """
    found = any_set(curves, "curves")
    name = found.dimension_names[0] if dimension is None else dimension
    signals, groups = found.dimension(name), drawing.groups(found.metadata, by)
    ax = drawing.axes_or_new(ax)
    lines = [np.column_stack(pair) for pair in zip(found.curve_times, signals, strict=True)]
    has_means = isinstance(found, TrajectorySet) and len(found) > len(groups)
    _draw_crowd(ax, lines, groups, 0.4 if has_means else 1.0)
    if has_means:
        for group in groups:
            mean = np.ma.masked_invalid(np.asarray(signals)[group.positions]).mean(axis=0)
            ax.plot(found.time, mean, color=group.color, linewidth=2.5)
    ax.set_xlabel(drawing.axis_label("time", found.time_unit))
    ax.set_ylabel(drawing.dimension_label(name, found.coordinate_system))
    drawing.group_legend(ax, groups, by)
    return ax


def _draw_crowd(ax: Axes, lines: list[Floats], groups: list[drawing.Group], weight: float) -> None:
    """One collection in the curves' own order, so that no group hides the others."""
    color_at = {at: group.color for group in groups for at in group.positions}
    crowd = LineCollection(
        lines,
        colors=[color_at[at] for at in range(len(lines))],
        alpha=weight * drawing.opacity(len(lines)),
        linewidths=0.9,
    )
    ax.add_collection(crowd)
    ax.autoscale_view()


def _draw_stimulus(
    ax: Axes, background: str | PathLike[str] | ArrayLike, extent: ArrayLike | None, system: str
) -> None:
    image = imread(str(background)) if isinstance(background, str | PathLike) else background
    if np.ndim(image) not in (2, 3):
        raise ValueError(f"background must be an image or its file; got shape {np.shape(image)}")
    if extent is None:
        if system not in ("pixels", "normalized", "unknown"):
            raise ValueError(
                f"say where the background lies in {system}: extent=(left, right, bottom, top)"
            )
        height, width = (1, 1) if system == "normalized" else np.shape(image)[:2]
        extent = (0, width, height, 0)
    edges = finite_array(extent, "extent", ndim=1)
    if len(edges) != 4:
        raise ValueError(f"extent must be (left, right, bottom, top); got {len(edges)} numbers")
    left, right, bottom, top = edges
    ax.imshow(image, extent=(left, right, bottom, top), origin="upper", cmap="gray", zorder=0)
    # Keep the picture's own shape, whatever the units of its two sides.
    height, width = np.shape(image)[:2]
    ax.set_aspect(abs((right - left) / (top - bottom)) * height / width)
    ax.set(xlim=(left, right), ylim=(bottom, top))
