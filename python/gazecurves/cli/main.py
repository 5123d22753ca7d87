"""The command group. A command imports what it needs when it runs, so that ``--help`` is quick."""

import warnings
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from .. import _native
from . import commands
from .options import in_command_terms


class Commands(click.Group):
    """Shows the library's errors and warnings as one line each, in the command's own terms."""

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except (ValueError, LookupError, MemoryError, ImportError, OSError) as error:
                message = error.args[0] if isinstance(error, KeyError) else error
                raise click.ClickException(in_command_terms(str(message))) from error


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {in_command_terms(str(message))}", err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(_native.version, prog_name="gazecurves")
def main() -> None:
    """Gaze as curves over time. Start with: gazecurves demo"""


for module in iter_modules(commands.__path__):
    main.add_command(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))
