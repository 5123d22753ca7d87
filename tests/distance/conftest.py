import pytest

from gazecurves.distance.jobs.layout import Layout


@pytest.fixture
def small_tiles(monkeypatch):
    """Tiles of 4 x 4 pairs, so that a small job has many."""
    monkeypatch.setattr(Layout, "tile_side", lambda *_: 4)
