"""Mixed models and GEE against eyetrajectoriespy and R's nlme. Needs Rscript with nlme."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType

import eyetrajectoriespy as reference
import numpy as np

import gazecurves as gc
from harness import Row, Work, milliseconds, race, two_threads
from validation.mixed_peers import nlme
from validation.trial_studies import Layout

RICH = {
    "trial_column": "trial",
    "trial_random_effect": "functional_intercept",
    # The reference refuses its default of 3 with cubic splines.
    "spline_degree": 2,
    "random_basis_size": 3,
    "residual_correlation": "ar1",
}
MIXED, GEE = (
    "fit_functional_mixed_effects_regression",
    "fit_generalized_function_on_scalar_regression",
)
STANDARD = 24, 8, 50


def rows() -> Iterator[Row]:
    plain = partial(fitter, name=MIXED, fixed_basis_size=6)
    yield against_one_run(
        "Mixed, 24 x 8 x 50, iid", plain(gc, STANDARD), plain(reference, STANDARD), 15
    )
    small = 14, 4, 12
    yield against_one_run(
        "Mixed, 14 x 4 x 12, trial curves and AR(1)",
        plain(gc, small, **RICH),
        plain(reference, small, **RICH),
        300,
    )
    first_fit = plain(gc, STANDARD, **RICH)
    yield against_nlme(first_fit)
    yield from full_refit(first_fit)
    yield case_bootstrap()
    yield from growth("Mixed, trial curves and AR(1)", partial(plain, gc, **RICH))
    yield from growth("The same, 20% missing", partial(plain, gc, gaps=0.2, missing="omit", **RICH))
    yield from growth("GEE", partial(fitter, gc, name=GEE, family="binomial"))


def fitter(
    library: ModuleType, size: tuple[int, int, int], name: str, gaps: float = 0, **options: object
) -> Work:
    """A call that fits a study of so many participants, trials and samples."""
    layout = Layout(*size[1:], rho=0.5, missing=gaps)
    noise, trials = layout.draw(np.random.default_rng(0), size[0])
    values = noise + np.outer(trials["condition"], np.sin(np.pi * layout.time))
    values = np.heaviside(values, 0) if name == GEE else values
    ids = tuple(map(str, trials.index))
    curves = library.TrajectorySet(layout.time, values[:, :, None], ids, ("y",), trials)
    arguments = curves, trials.assign(curve_id=ids), ("condition",)
    options |= {"participant_column": "participant", "dimension": "y"}
    return partial(getattr(library, name), *arguments, **options)


def against_one_run(work: str, ours: Work, theirs: Work, target: float) -> Row:
    """The reference takes seconds, so it runs once."""
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        found = theirs()
    times = {"reference": time.process_time() - start} | race({"gazecurves": ours}, rounds=15)
    detail = milliseconds(times)
    if hasattr(found, "log_likelihood"):
        detail += f"; our log-likelihood {ours().log_likelihood - found.log_likelihood:+.3f}"
    return Row(work, times["reference"] / times["gazecurves"], target, "x the reference", detail)


def against_nlme(ours: Work) -> Row:
    fit = ours()
    (peer,) = nlme([fit])
    times = {"nlme": peer.cpu_seconds} | race({"gazecurves": ours}, rounds=15)
    gain = fit.log_likelihood - peer.log_likelihood
    detail = f"{milliseconds(times)}; our log-likelihood {gain:+.3f}"
    work = "Mixed, 24 x 8 x 50, trial curves and AR(1)"
    return Row(work, times["nlme"] / times["gazecurves"], 100, "x nlme", detail)


def full_refit(first_fit: Work) -> Iterator[Row]:
    refits = partial(gc.bootstrap_functional_mixed_effects_full_refit, first_fit(), progress=False)
    times = race({"1,000 refits": partial(refits, n_jobs=1)}, rounds=2)
    times |= race({"first fit": first_fit}, rounds=15)
    share = times["1,000 refits"] / 1000 / times["first fit"]
    work = "Full refit of that model"
    yield Row(f"{work}, each", share, 0.5, "x a first fit", milliseconds(times), at_most=True)
    yield two_threads(f"{work}, two threads", lambda n: refits(n_jobs=n), 1.8, rounds=3)


def case_bootstrap() -> Row:
    options = {"name": GEE, "family": "binomial", "basis_size": 5}
    ours = partial(
        gc.bootstrap_generalized_function_on_scalar_coefficients,
        fitter(gc, STANDARD, **options, calibration="plug_in")(),
        n_bootstrap=100,
        n_jobs=1,
    )
    theirs = partial(
        reference.bootstrap_generalized_function_on_scalar_coefficients,
        fitter(reference, STANDARD, **options)(),
        n_bootstrap=100,
    )
    return against_one_run("GEE case bootstrap, 24 x 8 x 50, 100 replicates", ours, theirs, 50)


def growth(work: str, sized: Callable[[tuple[int, int, int]], Work]) -> Iterator[Row]:
    sizes = {"base": STANDARD, "trials": (24, 80, 50), "samples": (24, 8, 500)}
    times = race({name: sized(size) for name, size in sizes.items()}, rounds=3)
    for more in ("trials", "samples"):
        detail = milliseconds({name: times[name] for name in ("base", more)})
        ratio = times[more] / times["base"]
        yield Row(f"{work}, 10 x the {more}", ratio, 12, "x the time", detail, at_most=True)
