"""What runs on a worker: one tile of a plan that the worker holds."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.runner import Runner
from ..plan import Plan
from .layout import Tile

# The plans of running jobs, by key. A tile stops when its plan is taken from here.
running: dict[str, Plan] = {}
# The last plan that came with a tile. Nobody tells such a worker when the job ends.
_received: dict[str, Plan] = {}


class Order(NamedTuple):
    """All that is sent for a tile, once the worker has the plan."""

    key: str
    tile: Tile
    dtype: np.dtype[Any]
    threads: int


class LacksPlan(NamedTuple):
    """The answer of a worker that needs the curves first."""

    worker: str


@contextmanager
def holding(key: str, plan: Plan) -> Iterator[None]:
    """Share `plan` with this process's threads, and with the children that it forks."""
    running[key] = plan
    try:
        yield
    finally:
        del running[key]


def compute_tile(order: Order, plan: Plan | None = None) -> NDArray[Any] | LacksPlan:
    if plan is not None:
        _received.clear()
        _received[order.key] = plan
    runner = _Stoppable(order)
    if plan := plan or running.get(order.key) or _received.get(order.key):
        _, rows, columns = order.tile
        block = np.empty((len(rows), len(columns)))
        with suppress(_Stopped):
            plan.part(rows, columns).fill(block, runner)
            return _rounded(block, order.dtype)
    return LacksPlan(f"{socket.gethostname()}:{os.getpid()}")


class _Stopped(Exception):
    pass


class _Stoppable(Runner):
    """Only a main thread sees Ctrl-C, so a tile on another watches for the end of its job."""

    def __init__(self, order: Order) -> None:
        super().__init__("", order.threads, progress=False)
        self._key = order.key if order.key in running else None

    def report(self, share: float) -> None:
        if self._key is not None and self._key not in running:
            raise _Stopped


def _rounded(block: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        with np.errstate(over="raise", under="raise"):
            return block.astype(dtype, copy=False)
    except FloatingPointError:
        raise ValueError(
            "some distances lie outside the range of float32, 1e-38 to 3e38; use dtype='float64'"
        ) from None
