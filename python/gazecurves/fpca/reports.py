"""Methods paragraphs for functional principal components."""

from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Floats
from ..core.messages import counted

if TYPE_CHECKING:
    from .compositional import CompositionalFPCAResult
    from .conformal import ConformalFunctionalAnomalyResult
    from .dense import FPCAResult
    from .multilevel import MultilevelFPCAResult
    from .registration import RegistrationResult


def fpca_report(result: "FPCAResult") -> str:
    return (
        f"{_dropped(result)}We applied functional principal component analysis (Ramsay and "
        f"Silverman 2005) to {_data(result)}, integrating by the trapezoid rule. "
        f"{_scaling(result)} We kept {_kept(result)}."
    )


def multilevel_report(result: "MultilevelFPCAResult") -> str:
    between, within = result.participant_fpca, result.trial_fpca
    return (
        f"{_dropped(within)}We split {_data(within)}, into the means of "
        f"{len(between.curve_ids):,} participants and the trials' deviations from them, and "
        "applied functional principal component analysis to each level (after Di et al. 2009). "
        f"{_scaling(within)} For participants we kept {_kept(between)}. For trials we kept "
        f"{_kept(within)}. By one-way analysis of variance, {result.participant_share:.1%} of the "
        "integrated variance lay between participants."
    )


def compositional_report(result: "CompositionalFPCAResult") -> str:
    step = result.provenance.last_step
    return (
        f"We raised shares below {result.epsilon:g} to that value ({step['replaced_share']:.1%} of "
        "all), renormalised them, and took additive log-ratios (Aitchison 1982) against "
        f"{result.original_dimension_names[result.reference_dimension]}. {result.fpca.report()}"
    )


def registration_report(result: "RegistrationResult") -> str:
    curves, unit = result.original, result.original.time_unit
    landmarks = ", ".join(f"{time:g}" for time in result.reference_landmarks[:-1])
    shift = rounded(np.abs(result.warping_functions - curves.time).mean())
    return (
        f"We registered {counted(len(curves), 'curve')} by piecewise-linear time warps (Kneip and "
        f"Gasser 1992) that move {counted(len(result.reference_landmarks), 'landmark')} to "
        f"{landmarks and landmarks + ', '}{duration(result.reference_landmarks[-1], unit)} and "
        f"keep both ends fixed, with {result.provenance.last_step['parameters']['interpolation']} "
        f"interpolation. The mean absolute displacement was {duration(shift, unit)}."
    )


def conformal_report(result: "ConformalFunctionalAnomalyResult") -> str:
    measure = (
        "the root mean square error of its reconstruction"
        if result.mahalanobis_covariance is None
        else f"the squared Mahalanobis distance of its scores ({result.mahalanobis_covariance} "
        "covariance)"
    )
    return (
        f"We fitted {counted(result.n_components, 'functional principal component')} to "
        f"{len(result.reference.curve_ids):,} training curves, and measured each other curve by "
        f"{measure}. Split-conformal p-values (Bates et al. 2023) against "
        f"{counted(result.n_calibration, 'calibration curve')} flagged "
        f"{int(result.review_flags.sum()):,} of {counted(result.n_targets, 'target')} for review "
        f"at p ≤ {result.alpha:g}. They assume exchangeable curves, and are not adjusted for the "
        "number of targets."
    )


def duration(length: float, time_unit: str) -> str:
    return f"{length:g}" if time_unit == "unknown" else f"{length:g} {time_unit}"


def rounded(value: float) -> float:
    """Three significant digits, which the format ``g`` then shows as 2580 and not as 2.58e+03."""
    return float(f"{value:.3g}")


def explained(shares: Floats) -> str:
    leading = ", ".join(f"{share:.1%}" for share in shares[:3]) + (", ..." * (len(shares) > 3))
    return f"explaining {shares.sum():.1%}" + (f" ({leading})" if len(shares) > 1 else "")


def _dropped(fit: "FPCAResult") -> str:
    dropped = sum(
        len(step["dropped"])
        for step in fit.provenance["steps"]
        if isinstance(step, dict) and step.get("operation") == "complete"
    )
    return f"We left out {counted(dropped, 'curve')} with missing samples. " if dropped else ""


def _data(fit: "FPCAResult") -> str:
    return (
        f"{len(fit.curve_ids):,} curves in {', '.join(fit.dimension_names)}, at {len(fit.time):,} "
        f"time points from {fit.time[0]:g} to {duration(fit.time[-1], fit.time_unit)}"
    )


def _scaling(fit: "FPCAResult") -> str:
    if fit.provenance.last_step["parameters"]["scaling"] == "dimension_sd":
        return "Each dimension was divided by the root of its integrated variance."
    return "The curves were centred and not scaled."


def _kept(fit: "FPCAResult") -> str:
    wanted = fit.provenance.last_step["parameters"]["n_components"]
    rule = f", the fewest to pass {100 * wanted:g}% of the variance" if wanted < 1 else ""
    shares = explained(fit.explained_variance_ratio)
    return f"{counted(fit.n_components, 'component')}{rule}, {shares}"
