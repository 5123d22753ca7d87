"""The bootstraps, one replicate at a time, as their definitions read."""

import numpy as np


def jackknife_wild(information, scores, targets, multipliers):
    """The standard errors of targets (curves, times, parameters), and the maxima (B, curves)."""
    n, total = len(scores), information.sum(axis=0)

    def shifts_of(scores):
        return np.array([np.linalg.solve(total - information[i], scores[i]) for i in range(n)])

    def errors_of(shifts):
        return np.sqrt((n - 1) / n * ((targets @ shifts.T) ** 2).sum(axis=-1))

    shifts, maxima = shifts_of(scores), []
    for weights in multipliers:
        delta = weights @ shifts
        again = shifts_of(weights[:, None] * shifts @ total - information @ delta)
        maxima.append(np.abs(targets @ delta / errors_of(again)).max(axis=1))
    return errors_of(shifts), np.array(maxima)
