"""Whether mixed models converge, and reach the likelihood of statsmodels and of R's nlme.

python benches/validation/optimum_mixed.py [studies]

Needs Rscript with nlme (Debian's r-cran-nlme). Half of the true variances are 0.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from mixed_peers import nlme, statsmodels_log_likelihood
from trial_studies import Layout

import gazecurves as gc

TRIAL_CURVES = {"trial_random_effect": "functional_intercept", "trial_random_basis_size": 2}
FOR_STATSMODELS = {
    "participant curves": {},
    "random slope": {"random_slope_predictor": "condition"},
}
FOR_NLME = {
    "trial curves": TRIAL_CURVES,
    "AR(1)": {"residual_correlation": "ar1"},
    "exponential": {"residual_correlation": "exponential"},
    "trial curves, AR(1)": {**TRIAL_CURVES, "residual_correlation": "ar1"},
    "trial curves, exponential": {**TRIAL_CURVES, "residual_correlation": "exponential"},
    "slope, trial curves, AR(1)": {
        **TRIAL_CURVES,
        "residual_correlation": "ar1",
        "random_slope_predictor": "condition",
    },
}
TOLERANCE = 1e-3


def fitted(seed: int, options: dict) -> gc.FunctionalMixedEffectsResult:
    rng = np.random.default_rng(seed)
    spreads = {part: rng.choice([0, 0, 0.5, 2]) for part in ("participant", "slope", "trial")}
    layout = Layout((2, 5), int(rng.integers(7, 12)), **spreads, rho=rng.choice([0, 0.4, 0.8]))
    layout = replace(layout, missing=rng.choice([0, 0.15]))
    degree = 1 if "random_slope_predictor" in options else 2
    return gc.fit_functional_mixed_effects_regression(
        layout.curves(*layout.draw(rng, int(rng.integers(8, 14)))),
        predictors=["condition"],
        fixed_basis_size=4,
        random_basis_size=degree + 1,
        spline_degree=degree,
        trial_column="trial",
        reml=bool(rng.integers(2)),
        missing="omit",
        **options,
    )


def main(studies: int = 200) -> None:
    structures = FOR_STATSMODELS | FOR_NLME
    print("| Structure | Peer | Studies | At a boundary | Peer failed ", end="")
    print("| Peer lower by 0.001 | Our largest shortfall |\n" + "|---" * 7 + "|")
    shortfalls = []
    for first, (name, options) in enumerate(structures.items()):
        fits = [fitted(seed, options) for seed in range(first, studies, len(structures))]
        if name in FOR_NLME:
            peer, theirs = "nlme", [found.log_likelihood for found in nlme(fits)]
        else:
            peer, theirs = "MixedLM", [statsmodels_log_likelihood(fit) for fit in fits]
        gaps = pd.Series(theirs) - [fit.log_likelihood for fit in fits]
        shortfalls.append(max(0, gaps.max()))
        print(
            f"| {name} | {peer} | {len(fits)} | {sum(fit.boundary_fit for fit in fits)} | "
            f"{gaps.isna().sum()} | {(gaps < -TOLERANCE).sum()} | {shortfalls[-1]:.1g} |",
            flush=True,
        )
    sys.exit(int(max(shortfalls) > TOLERANCE))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
