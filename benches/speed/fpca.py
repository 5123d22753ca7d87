"""Sparse and dense FPCA against eyetrajectoriespy."""

from collections.abc import Iterator
from functools import partial

import eyetrajectoriespy as reference
import numpy as np

import gazecurves as gc
from harness import Row, against_peers, milliseconds, race
from signals import gaze_like

SPARSE = {
    "n_components": 2,
    "evaluation_grid": np.linspace(0, 1, 51),
    "mean_bandwidth": 0.15,
    "covariance_bandwidth": 0.2,
    "measurement_error": "diagonal",
    "measurement_error_variance": (0.04, 0.04),
    "psd_action": "project",
}
one_core = partial(gc.fit_sparse_mfpca, **SPARSE, n_jobs=1, progress=False)


def rows() -> Iterator[Row]:
    yield sparse()
    yield from (growth(n_curves) for n_curves in (200, 2000))
    yield from dense()


def sparse() -> Row:
    curves, _ = gc.simulate_sparse_planar(n_curves=200, n_samples=12)
    theirs = reference.IrregularTrajectorySet(
        curves.time, curves.values, curves.curve_ids, curves.dimension_names
    )
    ours, peer = partial(one_core, curves), partial(reference.fit_sparse_mfpca, theirs, **SPARSE)
    np.testing.assert_allclose(ours().scores, peer().scores, atol=1e-8)
    work = "Sparse FPCA, 200 x 12, grid of 51"
    return against_peers(work, ours, {"eyetrajectoriespy": peer}, 50, rounds=3)


def growth(n_curves: int) -> Row:
    sets = {f"{n:,}": gc.simulate_sparse_planar(n_curves=n)[0] for n in (n_curves, 10 * n_curves)}
    times = race({name: partial(one_core, curves) for name, curves in sets.items()})
    few, many = times.values()
    work = f"Sparse FPCA, {' to '.join(sets)} curves"
    return Row(work, many / few, 12, "x the time", milliseconds(times), at_most=True)


def dense() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    values = np.array([gaze_like(rng, 500) for _ in range(2000)])
    fields = np.arange(500) / 500, values, tuple(map(str, range(2000))), ("x", "y")
    for n_components in (0.95, 5):
        ours, peer = (
            partial(library.fit_mfpca, library.TrajectorySet(*fields), n_components=n_components)
            for library in (gc, reference)
        )
        np.testing.assert_allclose(ours().explained_variance, peer().explained_variance, rtol=1e-8)
        work = f"Dense FPCA, 2,000 x 500 x 2, `n_components={n_components}`"
        yield against_peers(work, ours, {"eyetrajectoriespy": peer}, 1, rounds=3)
