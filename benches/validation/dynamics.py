"""Known Lyapunov exponents, and how often the surrogate and shift tests reject.

python benches/validation/dynamics.py                 every table, as Markdown
python benches/validation/dynamics.py --studies 100   a quick look
"""

import argparse
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm, rankdata

import gazecurves as gc

Rng = np.random.Generator
# One simulated study, and its p-value or p-values.
Study = Callable[[Rng], float | list[float]]
SIDES = ("greater", "less", "two-sided")

# Samples, dimension, delay, Theiler window, radius, fit interval, and the known exponent.
SYSTEMS = {
    "logistic": (5000, 1, 1, 1, 0.001, (1, 5), np.log(2)),
    "henon": (5000, 2, 1, 5, 0.01, (2, 8), 0.42),
    "lorenz": (20_000, 5, 10, 100, 1.0, (100, 200), 0.91),
}
LENGTH = 512
HENON = gc.simulate_chaotic_system("henon", 100_000).values[0]
ONES = {"target_history": 1, "source_history": 1, "source_lag": 1}
SHIFTS = range(100, 2000, 100)


def exponents() -> Iterator[str]:
    yield "| System | Samples | Dimension, delay | Radius | Fit | Known | Rosenstein | Kantz |"
    yield "|---" * 8 + "|"
    for system, (length, size, delay, theiler, radius, (start, end), known) in SYSTEMS.items():
        orbit = gc.simulate_chaotic_system(system, length).select("x")
        states = gc.delay_embed_trajectory(orbit, embedding_dimension=size, delay=delay)
        spans = {"curve": 0, "theiler_window": theiler, "max_horizon": end}
        nearest = gc.estimate_largest_lyapunov_rosenstein(
            gc.local_divergence_curve(states, **spans), fit_start=start, fit_end=end
        )
        ball = gc.estimate_largest_lyapunov_kantz(
            gc.kantz_divergence_curve(states, radius=radius, **spans), fit_start=start, fit_end=end
        )
        yield (
            f"| {system} | {length:,} | {size}, {delay} | {radius:g} | {start} to {end} | "
            f"{known:.2f} | {nearest.exponent:.3f} | {ball.exponent:.3f} |"
        )


def linear(rng: Rng, *coefficients: float, width: int = 1) -> np.ndarray:
    """Autoregressive noise, whose channels correlate at 0.6."""
    shocks = rng.multivariate_normal(np.zeros(width), 0.6 + 0.4 * np.eye(width), LENGTH + 500)
    return lfilter([1], [1, *-np.array(coefficients)], shocks, axis=0)[500:]


def henon(rng: Rng, width: int = 1) -> np.ndarray:
    stretch = HENON[rng.integers(len(HENON) - LENGTH) :][:LENGTH, :width]
    return stretch + rng.normal(0, 0.05 * stretch.std(axis=0), stretch.shape)


def fixations(rng: Rng) -> np.ndarray:
    places = rng.uniform(-10, 10, LENGTH).repeat(rng.integers(10, 41, LENGTH))
    return rng.normal(places[:LENGTH, None], 0.25)


def as_curve(values: np.ndarray) -> gc.TrajectorySet:
    return gc.TrajectorySet(range(len(values)), values[None], ["a"], ("x", "y")[: values.shape[1]])


def normal_scores(values: np.ndarray) -> np.ndarray:
    return norm.ppf(rankdata(values, axis=0) / (len(values) + 1))


def nonlinearity(draw: Callable[[Rng], np.ndarray]) -> Study:
    def study(rng: Rng) -> list[float]:
        curves = as_curve(draw(rng))
        names = curves.dimension_names
        options = {
            "curve": 0,
            "statistic": "largest_lyapunov",
            "embedding_dimension": 2,
            "delay": 1,
            "theiler_window": 10,
            "max_horizon": 6,
            "fit_start": 2,
            "fit_end": 6,
            "n_surrogates": 19,
            "random_state": rng,
            "n_jobs": 1,
        }
        if len(names) == 1:
            test = gc.surrogate_nonlinearity_test(curves, dimension="x", **options)
        else:
            test = gc.multivariate_surrogate_nonlinearity_test(
                curves, dimensions=names, reference_dimension="x", **options
            )
        return [replace(test, alternative=side).p_value for side in SIDES]

    return study


def looks(rng: Rng) -> np.ndarray:
    """2,000 samples of 3 states, each held for about 10."""
    return rng.integers(0, 3, 2000).repeat(rng.geometric(0.1, 2000))[:2000].astype(float)


def blinks(rng: Rng) -> np.ndarray:
    """NaN in about a tenth of 2,000 samples, in runs of 20; otherwise 0."""
    return np.where(rng.random(100) < 0.1, np.nan, 0).repeat(20)


def follower(rng: Rng, leader: np.ndarray, lag: int, share: float) -> np.ndarray:
    return np.where(rng.random(len(leader)) < share, np.roll(leader, lag), looks(rng))


def shifted(source: np.ndarray, target: np.ndarray) -> float:
    test = gc.transfer_entropy_circular_shift_test
    return test(source, target, shifts=SHIFTS, missing="omit", **ONES).upper_tail_p_value


def driven(rng: Rng, *, conditional: bool) -> float:
    stimulus = looks(rng)
    pair = follower(rng, stimulus, 1, 0.7), follower(rng, stimulus, 2, 0.7)
    if not conditional:
        return shifted(*pair)
    return gc.conditional_transfer_entropy_circular_shift_test(
        *pair, stimulus, shifts=SHIFTS, condition_history=1, condition_lag=2, **ONES
    ).upper_tail_p_value


SIGNALS = {
    "AR(2) noise": lambda rng: linear(rng, 0.9, -0.5),
    "AR(2) noise, through exp(x / 2)": lambda rng: np.exp(linear(rng, 0.9, -0.5) / 2),
    "The same, as normal scores": lambda rng: normal_scores(np.exp(linear(rng, 0.9, -0.5) / 2)),
    "AR(2) noise in two channels": lambda rng: linear(rng, 0.9, -0.5, width=2),
    "Smooth AR(2) noise, with roots at 0.9": lambda rng: linear(rng, 1.8, -0.81),
    "The same, after `match_ends`": lambda rng: gc.match_ends(
        as_curve(linear(rng, 1.8, -0.81)), curve=0
    ).values[0],
    "Hénon with 5% noise": henon,
    "Hénon with 5% noise, two channels": lambda rng: henon(rng, 2),
    "Random fixations joined by jumps": fixations,
}
SHIFT_STUDIES: dict[str, Study] = {
    "Independent": lambda rng: shifted(looks(rng), looks(rng)),
    "Independent, each with its own gaps": lambda rng: shifted(
        looks(rng) + blinks(rng), looks(rng) + blinks(rng)
    ),
    "Independent, with the same gaps": lambda rng: shifted(
        *np.array([looks(rng), looks(rng)]) + blinks(rng)
    ),
    "Both follow a stimulus, which is the condition": lambda rng: driven(rng, conditional=True),
    "Both follow a stimulus; no condition": lambda rng: driven(rng, conditional=False),
    "The target copies 10% of the source": lambda rng: shifted(
        leader := looks(rng), follower(rng, leader, 1, 0.1)
    ),
}


def rejections(columns: list[str], studies: Mapping[str, Study], count: int) -> Iterator[str]:
    yield f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|"
    for name, study in studies.items():
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        p_values = np.reshape([study(rng) for _ in range(count)], (count, -1))
        shares = (f"{share:.1%}" for share in (p_values <= 0.05).mean(axis=0))
        yield f"| {name} | {' | '.join(shares)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=400, help="in each cell")
    count = parser.parse_args().studies
    warnings.filterwarnings("ignore", ".*match_ends", gc.GazecurvesWarning)
    signals = {name: nonlinearity(draw) for name, draw in SIGNALS.items()}
    for lines in (
        exponents(),
        rejections(["Series", "Rejected"], SHIFT_STUDIES, count),
        rejections(["Signal", *SIDES], signals, count),
    ):
        for line in lines:
            print(line, flush=True)


if __name__ == "__main__":
    main()
