import numpy as np
import pytest
from numpy.testing import assert_allclose

import gazecurves as gc
from support.curves import dense
from support.results import check_result, drawn

CURVES = gc.simulate_repeated_trials(n_participants=5, n_trials=4, n_time=9)[0][3:][::-1]


def constants(levels, people):
    values = np.outer(levels, [1, 1])
    return dense(values, metadata={"who": list(people)}, participant_column="who")


def test_the_levels_add_up_to_unbalanced_curves():
    fit = gc.fit_multilevel_fpca(CURVES, participant_components=4, trial_components=12)
    between = gc.reconstruct_fpca(fit.participant_fpca)[CURVES.participants()[0]]
    assert_allclose(fit.grand_mean + between + gc.reconstruct_fpca(fit.trial_fpca), CURVES.values)
    assert list(fit.participant_scores["participant"]) == ["P05", "P04", "P03", "P02", "P01"]


def test_the_variances_are_those_of_one_way_anova():
    fit = gc.fit_multilevel_fpca(constants([0, 2, 4, 6, 8], "aabbb"))
    # SSW = 10 on 3 degrees of freedom, SSB = 30 on 1, and the typical size is 2.4.
    assert fit.trial_variance == pytest.approx(10 / 3)
    assert fit.participant_variance == pytest.approx((30 - 10 / 3) / 2.4)
    assert fit.participant_share == pytest.approx(10 / 13)


@pytest.mark.parametrize("between", [0, 1])
def test_the_share_is_unbiased_with_two_trials_each(between):
    curves, _ = gc.simulate_repeated_trials(
        n_participants=1500,
        n_trials=2,
        n_time=5,
        participant_eigenvalues=[between],
        trial_eigenvalues=[0, 0.5, 0.5],
        noise_sd=0,
    )
    assert gc.fit_multilevel_fpca(curves).participant_share == pytest.approx(between / 2, abs=0.04)


def test_scaling_frees_the_share_of_each_dimensions_unit():
    first, second = (
        gc.fit_multilevel_fpca(curves, scaling="dimension_sd").participant_share
        for curves in (CURVES, CURVES.with_values(CURVES.values * (1, 1e6)))
    )
    assert first == pytest.approx(second)


@pytest.mark.parametrize(
    ("curves", "message"),
    [
        (constants([1, 2, 3], "abc"), "repeated trials"),
        (constants([1, 2, 3], "aaa"), "2 participants"),
        (constants([0.1, 0.1, 0.7, 0.7], "aabb"), "trials of a participant are identical"),
        (constants([0.1, 0.7, 0.7, 0.1], "aabb"), "means are identical"),
        (constants([1, 2, 3, np.nan], "aabb"), "missing samples"),
        (dense(np.eye(4)), "participant_column"),
    ],
)
def test_refusals(curves, message):
    with pytest.raises(ValueError, match=message):
        gc.fit_multilevel_fpca(curves)


def test_the_result_and_its_plot():
    fit = gc.fit_multilevel_fpca(CURVES, participant_components=1, trial_components=1)
    check_result(fit)
    table = fit.to_frame().merge(fit.participant_scores, on="participant")
    assert_allclose(table["participant_FPC1_x"], table["participant_FPC1_y"])
    assert_allclose(drawn(fit.plot()).lines[-1].get_ydata(), CURVES.dimension("x").mean(axis=0))
