import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.runner import Runner

def local_lines(
    time: Floats, points: Floats, targets: Floats, bandwidth: float, runner: Runner
) -> Floats: ...
def pair_moments(
    residuals: tuple[Floats, Floats, NDArray[np.uintp]],
    grid: Floats,
    bandwidth: float,
    runner: Runner,
) -> Floats: ...
def conditional(
    residuals: tuple[Floats, Floats, NDArray[np.uintp]],
    grid: Floats,
    covariance: Floats,
    noise: Floats,
    targets: Floats,
    audited: bool,
    runner: Runner,
) -> Floats: ...
