import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats
from ..core.runner import Runner

def elastic_matrix(
    a: tuple[Floats, NDArray[np.uintp]],
    b: tuple[Floats, NDArray[np.uintp]] | None,
    rule: str,
    weights: Floats,
    radius: int | None,
    out: Floats,
    runner: Runner,
) -> None: ...
def elastic_path(
    a: Floats, b: Floats, rule: str, weights: Floats, radius: int | None, runner: Runner
) -> tuple[float, NDArray[np.uintp]]: ...
def l2_matrix(
    a: Floats, b: Floats | None, weights: Floats, out: Floats, runner: Runner
) -> None: ...
