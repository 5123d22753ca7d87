"""Recurrence analysis on dense matrices, straight from the definitions."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import strategies as st

ORDERS = {"euclidean": 2, "cityblock": 1, "chebyshev": np.inf}
norms = st.sampled_from(list(ORDERS))


@st.composite
def walks(draw, width=None):
    """States on a lattice, so with ties, some of them missing, around a multiple of 64 long."""
    length = draw(st.sampled_from([12, 62, 63, 64, 65, 66, 127, 128, 129, 192]))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    states = rng.integers(-1, 2, (length, width or draw(st.integers(1, 3)))).cumsum(axis=0) % 7.0
    lost = np.flatnonzero(rng.random(length) < draw(st.sampled_from([0, 0.03, 0.3])))
    states[lost[(lost > 0) & (lost < length - 1)], -1] = np.nan
    return states


def distances(a, b=None, metric="euclidean", theiler=0):
    """NaN for each pair that does not count. Without `b`, those of `a` with itself."""
    found = np.linalg.norm(a[:, None] - (a if b is None else b), ORDERS[metric], axis=2)
    if b is None:
        found[np.abs(np.subtract(*np.indices(found.shape))) <= theiler] = np.nan
    return found


def radius_for_rate(gaps, rate, *, auto=True):
    counted = gaps[np.triu_indices(len(gaps))] if auto else gaps
    ranked = np.sort(counted[~np.isnan(counted)])
    return ranked[np.argmax(np.arange(1, len(ranked) + 1) / len(ranked) >= rate)]


def metrics(gaps, radius, shortest=(2, 2), *, auto=True):
    plot, copies = gaps <= radius, 2 if auto else 1
    offsets = range(1 if auto else 1 - len(plot), plot.shape[1])
    diagonals = _lines([plot.diagonal(offset) for offset in offsets], shortest[0])
    verticals = _lines(plot.T, shortest[1])
    points = plot.sum() // copies
    shares = np.unique(diagonals, return_counts=True)[1] / max(len(diagonals), 1)
    lags = np.abs(np.subtract(*plot.nonzero()))
    return {
        "recurrence_rate": plot.sum() / (~np.isnan(gaps)).sum(),
        "determinism": _ratio(sum(diagonals), points),
        "mean_diagonal_length": _ratio(sum(diagonals), len(diagonals)),
        "max_diagonal_length": max(diagonals, default=0),
        "diagonal_entropy": -shares @ np.log(shares) if diagonals else np.nan,
        "laminarity": _ratio(sum(verticals), plot.sum()),
        "trapping_time": _ratio(sum(verticals), len(verticals)),
        "max_vertical_length": max(verticals, default=0),
        "center_of_recurrence_mass": _ratio(100 * lags.sum(), auto * (len(plot) - 1) * len(lags)),
        "n_recurrence_points": points,
        "n_diagonal_lines": len(diagonals),
        "n_vertical_lines": len(verticals),
    }


def assert_metrics(found, expected):
    """`found` is a result, or a row of a table."""
    values = {name: getattr(found, name) for name in expected}
    assert values == pytest.approx(expected, rel=1e-12, abs=1e-14, nan_ok=True)


def _lines(tracks, shortest):
    lengths = (
        len(list(run)) for track in tracks for is_on, run in groupby(track.tolist()) if is_on
    )
    return [length for length in lengths if length >= shortest]


def _ratio(part, whole):
    return part / whole if whole else np.nan
