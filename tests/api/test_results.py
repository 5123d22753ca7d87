"""What every result promises, tried on the results of the docstrings' examples."""

import inspect

import pytest

import gazecurves as gc
from support.equality import assert_same
from support.examples import FUNCTIONS, RESULTS, call_with, example_call, example_instances
from support.results import check_result

TAKING_RESULTS = [
    name
    for name in FUNCTIONS
    if not name.startswith("plot_")
    and any(
        isinstance(parameter.annotation, type) and issubclass(parameter.annotation, gc.Result)
        for parameter in inspect.signature(getattr(gc, name)).parameters.values()
        if parameter.default is parameter.empty
    )
]


def reloaded(value):
    gc.save(value, "reloaded.gaze")
    return gc.load("reloaded.gaze")


@pytest.mark.parametrize("name", RESULTS)
def test_result_is_whole_and_usable_after_save_and_load(name):
    result = example_instances()[name]
    loaded = reloaded(result)
    assert_same(loaded, result)
    assert loaded.report() == result.report()
    check_result(loaded)


@pytest.mark.parametrize("name", TAKING_RESULTS)
def test_function_gives_the_same_for_results_that_were_saved(name):
    call = example_call(name)
    saved = {key: value for key, value in call.arguments.items() if isinstance(value, gc.Result)}
    assert saved
    assert_same(call_with(name, call.arguments | reloaded(saved)), call.result)


def test_one_report_holds_every_kind_of_result(tmp_path):
    gc.write_report([example_instances()[name] for name in RESULTS], tmp_path / "all.html")
    assert (tmp_path / "all.html").read_text(encoding="utf-8").count("<img") == len(RESULTS)
