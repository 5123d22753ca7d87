"""From results to the sections of a page."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import pandas as pd

from ..contracts.registry import contracts_by_name
from ..core import checks
from ..core.result import Result
from ..core.sets import AnySet
from .page import Plot, Section, is_our_page, write_page

Reportable = Result | AnySet | pd.DataFrame


def write_report(
    results: Reportable | Iterable[Reportable] | Mapping[str, Reportable],
    path: str | PathLike[str],
    *,
    title: str = "gazecurves report",
    overwrite: bool = False,
) -> None:
    """Write results as one HTML page that needs no other file.

    Each gets its methods paragraph, figure, table and provenance, and the page ends with the
    methods' references. A long table is cut on the page, and can be downloaded from it as CSV.

    Parameters
    ----------
    results
        A result, trajectory set or table; a list of them; or a mapping from headings to them.
    overwrite
        Replace a file that is not such a report. An earlier report is always replaced.

    Examples
    --------
    >>> study = gc.resample(gc.simulate_visual_world(), rate=20).crop(0, 1000).complete()
    >>> gc.write_report({"The trials": study, "Components": gc.fit_fpca(study)}, "report.html")
    """
    file = checks.path(path)
    checks.instance(title, "title", str)
    if not checks.flag(overwrite, "overwrite") and file.exists() and not is_our_page(file):
        raise FileExistsError(f"{file} is not a gazecurves report; overwrite=True replaces it")
    headed: list[tuple[str | None, object]]
    if isinstance(results, Mapping):
        headed = [(str(heading), item) for heading, item in results.items()]
    elif isinstance(results, Iterable) and not isinstance(results, Reportable):
        headed = [(None, item) for item in results]
    else:
        headed = [(None, results)]
    if not headed:
        raise ValueError("results is empty, so there is nothing to report")
    write_page(title, [section_of(item, heading) for heading, item in headed], file)


def section_of(item: object, heading: str | None = None) -> Section:
    if isinstance(item, pd.DataFrame):
        labelled = item if item.index.names == [None] else item.reset_index(allow_duplicates=True)
        return Section(heading or "Table", "", table=labelled)
    if isinstance(item, Result):
        text, table, name = item.report(), item.to_frame(), type(item).__name__
    elif isinstance(item, AnySet):
        text, table, name = item.report(), item.metadata.reset_index(), "Curves"
    else:
        raise TypeError(
            f"results must hold results, trajectory sets or tables; got {type(item).__name__}"
        )
    known = contracts_by_name()
    contracts = [known[name] for name in _operations(item.provenance) if name in known]
    heading = heading or (contracts[-1].title if contracts and isinstance(item, Result) else name)
    return Section(
        heading,
        text,
        [Plot("", lambda ax: item.plot(ax=ax))],
        table,
        [reference for contract in contracts for reference in contract.references],
        json.dumps(item.provenance, indent=1, ensure_ascii=False),
    )


def _operations(provenance: Mapping[str, Any]) -> list[str]:
    steps = provenance.get("steps", ())
    return [str(step.get("operation")) for step in steps if isinstance(step, Mapping)]
