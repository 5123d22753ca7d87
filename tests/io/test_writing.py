import pandas as pd
import pytest

from gazecurves.io.page import Plot, Section, write_page
from gazecurves.io.writing import replacing, write_csv


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    def fail_halfway():
        with replacing(tmp_path / "a.txt") as temporary:
            temporary.write_text("half")
            raise OSError("disk full")

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        fail_halfway()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame(
        {"=a": ["=1+1", " @x", "-3", "é"], "b": [-1.5, 2, 3, 4], "c": pd.Categorical(["+x"] * 4)}
    )
    write_csv(table, tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").to_dict("list") == {
        "'=a": ["'=1+1", "' @x", "-3", "é"],
        "b": [-1.5, 2, 3, 4],
        "c": ["'+x"] * 4,
    }


def test_a_page_escapes_all_text(tmp_path):
    evil = '"><script>'
    section = Section(evil, evil, [Plot(evil, lambda ax: None)], pd.DataFrame({evil: [evil]}))
    write_page(evil, [section], tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 8
