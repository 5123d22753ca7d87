import pytest


@pytest.fixture(autouse=True)
def _in_examples_folder(tmp_path_factory, monkeypatch):
    """One folder for all, since an example runs once and its files are used again."""
    folder = tmp_path_factory.getbasetemp() / "examples"
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
