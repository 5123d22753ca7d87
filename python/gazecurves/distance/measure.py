"""A distance with its options checked, and the checks of the curves that it will compare."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core import checks
from ..core.arrays import Floats, finite_array
from ..core.grids import functional_trapezoid_weights, same_grid, time_grid
from ..core.memory import require_memory
from ..core.messages import counted, listing, warn
from ..core.runner import Runner
from ..core.sets import on_common_grid, require_same_units
from .inputs import Batch, refuse_missing
from .plan import Plan

METRICS = {"dtw": "DTW", "frechet": "Fréchet", "l2": "L2"}
STEP_PATTERNS = ("symmetric1", "symmetric2")
# Wider than any curve, and within Rust's integers.
WIDEST_BAND = 2**31
CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Measure:
    """The definition of a distance. `Measure.of` checks one."""

    metric: str
    dimension_weights: Floats | None
    window_radius: int | None
    step_pattern: str
    normalize: bool
    time: Floats | None
    omit: bool

    @classmethod
    def of(
        cls,
        metric: str,
        *,
        dimension_weights: ArrayLike | None = None,
        window_radius: int | None = None,
        step_pattern: str = "symmetric1",
        normalize: bool = False,
        time: ArrayLike | None = None,
        missing: str = "raise",
    ) -> "Measure":
        checks.lookup(metric, "metric", list(METRICS))
        step_pattern = checks.choice(step_pattern, "step_pattern", STEP_PATTERNS)
        normalize = checks.flag(normalize, "normalize")
        if window_radius is not None:
            window_radius = checks.integer(window_radius, "window_radius", least=0)
        if metric != "dtw" and (
            window_radius is not None or normalize or step_pattern != "symmetric1"
        ):
            raise ValueError(
                f"window_radius, step_pattern and normalize are for DTW, not {METRICS[metric]}"
            )
        if metric != "l2" and time is not None:
            raise ValueError(f"time is for L2; {METRICS[metric]} uses only the samples' order")
        if normalize and step_pattern != "symmetric2":
            raise ValueError(
                "normalize needs step_pattern='symmetric2': under symmetric1 the total weight "
                "depends on the path"
            )
        return cls(
            metric,
            None if dimension_weights is None else _checked_weights(dimension_weights),
            window_radius,
            step_pattern,
            normalize,
            None if time is None else time_grid(time),
            checks.omits(missing),
        )

    @property
    def rule(self) -> str:
        """The kernels' name for the distance."""
        if self.metric != "dtw":
            return self.metric
        return "symmetric2_normalized" if self.normalize else self.step_pattern

    @property
    def radius(self) -> int | None:
        return None if self.window_radius is None else min(self.window_radius, WIDEST_BAND)

    def parameters(self) -> dict[str, object]:
        """The options that apply, for provenance."""
        names = ["metric", "dimension_weights"]
        if self.metric == "dtw":
            names += ["window_radius", "step_pattern", "normalize"]
        options = {name: getattr(self, name) for name in names}
        return options | {"missing": "omit" if self.omit else "raise"}

    def weights(self, batch: Batch) -> Floats:
        width = batch.points.shape[1]
        if self.dimension_weights is None:
            return np.ones(width)
        if len(self.dimension_weights) != width:
            raise ValueError(
                f"dimension_weights needs one weight for each of {counted(width, 'dimension')}; "
                f"got {len(self.dimension_weights)}"
            )
        return self.dimension_weights

    def elastic_sides(self, *sides: Batch) -> list[Batch]:
        """The samples that an elastic distance compares, once its band is known to fit them."""
        self._check_missing(*sides)
        kept = [side.without_missing() for side in sides]
        if self.window_radius is not None:
            _check_band(kept[0], kept[-1], self.window_radius)
        return kept

    def require_room_for_paths(self, rows: int, columns: int, at_once: int = 1) -> None:
        width = columns if self.radius is None else min(columns, 2 * self.radius + 1)
        require_memory(
            rows * width * at_once,
            f"the path between {rows:,} and {columns:,} samples",
            "The distance alone needs almost none; for DTW a window_radius also helps.",
        )

    def plan(self, rows: Batch, columns: Batch | None) -> Plan:
        """What the kernels need for these curves, once they have passed every check."""
        sides = [rows] if columns is None else [rows, columns]
        weights = self.weights(rows)
        if self.metric == "l2":
            weights = np.outer(functional_trapezoid_weights(self._l2_grid(sides)), weights).ravel()
            self._check_missing(*sides)
            packed = [(_whole_samples(side), side.packed()[1]) for side in sides]
        else:
            sides = self.elastic_sides(*sides)
            packed = [side.packed() for side in sides]
        if self.omit:
            _warn_of_empty([side.without_missing() for side in sides])
        return Plan(self.rule, weights, self.radius, *packed)

    def fill(self, out: Floats, rows: Batch, columns: Batch | None, runner: Runner) -> None:
        """Write the distances to `out`. Without `columns`, a flat `out` is the condensed matrix."""
        plan = self.plan(rows, columns)
        with runner:
            plan.fill(out, runner)
        self.warn_of_disjoint(out, rows, columns)

    def warn_of_disjoint(self, out: NDArray[Any], rows: Batch, columns: Batch | None) -> None:
        """Warn of NaN in a finished matrix that the empty curves do not explain."""
        sides = (rows, rows if columns is None else columns)
        if self.metric != "l2" or not self.omit or all(side.observed.all() for side in sides):
            return
        n, m = (np.count_nonzero(side.without_missing().lengths) for side in sides)
        parts = np.array_split(out.reshape(-1), out.size // CELLS_AT_ONCE + 1)
        defined = sum(np.count_nonzero(part == part) for part in parts)
        lost = int((n * (n - 1) // 2 if out.ndim == 1 else n * m) - defined)
        if lost := lost // (2 if columns is None and out.ndim == 2 else 1):
            warn(
                f"the L2 distance is NaN for {counted(lost, 'pair')} with no observed time in "
                "common"
            )

    def _check_missing(self, *sides: Batch) -> None:
        if not self.omit:
            for side in sides:
                refuse_missing(side)

    def _l2_grid(self, sides: list[Batch]) -> Floats:
        sets = [on_common_grid(side.source) for side in sides if side.source is not None]
        grids = [found.time for found in sets] + ([] if self.time is None else [self.time])
        if sets:
            require_same_units("time_unit", sets[-1].time_unit, sets[0].time_unit)
        if not all(same_grid(grids[0], grid) for grid in grids):
            raise ValueError("L2 needs one time grid for all curves; resample() them onto one")
        grid = grids[0] if grids else np.arange(sides[0].lengths[0], dtype=float)
        for side in sides:
            if other := side.labels_at(side.lengths != len(grid)):
                raise ValueError(
                    f"L2 needs {counted(len(grid), 'sample')} in every curve, one for each time; "
                    f"these differ: {listing(other)}. resample() them, or use DTW or Fréchet."
                )
        return grid


def _checked_weights(dimension_weights: ArrayLike) -> Floats:
    weights = finite_array(dimension_weights, "dimension_weights", ndim=1)
    if (weights < 0).any() or not (weights > 0).any():
        raise ValueError(
            f"dimension_weights must be 0 or more, and not all 0; got {weights.tolist()}"
        )
    return weights.copy()


def _check_band(rows: Batch, columns: Batch, radius: int) -> None:
    """Refuse a band that is narrower than the largest difference in length."""
    if not (rows.lengths.any() and columns.lengths.any()):
        return
    extremes = []
    for long, short in ((rows, columns), (columns, rows)):
        i, j = int(long.lengths.argmax()), int(np.ma.masked_equal(short.lengths, 0).argmin())
        extremes.append((long.lengths[i], long.labels[i], short.lengths[j], short.labels[j]))
    most, longest, least, shortest = max(extremes, key=lambda pair: pair[0] - pair[2])
    if most - least > radius:
        raise ValueError(
            f"window_radius={radius} cannot connect the ends of curves {longest!r} and "
            f"{shortest!r}, which have {most} and {least} observed samples. Widen it to "
            f"{most - least}, or compare curves of more similar length."
        )


def _whole_samples(batch: Batch) -> Floats:
    """The points, where a sample that lacks one coordinate lacks all."""
    if not np.isnan(batch.points).any():
        return batch.points
    return np.where(batch.observed[:, None], batch.points, np.nan)


def _warn_of_empty(sides: list[Batch]) -> None:
    if empty := [label for side in sides for label in side.labels_at(side.lengths == 0)]:
        warn(
            f"no observed sample in {counted(len(empty), 'curve')}, whose distances are NaN: "
            f"{listing(empty, limit=20)}"
        )
