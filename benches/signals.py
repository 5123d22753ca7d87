"""Inputs that the families' benchmarks share."""

import numpy as np
from numpy.typing import NDArray


def gaze_like(rng: np.random.Generator, n_samples: int) -> NDArray[np.float64]:
    """A 2-D path in degrees: fixations of 10 to 40 samples, with noise."""
    durations = rng.integers(10, 41, n_samples // 10 + 1)
    fixations = np.repeat(rng.uniform(-10, 10, (len(durations), 2)), durations, axis=0)
    return fixations[:n_samples] + rng.normal(0, 0.25, (n_samples, 2))
