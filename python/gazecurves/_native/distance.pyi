import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Integers
from ..core.runner import Runner

_Packed = tuple[Floats, NDArray[np.uintp]]

def elastic_matrix(
    a: _Packed,
    b: _Packed | None,
    rule: str,
    weights: Floats,
    radius: int | None,
    out: Floats,
    runner: Runner,
) -> None: ...
def elastic_neighbors(
    a: _Packed,
    b: _Packed | None,
    rule: str,
    weights: Floats,
    radius: int | None,
    k: int,
    runner: Runner,
) -> tuple[Floats, Integers]: ...
def elastic_paths(
    a: Floats, b: _Packed, rule: str, weights: Floats, radius: int | None, runner: Runner
) -> list[tuple[float, NDArray[np.uintp]]]: ...
def l2_neighbors(
    a: Floats, b: Floats | None, weights: Floats, k: int, runner: Runner
) -> tuple[Floats, Integers]: ...
def l2_matrix(
    a: Floats, b: Floats | None, weights: Floats, out: Floats, runner: Runner
) -> None: ...
