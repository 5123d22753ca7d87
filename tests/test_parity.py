import subprocess
import sys

import pytest

BUILT = [
    "distance",
    "dense",
]


@pytest.mark.parametrize("cases", BUILT)
def test_numbers_equal_the_references(shared, cases):
    command = [sys.executable, "-B", shared / "parity/run.py", cases]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
