"""Principal components of shares that sum to 1, such as looks to areas of interest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core import checks
from ..core.arrays import Floats, finite_array
from ..core.result import Result
from ..core.sets import AnySet, TrajectorySet, on_common_grid, require_complete
from .dense import FPCAResult, fit_fpca, reconstruct_fpca

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Shares that were rounded to five places, or stored in single precision, still pass.
SUM_TOLERANCE = 1.1e-5
LEAST_SHARE = -1e-7


@dataclass(frozen=True, eq=False, repr=False)
class CompositionalFPCAResult(Result):
    """An FPCA of log-ratios, and the way back to shares.

    Attributes
    ----------
    fpca
        The fit of the dimensions ``log(part/reference)``.
    reference_dimension
        The position of the reference part among `original_dimension_names`.
    """

    fpca: FPCAResult
    reference_dimension: int
    original_dimension_names: tuple[str, ...]
    epsilon: float

    def shares(self, log_ratios: ArrayLike) -> Floats:
        """Curves of log-ratios, such as those of `component_trajectories`, as shares."""
        return inverse_alr(
            log_ratios,
            reference_dimension=self.reference_dimension,
            n_dimensions=len(self.original_dimension_names),
        )

    def reconstruct(self, n_components: int | None = None) -> Floats:
        """The fitted curves as shares, rebuilt from their leading components."""
        return self.shares(reconstruct_fpca(self.fpca, n_components=n_components))

    def to_frame(self) -> pd.DataFrame:
        """A row for each curve: its id, its metadata and its scores."""
        return self.fpca.to_frame()

    def plot(self, ax: "Axes | None" = None, *, component: int = 0) -> "Axes":
        from .method_plots import plot_compositional_modes

        return plot_compositional_modes(self, component=component, ax=ax)

    def report(self) -> str:
        from .reports import compositional_report

        return compositional_report(self)

    def _headline(self) -> Mapping[str, object]:
        return {"n_parts": len(self.original_dimension_names), **self.fpca._headline()}


def alr_transform(
    values: ArrayLike, *, reference_dimension: int = -1, epsilon: float = 1e-8
) -> Floats:
    """The natural log of each part over a reference part.

    Parameters
    ----------
    values
        Shape (curves, times, parts), summing to 1 over the parts.
    reference_dimension
        The reference part's position. The others keep their order.
    epsilon
        Smaller shares are raised to this first.

    References
    ----------
    Aitchison (1982), The statistical analysis of compositional data. JRSS B 44.

    Examples
    --------
    >>> np.exp(gc.alr_transform([[[0.5, 0.25, 0.25]]]))
    array([[[2., 1.]]])
    """
    shares = finite_array(values, "values", ndim=3)
    if shares.shape[2] < 2:
        raise ValueError(f"a composition needs at least 2 parts; got {shares.shape[2]}")
    reference = checks.position(reference_dimension, "reference_dimension", shares.shape[2])
    if checks.positive(epsilon, "epsilon") >= 1:
        raise ValueError(f"epsilon must be a small share, below 1; got {epsilon}")
    wrong = (np.abs(shares.sum(axis=2) - 1) > SUM_TOLERANCE) | (shares < LEAST_SHARE).any(axis=2)
    if wrong.any():
        curve, time = np.argwhere(wrong)[0]
        raise ValueError(
            f"shares must be at least 0 and sum to 1, but curve {curve} at time point {time} has "
            f"{shares[curve, time].tolist()}. Add a part for looks elsewhere, or divide by the sum."
        )
    # Renormalising after the floor would cancel in every ratio.
    logs = np.log(shares.clip(min=epsilon))
    ratios: Floats = np.delete(logs, reference, axis=2) - logs[:, :, [reference]]
    return ratios


def inverse_alr(transformed: ArrayLike, *, reference_dimension: int, n_dimensions: int) -> Floats:
    """Shares from log-ratios of shape (curves, times, `n_dimensions` - 1). It cannot overflow.

    References
    ----------
    Aitchison (1982), The statistical analysis of compositional data. JRSS B 44.

    Examples
    --------
    >>> gc.inverse_alr([[[1000.0, 1000.0]]], reference_dimension=0, n_dimensions=3)
    array([[[0. , 0.5, 0.5]]])
    """
    ratios = finite_array(transformed, "transformed", ndim=3)
    count = checks.integer(n_dimensions, "n_dimensions", least=2)
    if ratios.shape[2] != count - 1:
        raise ValueError(f"{count} parts have {count - 1} log-ratios; got {ratios.shape[2]}")
    reference = checks.position(reference_dimension, "reference_dimension", count)
    logs = np.insert(ratios, reference, 0.0, axis=2)
    parts: Floats = np.exp(logs - logs.max(axis=2, keepdims=True))
    parts /= parts.sum(axis=2, keepdims=True)
    return parts


def fit_compositional_fpca(
    trajectories: AnySet,
    *,
    reference_dimension: int | str = -1,
    epsilon: float = 1e-8,
    n_components: float = 0.95,
    scaling: str = "none",
) -> CompositionalFPCAResult:
    """FPCA of shares over time, through their additive log-ratios.

    Parameters
    ----------
    trajectories
        Complete curves on one grid, whose dimensions sum to 1.
    reference_dimension
        The part to divide by, by position or name. The components depend on it.
    epsilon
        Smaller shares are raised to this. Where zeros are common it sets the size of the
        log-ratios; half of one sample's share is then a better value than the default.
    n_components, scaling
        As for `fit_fpca`.

    References
    ----------
    Aitchison (1982), The statistical analysis of compositional data. JRSS B 44.

    Examples
    --------
    >>> shares = np.random.default_rng(0).dirichlet([4, 2, 2], size=(20, 10))
    >>> looks = gc.TrajectorySet(range(10), shares, range(20), ["target", "rival", "other"])
    >>> gc.fit_compositional_fpca(looks, n_components=2).fpca.dimension_names
    ('log(target/other)', 'log(rival/other)')
    """
    curves = on_common_grid(trajectories)
    names = curves.dimension_names
    reference = (
        checks.lookup(reference_dimension, "dimension", names)
        if isinstance(reference_dimension, str)
        else checks.position(reference_dimension, "reference_dimension", len(names))
    )
    require_complete(curves, "Keep the complete curves with .complete(), or use wider time bins.")
    ratios = alr_transform(curves.values, reference_dimension=reference, epsilon=epsilon)
    parameters = {"reference_dimension": reference, "epsilon": epsilon}
    labels = curves.labels(
        dimension_names=[f"log({n}/{names[reference]})" for n in names if n != names[reference]],
        coordinate_system="simplex_logratio",
        provenance=curves.provenance.then("alr_transform", parameters),
    )
    fit = fit_fpca(
        TrajectorySet(curves.time, ratios, **labels), n_components=n_components, scaling=scaling
    )
    provenance = curves.provenance.then(
        "fit_compositional_fpca",
        parameters | fit.provenance.last_step["parameters"],
        replaced_share=(curves.values < epsilon).mean(),
    )
    return CompositionalFPCAResult(fit, reference, names, float(epsilon), provenance=provenance)
