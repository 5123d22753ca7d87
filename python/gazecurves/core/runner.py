"""The ``n_jobs`` and ``progress`` options of a call into Rust."""

import sys
import time
from typing import TYPE_CHECKING, Any, Self

from .. import _native
from . import checks

if TYPE_CHECKING:
    from tqdm import tqdm

MOST_THREADS = 1024
QUIET_SECONDS = 1.0


class Runner:
    """Threads and a progress bar, as a context manager that is passed to a kernel.

    Parameters
    ----------
    label
        What the bar calls the work.
    n_jobs
        Threads. None or -1 takes every core that the process may use.
    progress
        None shows a bar on a terminal or in a notebook, once the work has taken a second.
    """

    def __init__(self, label: str, n_jobs: int | None = None, progress: bool | None = None) -> None:
        if n_jobs is None or checks.integer(n_jobs, "n_jobs") == -1:
            self.threads = _native.available_cores()
        else:
            self.threads = checks.integer(n_jobs, "n_jobs", least=1, most=MOST_THREADS)
        self._label = label
        self._shown = _has_audience() if progress is None else checks.flag(progress, "progress")
        self._quiet_until = time.monotonic() + (QUIET_SECONDS if progress is None else 0)
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        self.report(0.0)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._bar is not None:
            if error is None:
                self.report(1.0)
            self._bar.close()

    def report(self, share: float) -> None:
        """Show that `share` of the work is done. Rust calls this about 20 times a second."""
        if not self._shown or time.monotonic() < self._quiet_until:
            return
        if self._bar is None:
            # The text bar also works in notebooks, where the widget needs another package.
            from tqdm import tqdm

            layout = "{l_bar}{bar}| {elapsed} done, {remaining} left"
            self._bar = tqdm(desc=self._label, total=1.0, initial=share, bar_format=layout)
        self._bar.n = share
        self._bar.refresh()


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
