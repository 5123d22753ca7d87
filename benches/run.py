"""Measure gazecurves beside its peers, in one run, and print the ratios as Markdown.

pip install ".[bench]"
python benches/run.py             every family in benches/speed
python benches/run.py distance    one family
"""

import argparse
import importlib
import os
from pathlib import Path

FAMILIES = sorted(path.stem for path in Path(__file__).with_name("speed").glob("*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", help=f"any of: {', '.join(FAMILIES)}")
    families = parser.parse_args().families or FAMILIES
    if unknown := set(families) - set(FAMILIES):
        parser.error(f"unknown family: {', '.join(unknown)}")
    # Peers get one core too. They read these when first imported.
    for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"

    for family in families:
        print(
            f"\n## {family}\n\n| Work | Measured | Target | Met | Detail |\n|---|---|---|---|---|"
        )
        for row in importlib.import_module(f"speed.{family}").rows():
            print(row, flush=True)


if __name__ == "__main__":
    main()
