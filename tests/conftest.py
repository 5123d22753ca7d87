from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

import gazecurves as gc

SHARED = Path(__file__).parents[2] / "shared"

plt.switch_backend("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and frozen numbers, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("needs the folder ../shared")
    return SHARED


@pytest.fixture(scope="session")
def adults(shared):
    """1,216 trials of looking while listening (MacDonald et al. 2017)."""
    return gc.read_table(
        shared / "data/studies/speedacc_adults_demo.csv.gz",
        curve=["participant", "trial"],
        time="time_ms",
        time_unit="ms",
        dimensions=["x", "y"],
        coordinate_system="pixels",
        participant="participant",
    )


@pytest.fixture(scope="session")
def study():
    """32 simulated trials with their own stamps, some with a blink."""
    return gc.simulate_visual_world(n_participants=4, n_trials=8)


@pytest.fixture(scope="session")
def short_decimals():
    """Such trials in numbers that every version of pandas reads back from text to the last bit."""
    study = gc.simulate_visual_world(n_participants=4, n_trials=8)
    time, values = ([part.round(4) for part in parts] for parts in (study.time, study.values))
    return gc.IrregularTrajectorySet(time, values, **study.labels())
