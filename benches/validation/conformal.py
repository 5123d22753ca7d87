"""How often conformal review flags an ordinary curve at a level of 5%, as a Markdown table.

python benches/validation/conformal.py
"""

import numpy as np

import gazecurves as gc

STUDIES = 1000
TRAINING, TARGETS = 30, 100
CALIBRATIONS = (19, 99)
DESIGNS = {
    "normal": {},
    "heavy tails and warps": {"score_distribution": "student_t", "phase_sd": 0.1},
}
MEASURES = ("reconstruction_rmse", "score_mahalanobis")


def false_alarms(design: dict, calibration: int, seed: int) -> list[float]:
    stop = TRAINING + calibration
    curves, _ = gc.simulate_dense_curves(n_curves=stop + TARGETS, random_state=seed, **design)
    parts = curves[:TRAINING], curves[TRAINING:stop], curves[stop:]
    reviews = (gc.split_conformal_fpca_anomaly(*parts, nonconformity=name) for name in MEASURES)
    return [100 * review.review_flags.mean() for review in reviews]


def main() -> None:
    print(f"| Curves | Calibration curves | {' | '.join(f'`{name}`' for name in MEASURES)} |")
    print("|---|---|---|---|")
    for name, design in DESIGNS.items():
        for calibration in CALIBRATIONS:
            rates = np.array([false_alarms(design, calibration, seed) for seed in range(STUDIES)])
            cells = (f"{r.mean():.1f}% ± {r.std(ddof=1) / np.sqrt(STUDIES):.1f}" for r in rates.T)
            print(f"| {name} | {calibration} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
