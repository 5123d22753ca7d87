"""The average path of a group of curves under DTW."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..._native import distance as kernels
from ...core import checks
from ...core.arrays import Floats, Integers
from ...core.checks import Missing
from ...core.memory import require_memory
from ...core.result import Result
from ...core.runner import Runner
from ...core.sets import AnySet
from ...core.stages import stages
from ..inputs import Curves, Dimensions, count_curves, gather
from ..measure import Measure
from ..pairs import step_weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The start is the most central of this many curves, evenly spread through the group.
STARTS_COMPARED = 32
MEDIAN_STEPS = 8


@dataclass(frozen=True, eq=False, repr=False)
class DTWBarycenterResult(Result):
    """An average path.

    Attributes
    ----------
    values
        Shape (samples, dimensions). The samples have an order, but no time stamps.
    costs
        The summed DTW distance to the curves, at the start and after each iteration.
    distances
        Each curve's DTW distance to `values`; NaN for a curve without any sample.
    converged
        False if `max_iterations` ended the search.
    curves
        The curves that were averaged, with their missing samples.
    """

    values: Floats
    costs: Floats
    distances: Floats
    converged: bool
    curves: tuple[Floats, ...]
    curve_ids: tuple[str, ...]
    dimension_names: tuple[str, ...]
    coordinate_system: str

    @property
    def cost(self) -> float:
        return float(self.costs[-1])

    @property
    def n_iterations(self) -> int:
        return len(self.costs) - 1

    def to_frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.values, columns=list(self.dimension_names))
        table.insert(0, "sample", table.index, allow_duplicates=True)
        return table

    def plot(self, ax: "Axes | None" = None, *, dimension: str | None = None) -> "Axes":
        """Draw the average over its curves: on the screen, or one `dimension` sample by sample."""
        from .plots import plot_barycenter

        return plot_barycenter(self, dimension, ax)

    def report(self) -> str:
        from .reports import barycenter_report

        return barycenter_report(self)

    def _headline(self) -> Mapping[str, object]:
        return {"n_samples": len(self.values), "cost": self.cost, "converged": self.converged}


def dtw_barycenter(
    curves: Curves,
    *,
    initial: ArrayLike | AnySet | None = None,
    dimensions: Dimensions = None,
    dimension_weights: ArrayLike | None = None,
    window_radius: int | None = None,
    step_pattern: str = "symmetric1",
    normalize: bool = False,
    missing: Missing = "raise",
    max_iterations: int = 100,
    tolerance: float = 1e-5,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DTWBarycenterResult:
    """A path whose summed DTW distance to `curves` is locally least.

    A mean at equal times smears a saccade whose latency varies. This keeps it sharp.

    Parameters
    ----------
    curves
        Either kind of set, or a list of arrays.
    initial
        One complete curve to start from, which also sets the length. By default the most central
        of up to 32 curves that are evenly spread through `curves`.
    dimensions, dimension_weights, window_radius, step_pattern, normalize, missing
        As for `pairwise_distances`.
    max_iterations, tolerance
        The search ends once an iteration lowers the cost by no more than this share of it.
    n_jobs, progress
        As for `pairwise_distances`.

    Notes
    -----
    Each iteration aligns every curve with the path, then moves each of the path's points towards
    the geometric median of the samples matched with it. The usual method takes their mean, which
    suits a squared local cost and can raise ours. Here the cost never rises.

    References
    ----------
    Petitjean, Ketterlin and Gançarski (2011), A global averaging method for dynamic time warping,
    with applications to clustering. Pattern Recognition 44, 678-693.

    Vardi and Zhang (2000), The multivariate L1-median and associated data depth. Proceedings of
    the National Academy of Sciences 97, 1423-1426.

    Examples
    --------
    >>> gc.dtw_barycenter([[0, 9, 9, 9], [0, 0, 9, 9], [0, 0, 0, 9]]).values.ravel()
    array([0., 9., 9., 9.])
    """
    measure = Measure.of(
        "dtw",
        dimension_weights=dimension_weights,
        window_radius=window_radius,
        step_pattern=step_pattern,
        normalize=normalize,
        missing=missing,
    )
    max_iterations = checks.integer(max_iterations, "max_iterations", least=1)
    tolerance = checks.number(tolerance, "tolerance", least=0)
    runner = Runner("DTW barycenter", n_jobs, progress)
    count_curves(curves, "curves")
    start = initial if initial is None or isinstance(initial, AnySet) else [initial]
    given, first = gather(curves, start, dimensions, names=("curves", "initial"))
    observed = given.without_missing()
    if not observed.lengths.any():
        raise ValueError("no curve has an observed sample")
    if first is not None:
        if len(first) != 1 or not first.observed.all():
            raise ValueError("initial must be one curve without missing samples")
        first = replace(first, labels=("initial",))
    plan = measure.plan(given, first)
    # Empty curves share their offset with the next.
    group = _Group(measure, plan.weights, observed.points, np.unique(plan.rows[1]))

    with runner:
        rounds = stages(runner, max_iterations + 2)
        path = group.central_curve(next(rounds)) if first is None else first.points.copy()
        matching = group.align(path, next(rounds))
        costs, converged = [matching.distances.sum()], False
        while not converged and len(costs) <= max_iterations:
            moved = _towards_medians(path, matching, plan.weights)
            rematched = group.align(moved, next(rounds))
            gain = costs[-1] - rematched.distances.sum()
            converged = bool(gain <= tolerance * costs[-1])
            if gain > 0:  # At the optimum, rounding could make it a loss.
                path, matching = moved, rematched
                costs.append(matching.distances.sum())

    distances = np.full(len(given), np.nan)
    distances[observed.lengths > 0] = matching.distances
    names = given.dimension_names if dimensions is None else checks.names(dimensions, "dimensions")
    parameters = {"dimensions": names, "max_iterations": max_iterations, "tolerance": tolerance}
    return DTWBarycenterResult(
        values=path,
        costs=np.array(costs),
        distances=distances,
        converged=converged,
        curves=tuple(np.split(given.points.copy(), given.offsets[1:-1])),
        curve_ids=given.ids,
        dimension_names=names,
        coordinate_system=given.source.coordinate_system if given.source else "unknown",
        provenance=given.provenance.then(
            "dtw_barycenter",
            measure.parameters() | parameters,
            start="central curve" if first is None else "given",
            omitted_samples=len(given.points) - len(observed.points),
            empty_curves=given.labels_at(observed.lengths == 0),
        ),
    )


class _Matching(NamedTuple):
    """Each curve's distance to a path, and all matched pairs with their weights in the cost."""

    distances: Floats
    path_points: Integers
    samples: Floats
    weights: Floats


@dataclass(frozen=True)
class _Group:
    """The curves that have samples."""

    measure: Measure
    weights: Floats
    points: Floats
    offsets: NDArray[np.uintp]

    def central_curve(self, runner: Runner) -> Floats:
        curves = np.split(self.points, self.offsets[1:-1].astype(int))
        tried = curves[:: -(-len(curves) // STARTS_COMPARED)]
        distances = np.empty((len(tried), len(curves)))
        self.measure.plan(*gather(tried, curves, None)).fill(distances, runner)
        return tried[int(distances.sum(axis=1).argmin())].copy()

    def align(self, path: Floats, runner: Runner) -> _Matching:
        measure, lengths = self.measure, np.diff(self.offsets).astype(int)
        measure.require_room_for_paths(len(path), lengths.max(), min(runner.threads, len(lengths)))
        require_memory(
            (len(path) * len(lengths) + len(self.points)) * (64 + 32 * path.shape[1]),
            f"matching {len(lengths):,} curves with their average",
            "Average fewer curves, or resample() them to a lower rate.",
        )
        found = kernels.elastic_paths(
            path, (self.points, self.offsets), measure.rule, self.weights, measure.radius, runner
        )
        steps = [flat.astype(int).reshape(-1, 2) for _, flat in found]
        divisors = len(path) + lengths if measure.normalize else np.ones(len(lengths))
        owners = np.repeat(np.arange(len(steps)), list(map(len, steps)))
        pairs = np.concatenate(steps)
        return _Matching(
            np.array([total for total, _ in found]) / divisors,
            pairs[:, 0],
            self.points[self.offsets.astype(int)[owners] + pairs[:, 1]],
            step_weights(pairs, measure.step_pattern) / divisors[owners],
        )


def _towards_medians(path: Floats, matching: _Matching, dimension_weights: Floats) -> Floats:
    """Weiszfeld's steps for all points at once, in the form that allows for a point on a sample."""
    _, owners, samples, weights = matching

    def sums(values: Floats) -> Floats:
        return np.bincount(owners, values, len(path)).astype(float, copy=False)

    for _ in range(MEDIAN_STEPS):
        offsets = samples - path[owners]
        gaps = np.sqrt(np.square(offsets) @ dimension_weights)
        # A sample within rounding of the point would hold it in place for many steps.
        is_apart = gaps > 1e-9 * gaps.mean()
        pulls = np.divide(weights, gaps, out=np.zeros_like(gaps), where=is_apart)
        force = np.column_stack([sums(pulls * offset) for offset in offsets.T])
        strength = np.sqrt(np.square(force) @ dimension_weights)
        excess = strength - sums(weights * ~is_apart)
        step = np.divide(excess, strength * sums(pulls), out=np.zeros(len(path)), where=excess > 0)
        path = path + step[:, None] * force
    return path
