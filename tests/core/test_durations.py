import numpy as np
import pytest

from gazecurves.core.durations import Sampling, open_gaps

COUNT = np.arange(300)


@pytest.mark.parametrize(
    "time",
    [
        np.rint(COUNT * 1000 / 60),
        np.rint(COUNT * 1000 / 300),
        np.round(COUNT / 400, 3),
        1.7e9 + np.round(COUNT / 300, 3),
        (5000 + COUNT / 1000).astype(np.float32).astype(float),
        1.685e18 + COUNT * 5e6,
    ],
    ids=["60 Hz in ms", "300 Hz in ms", "400 Hz in s", "epoch s", "float32", "epoch ns"],
)
def test_rounded_stamps_are_regular_and_a_dropped_sample_is_not(time):
    assert Sampling.of(time, "ms").is_regular
    assert not Sampling.of(np.delete(time, [7, 8]), "ms").is_regular


@pytest.mark.parametrize("step", [1, 0.001, 10, 2])
def test_a_step_of_one_tick_does_not_hide_a_dropped_sample(step):
    time = np.delete(COUNT * float(step), 7)
    assert not Sampling.of(time, "ms").is_regular
    assert Sampling.of(time, "ms", omit=True).step == pytest.approx(step)


def test_short_steps_are_never_regular():
    with pytest.raises(ValueError, match="a lag needs evenly spaced.*resample"):
        Sampling.of(np.array([0, 1, 1.5, 2.5, 3.5]), "s", omit=True).require_regular("a lag")


@pytest.mark.parametrize(
    ("duration", "units", "rounded", "floored"),
    [(3, "samples", 3, 3), (0.3, "s", 3, 3), (270, "ms", 3, 2), (250, "Milliseconds", 3, 2)],
)
def test_durations_become_samples(duration, units, rounded, floored):
    for sampling in (Sampling(0.1, "s"), Sampling(100, "ms")):
        assert sampling.samples(duration, units, "lag") == rounded
        assert sampling.samples(duration, units, "lag", floor=True) == floored


@pytest.mark.parametrize(
    ("sampling", "duration", "units", "message"),
    [
        (Sampling(1, "unknown"), 1, "s", "time unit is 'unknown'"),
        (Sampling(1, "s"), 1, "frames", "must be 'samples'"),
        (Sampling(np.nan, "s"), 1, "s", "evenly spaced"),
        (Sampling(1, "s"), 20, "ms", "at least 1 sample; got 20 ms, at a step of 1 s"),
        (Sampling(1e-9, "s"), 1e300, "s", "longer than any"),
    ],
)
def test_durations_that_cannot_be_counted(sampling, duration, units, message):
    with pytest.raises(ValueError, match=message):
        sampling.samples(duration, units, "lag", least=1)


def test_a_long_gap_in_rounded_stamps_gets_all_its_samples_back():
    time, kept = np.rint(COUNT * 1000 / 60), (COUNT < 100) | (COUNT >= 200)
    stamps, values = open_gaps(time[kept], COUNT[kept, None].astype(float))
    np.testing.assert_array_equal(values[:, 0], np.where(kept, COUNT, np.nan))
    np.testing.assert_array_equal(stamps[kept], time[kept])


def test_an_absurd_gap_is_refused():
    with pytest.raises(MemoryError, match="gap of 1e\\+15 after time 2"):
        open_gaps(np.array([0, 1, 2, 1e15]), np.zeros((4, 1)))
