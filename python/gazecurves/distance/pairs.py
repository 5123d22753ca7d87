"""The distance between two curves, and the path that gives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._native import distance as kernels
from ..core import checks
from ..core.arrays import Floats, Integers
from ..core.checks import Missing
from ..core.result import Result
from ..core.runner import Runner
from ..core.sets import AnySet
from .inputs import gather_pair
from .measure import METRICS, Measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curve = ArrayLike | AnySet


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Result):
    """One optimal matching of two curves' samples. Others may cost the same.

    Attributes
    ----------
    distance
        The distance, as it would be returned without the path.
    path
        Shape (steps, 2): matched positions in the curves as given, missing samples included.
    local_distances
        The weighted Euclidean distance at each step.
    points_a, points_b
        The two curves.
    dimension_names
        From the sets, or the column positions of arrays.
    """

    distance: float
    path: Integers
    local_distances: Floats
    points_a: Floats
    points_b: Floats
    dimension_names: tuple[str, ...]

    @property
    def path_length(self) -> int:
        return len(self.path)

    @property
    def n_points_a(self) -> int:
        """The observed samples of the first curve."""
        return len(np.unique(self.path[:, 0]))

    @property
    def n_points_b(self) -> int:
        return len(np.unique(self.path[:, 1]))

    @property
    def n_dimensions(self) -> int:
        return len(self.dimension_names)

    def to_frame(self) -> pd.DataFrame:
        index_a, index_b = self.path.T
        return pd.DataFrame(
            {"index_a": index_a, "index_b": index_b, "local_distance": self.local_distances}
        )

    def plot(self, ax: "Axes | None" = None, *, dimension: str | int = 0) -> "Axes":
        from .plots import plot_alignment

        return plot_alignment(self, dimension=dimension, ax=ax)

    def _headline(self) -> Mapping[str, object]:
        return {"distance": self.distance, "path_length": self.path_length}


@dataclass(frozen=True, eq=False, repr=False)
class DiscreteFrechetResult(Alignment):
    """A Fréchet distance with its coupling. The fields are those of `Alignment`."""

    @property
    def coupling(self) -> Integers:
        return self.path

    def report(self) -> str:
        from .reports import frechet_report

        return frechet_report(self)


@dataclass(frozen=True, eq=False, repr=False)
class DynamicTimeWarpingResult(Alignment):
    """A DTW distance with its warping path. `weighted_local_costs` sum to `raw_distance`."""

    raw_distance: float
    window_radius: int | None
    step_pattern: str

    @property
    def mean_local_distance(self) -> float:
        return float(self.local_distances.mean())

    @property
    def normalization_denominator(self) -> int | None:
        return self.n_points_a + self.n_points_b if self.step_pattern == "symmetric2" else None

    @property
    def normalized_distance(self) -> float | None:
        denominator = self.normalization_denominator
        return None if denominator is None else self.raw_distance / denominator

    @property
    def step_weights(self) -> Floats:
        """2 for the first cell and each diagonal step of symmetric2, else 1."""
        return step_weights(self.path, self.step_pattern)

    @property
    def weighted_local_costs(self) -> Floats:
        return self.step_weights * self.local_distances

    def to_frame(self) -> pd.DataFrame:
        costs = {"step_weight": self.step_weights, "weighted_local_cost": self.weighted_local_costs}
        return super().to_frame().assign(**costs)

    def report(self) -> str:
        from .reports import dtw_report

        return dtw_report(self)


def functional_l2_distance(
    a: Curve,
    b: Curve,
    *,
    time: ArrayLike,
    dimension_weights: ArrayLike | None = None,
    missing: Missing = "raise",
) -> float:
    """The root of the integrated squared difference of two curves on one grid.

    Parameters
    ----------
    a, b
        Arrays of shape (samples,) or (samples, dimensions), or sets of one curve.
    time
        The samples' stamps, over which the trapezoid rule integrates.
    dimension_weights, missing
        As for `pairwise_distances`.

    Examples
    --------
    >>> gc.functional_l2_distance([0, 0], [3, 3], time=[0, 4])
    6.0
    """
    measure = Measure.of("l2", time=time, dimension_weights=dimension_weights, missing=missing)
    return _distance(a, b, measure)


@overload
def discrete_frechet_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = ...,
    return_coupling: Literal[False] = ...,
    missing: Missing = ...,
) -> float: ...
@overload
def discrete_frechet_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = ...,
    return_coupling: Literal[True],
    missing: Missing = ...,
) -> DiscreteFrechetResult: ...
def discrete_frechet_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = None,
    return_coupling: bool = False,
    missing: Missing = "raise",
) -> float | DiscreteFrechetResult:
    """The largest gap between two curves, when both are walked forwards so as to keep it least.

    Parameters
    ----------
    a, b
        Arrays of shape (samples,) or (samples, dimensions), or sets of one curve.
    dimension_weights, missing
        As for `pairwise_distances`.
    return_coupling
        Return the matched samples too. That takes a byte for each pair of samples.

    Notes
    -----
    ``D[i, j] = max(d(a[i], b[j]), min(D[i-1, j-1], D[i-1, j], D[i, j-1]))``, where ``d`` is the
    weighted Euclidean distance. Time stamps play no part.

    References
    ----------
    Eiter and Mannila (1994), Computing discrete Fréchet distance. TU Wien, CD-TR 94/64.

    Examples
    --------
    >>> gc.discrete_frechet_distance([[0, 0], [1, 0]], [[3, 4], [4, 4]])
    5.0
    >>> gc.discrete_frechet_distance([[0], [1]], [[0], [2]], return_coupling=True).coupling.tolist()
    [[0, 0], [1, 1]]
    """
    measure = Measure.of("frechet", dimension_weights=dimension_weights, missing=missing)
    if not checks.flag(return_coupling, "return_coupling"):
        return _distance(a, b, measure)
    return DiscreteFrechetResult(**_alignment(a, b, measure, "discrete_frechet_distance"))


@overload
def dynamic_time_warping_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = ...,
    window_radius: int | None = ...,
    step_pattern: str = ...,
    normalize: bool = ...,
    return_path: Literal[False] = ...,
    missing: Missing = ...,
) -> float: ...
@overload
def dynamic_time_warping_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = ...,
    window_radius: int | None = ...,
    step_pattern: str = ...,
    normalize: bool = ...,
    return_path: Literal[True],
    missing: Missing = ...,
) -> DynamicTimeWarpingResult: ...
def dynamic_time_warping_distance(
    a: Curve,
    b: Curve,
    *,
    dimension_weights: ArrayLike | None = None,
    window_radius: int | None = None,
    step_pattern: str = "symmetric1",
    normalize: bool = False,
    return_path: bool = False,
    missing: Missing = "raise",
) -> float | DynamicTimeWarpingResult:
    """The least summed distance between two curves' samples, over all forward matchings.

    Parameters
    ----------
    a, b
        Arrays of shape (samples,) or (samples, dimensions), or sets of one curve.
    dimension_weights, missing
        As for `pairwise_distances`.
    window_radius
        Match only samples whose positions differ by at most this. It counts observed samples,
        and must cover the difference in length.
    step_pattern
        ``"symmetric1"`` counts each matched pair once. ``"symmetric2"`` counts the first pair and
        each diagonal step twice, so that every path has the same total weight.
    normalize
        Divide by that weight, the sum of the two lengths. It needs ``"symmetric2"``.
    return_path
        Return the warping path too. That takes a byte for each cell of the band.

    Notes
    -----
    Under symmetric1, ``C[i, j] = d(a[i], b[j]) + min(C[i-1, j-1], C[i-1, j], C[i, j-1])``, where
    ``d`` is the weighted Euclidean distance, not its square. Time stamps play no part, so warping
    can hide a difference in latency.

    References
    ----------
    Sakoe and Chiba (1978), Dynamic programming algorithm optimization for spoken word recognition.
    IEEE Transactions on Acoustics, Speech, and Signal Processing 26, 43-49.

    Examples
    --------
    >>> gc.dynamic_time_warping_distance([0, 3, 1], [1, 0, 0, 3, 2])
    2.0
    """
    measure = Measure.of(
        "dtw",
        dimension_weights=dimension_weights,
        window_radius=window_radius,
        step_pattern=step_pattern,
        normalize=normalize,
        missing=missing,
    )
    if not checks.flag(return_path, "return_path"):
        return _distance(a, b, measure)
    return DynamicTimeWarpingResult(
        **_alignment(a, b, measure, "dynamic_time_warping_distance"),
        window_radius=measure.window_radius,
        step_pattern=measure.step_pattern,
    )


def step_weights(paths: Integers, step_pattern: str) -> Floats:
    """The weight of each matched pair in the cost, along one path or several end to end."""
    doubled = np.diff(paths, axis=0, prepend=-1).all(axis=1) | ~paths.any(axis=1)
    return np.where(doubled & (step_pattern == "symmetric2"), 2.0, 1.0)


def _distance(a: Curve, b: Curve, measure: Measure) -> float:
    out = np.empty((1, 1))
    measure.fill(out, *gather_pair(a, b), Runner(METRICS[measure.metric], n_jobs=1))
    return float(out[0, 0])


def _alignment(a: Curve, b: Curve, measure: Measure, operation: str) -> dict[str, Any]:
    """The fields that the path decides."""
    given = gather_pair(a, b)
    weights = measure.weights(given[0])
    kept = measure.elastic_sides(*given)
    first, second = (side.points for side in kept)
    if not (len(first) and len(second)):
        raise ValueError(f"{'b' if len(first) else 'a'} has no observed sample, so no path exists")
    measure.require_room_for_paths(len(first), len(second))
    with Runner(METRICS[measure.metric], n_jobs=1) as runner:
        [(total, steps)] = kernels.elastic_paths(
            first, kept[1].packed(), measure.rule, weights, measure.radius, runner
        )

    i, j = steps.reshape(-1, 2).T
    described = given[0] if given[0].source else given[1]
    provenance = described.provenance.then(
        operation,
        measure.parameters(),
        curves=[side.labels[0] for side in given],
        omitted_samples=[len(given[0].points) - len(first), len(given[1].points) - len(second)],
    )
    fields = {
        "distance": total / (len(first) + len(second)) if measure.normalize else total,
        "path": np.column_stack(
            [np.flatnonzero(given[0].observed)[i], np.flatnonzero(given[1].observed)[j]]
        ),
        "local_distances": np.sqrt((weights * (first[i] - second[j]) ** 2).sum(axis=1)),
        "points_a": given[0].points.copy(),
        "points_b": given[1].points.copy(),
        "dimension_names": described.dimension_names,
        "provenance": provenance,
    }
    return fields | {"raw_distance": total} if measure.metric == "dtw" else fields
