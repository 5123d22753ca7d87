"""The model of one of our fits, fitted again by statsmodels or by R's nlme."""

import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.regression.mixed_linear_model import MixedLM

import gazecurves as gc

Fit = gc.FunctionalMixedEffectsResult


class PeerFit(NamedTuple):
    """The log-likelihood is NaN if the peer failed."""

    log_likelihood: float
    cpu_seconds: float


def long_table(fit: Fit) -> pd.DataFrame:
    """A row for each sample, with the fixed (x), participant (z) and trial (w) designs."""
    n, m = fit.observed_functions.shape
    designs = {
        "x": np.kron(fit.scalar_design_matrix, fit.fixed_basis),
        "z": fit.random_effect_design_matrix,
    }
    if fit.trial_random_effect:
        designs["w"] = np.tile(fit.trial_random_basis, (n, 1))
    columns = {
        "y": fit.observed_functions.ravel(),
        "participant": fit.curve_participants.repeat(m),
        "trial": np.arange(n).repeat(m),
        "step": np.tile(np.arange(m), n),
        "time": np.tile(fit.time, n),
    }
    blocks = (pd.DataFrame(design).add_prefix(name) for name, design in designs.items())
    return pd.concat([pd.DataFrame(columns), *blocks], axis=1).dropna()


def statsmodels_log_likelihood(fit: Fit) -> float:
    table = long_table(fit)
    x, z = (table.filter(regex=f"^{name}").to_numpy() for name in "xz")
    model = MixedLM(table["y"].to_numpy(), x, table["participant"].to_numpy(), z)
    with warnings.catch_warnings(action="ignore"):
        try:
            found = model.fit(reml=fit.reml, method="bfgs").llf
        except np.linalg.LinAlgError:
            return np.nan
    return found if np.isfinite(found) else np.nan


def nlme(fits: list[Fit]) -> list[PeerFit]:
    """One R process fits them all."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for at, fit in enumerate(fits):
            path = Path(folder) / f"{at}.csv"
            long_table(fit).to_csv(path, index=False)
            arguments += [path, "REML" if fit.reml else "ML", fit.residual_correlation]
        command = ["Rscript", Path(__file__).with_name("mixed_nlme.R"), *arguments]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [PeerFit(*map(float, line.split())) for line in lines.splitlines()]
