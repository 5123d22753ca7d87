"""``gazecurves demo``: a tour on a simulated study."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..options import overwrite_option

if TYPE_CHECKING:
    from ...core.sets import IrregularTrajectorySet, TrajectorySet
    from ...report.page import Section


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
    from ... import resample, simulate_visual_world
    from ...report.page import write_page

    report, title = output / "report.html", "gazecurves demo: a simulated visual-world study"
    if report.exists() and not overwrite and title.encode() not in report.read_bytes():
        raise click.ClickException(f"{report} is not from the demo; --overwrite replaces it")
    study = simulate_visual_world()
    regular = resample(study, rate=60).crop(-400, 1400)
    write_page(title, [_data(study, regular), _distances(study), _components(regular)], report)
    click.echo(f"Wrote {report}. Open it in a browser.")


def _data(study: "IrregularTrajectorySet", regular: "TrajectorySet") -> "Section":
    from ...report.page import Plot, Section

    rightwards = regular.query("target_side == 'right'")
    return Section(
        "The study",
        f"{study.column('participant').nunique()} simulated listeners heard a word at time 0, and "
        f"looked from a face to the named picture. There are {len(study)} trials of unequal "
        f"length, and {(study.missing_counts > 0).sum()} have a blink. In the related condition "
        "the other picture competes for their gaze.",
        [
            Plot("Gaze on the screen.", lambda ax: study.plot("target_side", ax=ax)),
            Plot(
                "Horizontal gaze when the target is on the right, and each condition's mean.",
                lambda ax: rightwards.plot("condition", dimension="x", ax=ax),
            ),
        ],
    )


def _distances(study: "IrregularTrajectorySet") -> "Section":
    from ... import dynamic_time_warping_distance, pairwise_distances, plot_distance_matrix
    from ...report.page import Plot, Section

    matrix = pairwise_distances(study, metric="dtw", missing="omit")
    direct = study.query("target_side == 'right' and not detour")
    latency = direct.column("latency_ms")
    quick, slow = direct[latency.idxmin()], direct[latency.idxmax()]
    pair = dynamic_time_warping_distance(quick, slow, missing="omit", return_path=True)
    return Section(
        "Distances",
        "Dynamic time warping compares every two trials, using the samples that exist. For the "
        f"quickest and the slowest look to the right, the methods text reads: {pair.report()}",
        [
            Plot(
                "Trials are near those that end on the same side.",
                lambda ax: plot_distance_matrix(matrix, study, by="target_side", ax=ax),
            ),
            Plot("Warping matches the two looks despite their latencies.", pair.plot),
        ],
    )


def _components(regular: "TrajectorySet") -> "Section":
    from ... import fit_mfpca, plot_fpca_scores, plot_fpca_scree
    from ...report.page import Plot, Section

    fit = fit_mfpca(regular.complete(), n_components=4)
    scores = fit.to_frame().groupby(["target_side", "condition"], as_index=False)
    return Section(
        "Functional principal components",
        fit.report() + " The table gives the mean scores.",
        [
            Plot("Each component's share of the variance.", lambda ax: plot_fpca_scree(fit, ax=ax)),
            Plot("Each trial's scores.", lambda ax: plot_fpca_scores(fit, by="target_side", ax=ax)),
            Plot("The first mode of variation.", fit.plot),
            Plot("The second mode of variation.", lambda ax: fit.plot(ax, component=1)),
        ],
        scores[["FPC1", "FPC2", "FPC3", "FPC4"]].mean(),
    )
