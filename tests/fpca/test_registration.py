import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import PchipInterpolator

import gazecurves as gc
from support.curves import dense
from support.results import check_result

TIME = np.linspace(0, 1, 101)
PEAKS = np.array([0.3, 0.5, 0.8])
TENTS = dense(
    [np.interp(TIME, [0, peak, 1], [0, 1, 0]) for peak in PEAKS], TIME, metadata={"peak": PEAKS}
)


def test_curves_that_differ_only_in_phase_become_one():
    result = gc.register_to_landmarks(TENTS, PEAKS)
    assert_allclose(result.registered.values, TENTS.values[[1, 1, 1]], atol=1e-14)
    assert_allclose(gc.warping_displacement(result)[:, 50], PEAKS - 0.5)
    assert_allclose(gc.phase_summary(result)["max_absolute_displacement"], [0.2, 0, 0.3], atol=1e-9)
    check_result(result)


def test_pchip_is_scipys():
    result = gc.register_to_landmarks(TENTS, PEAKS + 0.013, interpolation="pchip")
    expected = PchipInterpolator(TIME, TENTS.values[2])(result.warping_functions[2])
    assert_allclose(result.registered.values[2], expected, atol=1e-14)


@pytest.mark.parametrize("landmarks", ["peak", ["peak"], TENTS.metadata["peak"][::-1]])
def test_landmarks_may_be_a_column(landmarks):
    assert_array_equal(gc.register_to_landmarks(TENTS, landmarks).observed_landmarks[:, 0], PEAKS)


def test_long_gaps_move_with_the_warp_and_stay_missing():
    signal = np.where((TIME > 0.1) & (TIME < 0.2), np.nan, TIME)
    curve, options = dense([signal], TIME, time_unit="s"), {"reference_landmarks": [0.5]}
    kept = gc.register_to_landmarks(curve, [0.25], **options).registered.values[0, :, 0]
    assert_array_equal(np.flatnonzero(np.isnan(kept)), range(21, 40))
    bridged = gc.register_to_landmarks(curve, [0.25], max_gap=None, **options)
    assert_allclose(bridged.registered.values[:, :, 0], bridged.warping_functions)


def test_a_long_step_of_the_grid_is_no_gap():
    time = np.array([0, 1, 2, 3, 10, 11])
    result = gc.register_to_landmarks(dense([time], time), [6], reference_landmarks=[2])
    assert_allclose(result.registered.values[:, :, 0], result.warping_functions)


@pytest.mark.parametrize(
    ("landmarks", "options", "message"),
    [
        ([0.3, 1, 0.5], {}, "1 curve: 'c1'"),
        (pd.Series([0.3, 0.4, None], dtype="Float64"), {}, "1 curve: 'c2'"),
        ([[0.1, 0.2], [0.4, 0.3], [0.1, 0.2]], {}, "increase strictly"),
        ([0.3, 0.5], {}, "each of 3 curves"),
        (PEAKS, {"reference_landmarks": [0.2, 0.4]}, "needs 1 time"),
    ],
)
def test_refusals(landmarks, options, message):
    with pytest.raises(ValueError, match=message):
        gc.register_to_landmarks(TENTS, landmarks, **options)
