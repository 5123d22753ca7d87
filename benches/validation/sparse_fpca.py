"""How well sparse planar FPCA recovers a known truth, as Markdown tables.

python benches/validation/sparse_fpca.py                  the simulations
python benches/validation/sparse_fpca.py --fdapy PYTHON   also FDApy, run by that interpreter
python benches/validation/sparse_fpca.py --adults FILE    also the study of MacDonald et al. (2017)

It fails if an operator's error is above rounding, or if errors do not fall as curves are added.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles
from two_stage import two_stage

import gazecurves as gc
from gazecurves.fpca.sparse.operator import decompose

Measures = dict[str, float]
Truth = gc.FunctionalSimulationTruth

STUDIES = 20
GRID = np.linspace(0, 1, 51)
# Where the points of GRID lie on the truth's grid.
ON_GRID = slice(None, None, 4)
WEIGHTS = gc.functional_trapezoid_weights(GRID)
WIDTHS = {"mean_bandwidth": 0.15, "covariance_bandwidth": 0.2, "missing": "omit"}
DESIGNS = {
    **{f"rho = {rho}": {"rho_xy": rho} for rho in (-0.6, 0, 0.3, 0.6, 0.9)},
    "asymmetric Cxy": {"asymmetry": 0.8},
    "correlated error": {"measurement_error_covariance": [[0.04, 0.03], [0.03, 0.04]]},
}
ERRORS = {
    "Mean ISE": "mean_ise",
    "Covariance ISE": "covariance_ise",
    "Cxy ISE": "covariance_block_ise[cxy]",
    "First eigenvalue": "eigenvalue_relative_error[0]",
    "Angle (°)": "subspace_principal_angle_degrees[all, 3]",
    "Score RMSE": "score_subspace_procrustes_rmse[all]",
    "Curve ISE": "reconstruction_ise",
}


def fitted(curves: gc.IrregularTrajectorySet, truth: Truth, **changes) -> gc.SparseMFPCAResult:
    settings = {
        "n_components": 4,
        "evaluation_grid": GRID,
        "measurement_error": "fixed_matrix",
        "measurement_error_covariance": truth.measurement_noise_covariance,
        "psd_action": "project",
        "score_failure_action": "retain_nan",
    }
    return gc.fit_sparse_mfpca(curves, **WIDTHS | settings | changes)


def medians(study: Callable[[int], Measures], studies: int = STUDIES) -> Measures:
    return pd.DataFrame(map(study, range(studies))).median().to_dict()


def show(title: str, heading: str, rows: Mapping[str, Measures]) -> None:
    columns = list(next(iter(rows.values())))
    print(f"\n## {title}\n\n| {heading} | {' | '.join(columns)} |")
    print("|---" * (1 + len(columns)) + "|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{row[column]:.3g}' for column in columns)} |", flush=True)


def angle(first: Iterable[np.ndarray], second: Iterable[np.ndarray]) -> float:
    """The largest principal angle between the spans of two sets of arrays, in degrees."""
    spans = (np.column_stack([item.ravel() for item in items]) for items in (first, second))
    return np.degrees(subspace_angles(*spans)[0])


def angles(name: str, found: tuple, other: tuple) -> Measures:
    """Between two fits' first two eigenfunctions on GRID, and between their scores."""
    functions = (fit[0][:2] * np.sqrt(WEIGHTS)[:, None] for fit in (found, other))
    scores = ((fit[1] - fit[1].mean(axis=0)).T[:2] for fit in (found, other))
    return {f"Functions to {name} (°)": angle(*functions), f"Scores to {name} (°)": angle(*scores)}


def against_both(found: tuple, fit: gc.SparseMFPCAResult, truth: Truth) -> Measures:
    known = truth.eigenfunctions[:, ON_GRID], truth.scores
    return angles("truth", found, known) | angles("direct", found, (fit.eigenfunctions, fit.scores))


def covariance(eigenvalues: np.ndarray, functions: np.ndarray) -> np.ndarray:
    """All x, then all y."""
    flat = functions.transpose(0, 2, 1).reshape(len(functions), -1)
    return (flat.T * eigenvalues) @ flat


def operators() -> None:
    rows = {}
    for name in ("rho = -0.6", "rho = 0", "rho = 0.9", "asymmetric Cxy"):
        _, truth = gc.simulate_sparse_planar(n_curves=1, **DESIGNS[name])
        known = covariance(truth.eigenvalues, truth.eigenfunctions[:, ON_GRID])
        tolerances = {"psd_tolerance": 1e-8, "positive_eigen_tolerance": 1e-10}
        found = decompose(known, WEIGHTS, 4, psd_action="error", **tolerances)
        functions = found.eigenfunctions
        errors = {
            "Eigenvalues": found.eigenvalues - truth.eigenvalues,
            "Orthonormality": np.einsum("t,jtd,ktd", WEIGHTS, functions, functions) - np.eye(4),
            "Rebuilt covariance": covariance(found.eigenvalues, functions) - known,
        }
        rows[name] = {column: np.abs(error).max() for column, error in errors.items()}
    show("Known operators", "Largest error", rows)
    assert (pd.DataFrame(rows) < 1e-12).all(axis=None)


def recovered(seed: int, **design) -> Measures:
    curves, truth = gc.simulate_sparse_planar(random_state=seed, **design)
    found = gc.evaluate_sparse_mfpca_recovery(fitted(curves, truth), truth).as_mapping()
    return {column: found[label] for column, label in ERRORS.items()}


def recovery() -> None:
    sizes = (50, 200, 800)
    rows = {
        f"{name}, {n}": medians(partial(recovered, n_curves=n, **design))
        for name, design in DESIGNS.items()
        for n in sizes
    }
    show("Recovery", "Design, curves", rows)
    errors = pd.DataFrame(rows).T.to_numpy().reshape(len(DESIGNS), len(sizes), -1)
    assert (errors[:, -1] < errors[:, 0]).all()


def loss() -> None:
    rows = {"none": medians(partial(recovered, n_curves=800))}
    for name in ("random", "position", "eccentricity", "velocity", "phase"):
        rows[name] = medians(partial(recovered, n_curves=800, loss=name, loss_rate=0.3))
    show("Loss of 30% of the samples", "Mechanism", rows)


def routes() -> None:
    def study(rank: int | None, seed: int) -> Measures:
        curves, truth = gc.simulate_sparse_planar(random_state=seed)
        fit = fitted(curves, truth)
        eigenvalues, functions, scores = fit.eigenvalues, fit.eigenfunctions, fit.scores
        if rank:
            eigenvalues, functions, scores = two_stage(fit, rank)
        known = covariance(truth.eigenvalues, truth.eigenfunctions[:, ON_GRID])
        squares = (covariance(eigenvalues, functions) - known).reshape(2, len(GRID), 2, -1) ** 2
        blocks = np.einsum("s,asbt,t->ab", WEIGHTS, squares, WEIGHTS)
        paths = fit.mean + np.tensordot(scores, functions, axes=1)
        misses = ((paths - truth.latent_on_truth_grid[:, ON_GRID]) ** 2).sum(axis=2)
        errors = {"Cxx ISE": blocks[0, 0], "Cxy ISE": blocks[0, 1], "Cyy ISE": blocks[1, 1]}
        errors["Curve ISE"] = (misses @ WEIGHTS).mean()
        found = against_both((functions, scores), fit, truth)
        return errors | {column: round(value, 6) for column, value in found.items()}

    ranks = {"direct": None, "two-stage, rank 1": 1, "two-stage, rank 2": 2}
    show("Direct and two-stage", "Route", {k: medians(partial(study, v)) for k, v in ranks.items()})


def fdapy(python: str) -> None:
    # FDApy works on the union of all stamps, so each curve gets 12 of the grid's.
    _, truth = gc.simulate_sparse_planar()
    rng, latent = np.random.default_rng(0), truth.latent_on_truth_grid[:, ON_GRID]
    values = rng.normal(latent, np.sqrt(np.diag(truth.measurement_noise_covariance)))
    values[rng.random(values.shape[:2]).argsort(axis=1) >= 12] = np.nan
    fit = fitted(gc.TrajectorySet(GRID, values, range(len(values)), ("x", "y")), truth)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "study.npz"), Path(folder, "fit.npz")
        np.savez(source, time=GRID, values=values)
        script = Path(__file__).with_name("fdapy_peer.py")
        subprocess.run([python, script, source, target], check=True)
        with np.load(target) as peer:
            theirs = peer["eigenfunctions"], peer["scores"]
    fits = {"gazecurves": (fit.eigenfunctions, fit.scores), "FDApy": theirs}
    rows = {name: against_both(found, fit, truth) for name, found in fits.items()}
    show("An independent implementation", "Library", pd.DataFrame(rows).round(6).to_dict())


def grids_and_ridges() -> None:
    curves, truth = gc.simulate_sparse_planar()
    finest = fitted(curves, truth, evaluation_grid=truth.truth_grid)
    rows = {}
    grids = [(size, 0) for size in (11, 21, 51, 101)]
    for size, ridge in [*grids, (201, 0), (201, 1e-4), (201, 0.01), (201, 0.1)]:
        fit = fitted(curves, truth, evaluation_grid=np.linspace(0, 1, size), score_ridge=ridge)
        shared = slice(None, None, 200 // (size - 1))
        functions, cxy = finest.eigenfunctions[:, shared], finest.covariance_cxy[shared, shared]
        scores = fit.scores * np.sign((fit.eigenfunctions * functions).sum(axis=(1, 2)))
        rows[f"{size}, {ridge:g}"] = {
            "Angle (°)": round(angle(fit.eigenfunctions, functions), 6),
            "Cxy (%)": 100 * np.linalg.norm(fit.covariance_cxy - cxy) / np.linalg.norm(cxy),
            "Scores (%)": 100 * np.linalg.norm(scores - finest.scores) / np.linalg.norm(scores),
            "Median condition": fit.score_diagnostics["condition_number"].median(),
        }
    show("Grid and ridge", "Grid points, ridge", rows)


def uncertainty() -> None:
    def study(n_curves: int, seed: int) -> Measures:
        curves, truth = gc.simulate_sparse_planar(n_curves=n_curves + 100, random_state=seed)
        noise = gc.estimate_measurement_error(curves[:n_curves], **WIDTHS).variances
        fit = fitted(curves[:n_curves], truth, measurement_error_covariance=np.diag(noise))
        latent = truth.latent_on_truth_grid[n_curves:, ON_GRID]
        found = {"Estimated over true noise": noise[0] / truth.measurement_noise_covariance[0, 0]}
        for name in ("jackknife", "plug_in"):
            paths = gc.reconstruct_sparse_mfpca(fit, curves[n_curves:], calibration=name)
            covered = (paths.lower <= latent) & (latent <= paths.upper)
            found[f"Covered, `{name}` (%)"] = 100 * covered.mean()
        return found

    rows = {str(n): medians(partial(study, n)) for n in (50, 200, 800)}
    show("Noise and 95% limits", "Curves", rows)


def adults(path: Path) -> None:
    columns = {"curve": ["participant", "trial"], "time": "time_ms", "dimensions": ["x", "y"]}
    study = gc.read_table(path, time_unit="ms", **columns).crop(-1100, 1600)
    widths = {"mean_bandwidth": 100, "covariance_bandwidth": 200, "missing": "omit"}
    noise = gc.estimate_measurement_error(study.crop(-1000, 1500), **widths)
    fit = gc.fit_sparse_mfpca(
        study,
        n_components=3,
        evaluation_grid=np.linspace(-1000, 1500, 51),
        analysis_support_action="restrict",
        measurement_error="diagonal",
        measurement_error_variance=noise,
        psd_action="project",
        **widths,
    )
    told = (fit.scores[:, 0] > 0) == (fit.metadata["target_side"] == "right").to_numpy()
    gappy = study.crop(-1000, 1500).missing_counts > 0
    print(f"\n## Real trials\n\n{fit.report()}\n")
    print(f"The first score's sign is the target's side in {told.sum():,} of {len(told):,} trials,")
    print(f"and in {told[gappy].sum()} of the {gappy.sum()} with a gap.")
    rows = {f"{start} to {start + 300}": hidden(fit, start) for start in (-600, 350, 1000)}
    show("A made-up blink in every real trial", "Hidden (ms)", rows)


def hidden(fit: gc.SparseMFPCAResult, start: float) -> Measures:
    """How well the rest of each trial predicts its samples in 300 ms."""
    study = fit.observations
    blinks = [(time >= start) & (time < start + 300) for time in study.time]
    values = [np.where(b[:, None], np.nan, v) for b, v in zip(blinks, study.values, strict=True)]
    paths = gc.reconstruct_sparse_mfpca(fit, replace(study, values=values))
    errors, spreads = [], []
    for at, blink in enumerate(blinks):
        for axis in (0, 1):
            at_samples = partial(np.interp, study.time[at][blink], fit.evaluation_grid)
            errors.append(study.values[at][blink, axis] - at_samples(paths.values[at, :, axis]))
            noise = fit.measurement_error_covariance[axis, axis]
            spreads.append(np.sqrt(at_samples(paths.standard_errors[at, :, axis]) ** 2 + noise))
    error, spread = np.abs(np.concatenate(errors)), np.concatenate(spreads)
    covered = (error <= 1.96 * spread)[~np.isnan(error)].mean()
    return {"Median error (px)": np.nanmedian(error), "Samples covered (%)": 100 * covered}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--fdapy", metavar="PYTHON")
    parser.add_argument("--adults", metavar="FILE", type=Path)
    options = parser.parse_args()
    for table in (operators, recovery, loss, routes, grids_and_ridges, uncertainty):
        table()
    if options.fdapy:
        fdapy(options.fdapy)
    if options.adults:
        adults(options.adults)


if __name__ == "__main__":
    main()
