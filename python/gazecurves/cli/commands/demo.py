"""``gazecurves demo``: a tour on a simulated study, written as any user's script would be."""

from pathlib import Path
from typing import Any

import click

import gazecurves as gc

from ..options import overwrite_option

TITLE = "gazecurves demo: a simulated visual-world study"


@click.command()
@click.option(
    "--output",
    "-o",
    default="gazecurves-demo",
    show_default=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where report.html goes.",
)
@overwrite_option
def demo(output: Path, overwrite: bool) -> None:
    """Analyse a simulated study, and write a report with figures."""
    import matplotlib as mpl

    report = output / "report.html"
    if report.exists() and not overwrite and TITLE.encode() not in report.read_bytes():
        raise click.ClickException(f"{report} is not from the demo; --overwrite replaces it")
    mpl.use("agg")
    trials = gc.simulate_visual_world(n_participants=20)
    curves = gc.resample(trials, rate=30).crop(-400, 1400)
    sections = {
        "The study": _study(trials, curves),
        "Data quality": gc.quality_report(trials),
        "Distances": _distances(trials),
        "Functional principal components": _components(curves),
        "A mixed model": _mixed_model(curves),
        "Recurrence": _recurrence(trials),
    }
    gc.write_report(sections, report, title=TITLE, overwrite=True)
    click.echo(f"Wrote {report}. Open it in a browser.")


def _study(trials: "gc.IrregularTrajectorySet", curves: "gc.TrajectorySet") -> list[Any]:
    return [
        f"{trials.column('participant').nunique()} simulated listeners heard a word at time 0, and "
        f"looked from a face to the named picture. There are {len(trials)} trials of unequal "
        f"length, and {(trials.missing_counts > 0).sum()} have a blink. In the related condition "
        "the other picture competes for their gaze. The second plot has the trials with the "
        "target on the right, and each condition's mean.",
        trials.plot("target_side"),
        curves.query("target_side == 'right'").plot("condition", dimension="x"),
    ]


def _distances(trials: "gc.IrregularTrajectorySet") -> list[Any]:
    matrix = gc.pairwise_distances(trials, metric="dtw", missing="omit")
    return [
        "Dynamic time warping compares every two trials, using the samples that exist. Trials "
        "are near those that end on the same side. A visit to the other picture sets some apart.",
        gc.plot_distance_matrix(matrix, trials, by="target_side"),
        gc.cluster_trajectories(matrix, 4, method="average", curves=trials),
    ]


def _components(curves: "gc.TrajectorySet") -> list[Any]:
    fit = gc.fit_mfpca(curves.complete(), n_components=4)
    return [
        fit,
        fit.plot(component=1),
        gc.plot_fpca_scree(fit),
        gc.plot_fpca_scores(fit, by="target_side"),
    ]


def _mixed_model(curves: "gc.TrajectorySet") -> list[Any]:
    fit = gc.fit_functional_mixed_effects_regression(
        curves, formula="target_side * condition", dimension="x", missing="omit"
    )
    replicates = gc.bootstrap_functional_mixed_effects_coefficients(fit)
    band = gc.functional_mixed_effects_simultaneous_bands(replicates)
    return [
        "When does gaze follow the target's side, and does a competitor delay it? The second plot "
        "is the interaction: how much further gaze has got without a competitor.",
        band,
        band.plot(coefficient=fit.coefficient_names[-1]),
    ]


def _recurrence(trials: "gc.IrregularTrajectorySet") -> list[Any]:
    options: dict[str, Any] = {"radius": 10, "theiler_window": 2, "missing": "omit"}
    metrics = ["recurrence_rate", "determinism", "laminarity", "trapping_time"]
    table = gc.rqa_table(trials, **options)
    return [
        "The plot is of the trial with the longest blink, and each block is a fixation. The first "
        "table averages every trial's metrics.",
        table.groupby("condition")[metrics].mean(),
        gc.recurrence_matrix(trials, curve=int(trials.missing_counts.argmax()), **options),
    ]
