"""How often the permutation test rejects, with strong participant effects.

python benches/validation/permanova.py [studies]
"""

import sys

import numpy as np
import pandas as pd

import gazecurves as gc

N_PARTICIPANTS, N_SAMPLES, N_PERMUTATIONS = 12, 15, 199
BUMP = np.sin(np.linspace(0, np.pi, N_SAMPLES))[:, None]
# Whether the condition varies within participants, its levels, the SD of the participants' own
# responses to it, and its mean effect. Trials vary by 1, and participants by 3.
SCENARIOS = {
    "between, 2 levels": (False, 2, 0, 0),
    "between, 3 levels": (False, 3, 0, 0),
    "within, 2 levels": (True, 2, 0, 0),
    "within, 2 levels, own responses": (True, 2, 1, 0),
    "within, 3 levels, own responses": (True, 3, 1, 0),
    "within, 2 levels, own responses, a true effect": (True, 2, 1, 1.5),
}
WITHIN_ONLY = '`unit="curve"`'
TESTS = {
    "default": {"participant_column": "participant"},
    '`negative_axes="subtract"`': {
        "participant_column": "participant",
        "negative_axes": "subtract",
    },
    WITHIN_ONLY: {"participant_column": "participant", "unit": "curve"},
    "participants ignored": {"unit": "curve"},
}


def walks(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=(*shape, N_SAMPLES, 2)).cumsum(axis=-2) / np.sqrt(N_SAMPLES)


def study(
    rng: np.random.Generator, within: bool, n_levels: int, own: float, effect: float
) -> tuple[np.ndarray, pd.DataFrame]:
    """DTW distances of 2 to 6 trials for each participant and level."""
    cells = [
        (participant, level)
        for participant in range(N_PARTICIPANTS)
        for level in (range(n_levels) if within else [participant % n_levels])
    ]
    people, levels = np.repeat(cells, rng.integers(2, 7, len(cells)), axis=0).T
    curves = walks(rng, len(people)) + 3 * walks(rng, N_PARTICIPANTS)[people]
    curves += own * walks(rng, N_PARTICIPANTS, n_levels)[people, levels]
    curves += effect * levels[:, None, None] * BUMP
    table = pd.DataFrame({"participant": people, "level": levels})
    return gc.pairwise_distances(curves, n_jobs=1), table


def main(n_studies: int = 1000) -> None:
    print(f"| Design | {' | '.join(TESTS)} |\n|---|{'---|' * len(TESTS)}")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        rng = np.random.default_rng(seed)
        tests = {k: v for k, v in TESTS.items() if scenario[0] or k != WITHIN_ONLY}
        rejections = dict.fromkeys(tests, 0)
        for _ in range(n_studies):
            distances, table = study(rng, *scenario)
            for test, options in tests.items():
                found = gc.distance_permutation_test(
                    distances,
                    table,
                    condition="level",
                    n_permutations=N_PERMUTATIONS,
                    random_state=rng,
                    **options,
                )
                rejections[test] += found.p_value <= 0.05
        cells = (f"{rejections[t] / n_studies:.1%}" if t in tests else "refused" for t in TESTS)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
