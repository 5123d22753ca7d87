"""Methods paragraphs for distances."""

from collections.abc import Mapping, Sized
from typing import Any

from ..core.messages import counted
from .pairs import Alignment, DiscreteFrechetResult, DynamicTimeWarpingResult
from .sensitivity import TrajectoryDistanceSensitivityResult


def describe_distance(parameters: Mapping[str, Any]) -> str:
    """A distance in words, from the parameters that its provenance holds."""
    weights = parameters["dimension_weights"]
    weighted = "" if weights is None else f", dimension weights {', '.join(map(str, weights))}"
    if parameters["metric"] == "l2":
        return f"the L2 distance (trapezoid rule{weighted})"
    if parameters["metric"] == "frechet":
        return f"the discrete Fréchet distance (Eiter and Mannila 1994{weighted})"
    radius = parameters["window_radius"]
    band = "no band" if radius is None else f"a band of {counted(radius, 'sample')}"
    scale = ", divided by the summed lengths" if parameters["normalize"] else ""
    return (
        f"dynamic time warping (Sakoe and Chiba 1978; Euclidean local cost{weighted}, "
        f"{parameters['step_pattern']} steps, {band}{scale})"
    )


def dtw_report(result: DynamicTimeWarpingResult) -> str:
    return (
        f"{_comparison(result)} The distance was {result.distance:.4g}, along a path of "
        f"{counted(result.path_length, 'step')}. Warping ignores the time stamps, so it can hide "
        "differences in latency."
    )


def frechet_report(result: DiscreteFrechetResult) -> str:
    i, j = result.path[result.local_distances.argmax()]
    return (
        f"{_comparison(result)} The distance was {result.distance:.4g}, reached between samples "
        f"{i} and {j}. It reflects this one widest gap, and ignores the time stamps."
    )


def sensitivity_report(result: TrajectoryDistanceSensitivityResult) -> str:
    step, table = result.provenance.last_step, result.comparison_table
    specifications = step["parameters"]["specifications"].values()
    rho, jaccard = table["spearman_rank_correlation"], table["mean_top_k_neighbor_jaccard"]
    return (
        f"We compared {result.n_specifications} distances among {result.n_curves:,} curves in "
        f"{', '.join(result.dimensions)}: {'; '.join(map(describe_distance, specifications))}."
        + omitted(step["omitted_samples"])
        + left_out(step["empty_curves"])
        + f" Spearman correlations between the distances were at least {rho.min():.2f}, and the "
        f"mean Jaccard overlap of each curve's {counted(result.neighbor_k, 'nearest neighbour')} "
        f"was at least {jaccard.min():.2f}."
        + (" Some neighbours were tied." if result.neighbor_cutoff_ties.any() else "")
        + " Pairs share curves, so these figures describe and do not test."
    )


def _comparison(result: Alignment) -> str:
    step = result.provenance.last_step
    return (
        f"We compared two curves of {result.n_points_a:,} and {result.n_points_b:,} samples by "
        f"{describe_distance(step['parameters'])}.{omitted(sum(step['omitted_samples']))}"
    )


def omitted(n_samples: int) -> str:
    return f" We omitted {counted(n_samples, 'missing sample')}." if n_samples else ""


def left_out(empty: Sized) -> str:
    return f" We left out {counted(len(empty), 'curve')} without any sample." if empty else ""
