from collections.abc import Sequence

from ..core.arrays import Floats, Integers
from ..core.runner import Runner

def transfer_entropy(
    source: Integers,
    target: Integers,
    condition: tuple[Integers, int, int] | None,
    grid: Sequence[Sequence[int]],
    shifts: Sequence[int],
    keep_local: bool,
    runner: Runner,
) -> list[tuple[float, Floats, Floats, dict[str, int]]]: ...
