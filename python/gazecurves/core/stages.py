"""One progress bar over several calls into Rust."""

from collections.abc import Iterator

from .runner import Runner


class _Stage(Runner):
    def __init__(self, whole: Runner, index: int, count: int) -> None:
        super().__init__("", whole.threads, progress=False)
        self._whole, self._index, self._count = whole, index, count

    def report(self, share: float) -> None:
        self._whole.report((self._index + share) / self._count)


def stages(whole: Runner, count: int) -> Iterator[Runner]:
    """A runner for each of `count` equal parts of the work that `whole` shows."""
    for index in range(count):
        whole.report(index / count)
        yield _Stage(whole, index, count)
