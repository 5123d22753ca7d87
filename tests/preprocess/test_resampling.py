import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import PchipInterpolator

import gazecurves as gc
from support.curves import dense, ragged

NAN = np.nan


def resampled(time, signal, unit="ms", **options):
    return gc.resample(ragged([time], [signal], time_unit=unit), **options).values[0, :, 0]


def test_it_never_extrapolates():
    assert_array_equal(
        resampled([0, 10, 20], [NAN, 1, 3], grid=[-5, 5, 10, 15, 20, 25]), [NAN, NAN, 1, 2, 3, NAN]
    )


@pytest.mark.parametrize(
    ("unit", "factor"), [("ms", 1), ("s", 1e-3), ("Seconds", 1e-3), ("us", 1e3)]
)
@pytest.mark.parametrize(("gap", "bridged"), [(75, True), (76, False)])
def test_auto_bridges_75_ms_in_any_unit(unit, factor, gap, bridged):
    time = np.array([0, 10, 20, 20 + gap, 30 + gap]) * factor
    found = resampled(time, np.ones(5), unit, grid=np.array([20, 50, 20 + gap]) * factor)
    assert_array_equal(found, [1, 1 if bridged else NAN, 1])


@pytest.mark.parametrize(("unit", "step"), [("unknown", 1), ("ms", 200)])
def test_auto_bridges_ordinary_steps_and_no_lost_sample(unit, step):
    found = resampled(np.arange(5) * step, [0, 2, NAN, 6, 8], unit, grid=np.array([0.5, 2]) * step)
    assert_array_equal(found, [1, NAN])


@pytest.mark.parametrize(("max_gap", "middle"), [(None, 2), (2000, 2), (1999, NAN)])
def test_an_explicit_max_gap(max_gap, middle):
    assert_array_equal(resampled([0, 1000, 2000], [0, NAN, 4], max_gap=max_gap), [0, middle, 4])


def test_a_sample_beside_a_gap_survives_rounding_of_the_grid():
    found = resampled([0, 0.1, 0.2, 0.3, 0.4], [1, 2, 3, 4, NAN], "s", rate=10)
    assert_array_equal(found, [1, 2, 3, 4, NAN])


def test_pchip_is_fitted_to_all_observed_samples():
    time, signal, grid = np.array([0, 10, 25, 30, 50]), np.array([0, 1, 7, 8, 8.5]), np.arange(51)
    assert_allclose(
        resampled(time, signal, grid=grid, method="pchip"), PchipInterpolator(time, signal)(grid)
    )


def test_dimensions_are_interpolated_apart_and_empty_trials_stay():
    curves = dense(
        [[[0, 5], [NAN, 0], [2, 5]], [[NAN, NAN]] * 3],
        metadata={"p": [1, 2]},
        participant_column="p",
    )
    found = gc.resample(curves, max_gap=2, method="pchip")
    assert_array_equal(found.values, [[[0, 5], [1, 0], [2, 5]], [[NAN, NAN]] * 3])
    assert found.participant_column == "p"
    pd.testing.assert_frame_equal(found.metadata, curves.metadata)


def test_a_rate_covers_every_curve_and_passes_through_zero():
    curves = ragged([[-13, 2], [4, 21]], [[0, 0], [1, 1]], time_unit="ms")
    assert gc.resample(curves, rate=100).time.tolist() == [-10, 0, 10, 20]


@pytest.mark.parametrize(
    ("unit", "options", "error", "message"),
    [
        ("unknown", {"rate": 10}, ValueError, "give a grid"),
        ("ms", {"rate": 10, "grid": [0, 1]}, ValueError, "not both"),
        ("ms", {"rate": 0}, ValueError, "positive"),
        ("ms", {"rate": 0.1}, ValueError, "fewer than 2"),
        ("ms", {"grid": [0.1, 0.2]}, ValueError, "time unit"),
        ("ms", {"max_gap": "long"}, ValueError, "max_gap"),
        ("ms", {"method": "cubic"}, ValueError, "pchip"),
        ("s", {"rate": 1e12}, MemoryError, "Lower the rate"),
    ],
)
def test_refusals(unit, options, error, message):
    with pytest.raises(error, match=message):
        resampled([100, 200], [1, 2], unit, **options)


def test_trials_on_the_recordings_clock_are_refused():
    with pytest.raises(ValueError, match="each trial's onset"):
        gc.resample(ragged([[0, 1], [900, 901]], [[0, 0], [1, 1]]))
