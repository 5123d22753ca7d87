"""Text tables: finding the header and the separator, and reading the cells."""

import csv
import gzip
import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import pandas as pd

from .cells import MISSING_MARKS
from .columns import column_names, find_header

SEPARATORS = (",", "\t", ";", "|", " ")
HEADER_WITHIN_LINES = 1000
LONGEST_HEADER = 100_000
# Takes the empty cell after a trailing separator, and shows up any row that is too long.
OVERFLOW = "\0"


class TextTable(NamedTuple):
    """A table whose index holds each row's line number."""

    rows: pd.DataFrame
    separator: str


def read_delimited(
    path: Path, required: Sequence[str], numeric: Sequence[str], encoding: str
) -> TextTable:
    """The table below the first line that names all `required` columns.

    Cells are text, but for the `numeric` columns where all of those are plain numbers.
    """
    lines = first_lines(path, encoding)
    found = find_header((split_line(line, sep) for line in lines for sep in SEPARATORS), required)
    header_at, separator = found // len(SEPARATORS), SEPARATORS[found % len(SEPARATORS)]
    names = column_names(split_line(lines[header_at], separator), required)

    def read(floats: Sequence[str]) -> pd.DataFrame:
        with opened_text(path, encoding) as file:
            for _ in range(header_at + 1):
                file.readline(LONGEST_HEADER)
            return read_cells(file, separator, names, floats, first_line=header_at + 2)

    try:
        # Semicolons come from locales where a point may separate thousands.
        return TextTable(read(() if separator == ";" else numeric), separator)
    except ValueError:
        # As text, the cells can be read with decimal commas, or shown in an error.
        return TextTable(read(()), separator)


def first_lines(path: Path, encoding: str, errors: str = "strict") -> list[str]:
    """The lines among which a header may stand."""
    with opened_text(path, encoding, errors) as file:
        lines = list(islice(iter(lambda: file.readline(LONGEST_HEADER), ""), HEADER_WITHIN_LINES))
    if not any(map(str.strip, lines)):
        raise ValueError("the file is empty")
    if "\0" in lines[0]:
        raise ValueError(_not_text(encoding))
    return lines


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the file's name before the message of an error in its content."""
    try:
        yield
    except KeyError as error:
        raise KeyError(f"{path.name}: {error.args[0]}") from None
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


@contextmanager
def opened_text(path: Path, encoding: str, errors: str = "strict") -> Iterator[TextIO]:
    """A text file, unpacked if its name ends in ``.gz``."""
    try:
        if path.suffix.lower() == ".gz":
            with gzip.open(path, "rt", encoding=encoding, errors=errors) as unpacked:
                yield unpacked
        else:
            with path.open(encoding=encoding, errors=errors) as file:
                yield file
    except UnicodeError:
        raise ValueError(_not_text(encoding)) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged or cut short ({error})") from None


def _not_text(encoding: str) -> str:
    return (
        f"the file is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name its "
        "encoding, such as 'cp1252' or 'utf-16'."
    )


def split_line(line: str, separator: str) -> list[str]:
    text = line.strip() if separator == " " else line.rstrip("\n")
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def read_cells(
    file: TextIO,
    separator: str,
    names: list[str],
    floats: Sequence[str],
    first_line: int,
    only: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The rest of `file`, indexed by line number. Cells are text, but for the `floats`.

    To read `only` some columns, the first line must have one cell more than there are `names`.
    """

    def too_long(line: int) -> ValueError:
        return ValueError(
            f"line {line} has more cells than the header's {len(names)}. A value that holds the "
            "separator, such as a decimal comma, must be in quotes."
        )

    columns = [*names, OVERFLOW]
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            rows: pd.DataFrame = pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                names=columns,
                usecols=None if only is None else [*only, OVERFLOW],
                low_memory=only is None,
                index_col=False,
                dtype={name: float if name in floats else object for name in columns},
                na_values=dict.fromkeys(floats, MISSING_MARKS),
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserWarning:
        raise too_long(first_line) from None
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise too_long(first_line + int(found[1]) - 1) from None
        if found := re.search(r"string starting at row (\d+)", str(error)):
            raise ValueError(f"line {first_line + int(found[1])} has an unclosed quote") from None
        raise
    rows.index = pd.RangeIndex(first_line, first_line + len(rows))
    if (overflows := rows.pop(OVERFLOW).fillna("") != "").any():
        raise too_long(first_line + int(overflows.argmax()))
    return rows
