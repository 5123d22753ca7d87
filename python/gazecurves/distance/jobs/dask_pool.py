"""A Dask cluster as a pool. Its scheduler gives a lost worker's tiles to another."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import WorkerPlugin

from ..plan import Plan
from . import worker
from .pools import Pool

RECOUNT_SECONDS = 1.0


class DaskPool(Pool):
    _next_count = 0.0

    def _n_workers(self) -> int:
        """The cluster's threads. They come and go, and a queue may not have granted any yet."""
        if time.monotonic() >= self._next_count:
            self._workers = max(1, sum(self._executor.nthreads().values()))
            self._next_count = time.monotonic() + RECOUNT_SECONDS
        return self._workers

    @contextmanager
    def _started(self, key: str, plan: Plan) -> Iterator[Any]:
        client, name = self._executor, f"gazecurves-{key}"
        try:
            client.register_plugin(_Holder(key, plan), name=name)
            yield partial(client.submit, pure=False)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


class _Holder(WorkerPlugin):  # type: ignore[misc]
    """Gives the plan to each worker, also to those that join later.

    Scattered data would be lost with the last worker that holds it; the scheduler keeps a plugin.
    """

    idempotent = False

    def __init__(self, key: str, plan: Plan) -> None:
        self._key, self._plan = key, plan

    def setup(self, **_: object) -> None:
        worker.running[self._key] = self._plan

    def teardown(self, **_: object) -> None:
        worker.running.pop(self._key, None)
