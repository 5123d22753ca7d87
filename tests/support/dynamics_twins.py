"""Slow, obvious versions of the neighbour, divergence and surrogate kernels."""

import itertools

import numpy as np


def separations(states):
    return np.linalg.norm(states[:, None] - states[None], axis=2)


def _outside(n_states, theiler):
    return np.abs(np.subtract.outer(np.arange(n_states), np.arange(n_states))) > theiler


def nearest(states, theiler):
    """The earliest of the nearest states at a positive distance, or -1."""
    apart = separations(states)
    apart = np.where(_outside(len(states), theiler) & (apart > 0), apart, np.inf)
    return np.where(np.isfinite(apart.min(axis=1)), apart.argmin(axis=1), -1)


def _log_mean(values):
    """The mean log of the positive values, their number, and the number of zeros."""
    values = np.array(values)
    positive = values[values > 0]
    return np.log(positive).mean() if len(positive) else np.nan, len(positive), (values == 0).sum()


def rosenstein(states, theiler, horizon):
    """Rows of the mean log, the pairs and the zero distances."""
    apart, n = separations(states), len(states)
    pairs = [(i, j) for i, j in enumerate(nearest(states, theiler)) if j >= 0]
    return np.transpose(
        [
            _log_mean([apart[i + k, j + k] for i, j in pairs if max(i, j) + k < n])
            for k in range(horizon + 1)
        ]
    )


def kantz(states, radius, least, theiler, horizon):
    """The neighbour counts, and rows of the mean log, the references, the zeros and the pairs."""
    apart, n = separations(states), len(states)
    close, rows = (apart <= radius) & _outside(n, theiler), []
    for k in range(horizon + 1):
        later = apart[k:, k:]
        left = close[: n - k, : n - k] & ~np.isnan(later)
        counts = left.sum(axis=1)
        means = [later[i, left[i]].mean() for i in np.flatnonzero(counts >= least)]
        rows.append((*_log_mean(means), counts[counts >= least].sum()))
    return close.sum(axis=1), np.transpose(rows)


def false_share(values, size, delay, theiler, rtol, atol):
    """The share of false neighbours at one dimension, and the number of states."""
    times = np.arange((size - 1) * delay, len(values) - delay)
    states, following = values[times[:, None] - delay * np.arange(size)], values[times + delay]
    states[np.isnan(following)] = np.nan
    other = nearest(states, theiler)
    found = other >= 0
    apart = np.linalg.norm(states - states[other], axis=1)[found]
    gap = np.abs(following - following[other])[found]
    false = (gap / apart > rtol) | (np.hypot(apart, gap) / np.nanstd(values) > atol)
    return false.mean(), found.sum()


def spectral_errors(surrogate, values):
    """Those of each channel's amplitudes, then of each pair's cross-spectrum."""
    new, old = (np.fft.rfft(series, axis=0)[1:].T for series in (surrogate, values))
    parts = list(zip(np.abs(new), np.abs(old), strict=True))
    for a, b in itertools.combinations(range(len(old)), 2):
        parts.append((new[a] * new[b].conj(), old[a] * old[b].conj()))
    return np.array([np.linalg.norm(got - want) / np.linalg.norm(want) for got, want in parts])


def iaaft(values, reference, rng, tolerance=1e-8):
    """One surrogate of `values`, of shape (times, channels), and its number of iterations."""
    n, spectra = len(values), np.fft.rfft(values, axis=0)
    offsets = np.angle(spectra) - np.angle(spectra[:, [reference]])
    current = np.column_stack([rng.permutation(channel) for channel in values.T])
    previous = np.inf
    for iteration in itertools.count(1):
        phases = np.angle(np.fft.rfft(current[:, reference]))[:, None] + offsets
        wanted = np.abs(spectra) * np.exp(1j * phases)
        if values.shape[1] > 1 and n % 2 == 0:
            wanted[-1] = spectra[-1]
        order = np.fft.irfft(wanted, n, axis=0).argsort(axis=0, kind="stable")
        np.put_along_axis(current, order, np.sort(values, axis=0), axis=0)
        error = spectral_errors(current, values).max()
        if abs(error - previous) <= tolerance:
            return current, iteration
        previous = error
