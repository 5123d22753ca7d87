"""What a command checks before it writes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click


def require_free(outputs: Iterable[Path], inputs: Sequence[Path], *, overwrite: bool) -> None:
    """An input is never replaced, and another file only with `overwrite`."""
    for path in filter(Path.exists, outputs):
        if any(map(path.samefile, inputs)):
            raise click.ClickException(f"{path} is the input; choose another --output")
        if not overwrite:
            raise click.ClickException(f"{path} exists; --overwrite replaces it")
