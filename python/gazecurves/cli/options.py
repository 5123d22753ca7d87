"""The options that commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# The library's messages name its keyword arguments; these have an option of the same name.
_KEYWORD = re.compile(
    r"\b(missing|decimal|dtype|encoding|metric|recording|step_pattern|window_radius|n_jobs)"
    r"=(?:'([^']*)'|(\d+))"
    r"|\b(condensed|overwrite)=True"
)


def in_command_terms(message: str) -> str:
    """``missing='omit'`` as ``--missing omit``."""

    def option(found: re.Match[str]) -> str:
        name, *value = filter(None, found.groups())
        return " ".join(["--" + name.removeprefix("n_").replace("_", "-"), *value])

    return _KEYWORD.sub(option, message).replace("with resample()", "with --rate")


def comma_separated(_ctx: click.Context, _option: click.Parameter, text: str | None) -> Any:
    return None if text is None else [item.strip() for item in text.split(",")]


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _columns(name: str, text: str, *, required: bool) -> Callable[[Any], Any]:
    return click.option(
        name, required=required, callback=comma_separated, metavar="COLUMNS", help=text
    )


# These reach the command under the names of `read_table`'s arguments.
table_options = together(
    click.argument(
        "path", metavar="FILE", type=click.Path(exists=True, dir_okay=False, path_type=Path)
    ),
    _columns("--curve", "What tells curves apart, such as participant,trial.", required=True),
    click.option("--time", required=True, metavar="COLUMN", help="The time stamps."),
    click.option("--time-unit", required=True, metavar="UNIT", help="Such as ms or s."),
    _columns("--dimensions", "The values, such as x,y.", required=True),
    _columns("--metadata", "Others to keep. [default: all constant in a curve]", required=False),
    click.option("--participant", metavar="COLUMN", help="The participants."),
    click.option("--decimal", type=click.Choice([".", ","]), help="If the file leaves it open."),
    click.option("--encoding", default="utf-8-sig", help="That of a text file. [default: UTF-8]"),
    click.option("--sheet", help="A workbook's sheet, if several have the columns."),
)

run_options = together(
    click.option(
        "--missing",
        type=click.Choice(["raise", "omit"]),
        default="raise",
        show_default=True,
        help="Stop at missing samples, or use those that exist.",
    ),
    click.option("--jobs", "-j", "n_jobs", type=int, help="Threads. [default: every core]"),
    click.option("--progress/--no-progress", default=None, help="[default: on a terminal]"),
)

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files that are in the way."
)
