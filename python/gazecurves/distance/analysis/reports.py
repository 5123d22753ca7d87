"""Methods paragraphs for the analyses of distances."""

from typing import TYPE_CHECKING

import numpy as np

from ...core.messages import counted
from ..reports import describe_distance, left_out, omitted

if TYPE_CHECKING:
    from .barycenter import DTWBarycenterResult
    from .clusters import TrajectoryClusterResult
    from .neighbors import NearestNeighborsResult
    from .permanova import DistancePermutationResult
    from .scaling import DistanceEmbeddingResult

PERMUTED = {
    ("within", "participant"): "each participant's level centroids, within participants",
    ("within", "curve"): "single curves, within participants",
    ("between", "participant"): "whole participants",
    ("independent", "curve"): "the curves, taken as independent",
}
NEGATIVE_AXES = {
    "add": " Negative eigenvalues of the units' inner products were replaced by their sizes.",
    "subtract": "",
}


def neighbors_report(result: "NearestNeighborsResult") -> str:
    step, nearest = result.provenance.last_step, result.distances[result.indices[:, 0] >= 0, 0]
    return (
        f"For each of {counted(len(result.query_ids), 'curve')} we found the exact "
        f"{counted(result.k, 'nearest neighbour')} among {counted(len(result.curve_ids), 'curve')}"
        f", by {describe_distance(step['parameters'])}.{omitted(step['omitted_samples'])}"
        + (
            f" The median distance to the nearest was {np.median(nearest):.4g}."
            if len(nearest)
            else ""
        )
    )


def clusters_report(result: "TrajectoryClusterResult") -> str:
    step = result.provenance.last_step
    if result.method == "kmedoids":
        starts = counted(step["parameters"]["n_starts"], "random start")
        method = f"k-medoids (FasterPAM, Schubert and Rousseeuw 2021; the best of {starts})"
    else:
        method = f"hierarchical clustering with {result.method} linkage"
    return (
        f"We divided {result.sizes.sum():,} curves into {result.n_clusters:,} clusters by {method}."
        f"{left_out(step['empty_curves'])} The smallest had {counted(result.sizes.min(), 'curve')} "
        f"and the largest {result.sizes.max():,}. The mean silhouette (Rousseeuw 1987) was "
        f"{result.mean_silhouette:.2f}."
    )


def embedding_report(result: "DistanceEmbeddingResult") -> str:
    empty = result.provenance.last_step["empty_curves"]
    n_curves, n_axes = result.coordinates.shape
    share = result.explained_ratio.sum()
    return (
        f"We placed {n_curves - len(empty):,} curves in {counted(n_axes, 'dimension')} by "
        f"classical scaling of their distances (Gower 1966).{left_out(empty)} The stress was "
        f"{result.stress:.2f}, and the axes' eigenvalues summed to {share:.0%} of the trace."
        + (" Others were negative, as the distances are not Euclidean." if share > 1.005 else "")
    )


def barycenter_report(result: "DTWBarycenterResult") -> str:
    step = result.provenance.last_step
    n_curves = len(result.curves) - len(step["empty_curves"])
    return (
        f"We averaged {counted(n_curves, 'curve')} into a path of "
        f"{counted(len(result.values), 'sample')} under {describe_distance(step['parameters'])}, "
        "by barycenter averaging (Petitjean et al. 2011) with geometric medians in place of means."
        f"{omitted(step['omitted_samples'])}{left_out(step['empty_curves'])} The summed distance "
        f"went from {result.costs[0]:.4g} to {result.cost:.4g} in "
        f"{counted(result.n_iterations, 'iteration')}, and "
        + ("had settled." if result.converged else "was still falling.")
    )


def permutation_report(result: "DistancePermutationResult") -> str:
    step, people = result.provenance.last_step, result.n_participants
    whose = "" if people is None else f" of {counted(people, 'participant')}"
    single = step["left_out_participants"]
    return (
        f"We compared the {len(result.levels):,} levels of {result.condition} in "
        f"{result.n_curves:,} curves{whose} "
        f"by PERMANOVA (Anderson 2001), with {counted(result.n_permutations, 'permutation')} of "
        f"{PERMUTED[result.design, result.unit]}.{left_out(step['empty_curves'])}"
        + NEGATIVE_AXES[step["parameters"]["negative_axes"]]
        + (f" We left out {counted(len(single), 'participant')} with one level." if single else "")
        + f" Pseudo-F({result.df_condition}, {result.df_residual}) was {result.pseudo_f:.4g}, "
        f"R² = {result.r_squared:.3f}, p = {result.p_value:.2g}."
    )
