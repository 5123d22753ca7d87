"""The two-stage route to planar components (Happ and Greven 2018), for sparse_fpca.py.

Each channel gets its own sparse FPCA, and the covariance of the retained scores is then rotated.
"""

import numpy as np
from scipy.interpolate import make_interp_spline

import gazecurves as gc


def two_stage(fit: gc.SparseMFPCAResult, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All 2 x `rank` eigenvalues, eigenfunctions and scores. Of `fit` it uses no cross block."""
    (x_functions, x_scores), (y_functions, y_scores) = (marginal(fit, a, rank) for a in (0, 1))
    scores = np.hstack([x_scores, y_scores])
    eigenvalues, rotation = leading(np.cov(scores.T))
    functions = np.stack([rotation[:, :rank] @ x_functions, rotation[:, rank:] @ y_functions], 2)
    return eigenvalues, functions, scores @ rotation.T


def marginal(fit: gc.SparseMFPCAResult, axis: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """One channel's eigenfunctions, and its scores given that channel's samples alone."""
    roots, grid = np.sqrt(fit.quadrature_weights), fit.evaluation_grid
    smoothed = (fit.smoothed_cxx, fit.smoothed_cyy)[axis]
    eigenvalues, vectors = leading(smoothed * np.outer(roots, roots))
    functions, eigenvalues = vectors / roots, eigenvalues.clip(min=0)
    model = make_interp_spline(grid, np.column_stack([fit.mean[:, axis], functions.T]), k=1)
    noise, scores = fit.measurement_error_covariance[axis, axis], []
    for time, points in zip(fit.observations.time, fit.observations.values, strict=True):
        mean, seen = np.split(model(time).T, [1])
        system = (seen.T * eigenvalues) @ seen + noise * np.eye(len(time))
        scores.append(eigenvalues * (seen @ np.linalg.solve(system, points[:, axis] - mean[0])))
    return functions[:rank], np.array(scores)[:, :rank]


def leading(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, and eigenvectors as rows, from the largest down."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    return eigenvalues[::-1], vectors.T[::-1]
