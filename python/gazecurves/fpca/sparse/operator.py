"""The audit, repair and eigensystem of a block covariance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, read_only
from ..pca import with_positive_peaks
from .errors import SparseNativeError

PSD_ACTIONS = ("error", "project")
SYMMETRY_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Eigensystem:
    """Eigenfunctions have shape (components, times, 2). The covariance is all x, then all y."""

    eigenvalues: Floats
    eigenfunctions: Floats
    covariance: Floats
    diagnostics: dict[str, Any]


def decompose(
    covariance: Floats,
    weights: Floats,
    n_components: int,
    *,
    psd_action: str,
    psd_tolerance: float,
    positive_eigen_tolerance: float,
    rounding: float = 0.0,
) -> Eigensystem:
    """The leading eigenfunctions under the planar inner product with quadrature `weights`.

    Tolerances are shares of the largest eigenvalue. A covariance within `rounding` of 0 is 0.
    """
    size = np.abs(covariance).max()
    if size <= rounding:
        raise _too_few_components(0, n_components)
    asymmetry = float(np.abs(covariance - covariance.T).max() / size)
    if asymmetry > SYMMETRY_TOLERANCE:
        raise SparseNativeError(
            "joint_covariance_symmetry_failure",
            f"C(s, t) and the transpose of C(t, s) differ by {asymmetry:.2g} of the largest "
            "entry. Some local fits are nearly singular; raise covariance_bandwidth.",
            {"symmetry_error": asymmetry, "tolerance": SYMMETRY_TOLERANCE},
        )
    symmetric = (covariance + covariance.T) / 2
    roots = np.sqrt(np.tile(weights, 2))
    spectrum, vectors = np.linalg.eigh(symmetric * np.outer(roots, roots))
    functions = vectors.T / roots

    positive = int((spectrum > positive_eigen_tolerance * abs(spectrum[-1])).sum())
    if positive < n_components:
        raise _too_few_components(positive, n_components)
    negative, substantial = spectrum < 0, spectrum < -psd_tolerance * spectrum[-1]
    if substantial.any() and psd_action == "error":
        raise SparseNativeError(
            "joint_covariance_psd_failure",
            "the smoothed covariance has negative eigenvalues, down to "
            f"{spectrum[0] / spectrum[-1]:.2g} of the largest. That is usual after smoothing; "
            "psd_action='project' sets them to 0 and records the change.",
            {"most_negative_eigenvalue": spectrum[0], "largest_eigenvalue": spectrum[-1]},
        )
    lift = functions[negative] * np.sqrt(-spectrum[negative, None])
    correction = lift.T @ lift
    slight = "numerical_clip_within_tolerance" if negative.any() else "none"
    diagnostics = {
        "requested_action": psd_action,
        "applied_action": "project" if substantial.any() else slight,
        "tolerance": psd_tolerance,
        "symmetry_tolerance": SYMMETRY_TOLERANCE,
        "pre_enforcement_symmetry_error": asymmetry,
        "pre_repair_operator_eigenvalues": read_only(spectrum),
        "post_repair_operator_eigenvalues": read_only(spectrum.clip(min=0)),
        "negative_eigenvalue_count": int(negative.sum()),
        "substantial_negative_eigenvalue_count": int(substantial.sum()),
        "most_negative_eigenvalue": min(float(spectrum[0]), 0.0),
        "correction_frobenius_norm": _norm(correction),
        "relative_correction_frobenius_norm": _norm(correction) / _norm(symmetric),
        "operator_correction_frobenius_norm": _norm(spectrum[negative]),
        "relative_operator_correction_frobenius_norm": _norm(spectrum[negative]) / _norm(spectrum),
    }
    leading = with_positive_peaks(functions[::-1][:n_components])
    return Eigensystem(
        spectrum[::-1][:n_components].copy(),
        leading.reshape(n_components, 2, -1).transpose(0, 2, 1).copy(),
        symmetric + correction,
        diagnostics,
    )


def time_major(covariance: Floats) -> Floats:
    """A covariance over all x then all y, reordered to x, y, x, y..."""
    size = len(covariance) // 2
    return covariance.reshape(2, size, 2, size).transpose(1, 0, 3, 2).reshape(covariance.shape)


def path_covariance(
    whole: Floats, eigenvalues: Floats, eigenfunctions: Floats, n_components: int | None
) -> Floats:
    """The time-major covariance of the leading components or, for None, the `whole` one."""
    if n_components is None:
        return whole
    functions = eigenfunctions[:n_components].reshape(n_components, -1)
    return (functions.T * eigenvalues[:n_components]) @ functions


def _norm(values: Floats) -> float:
    """The Frobenius norm, whose squares cannot overflow."""
    return float(np.hypot.reduce(values.ravel(), initial=0.0))


def _too_few_components(positive: int, wanted: int) -> SparseNativeError:
    way_out = "Ask for fewer." if positive else "The curves do not vary around their mean."
    return SparseNativeError(
        "insufficient_positive_joint_components",
        f"n_components is {wanted}, but the covariance's positive eigenvalues number {positive}. "
        + way_out,
        {"n_positive": positive, "n_components": wanted},
    )
