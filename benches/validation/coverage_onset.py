"""The bias of the divergence point, and how often its interval holds the true onset."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from coverage_table import Table
from noise import REPLICATES

import gazecurves as gc

TIME = np.arange(0, 1001, 20.0)
ONSET = 400
# The noise at two times 100 ms apart has a correlation of 0.37.
KERNEL = np.exp(-0.5 * (np.subtract.outer(TIME, np.arange(-200, 1201, 20)) / 50) ** 2)
KERNEL /= np.linalg.norm(KERNEL, axis=1, keepdims=True)


def onsets(rng: np.random.Generator, n: int, effect: np.ndarray) -> dict[str, list[float]]:
    """Each participant's difference is `effect`, plus smooth noise with an SD of 1."""
    differences = effect + rng.normal(size=(n, KERNEL.shape[1])) @ KERNEL.T
    values = np.concatenate([np.zeros_like(differences), differences])[:, :, None]
    labels = {"condition": np.repeat(["a", "b"], n), "participant": np.tile(np.arange(n), 2)}
    curves = gc.TrajectorySet(
        TIME, values, range(2 * n), "x", labels, time_unit="ms", participant_column="participant"
    )
    point = gc.divergence_point(
        curves, condition="condition", n_bootstrap=REPLICATES, random_state=rng, n_jobs=1
    )
    return {"onset": [point.onset, point.bootstrap_mean, point.lower, point.upper]}


@dataclass(frozen=True)
class OnsetTable(Table):
    """A cell has the mean error of `onset`, that of `bootstrap_mean`, and the coverage."""

    def _cell(self, outcomes: list, n: int) -> str:
        found = np.array(outcomes)
        median, mean, lower, upper = found[~np.isnan(found[:, 0])].T - ONSET
        if len(median) < len(found) / 2:
            return f"found in {len(median) / len(found):.1%}"
        covered = np.mean((lower <= 0) & (upper >= 0))
        return f"{median.mean():+.0f} ({mean.mean():+.0f}) ms, {covered:.0%}"


def tables() -> Iterator[Table]:
    effects = {
        "a step of 1.5 SD": 1.5 * (TIME >= ONSET),
        "a rise to 1.5 SD in 100 ms": 1.5 * np.clip((TIME - ONSET) / 100, 0, 1),
        "a rise to 1.5 SD in 400 ms": 1.5 * np.clip((TIME - ONSET) / 400, 0, 1),
        "no effect": 0 * TIME,
    }
    rows = {name: lambda rng, n, e=effect: onsets(rng, n, e) for name, effect in effects.items()}
    yield OnsetTable("Divergence point: bias (of the bootstrap mean), coverage", rows, studies=400)
