"""Recurrence metrics and networks beside pyunicorn's: python benches/validation/recurrence.py

pyunicorn keeps the main diagonal in its vertical lines, so it is given our matrix for those. It
compares float32 states, strictly below the radius, so the states here lie on a lattice, and the
radius between two possible distances.
"""

import numpy as np
import pandas as pd
from pyunicorn.timeseries import RecurrenceNetwork, RecurrencePlot

import gazecurves as gc

THEIR_NAMES = {"euclidean": "euclidean", "cityblock": "manhattan", "chebyshev": "supremum"}
RADIUS = 4.3


def errors(states: np.ndarray, metric: str) -> dict[str, float]:
    curves = gc.TrajectorySet(range(len(states)), states[None], ["a"], ["x", "y"])
    plot = gc.recurrence_matrix(curves, curve=0, radius=RADIUS, metric=metric)
    ours, network = gc.rqa_metrics(plot), gc.recurrence_network(plot)
    options = {"metric": THEIR_NAMES[metric], "threshold": RADIUS, "silence_level": 2}
    theirs, graph = RecurrencePlot(states, **options), RecurrenceNetwork(states, **options)
    hollow = RecurrencePlot(states, **options)
    np.fill_diagonal(hollow.R, 0)
    pairs = {
        "matrix": (plot.matrix.toarray() * 1, hollow.R),
        "determinism": (ours.determinism, theirs.determinism()),
        "mean_diagonal_length": (ours.mean_diagonal_length, theirs.average_diaglength()),
        "max_diagonal_length": (ours.max_diagonal_length, theirs.max_diaglength()),
        "diagonal_entropy": (ours.diagonal_entropy, theirs.diag_entropy()),
        "laminarity": (ours.laminarity, hollow.laminarity()),
        "trapping_time": (ours.trapping_time, hollow.trapping_time()),
        "max_vertical_length": (ours.max_vertical_length, hollow.max_vertlength()),
        "degree": (network.degree, graph.degree()),
        "local_clustering": (network.local_clustering, graph.local_clustering()),
        "transitivity": (network.transitivity, graph.transitivity()),
    }
    return {name: np.max(np.abs(a - b)) / np.max(b) for name, (a, b) in pairs.items()}


def main() -> None:
    rng = np.random.default_rng(0)
    walks = [rng.integers(-2, 3, (n, 2)).cumsum(axis=0) for n in rng.integers(100, 1000, 10)]
    found = pd.DataFrame([errors(walk, metric) for walk in walks for metric in THEIR_NAMES])
    print(f"| Of {len(found)} plots | Largest relative difference |\n|---|---|")
    for name, error in found.max(skipna=False).items():
        print(f"| `{name}` | {error:.0e} |".replace("0e+00", "0"))


if __name__ == "__main__":
    main()
