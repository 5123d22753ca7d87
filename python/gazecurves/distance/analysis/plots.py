"""Plots of neighbours, clusters, maps, average paths and permutation tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from ...core import checks, drawing
from ...core.arrays import Floats
from ...core.sets import AnySet, any_set
from .barycenter import DTWBarycenterResult
from .clusters import TrajectoryClusterResult
from .matrix import curve_metadata
from .neighbors import NearestNeighborsResult
from .permanova import DistancePermutationResult
from .scaling import DistanceEmbeddingResult

# More paths of one group than this only darken the picture and slow it down.
MOST_PATHS = 300


def plot_cluster_paths(
    result: TrajectoryClusterResult,
    curves: AnySet | None = None,
    *,
    cluster: int | None = None,
    dimension: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's curves in a colour of its own, with its medoid in bold.

    Of a large cluster, 300 evenly spread curves are drawn.

    Parameters
    ----------
    result
        From `cluster_trajectories`.
    curves
        The clustered set, unless the result has it.
    cluster
        Draw only this one, as for a panel each.
    dimension
        Draw this against time. By default the paths are drawn on the screen, if there is one.

    Examples
    --------
    >>> study = gc.simulate_visual_world(n_participants=2)
    >>> distances = gc.pairwise_distances(study, missing="omit")
    >>> ax = gc.plot_cluster_paths(gc.cluster_trajectories(distances, 2, "average"), study)
    """
    checks.instance(result, "result", TrajectoryClusterResult)
    if curves is None and result.curves is None:
        raise ValueError("give the clustered curves too: plot_cluster_paths(result, curves)")
    found = any_set(result.curves if curves is None else curves, "curves")
    if len(found) != len(result.labels):
        raise ValueError(f"{len(result.labels):,} curves were clustered; got {len(found):,}")
    shown: Sequence[int] = range(result.n_clusters)
    if cluster is not None:
        shown = [checks.position(cluster, "cluster", result.n_clusters)]
    view = _View(found.dimension_names, found.coordinate_system, dimension, ax)
    lines = list(map(view.line, found.values, found.curve_times))
    entries = _cluster_entries(result)
    for label in shown:
        members = [lines[at] for at in np.flatnonzero(result.labels == label)]
        view.draw(members, lines[result.medoids[label]], entries[label][1])
    drawing.legend(view.ax, [entries[label] for label in shown], "cluster")
    return view.labelled(drawing.axis_label("time", found.time_unit))


def plot_silhouettes(result: TrajectoryClusterResult, *, ax: Axes | None = None) -> Axes:
    """Draw every curve's silhouette, cluster by cluster. Below 0, another cluster is nearer.

    Examples
    --------
    >>> distances = gc.pairwise_distances([[0], [9], [1], [8], [4]])
    >>> ax = gc.plot_silhouettes(gc.cluster_trajectories(distances, 2, "average"))
    """
    entries = _cluster_entries(checks.instance(result, "result", TrajectoryClusterResult))
    ax, edges = drawing.axes_or_new(ax), np.cumsum([0, *result.sizes])
    for label, (_, color) in enumerate(entries):
        widths = -np.sort(-result.silhouettes[result.labels == label])
        ax.stairs(widths, np.arange(edges[label], edges[label + 1] + 1), fill=True, color=color)
    mean = f"mean {result.mean_silhouette:.2f}"
    ax.axhline(result.mean_silhouette, color="0.3", linewidth=1)
    ax.set(xlabel="curves, by cluster", ylabel="silhouette", ylim=(None, 1))
    drawing.legend(ax, [*entries, (mean, "0.3")], "cluster")
    return ax


def plot_neighbor_distances(result: NearestNeighborsResult, ax: Axes | None) -> Axes:
    ax, ranks = drawing.axes_or_new(ax), sorted({1, result.k})
    colors = drawing.colors(len(ranks))
    for rank, color in zip(ranks, colors, strict=True):
        ax.plot(np.sort(result.distances[:, rank - 1]), ".", markersize=4, color=color)
    ax.set(xlabel="queries, from nearest to farthest", ylabel="distance", ylim=(0, None))
    drawing.legend(ax, zip(map(str, ranks), colors, strict=True), "neighbour", marker=".", ls="")
    return ax


def plot_embedding(
    result: DistanceEmbeddingResult, by: str | None, components: Sequence[int], ax: Axes | None
) -> Axes:
    n_curves, n_axes = result.coordinates.shape
    if by is not None and result.curves is None:
        raise ValueError("by needs the curves' metadata: embed_distances(distances, curves=...)")
    if np.shape(components) != (2,):
        raise ValueError(f"components must be two positions, such as (0, 2); got {components!r}")
    shown = [checks.position(at, "component", n_axes) for at in components[:n_axes]]
    groups = drawing.groups(curve_metadata(result.curves, n_curves), by)
    color_at = {at: group.color for group in groups for at in group.positions}
    points = list(result.coordinates.T[shown])
    labels = [f"axis {at + 1}" for at in shown]
    ax = drawing.axes_or_new(ax)
    if n_axes == 1:
        points, labels = [*points, np.arange(n_curves)], [*labels, "curve"]
    else:
        ax.set_aspect("equal", adjustable="datalim")
    # In the curves' own order, so that no group hides the others.
    colors, alpha = [color_at[at] for at in range(n_curves)], drawing.opacity(n_curves // 64 + 1)
    ax.scatter(points[0], points[1], s=14, color=colors, alpha=alpha, linewidths=0)
    ax.set(xlabel=labels[0], ylabel=labels[1], title=f"stress {result.stress:.2f}")
    drawing.group_legend(ax, groups, by, marker="o", linestyle="")
    return ax


def plot_barycenter(result: DTWBarycenterResult, dimension: str | None, ax: Axes | None) -> Axes:
    view = _View(result.dimension_names, result.coordinate_system, dimension, ax)
    *members, average = (
        view.line(curve, np.arange(len(curve), dtype=float))
        for curve in (*result.curves, result.values)
    )
    view.draw(members, average, drawing.PALETTE[0])
    return view.labelled("sample")


def plot_permutations(result: DistancePermutationResult, ax: Axes | None) -> Axes:
    ax, (blue, red) = drawing.axes_or_new(ax), drawing.colors(2)
    # Over 0 to the largest, since bins within the span of near-equal values would have no width.
    span = min(0, result.null_r_squared.min()), max(result.null_r_squared.max(), result.r_squared)
    ax.hist(result.null_r_squared, bins=60, range=span, color=blue)
    ax.axvline(result.r_squared, color=red, linewidth=2)
    ax.set(
        xlabel="share of the sum of squares (R²)",
        ylabel="permutations",
        title=f"{drawing.literal(result.condition)}: p = {result.p_value:.2g}",
    )
    drawing.legend(ax, [("permuted", blue), ("observed", red)])
    return ax


def _cluster_entries(result: TrajectoryClusterResult) -> list[tuple[str, Any]]:
    labels = (f"{label} (n = {size:,})" for label, size in enumerate(result.sizes))
    return list(zip(labels, drawing.colors(result.n_clusters), strict=True))


class _View:
    """Curves on the screen if they have x and y and no `dimension` is asked for; else in turn."""

    def __init__(
        self, names: Sequence[str], coordinate_system: str, dimension: str | None, ax: Axes | None
    ) -> None:
        self._system, self._names = coordinate_system, [dimension or names[0]]
        if dimension is None and {"x", "y"} <= set(names):
            self._names = ["x", "y"]
        self._columns = [checks.lookup(name, "dimension", names) for name in self._names]
        self.ax = drawing.axes_or_new(ax)

    def line(self, curve: Floats, stamps: Floats) -> Floats:
        points = curve[:, self._columns]
        return points if len(self._columns) == 2 else np.column_stack([stamps, points])

    def draw(self, members: list[Floats], typical: Floats, color: Any) -> None:
        shown = members[:: -(-len(members) // MOST_PATHS)]
        alpha = 0.6 * drawing.opacity(len(shown))
        self.ax.add_collection(LineCollection(shown, colors=color, alpha=alpha, linewidths=0.9))
        outline = withStroke(linewidth=4.5, foreground="white")
        self.ax.plot(*typical.T, color=color, linewidth=2.2, path_effects=[outline])

    def labelled(self, horizontal: str) -> Axes:
        name = self._names[0]
        if len(self._names) == 2:
            drawing.as_screen(self.ax, self._names, self._system)
        else:
            name = f"dimension {name}" if name.isdigit() else name
            self.ax.set(xlabel=horizontal, ylabel=drawing.dimension_label(name, self._system))
        return self.ax
