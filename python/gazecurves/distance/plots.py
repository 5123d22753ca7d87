"""Plots of alignments and distance matrices."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike
from scipy.spatial.distance import squareform

from ..core import checks, drawing
from ..core.arrays import sample_array
from ..core.sets import AnySet, any_set
from .pairs import Alignment, DiscreteFrechetResult
from .sensitivity import TrajectoryDistanceSensitivityResult

MOST_LINKS = 200
MOST_TICKS = 30


def plot_alignment(result: Alignment, *, dimension: str | int = 0, ax: Axes | None = None) -> Axes:
    """Draw two curves in one dimension, with links between their matched samples.

    Parameters
    ----------
    result
        From DTW with ``return_path=True``, or Fréchet with ``return_coupling=True``.
    dimension
        A name or a position.

    Examples
    --------
    >>> result = gc.dynamic_time_warping_distance([0, 3, 1], [1, 0, 0, 3, 2], return_path=True)
    >>> ax = gc.plot_alignment(result)
    """
    if not isinstance(result, Alignment):
        raise TypeError(
            "result must come from a distance with return_path=True or return_coupling=True; "
            f"got {type(result).__name__}"
        )
    if isinstance(dimension, str):
        dimension = checks.lookup(dimension, "dimension", result.dimension_names)
    column = checks.position(dimension, "dimension", result.n_dimensions)
    signals = result.points_a[:, column], result.points_b[:, column]
    ax = drawing.axes_or_new(ax)

    shown = result.path[:: -(-result.path_length // MOST_LINKS)]
    links = [[(i, signals[0][i]), (j, signals[1][j])] for i, j in shown]
    ax.add_collection(LineCollection(links, colors="0.7", linewidths=0.6))
    for signal, color in zip(signals, drawing.colors(2), strict=True):
        ax.plot(signal, color=color, linewidth=1.8)
    labels = map(str, result.provenance.last_step["curves"])
    drawing.legend(ax, zip(labels, drawing.colors(2), strict=True))
    name = result.dimension_names[column]
    method = "Fréchet" if isinstance(result, DiscreteFrechetResult) else "DTW"
    ax.set(
        xlabel="sample",
        ylabel=f"dimension {name}" if name.isdigit() else drawing.literal(name),
        title=f"{method} distance {result.distance:.4g}",
    )
    return ax


def plot_distance_matrix(
    distances: ArrayLike,
    curves: AnySet | None = None,
    *,
    by: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a distance matrix as a heat map. NaN is grey.

    Parameters
    ----------
    distances
        A square, condensed or cross matrix.
    curves
        The set that a square matrix was made from, for its labels.
    by
        A metadata column of `curves`. Its groups are drawn as blocks.

    Examples
    --------
    >>> study = gc.simulate_visual_world(n_participants=2)
    >>> distances = gc.pairwise_distances(study, missing="omit")
    >>> ax = gc.plot_distance_matrix(distances, study, by="target_side")
    """
    matrix = sample_array(distances, "distances")
    matrix = squareform(matrix, checks=False) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or not matrix.size:
        raise ValueError(f"distances must be a matrix; got shape {matrix.shape}")
    if curves is None and by is not None:
        raise ValueError("by needs the curves too: plot_distance_matrix(distances, curves, by=...)")
    groups = []
    if curves is not None:
        if matrix.shape != (len(any_set(curves, "curves")),) * 2:
            raise ValueError(
                f"a matrix of shape {matrix.shape} is not of these {len(curves)} curves"
            )
        groups = drawing.groups(curves.metadata, by or "curve_id")
        if by is None:
            groups.sort(key=lambda group: group.positions[0])
        order = np.concatenate([group.positions for group in groups])
        matrix = matrix[np.ix_(order, order)]

    ax = drawing.axes_or_new(ax)
    image = ax.imshow(matrix, cmap="viridis", vmin=0, aspect="equal" if groups else "auto")
    ax.set_facecolor("0.8")
    ax.figure.colorbar(image, ax=ax, label="distance")
    ax.set(xlabel=drawing.literal(by or "curve"), ylabel=drawing.literal(by or "curve"))
    if 0 < len(groups) <= MOST_TICKS:
        edges = np.cumsum([0, *(len(group.positions) for group in groups)]) - 0.5
        centres, labels = (edges[1:] + edges[:-1]) / 2, [drawing.literal(g.label) for g in groups]
        ax.set_xticks(centres, labels, rotation=90 if len(groups) > 4 else 0)
        ax.set_yticks(centres, labels)
        for edge in edges[1:-1] if by else ():
            ax.axhline(edge, color="white", linewidth=0.8)
            ax.axvline(edge, color="white", linewidth=0.8)
    return ax


def plot_distance_sensitivity(
    result: TrajectoryDistanceSensitivityResult, *, ax: Axes | None = None
) -> Axes:
    """Draw how well each two specifications agree, in ranks and in neighbours.

    Examples
    --------
    >>> study = gc.simulate_visual_world(n_participants=2)
    >>> methods = [{"name": m, "method": m} for m in ("dtw", "discrete_frechet")]
    >>> result = gc.trajectory_distance_sensitivity(study, methods, missing="omit")
    >>> ax = gc.plot_distance_sensitivity(result)
    """
    table = checks.instance(result, "result", TrajectoryDistanceSensitivityResult).comparison_table
    measures = {
        "spearman_rank_correlation": "rank correlation",
        "mean_top_k_neighbor_jaccard": f"overlap of {result.neighbor_k} neighbours",
        "nearest_neighbor_identity_agreement_fraction": "same nearest neighbour",
    }
    ax = drawing.axes_or_new(ax)
    rows, colors = np.arange(len(table)), drawing.colors(len(measures))
    for offset, column, color in zip((-0.25, 0, 0.25), measures, colors, strict=True):
        ax.barh(rows + offset, table[column], height=0.22, color=color)
    pairs = table["specification_a"] + "\nand " + table["specification_b"]
    ax.set_yticks(rows, map(drawing.literal, pairs))
    ax.set(xlabel="agreement", xlim=(None, 1), ylim=(len(table) - 0.4, -0.6))
    drawing.legend(ax, zip(measures.values(), colors, strict=True), linewidth=6)
    return ax
