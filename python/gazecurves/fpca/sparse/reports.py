"""Methods paragraphs for sparse FPCA."""

import pandas as pd

from ...core.messages import counted
from ...core.result import Result
from ..reports import duration, explained, rounded
from .noise import MeasurementErrorResult
from .prediction import SparseReconstructionResult
from .result import SparseMFPCAResult, SparseScoreResult

SOURCE = "(Yao, Müller and Wang 2005)"


def fit_report(result: SparseMFPCAResult) -> str:
    settings, unit = result.settings, result.time_unit
    start, stop = result.analysis_support
    counts, audit = result.score_diagnostics["n_time_points"], result.covariance_diagnostics
    first, across, _, second = map(rounded, result.measurement_error_covariance.flat)
    declared = result.provenance.last_step["measurement_error_source"] == "declared"
    repair = (
        "Negative eigenvalues were set to 0, which changed the covariance operator by "
        f"{audit['relative_operator_correction_frobenius_norm']:.1%} of its norm. "
    )
    ridge = f" and a ridge of {settings['score_ridge']:g}" if settings["score_ridge"] else ""
    return (
        f"We applied sparse functional principal component analysis {SOURCE} jointly to "
        f"{' and '.join(result.dimensions)} of {result.n_curves:,} curves, with a median of "
        f"{counts.median():g} samples from {start:g} to {duration(stop, unit)}. No curve was "
        f"interpolated. {_left_out(result)}The mean and the covariance blocks were smoothed by "
        "local linear fits, with Epanechnikov half-widths of "
        f"{settings['mean_bandwidth']:g} and {duration(settings['covariance_bandwidth'], unit)}, "
        f"on a grid of {len(result.evaluation_grid):,} points. "
        f"{repair * (audit['applied_action'] == 'project')}"
        f"We kept {counted(result.n_components, 'component')}, "
        f"{explained(result.explained_variance_ratio)}. Scores are conditional expectations, with "
        f"{'declared' if declared else 'estimated'} error variances of {first:g} and "
        f"{second:g}{f' (covariance {across:g})' if across else ''}{ridge}."
        f"{_failures(result.score_diagnostics)}"
    )


def score_report(result: SparseScoreResult) -> str:
    return (
        f"{_left_out(result)}We scored {counted(result.n_curves, 'curve')} on "
        f"{counted(result.n_components, 'component')} of an earlier sparse functional principal "
        f"component analysis, by conditional expectation {SOURCE}."
        f"{_failures(result.score_diagnostics)}"
    )


def reconstruction_report(result: SparseReconstructionResult) -> str:
    options = result.provenance.last_step["parameters"]
    count = options["n_components"]
    model = {
        "jackknife": "include the fit's sampling error, by a grouped jackknife",
        "plug_in": "take the fitted mean, covariance and noise as known",
    }[options["calibration"]]
    basis = "the whole covariance" if count is None else counted(count, "component")
    return (
        f"{_left_out(result)}We reconstructed {counted(len(result.trajectories), 'curve')} as "
        f"conditional expectations {SOURCE}, from {basis} of a sparse functional principal "
        f"component analysis. The {100 * result.confidence_level:g}% limits are pointwise, assume "
        f"Gaussian curves, and {model}.{_failures(result.score_diagnostics)}"
    )


def noise_report(result: MeasurementErrorResult) -> str:
    bandwidth = result.provenance.last_step["parameters"]["covariance_bandwidth"]
    pairs = zip(result.dimensions, map(rounded, result), strict=True)
    return (
        f"{_left_out(result)}We estimated the measurement error as the excess of the variance over "
        f"the covariance of neighbouring samples {SOURCE}, with a half-width of "
        f"{duration(bandwidth, result.time_unit)}, averaged over the middle half of the time. Its "
        f"variance was {' and '.join(f'{variance:g} in {name}' for name, variance in pairs)}."
    )


def _left_out(result: Result) -> str:
    step = result.provenance.last_step
    tallies = {
        "missing sample": step["missing_samples"],
        "out-of-window sample": step["samples_outside_support"],
        "empty curve": len(step["empty_curves"]),
    }
    parts = [counted(count, noun) for noun, count in tallies.items() if count]
    return f"We left out {' and '.join(parts)}. " if parts else ""


def _failures(diagnostics: pd.DataFrame) -> str:
    failed = int((diagnostics["status_code"] != "ok").sum())
    return f" {counted(failed, 'curve')} could not be scored." if failed else ""
