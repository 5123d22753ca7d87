import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from scipy.stats import spearmanr

import gazecurves as gc
from support.curves import dense
from support.results import check_result

L2 = {"name": "l2", "method": "functional_l2"}
DTW = {"name": "banded", "method": "dtw", "window_radius": 2}
CURVES = dense(np.random.default_rng(0).normal(size=(9, 12, 2)))


def test_tables_follow_from_the_matrices():
    result = gc.trajectory_distance_sensitivity(CURVES, [L2, DTW], dimensions=["y"], neighbor_k=4)
    check_result(result)
    assert_array_equal(
        result.distance_matrices[1], gc.pairwise_distances(CURVES, dimensions="y", window_radius=2)
    )
    rho = spearmanr(*map(squareform, result.distance_matrices)).statistic
    assert_allclose(
        gc.trajectory_distance_comparison_frame(result)["spearman_rank_correlation"], rho
    )
    for row in gc.trajectory_distance_neighbor_frame(result).itertuples():
        a, b = set(row.neighbors_a), set(row.neighbors_b)
        assert row.jaccard == len(a & b) / len(a | b)
        assert row.curve_id not in a | b
    pairs = result.pairwise_distance_table
    assert sorted(pairs.query("specification == 'l2'")["distance_rank"]) == list(range(1, 37))


def test_ties_go_to_the_earlier_curve_and_are_flagged():
    curves = dense([[0, 0], [1, 1], [2, 2], [2, 2]])
    result = gc.trajectory_distance_sensitivity(curves, [L2, DTW], neighbor_k=1)
    assert result.neighbor_orders[0, :, 0].tolist() == [1, 0, 3, 2]
    assert result.neighbor_cutoff_ties[0].tolist() == [False, True, False, False]
    assert not gc.trajectory_distance_sensitivity(curves, [L2, DTW]).neighbor_cutoff_ties.any()


def test_empty_trials_are_left_out_and_listed():
    curves = dense([[0, 0], [np.nan, np.nan], [2, 2], [5, np.nan]])
    result = gc.trajectory_distance_sensitivity(curves, [L2, DTW], neighbor_k=1, missing="omit")
    assert result.curve_ids == ("c0", "c2", "c3")
    assert result.provenance["steps"][-1]["empty_curves"] == ["c1"]


@pytest.mark.parametrize(
    ("specifications", "message"),
    [
        ([L2], "at least 2"),
        ([L2, L2], "distinct"),
        ([L2, DTW | {"radius": 1}], "'radius'"),
        ([L2 | {"window_radius": 1}, DTW], "for DTW"),
        ([L2, {"name": "a", "method": "cosine"}], "method must be"),
    ],
)
def test_bad_specifications(specifications, message):
    with pytest.raises(ValueError, match=message):
        gc.trajectory_distance_sensitivity(CURVES, specifications)
