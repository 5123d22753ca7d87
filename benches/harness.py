"""Timing, and the rows that a family's ``rows()`` yields."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Work = Callable[[], object]


@dataclass(frozen=True)
class Row:
    work: str
    measured: float
    target: float | None
    unit: str
    detail: str = ""
    at_most: bool = False

    def __str__(self) -> str:
        measured = f"{self.measured:.3g}" if self.measured < 100 else f"{self.measured:,.0f}"
        verdict = "|"
        if self.target is not None:
            met = self.measured <= self.target if self.at_most else self.measured >= self.target
            verdict = f"{'≤' if self.at_most else '≥'} {self.target:g} | {'yes' if met else 'NO'}"
        return f"| {self.work} | {measured}{self.unit} | {verdict} | {self.detail} |"


def race(
    contenders: Mapping[str, Work], *, rounds: int = 5, wall: bool = False
) -> dict[str, float]:
    """Each contender's best time in seconds, after a warm-up.

    They take turns, so that a busy spell hits all of them. The clock is this process's CPU time;
    work on several threads or in another process needs `wall`.
    """
    clock = time.perf_counter if wall else time.process_time
    best = dict.fromkeys(contenders, float("inf"))
    for work in contenders.values():
        work()
    for _ in range(rounds):
        for name, work in contenders.items():
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best


def against_peers(
    work: str, ours: Work, peers: Mapping[str, Work], target: float, *, rounds: int = 5
) -> Row:
    """Our speed over that of the fastest peer."""
    times = race({"gazecurves": ours, **peers}, rounds=rounds)
    peer = min(peers, key=times.__getitem__)
    return Row(work, times[peer] / times["gazecurves"], target, f"x {peer}", milliseconds(times))


def two_threads(
    work: str, run: Callable[[int], object], target: float | None, *, rounds: int = 9
) -> Row:
    """The speed of ``run(2)`` over that of ``run(1)``."""
    times = race({"one": lambda: run(1), "two": lambda: run(2)}, rounds=rounds, wall=True)
    return Row(work, times["one"] / times["two"], target, "x one thread", milliseconds(times))


def milliseconds(times: Mapping[str, float]) -> str:
    return "; ".join(f"{name} {1000 * seconds:,.1f} ms" for name, seconds in times.items())


def in_new_python(code: str) -> str:
    """Run `code` in a new interpreter, and return what it prints."""
    return subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout
