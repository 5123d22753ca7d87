import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gazecurves as gc
from support.curves import dense, ragged

DIRECTED = [gc.heading_function, gc.signed_curvature_function, gc.turning_rate_function]


def by_gradient(time, path):
    """Speed, heading, curvature and turning rate."""
    velocity = np.gradient(path, time, axis=0, edge_order=2)
    (vx, vy), (ax, ay) = velocity.T, np.gradient(velocity, time, axis=0, edge_order=2).T
    speed, cross = np.hypot(vx, vy), vx * ay - vy * ax
    return speed, np.arctan2(vy, vx), cross / speed**3, cross / speed**2


@given(st.integers(0, 2**32), st.lists(st.integers(3, 12), min_size=1, max_size=4))
def test_they_equal_numpys_gradient_on_uneven_stamps(seed, lengths):
    rng = np.random.default_rng(seed)
    times = [rng.uniform(0.1, 1, length).cumsum() for length in lengths]
    curves = ragged(times, [rng.normal(size=(length, 2)) for length in lengths])
    expected = np.hstack([by_gradient(*curve) for curve in zip(times, curves.values, strict=True)])
    for measure, values in zip([gc.speed_function, *DIRECTED], expected, strict=True):
        assert_allclose(np.concatenate(measure(curves).values)[:, 0], values, rtol=1e-7)


@pytest.mark.parametrize("turn", [1, -1])
def test_a_circle(turn):
    time = np.linspace(0, 1, 400)
    circle = dense([5 * np.column_stack([np.cos(3 * time), turn * np.sin(3 * time)])], time)
    assert_allclose(gc.speed_function(circle).values, 15, rtol=1e-4)
    assert_allclose(gc.signed_curvature_function(circle).values, turn / 5, rtol=1e-4)
    assert_allclose(gc.turning_rate_function(circle).values, turn * 3, rtol=1e-4)
    assert_allclose(gc.trajectory_tortuosity(circle)["tortuosity"], 1.5 / np.sin(1.5), rtol=1e-4)


@pytest.mark.parametrize("measure", DIRECTED)
def test_still_gaze_has_no_direction(measure):
    still = dense(np.full((1, 9, 2), 512.3), np.arange(9) ** 1.1 / 60)
    assert np.isnan(measure(still).values).all()
    with pytest.raises(ValueError, match="undefined.*'c0'"):
        measure(still, undefined_policy="raise")


def test_the_turning_point_of_a_step_there_and_back_is_still():
    jitter = dense([[[0, 0], [0, 0], [1, 2], [0, 0], [0, 0]]], 7 + np.arange(5) / 60)
    assert gc.speed_function(jitter).values[0, 2, 0] == 0


def test_min_speed_is_inclusive():
    line = dense([[[0, 0], [3, 4], [6, 8]]])
    assert np.isnan(gc.heading_function(line, min_speed=5).values).all()
    assert not np.isnan(gc.heading_function(line, min_speed=4.9).values).any()


def test_no_derivative_crosses_a_gap():
    time, path = np.arange(13.0), np.random.default_rng(0).normal(size=(13, 2))
    path[4], path[7, 0] = np.nan, np.nan
    with pytest.raises(ValueError, match="missing='omit'"):
        gc.speed_function(dense([path]))
    expected = np.full((4, 13), np.nan)
    for run in (slice(0, 4), slice(8, 13)):
        expected[:, run] = by_gradient(time[run], path[run])
    for measure, values in zip([gc.speed_function, *DIRECTED], expected, strict=True):
        assert_allclose(measure(dense([path]), missing="omit").values[0, :, 0], values)


def test_a_blink_without_rows_is_the_same_gap():
    path, kept = np.random.default_rng(0).normal(size=(14, 2)), np.r_[0:5, 9:14]
    path[5:9] = np.nan
    with_rows, without = (
        gc.turning_rate_function(curves, missing="omit").values[0]
        for curves in (dense([path]), ragged([kept], [path[kept]]))
    )
    assert_array_equal(without, with_rows[kept])


def test_the_result_is_a_set_with_the_same_labels(study):
    speed = gc.speed_function(study, dimensions="x", missing="omit")
    assert (type(speed), speed.dimension_names) == (type(study), ("speed",))
    assert (speed.coordinate_system, speed.participant_column) == ("unknown", "participant")
    assert np.nanmin(np.concatenate(speed.values)) >= 0


def test_tortuosity_of_closed_gappy_and_empty_paths():
    gap = [np.nan, np.nan]
    curves = dense([[[0, 0], [3, 0], gap, [3, 4]], [[0, 0], [1, 0], [1, 1], [0, 0]], [gap] * 4])
    table = gc.trajectory_tortuosity(curves, missing="omit")
    assert_allclose(table["tortuosity"], [1.4, np.nan, np.nan])
    assert_array_equal(table[["undefined", "n_missing"]], [[0, 1], [1, 0], [1, 4]])
    assert gc.trajectory_tortuosity(curves[0], min_displacement=5, missing="omit")["undefined"][0]
    with pytest.raises(ValueError, match="undefined.*'c1'"):
        gc.trajectory_tortuosity(curves[1], undefined_policy="raise")


def test_refusals():
    with pytest.raises(ValueError, match="needs 3 samples"):
        gc.speed_function(dense(np.ones((1, 2, 2))))
    with pytest.raises(ValueError, match="2 axes"):
        gc.heading_function(dense(np.ones((1, 3, 3))), dimensions=["x", "y", "z"])
