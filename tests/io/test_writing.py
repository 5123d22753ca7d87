import pandas as pd
import pytest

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
