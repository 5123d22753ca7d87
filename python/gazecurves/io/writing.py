"""Writing files whole or not at all, with users' text kept as text."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
    """Write `table`. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.rename(columns=_inert)
    for at, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(at, safe.iloc[:, at].astype(object).map(_inert).to_numpy())
    with replacing(path) as temporary:
        # The byte-order mark is what makes Excel read UTF-8, so it is written only where needed.
        text = safe.to_csv(index=False, lineterminator="\r\n")
        temporary.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _SIGNED_NUMBER.fullmatch(cell) else cell
