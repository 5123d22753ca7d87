from collections.abc import Sequence
from typing import TypeAlias

from ..core.arrays import Floats, Integers
from ..core.runner import Runner

_Curve: TypeAlias = tuple[Floats, Integers, Integers]

def nearest(states: Floats, theiler: int, runner: Runner) -> Integers: ...
def rosenstein(
    states: Floats, theilers: Sequence[int], horizon: int, runner: Runner
) -> list[tuple[Integers, _Curve]]: ...
def kantz(
    states: Floats,
    radii: Sequence[float],
    theilers: Sequence[int],
    least_counts: Sequence[int],
    horizon: int,
    runner: Runner,
) -> list[tuple[Integers, list[tuple[_Curve, Integers]]]]: ...
def iaaft(
    channels: Floats,
    reference: int,
    starts: Floats,
    max_iterations: int,
    tolerance: float,
    runner: Runner,
) -> list[tuple[Floats, int, bool, list[float]]]: ...
