import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gazecurves as gc
from support.curves import dense
from support.processes import check_ctrl_c_stops, linux_only, peak_growth, posix_only
from support.results import check_result

MEASURES = [
    {},
    {"window_radius": 4},
    {"step_pattern": "symmetric2", "window_radius": 6},
    {"step_pattern": "symmetric2", "normalize": True},
    {"metric": "frechet"},
    {"metric": "l2"},
]


def check_against_matrix(curves, queries, k, **options):
    found = gc.nearest_neighbors(curves, queries, k=k, **options)
    matrix = gc.pairwise_distances(curves if queries is None else queries, curves, **options)
    if queries is None:
        np.fill_diagonal(matrix, np.inf)
    assert_array_equal(found.indices, matrix.argsort(kind="stable")[:, :k])
    assert_array_equal(found.distances, np.sort(matrix)[:, :k])


@given(st.integers(0, 2**32), st.sampled_from(MEASURES), st.integers(1, 3), st.integers(2, 90))
def test_neighbours_are_those_of_the_matrix_ties_included(seed, measure, width, count):
    rng = np.random.default_rng(seed)
    steps = rng.integers(-2, 3, (count + 5, 21, width)) * (rng.random((count + 5, 21, 1)) < 0.1)
    curves = 0.1 * (steps.cumsum(axis=1) + rng.integers(0, 4, (count + 5, 1, width)))
    curves[:, 1:5][rng.random((count + 5, 4)) < 0.3] = np.nan
    weights = rng.choice([0.3, 1, 1, 1], width)
    options = {"missing": "omit", "dimension_weights": weights, **measure}
    k = min(count - 1, rng.integers(1, 8))
    check_against_matrix(curves[:count], None, k, **options)
    check_against_matrix(curves[:count], curves[count - 1 :], k, **options)


@pytest.mark.parametrize("measure", [{"window_radius": 40}, {}, {"metric": "frechet"}])
def test_real_trials_on_several_threads(adults, measure):
    trials = adults[:200].crop(0, 1600)
    trials = trials[trials.sample_counts - trials.missing_counts > 20]
    check_against_matrix(trials, None, 5, missing="omit", n_jobs=3, **measure)


@pytest.mark.parametrize("metric", ["dtw", "l2"])
def test_an_empty_trial_has_no_neighbours_and_is_none(metric):
    curves = dense([[0, 0], [np.nan, np.nan], [1, 1]])
    with pytest.raises(ValueError, match="missing='omit'"):
        gc.nearest_neighbors(curves, metric=metric)
    with pytest.warns(gc.GazecurvesWarning) as caught:
        found = gc.nearest_neighbors(curves, k=2, metric=metric, missing="omit")
    assert "'c0', 'c2'" in str(caught[1].message)
    assert found.indices.tolist() == [[2, -1], [-1, -1], [0, -1]]
    assert found.to_frame().iloc[:, :3].to_numpy().tolist() == [["c0", 1, "c2"], ["c2", 1, "c0"]]
    check_result(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 2}, "each query has 1 curve"),
        ({"k": 0}, "at least 1"),
        ({"queries": []}, "queries has no curves"),
        ({"queries": [[[1, 2]]]}, "curves has 1 dimension and queries has 2"),
        ({"window_radius": 0}, "cannot connect"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        gc.nearest_neighbors([[1], [1, 2]], **arguments)


@linux_only
def test_no_matrix_is_held():
    setup = "curves = rng.normal(size=(3000, 3)); gc.nearest_neighbors([[1], [2]])"
    call = "for metric in ('dtw', 'l2'): gc.nearest_neighbors(curves, metric=metric, n_jobs=2)"
    assert peak_growth(setup, call) < 10e6


@posix_only
def test_ctrl_c_stops_the_search():
    setup = "long = rng.normal(size=(4, 300_000)); gc.nearest_neighbors([[1], [2]])"
    check_ctrl_c_stops(setup, "gc.nearest_neighbors(long)")
