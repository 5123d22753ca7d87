import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import exports
from support.commands import gazecurves


@pytest.fixture(autouse=True)
def _two_sessions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("p1.asc", "p2.asc"):
        Path(name).write_text(exports.eyelink_session().replace("response", "key\x1b[2J"))


def test_inspect():
    shown = " ".join(gazecurves("inspect p1.asc").output.split())
    assert "eyelink Rate: 500 Hz Eyes: left Duration: 2.598 s, 900 samples in 3 blocks" in shown
    assert "Loss: 7.0%" in shown
    assert "3 TRIALID 1 3 target item1 3 key [2J" in shown


def test_inspect_an_edf():
    Path("p1.EDF").write_bytes(b"\0")
    result = gazecurves("inspect p1.EDF")
    assert (result.exit_code, "edf2asc" in result.output) == (1, True)


@pytest.mark.parametrize("output", ["study.parquet", "study.csv"])
def test_convert_writes_what_distances_reads(output):
    line = f"convert p1.asc p2.asc --start target --window -0.05 0.15 -o {output}"
    options = gazecurves(line).output.partition("Read it with:")[2]
    assert gazecurves(f"distances {output} {options} --metric frechet -o d.npy").exit_code == 0
    assert np.load("d.npy")[0].tolist() == [0, 600, 0, 0, 600, 0]
    assert pd.read_csv("d.curves.csv")["side"].tolist() == ["right", "left", "right"] * 2
    assert json.loads(Path("study.provenance.json").read_text())["steps"][1]["participant"] == "p2"
    assert "exists" in gazecurves(line).output
    assert gazecurves(f"{line} --overwrite --mask-blinks").exit_code == 0


def test_folders_name_the_participants_and_a_bids_run_counts_once():
    for folder in ("ann", "bo"):
        Path(folder).mkdir()
        exports.write_export(folder, exports.neon())
    gazecurves("convert ann/gaze.csv bo/gaze.csv --start go -o a.csv")
    assert pd.read_csv("a.csv")["participant"].unique().tolist() == ["ann", "bo"]
    exports.write_export(".", exports.bids())
    eyes = " ".join(map(str, Path().glob("*_physio.tsv.gz")))
    assert "1 trial," in gazecurves(f"convert {eyes} --start go -o b.csv").output


def test_a_failure_writes_nothing_and_no_input_is_replaced():
    assert "no message of 'p1'" in gazecurves("convert p1.asc --start none -o s.csv").output
    assert not list(Path().glob("s.*"))
    exports.write_export(".", exports.neon())
    assert (
        "is the input" in gazecurves("convert gaze.csv --start go -o gaze.csv --overwrite").output
    )
