"""Every example in a public docstring, the README and the manual runs."""

import doctest
import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gazecurves as gc

ROOT = Path(__file__).parents[1]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))
]
WITH_EXAMPLES = [
    name
    for name in gc.__all__
    if inspect.isfunction(getattr(gc, name)) or ">>>" in (getattr(gc, name).__doc__ or "")
]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_example(name):
    scope = {"gc": gc, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(getattr(gc, name).__doc__, scope, name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(example)
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs_from_top_to_bottom(page):
    """Pages may read study.csv, a simulated file with the columns that the README names."""
    table = gc.simulate_visual_world(n_participants=6, n_trials=8).to_frame()
    table.drop(columns="curve_id").rename(columns={"time": "time_ms"}).to_csv(
        "study.csv", index=False
    )
    scope = {}
    exec("\n".join(PYTHON_BLOCK.findall(page.read_text(encoding="utf-8"))), scope)
    assert scope["gc"] is gc
