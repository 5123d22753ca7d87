import dataclasses

import numpy as np
import pandas as pd
from scipy import sparse


def assert_same(found, expected):
    """Equal in type and value, all the way down. A NumPy scalar may come back as Python's."""
    expected = expected.item() if isinstance(expected, np.generic) else expected
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_same(list(found.values()), list(expected.values()))
        return
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(found, expected, check_exact=True)
    elif sparse.issparse(expected):
        assert_same(found.toarray(), expected.toarray())
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
