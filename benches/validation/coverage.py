"""How often bands cover the truth, and tests reject it, in simulated studies.

python benches/validation/coverage.py                 every table, as Markdown
python benches/validation/coverage.py bands           those of coverage_bands.py
python benches/validation/coverage.py --studies 100   a quick look
python benches/validation/coverage.py --match skewed  the rows whose names contain this

Each sibling ``coverage_<name>.py`` has a function ``tables()`` that yields `coverage_table.Table`.
"""

import argparse
import importlib
import os
import time
from pathlib import Path

NAMES = sorted(
    path.stem.removeprefix("coverage_") for path in Path(__file__).parent.glob("coverage_*.py")
)
NAMES.remove("table")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--studies", type=int, help="in each cell; by default the table's own")
    parser.add_argument("--match", default="")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"unknown study: {', '.join(unknown)}")
    # The matrices are small, so threads would only wait for each other.
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"

    for name in options.names or NAMES:
        for table in importlib.import_module(f"coverage_{name}").tables():
            for line in table.lines(options.studies, options.match):
                print(line, flush=True)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
