"""Methods paragraphs for functional principal components."""

from ..core.messages import counted
from .dense import FPCAResult


def fpca_report(result: FPCAResult) -> str:
    parameters = result.provenance.last_step["parameters"]
    unit = "" if result.time_unit == "unknown" else f" {result.time_unit}"
    scaled = (
        "Each dimension was divided by the root of its integrated variance."
        if parameters["scaling"] == "dimension_sd"
        else "The curves were centred and not scaled."
    )
    wanted = parameters["n_components"]
    rule = f", the fewest to pass {100 * wanted:g}% of the variance" if wanted < 1 else ""
    shares = result.explained_variance_ratio
    leading = ", ".join(f"{share:.1%}" for share in shares[:3]) + (", ..." * (len(shares) > 3))
    dropped = sum(
        len(step["dropped"])
        for step in result.provenance["steps"]
        if isinstance(step, dict) and step.get("operation") == "complete"
    )
    return (
        (f"We left out {counted(dropped, 'curve')} with missing samples. " if dropped else "")
        + "We applied functional principal component analysis (Ramsay and Silverman 2005) to "
        f"{len(result.curve_ids):,} curves in {', '.join(result.dimension_names)}, at "
        f"{len(result.time):,} time points from {result.time[0]:g} to {result.time[-1]:g}{unit}, "
        f"integrating by the trapezoid rule. {scaled} We kept "
        f"{counted(result.n_components, 'component')}{rule}, explaining {shares.sum():.1%}"
        + (f" ({leading})." if len(shares) > 1 else ".")
    )
