"""A tracker's file, with the options for reading it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...core.memory import require_memory
from ...core.runner import Runner
from ..delimited import first_lines, opened_text

PIECE_CHARACTERS = 4_000_000
LONGEST_LINE = 1_000_000
# The samples of the tersest format take about this many bytes for each byte of its text.
MEMORY_PER_BYTE = 3


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None
    decimal: str | None
    recording: str | None
    min_confidence: float
    progress: bool | None

    @cached_property
    def head(self) -> list[str]:
        return first_lines(self.path, *self._decoding)

    @property
    def _decoding(self) -> tuple[str, str]:
        """A stray byte in a message is no reason to lose the samples."""
        return ("utf-8-sig", "replace") if self.encoding is None else (self.encoding, "strict")

    def beside(self, path: Path) -> "Source":
        return replace(self, path=path)

    def pieces(self) -> Iterator[str]:
        """The text, some megabytes of whole lines at a time, with a progress bar."""
        size = self.path.stat().st_size
        require_memory(MEMORY_PER_BYTE * size, f"reading {self.path.name}", "Export less at once.")
        runner = Runner(f"Reading {self.path.name}", 1, self.progress)
        with runner, opened_text(self.path, *self._decoding) as file:
            while piece := file.read(PIECE_CHARACTERS):
                rest = file.readline(LONGEST_LINE)
                if len(rest) == LONGEST_LINE:
                    raise ValueError(f"a line is longer than {LONGEST_LINE:,} characters")
                yield piece + rest
                # The position on disk, which also suits a compressed file.
                runner.report(os.lseek(file.fileno(), 0, os.SEEK_CUR) / size)
