"""Plots of the methods that build on FPCA: levels, shares, warps and anomalies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..core import checks, drawing
from ..core.plots import plot_time_courses
from ..core.sets import TrajectorySet
from .compositional import CompositionalFPCAResult
from .conformal import ConformalFunctionalAnomalyResult
from .dense import component_trajectories
from .multilevel import MultilevelFPCAResult
from .plots import component_label
from .registration import RegistrationResult, warping_displacement

MOST_NAMED_ANOMALIES = 5


def plot_multilevel_fpca(
    result: MultilevelFPCAResult,
    *,
    component: int = 0,
    dimension: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the grand mean, and how far 2 SD along each level's component move a curve from it.

    Parameters
    ----------
    component
        Counted from 0, at both levels.
    dimension
        By default the first.

    Examples
    --------
    >>> ax = gc.plot_multilevel_fpca(gc.fit_multilevel_fpca(gc.simulate_repeated_trials()[0]))
    """
    trials = checks.instance(result, "result", MultilevelFPCAResult).trial_fpca
    name = trials.dimension_names[0] if dimension is None else dimension
    column = checks.lookup(name, "dimension", trials.dimension_names)
    levels = {
        f"participants ({result.participant_share:.0%})": result.participant_fpca,
        f"trials ({result.trial_share:.0%})": trials,
    }
    k = checks.position(component, "component", min(fit.n_components for fit in levels.values()))
    ax, colors, mean = drawing.axes_or_new(ax), drawing.colors(2), result.grand_mean[:, column]
    for fit, color in zip(levels.values(), colors, strict=True):
        shift = 2 * np.sqrt(fit.explained_variance[k]) * fit.components[k, :, column]
        ax.plot(fit.time, mean + shift, "-", fit.time, mean - shift, "--", color=color)
    ax.plot(trials.time, mean, color="black")
    drawing.legend(ax, [("mean", "black"), *zip(levels, colors, strict=True)], "share of variance")
    ax.set(
        xlabel=drawing.axis_label("time", trials.time_unit),
        ylabel=drawing.dimension_label(name, trials.coordinate_system),
        title=f"FPC{k + 1} of each level: +2 SD solid, -2 SD dashed",
    )
    return ax


def plot_compositional_modes(
    result: CompositionalFPCAResult, *, component: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw each part's share at the mean, and shade how far 1 SD along a component moves it.

    The thin line is the side of +1 SD. The mean is that of the log-ratios, not of the shares.

    Examples
    --------
    >>> shares = np.random.default_rng(0).dirichlet([4, 2, 2], size=(20, 10))
    >>> looks = gc.TrajectorySet(range(10), shares, range(20), ["target", "rival", "other"])
    >>> ax = gc.plot_compositional_modes(gc.fit_compositional_fpca(looks))
    """
    fit = checks.instance(result, "result", CompositionalFPCAResult).fpca
    modes = result.shares(component_trajectories(fit, component, sd_multipliers=(-1, 0, 1)))
    ax, names = drawing.axes_or_new(ax), result.original_dimension_names
    colors = drawing.colors(len(names))
    for (low, mean, high), color in zip(modes.transpose(2, 0, 1), colors, strict=True):
        ax.fill_between(fit.time, low, high, color=color, alpha=0.2, linewidth=0)
        ax.plot(fit.time, high, color=color, linewidth=0.7)
        ax.plot(fit.time, mean, color=color, linewidth=2.2)
    drawing.legend(ax, zip(names, colors, strict=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlabel=drawing.axis_label("time", fit.time_unit),
        ylabel="share",
        ylim=(0, 1),
        title=f"{component_label(fit, component)}; thin line: +1 SD",
    )
    return ax


def plot_warping_functions(
    result: RegistrationResult, *, by: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how late each curve runs at each registered time, with the mean of each group.

    Dotted lines mark the reference landmarks.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=30).crop(0, 1500)
    >>> warps = gc.register_to_landmarks(study, "latency_ms")
    >>> ax = gc.plot_warping_functions(warps, by="condition")
    """
    lateness, curves = warping_displacement(result)[:, :, None], result.original
    labels = curves.labels(dimension_names=["displacement"], coordinate_system="phase_time")
    ax = plot_time_courses(TrajectorySet(curves.time, lateness, **labels), by=by, ax=ax)
    for landmark in result.reference_landmarks:
        ax.axvline(landmark, color="gray", linestyle=":")
    ax.set_xlabel(drawing.axis_label("registered time", curves.time_unit))
    ax.set_ylabel(drawing.axis_label("original minus registered time", curves.time_unit))
    return ax


def plot_conformal_anomalies(
    result: ConformalFunctionalAnomalyResult, *, ax: Axes | None = None
) -> Axes:
    """Draw every curve's nonconformity and the threshold, and name the strangest targets.

    Examples
    --------
    >>> curves, truth = gc.simulate_dense_curves(n_curves=100)
    >>> review = gc.split_conformal_fpca_anomaly(curves[:40], curves[40:79], curves[79:])
    >>> ax = gc.plot_conformal_anomalies(review)
    """
    checks.instance(result, "result", ConformalFunctionalAnomalyResult)
    ax, count, flags = drawing.axes_or_new(ax), result.n_calibration, result.review_flags
    usual, flagged = drawing.colors(2)
    scores, places = result.target_scores, count + np.arange(result.n_targets)
    ax.scatter(np.arange(count), result.calibration_scores, s=14, color="darkgray")
    ax.scatter(places, scores, s=18, color=np.where(flags, flagged, usual).tolist())
    # A flagged target has fewer than this many calibration scores at or above it.
    if rank := int((np.arange(1, count + 1) / (count + 1) <= result.alpha).sum()):
        ax.axhline(np.sort(result.calibration_scores)[-rank], color=flagged, linestyle="--")
    for at in np.argsort(-scores)[: min(int(flags.sum()), MOST_NAMED_ANOMALIES)]:
        name, point = drawing.literal(result.target_curve_ids[at]), (places[at], scores[at])
        ax.annotate(name, point, (-4, 2), textcoords="offset points", ha="right", fontsize="small")
    entries = {"calibration": "darkgray", "target": usual, f"p ≤ {result.alpha:g}": flagged}
    drawing.legend(ax, entries.items(), marker="o", linestyle="")
    error = drawing.axis_label("reconstruction RMSE", result.reference.coordinate_system)
    ax.set_ylabel("squared Mahalanobis distance" if result.mahalanobis_covariance else error)
    ax.set_xlabel("curve")
    return ax
