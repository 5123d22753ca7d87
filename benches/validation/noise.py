"""Error curves of mean 0 and variance 1, and the settings that the coverage studies share.

The large studies call the engine on arrays: labelling each set would cost more than its analysis.
"""

from collections.abc import Callable

import numpy as np

from gazecurves.core.runner import Runner

REPLICATES = 499
RUNNER = Runner("", n_jobs=1, progress=False)
TIME = np.linspace(0, 1, 30)
_KERNEL = np.exp(-0.5 * (np.subtract.outer(TIME, np.linspace(-0.3, 1.3, 24)) / 0.1) ** 2)
_KERNEL /= np.linalg.norm(_KERNEL, axis=1, keepdims=True)

Noise = Callable[[np.random.Generator, int], np.ndarray]


def smooth(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(size=(n, _KERNEL.shape[1])) @ _KERNEL.T


def white(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(size=(n, len(TIME)))


def heavy_tailed(rng: np.random.Generator, n: int) -> np.ndarray:
    """Smooth, and t with 3 degrees of freedom at each point."""
    return smooth(rng, n) / np.sqrt(rng.chisquare(3, (n, 1)))


def skewed(rng: np.random.Generator, n: int) -> np.ndarray:
    """Smooth, and chi-squared with 3 degrees of freedom at each point."""
    return (sum(smooth(rng, n) ** 2 for _ in range(3)) - 3) / np.sqrt(6)


def white_skewed(rng: np.random.Generator, n: int) -> np.ndarray:
    return (rng.chisquare(3, (n, len(TIME))) - 3) / np.sqrt(6)


def gappy(rng: np.random.Generator, n: int) -> np.ndarray:
    """Smooth, with a fifth of each curve missing in one stretch, which may wrap around."""
    since_start = (np.arange(len(TIME)) - rng.integers(0, len(TIME), (n, 1))) % len(TIME)
    return np.where(since_start < len(TIME) / 5, np.nan, smooth(rng, n))


def two_dimensions(rng: np.random.Generator, n: int) -> np.ndarray:
    """Smooth, with a correlation of 0.6 between the two."""
    x = smooth(rng, n)
    return np.stack([x, 0.6 * x + 0.8 * smooth(rng, n)], axis=-1)


NOISES: dict[str, Noise] = {
    "smooth": smooth,
    "white": white,
    "heavy-tailed": heavy_tailed,
    "skewed": skewed,
    "white, skewed": white_skewed,
    "20% missing": gappy,
    "two dimensions": two_dimensions,
}
