import pytest

import gazecurves as gc
from support.examples import CLASSES, FUNCTIONS, WITH_EXAMPLES, example_call, run_example


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_has_an_example_that_calls_it(name):
    assert example_call(name).name == name


@pytest.mark.parametrize("name", CLASSES)
def test_class_has_a_docstring_of_its_own(name):
    # A dataclass with none gets its signature as one.
    assert not (getattr(gc, name).__doc__ or name + "(").startswith(name + "(")
    if name in WITH_EXAMPLES:
        run_example(name)
