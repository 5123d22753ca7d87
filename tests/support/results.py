import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes


def check_result(result):
    """What every result promises, also after a trip through pickle."""
    for found in (result, pickle.loads(pickle.dumps(result))):
        for field in dataclasses.fields(found):
            value = getattr(found, field.name)
            assert not (isinstance(value, np.ndarray) and value.flags.writeable), field.name
        with pytest.raises(dataclasses.FrozenInstanceError):
            found.provenance = {}
        assert len(repr(found)) < 200
        assert found.report().endswith(".")
        assert "<table" in found._repr_html_()
    pd.testing.assert_frame_equal(found.to_frame(), result.to_frame())
    assert json.loads(json.dumps(result.provenance, allow_nan=False)) == result.provenance
    assert {"operation", "parameters", "seed", "version"} <= set(result.provenance["steps"][-1])
    drawn(result.plot())


def drawn(ax):
    """`ax`, once its figure has rendered."""
    assert isinstance(ax, Axes)
    ax.figure.canvas.draw()
    return ax
