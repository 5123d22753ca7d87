import dtw
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gazecurves as gc
from support import distance_twins as twins
from support.processes import linux_only, peak_growth
from support.results import check_result

DTW = gc.dynamic_time_warping_distance
FRECHET = gc.discrete_frechet_distance


@st.composite
def pairs(draw):
    """Two curves, weights and a radius. Half are on a coarse lattice, where paths tie."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    width, lengths = draw(st.integers(1, 4)), rng.integers(1, 45, 2)
    a, b = (rng.normal(size=(length, width)) for length in lengths)
    if draw(st.booleans()):
        a, b = a.round(), b.round()
    weights = rng.uniform(0.1, 3, width) if draw(st.booleans()) else np.ones(width)
    radius = draw(st.none() | st.integers(0, 30).map(lambda extra: np.ptp(lengths) + extra))
    return a, b, weights, radius


@given(pairs(), st.sampled_from(["symmetric1", "symmetric2"]))
def test_dtw_equals_its_twin(pair, pattern):
    a, b, weights, radius = pair
    options = {"dimension_weights": weights, "window_radius": radius, "step_pattern": pattern}
    distance, path = twins.elastic(a, b, pattern, weights, radius)
    audit = DTW(a, b, **options, return_path=True)
    assert DTW(a, b, **options) == DTW(b, a, **options) == audit.distance == distance
    assert_array_equal(audit.path, path)
    assert_allclose(audit.weighted_local_costs.sum(), distance)


@given(pairs())
def test_frechet_equals_its_twin(pair):
    a, b, weights, _ = pair
    distance, path = twins.elastic(a, b, "frechet", weights)
    audit = FRECHET(a, b, dimension_weights=weights, return_coupling=True)
    assert FRECHET(a, b, dimension_weights=weights) == audit.distance == distance
    assert audit.local_distances.max() == distance
    assert_array_equal(audit.coupling, path)


@given(pairs(), st.sampled_from(["symmetric1", "symmetric2"]))
def test_dtw_equals_dtw_python(pair, pattern):
    a, b, _, radius = pair
    band = (
        {}
        if radius is None
        else {"window_type": "sakoechiba", "window_args": {"window_size": radius}}
    )
    theirs = dtw.dtw(a, b, step_pattern=pattern, distance_only=True, **band).distance
    first_cell_again = np.linalg.norm(a[0] - b[0]) * (pattern == "symmetric2")
    assert_allclose(
        DTW(a, b, step_pattern=pattern, window_radius=radius), theirs + first_cell_again
    )


@pytest.mark.parametrize("radius", [None, 130, 1200])
def test_a_pair_longer_than_a_strip_equals_dtw_python(radius):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2430, 2)).cumsum(axis=0), rng.normal(size=(2301, 2)).cumsum(axis=0)
    band = (
        {}
        if radius is None
        else {"window_type": "sakoechiba", "window_args": {"window_size": radius}}
    )
    theirs = dtw.dtw(a, b, step_pattern="symmetric1", distance_only=True, **band).distance
    assert_allclose([DTW(a, b, window_radius=radius), DTW(b, a, window_radius=radius)], theirs)


@pytest.mark.parametrize(("radius", "expected"), [(0, 10), (1, 10), (2, 0), (10**30, 0)])
def test_a_narrow_band(radius, expected):
    a, b = [0, 0, 0, 5, 0], [0, 5, 0, 0, 0]
    assert DTW(a, b, window_radius=radius) == expected
    assert (
        gc.pairwise_distances([a, b] * 3, window_radius=radius)[0, 1::2].tolist() == [expected] * 3
    )


@pytest.mark.parametrize("order", [1, -1])
def test_both_orders_and_both_routes_agree(order):
    a, b = [[0, 3, 1], [1, 0, 0, 3, 2]][::order]
    assert DTW(a, b, window_radius=2) == DTW(a, b, window_radius=2, return_path=True).distance == 2
    options = {"window_radius": 2, "step_pattern": "symmetric2"}
    assert (DTW(a, b, **options), DTW(a, b, **options, normalize=True)) == (4, 0.5)
    audit = DTW(a, b, **options, normalize=True, return_path=True)
    assert (audit.distance, audit.raw_distance, audit.normalization_denominator) == (0.5, 4, 8)


@pytest.mark.parametrize("distance", [DTW, FRECHET])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        ([np.nan, np.nan], "missing samples .*'b'"),
        ([], "b has no points"),
        ([1, np.inf], "infinite"),
        ([[1, 2]], "dimension"),
    ],
)
def test_unusable_curves(distance, other, message):
    with pytest.raises(ValueError, match=message):
        distance([1, 2], other)


def test_frechet_of_long_curves():
    a = np.column_stack([np.arange(5000), np.zeros(5000)])
    b = a + np.array([3, 4])
    assert FRECHET(a, b) == FRECHET(a, b, return_coupling=True).distance == 5


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window_radius": 1}, ValueError, "'b' and 'a', which have 4 and 2 .* Widen it to 2"),
        ({"window_radius": -1}, ValueError, "at least 0"),
        ({"window_radius": 2.5}, TypeError, "integer"),
        ({"normalize": True}, ValueError, "symmetric2"),
        ({"step_pattern": "asymmetric"}, ValueError, "step_pattern"),
        ({"dimension_weights": [0]}, ValueError, "not all 0"),
        ({"dimension_weights": [1, 1]}, ValueError, "one weight for each"),
        ({"missing": "drop"}, ValueError, "'omit'"),
    ],
)
@pytest.mark.parametrize("return_path", [False, True])
def test_bad_options(options, error, message, return_path):
    with pytest.raises(error, match=message):
        DTW([1, 2], [1, 2, 3, 4], **options, return_path=return_path)


def test_a_path_with_gaps_points_at_the_original_samples():
    audit = DTW([0, np.nan, 5], [np.nan, 0, 5], missing="omit", return_path=True)
    assert audit.path.tolist() == [[0, 1], [2, 2]]
    assert (audit.n_points_a, audit.provenance["steps"][-1]["omitted_samples"]) == (2, [1, 1])
    with pytest.raises(ValueError, match="a has no observed sample"):
        DTW([np.nan], [1], missing="omit", return_path=True)


def test_alignments_are_results(study):
    check_result(DTW(study[0], study[1], missing="omit", return_path=True))
    check_result(FRECHET([[0, 1], [2, 3]], [[1, 1]], return_coupling=True))
    with pytest.raises(ValueError, match="must be one curve"):
        DTW(study, study[0])


def test_a_path_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="4 TB"):
        DTW(np.zeros(2_000_000), np.zeros(2_000_000), return_path=True)


@linux_only
def test_a_distance_needs_linear_memory():
    setup = "a, b = rng.normal(size=(2, 20_000)); gc.dynamic_time_warping_distance([1], [1])"
    assert peak_growth(setup, "gc.dynamic_time_warping_distance(a, b)") < 10e6
