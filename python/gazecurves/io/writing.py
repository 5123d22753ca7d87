"""Writing files whole or not at all, with users' text kept as text."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to. It becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(csv_bytes(table))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """`table` as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_inert)
    for at, dtype in enumerate(safe.dtypes):
        if dtype.kind in "OU":
            cells = np.fromiter(map(_inert, safe.iloc[:, at]), dtype=object, count=len(safe))
            safe.isetitem(at, cells)
    text = safe.to_csv(index=False, lineterminator="\r\n")
    # The byte-order mark is what makes Excel read UTF-8, so it is written only where needed.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell
