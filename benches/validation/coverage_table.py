"""A table of the coverage study: simulations, sample sizes and the limits to stay within."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

# Whether the truth was covered: by default, or as (default, plug-in). None is a refusal.
Outcome = bool | tuple[bool | None, bool | None] | None
# One study of n participants, and the outcome of each thing that it estimates.
Simulation = Callable[[np.random.Generator, int], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Table:
    """Percentages, with a row for each simulation and outcome, and a column for each size.

    A default is bold where it is below `least`, or from 20 participants up above `most`, by more
    than two Monte Carlo standard errors. For a test, count the studies that do not reject.
    """

    title: str
    simulations: Mapping[str, Simulation]
    sizes: Sequence[int] = (10, 20, 40)
    studies: int = 1000
    least: float = 0.93
    most: float = 0.99

    def lines(self, studies: int | None = None, match: str = "") -> Iterator[str]:
        studies = studies or self.studies
        names = [name for name in self.simulations if match in f"{self.title} {name}"]
        if names:
            yield f"\n### {self.title}\n\n{studies:,} studies a cell.\n"
            yield f"| Data | Estimate | {' | '.join(f'n = {n}' for n in self.sizes)} |"
            yield "|---" * (2 + len(self.sizes)) + "|"
        for name in names:
            columns = {n: self.outcomes(name, n, studies) for n in self.sizes}
            for estimate in {key: None for column in columns.values() for key in column}:
                cells = (self._cell(column[estimate], n) for n, column in columns.items())
                yield f"| {name} | {estimate} | {' | '.join(cells)} |"

    def outcomes(self, name: str, n: int, studies: int) -> dict[str, list[Outcome]]:
        """One cell's studies. Its seed comes from its name, so it does not depend on the others."""
        rng = np.random.default_rng([n, zlib.crc32(f"{self.title} {name}".encode())])
        found = defaultdict(list)
        for _ in range(studies):
            for estimate, outcome in self.simulations[name](rng, n).items():
                found[estimate].append(outcome)
        return found

    def _cell(self, outcomes: list[Outcome], n: int) -> str:
        pairs = [item if isinstance(item, tuple) else (item, None) for item in outcomes]
        default, plug_in = ([pair[k] for pair in pairs if pair[k] is not None] for k in (0, 1))
        if not default:
            return "refused" if pairs else ""
        share = np.mean(default)
        low, high = (2 * np.sqrt(p * (1 - p) / len(default)) for p in (self.least, self.most))
        missed = share < self.least - low or (n >= 20 and share > self.most + high)
        text = f"**{100 * share:.1f}**" if missed else f"{100 * share:.1f}"
        if plug_in:
            text += f" ({100 * np.mean(plug_in):.0f})"
        if refused := len(pairs) - len(default):
            text += f", {refused} refused"
        return text


def covers(lower: np.ndarray, upper: np.ndarray, truth: np.ndarray | float) -> bool:
    """Whether the band holds the truth wherever it has limits."""
    return not ((lower > truth) | (upper < truth)).any()
