"""Finding a recording's trials, by its messages or in a table of events."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import listing
from ..core.tables import label
from ..io.cells import NumberReader
from ..io.recording import Recording

Pattern = str | re.Pattern[str]
RESERVED = ("participant", "trial", "onset")
_TRIAL_VAR = re.compile(r"!V\s+TRIAL_VAR\s+(\S+)\s*(.*)")
_TRIAL_LABELS = re.compile(r"TRIAL_VAR_LABELS\s+(.*)")
_TRIAL_DATA = re.compile(r"!V\s+TRIAL_VAR_DATA\s+(.*)")


@dataclass
class Trial:
    """Times are the recording's. `stop` is the stop marker's, and `limit` where the next begins."""

    number: int
    start: float
    zero: float
    stop: float | None
    limit: float
    labels: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Lapse:
    """A marker that is not as the others are: the trial, if it has a number, and when."""

    trial: int | None
    time: float | None
    reason: str


def compiled(pattern: object, name: str) -> re.Pattern[str]:
    if not isinstance(pattern, str | re.Pattern):
        raise TypeError(
            f"{name} must be a pattern of messages; got {type(pattern).__name__}. A table of "
            "trials goes in events=."
        )
    try:
        found = re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"{name} is no regular expression ({error}); put a backslash before a literal ( or ["
        ) from None
    if taken := {"participant", "onset"} & set(found.groupindex):
        raise ValueError(f"{name} cannot have a group named {listing(taken)}; choose another name")
    return found


def trials_by_messages(
    recording: Recording, patterns: Mapping[str, re.Pattern[str]]
) -> tuple[list[Trial], list[Lapse]]:
    """A trial for each ``start`` message, with the first ``stop`` and ``align`` before the next."""
    texts, times = recording.messages["text"].tolist(), recording.messages["time"].tolist()
    times.append(np.inf)
    hits = {role: _hits(pattern, texts) for role, pattern in patterns.items()}
    for role, found in hits.items():
        if not found:
            common = recording.commonest_messages(8)["example"]
            raise ValueError(
                f"no message of {recording.name!r} matches {role} {patterns[role].pattern!r}. Its "
                f"commonest messages are like {listing(common, limit=8)}."
            )
    starts = list(hits["start"])
    others = {role: list(found) for role, found in hits.items() if role != "start"}
    sections, unmarked = _eyelink_sections(texts, starts)
    lapses = [Lapse(None, times[at], f"the trial of {texts[at]!r} has no start") for at in unmarked]
    trials, used = [], set(starts)
    columns = next((m[1].split() for m in map(_TRIAL_LABELS.match, texts) if m), [])
    for number, (at, following) in enumerate(
        zip(starts, [*starts[1:], len(texts)], strict=True), 1
    ):
        section = sections[number - 1] or range(at, following)
        end = min(following, section.stop)
        # A marker at the same instant as the start may have been written just before it.
        lowest = {"align": bisect_left(times, times[at]), "stop": at + 1}
        marks = {"start": at}
        for role, rows in others.items():
            # The next start can be this trial's stop.
            highest = end + (role == "stop" and end == following)
            mark = rows[min(bisect_left(rows, lowest[role]), len(rows) - 1)]
            marks |= {role: mark} if lowest[role] <= mark < highest else {}
        used.update(marks.values())
        if lacking := [role for role in others if role not in marks]:
            lapses.append(Lapse(number, times[at], f"no {' or '.join(lacking)} message"))
            continue
        labels = _variables([texts[row] for row in section], columns)
        for role, mark in marks.items():
            labels |= hits[role][mark].groupdict(default="")
        stop = times[marks["stop"]] if "stop" in marks else None
        zero = times[marks.get("align", at)]
        trials.append(Trial(number, times[at], zero, stop, times[end], labels))
    for role, rows in others.items():
        reason = f"a further {role} message, with no start of its own"
        lapses += [Lapse(None, times[at], reason) for at in rows if at not in used]
    return trials, lapses


def trials_by_table(
    table: pd.DataFrame, columns: Mapping[str, str]
) -> tuple[list[Trial], list[Lapse]]:
    """A trial for each row. The columns that hold no marker are its labels."""
    reader = NumberReader(lambda row: f"row {table.index[row]} of events")
    numbers = reader.read({name: table[name] for name in columns.values()})
    times = {role: numbers[name] for role, name in columns.items()}
    starts = np.append(np.sort(times["start"][np.isfinite(times["start"])]), np.inf)
    rest = table.drop(columns=[*columns.values(), "participant"], errors="ignore")
    rest = rest.rename(columns={"onset": "event_onset"})
    trials, lapses = [], []
    for row in range(len(table)):
        marks = {role: float(column[row]) for role, column in times.items()}
        start = marks["start"]
        if lacking := [role for role, time in marks.items() if not np.isfinite(time)]:
            known = start if np.isfinite(start) else None
            lapses.append(Lapse(row + 1, known, f"no {' or '.join(lacking)} time"))
        elif marks.get("stop", np.inf) <= start:
            raise ValueError(f"row {table.index[row]} of events stops before it starts")
        else:
            labels = {str(name): label(rest[name].iloc[row]) for name in rest}
            limit = starts[np.searchsorted(starts, start, "right")]
            zero = marks.get("align", start)
            trials.append(Trial(row + 1, start, zero, marks.get("stop"), limit, labels))
    return trials, lapses


def _hits(pattern: re.Pattern[str], texts: list[str]) -> dict[int, re.Match[str]]:
    """A trial's variables may repeat a marker's name, and are markers only if asked for."""
    wanted = "TRIAL_VAR" in pattern.pattern
    matches = ((at, pattern.search(text)) for at, text in enumerate(texts))
    return {at: m for at, m in matches if m and (wanted or "TRIAL_VAR" not in texts[at])}


def _eyelink_sections(texts: list[str], starts: list[int]) -> tuple[list[range | None], list[int]]:
    """For each start, the messages from its TRIALID to the next; and the TRIALIDs without one."""
    ids = [at for at, text in enumerate(texts) if text.startswith("TRIALID")]
    if not ids:
        return [None] * len(starts), []
    results = [at for at, text in enumerate(texts) if text.startswith("TRIAL_RESULT")]
    # Two results with no TRIALID between them are two trials, whose variables must not mix.
    ids += [
        earlier + 1
        for earlier, later in pairwise(results)
        if later > earlier + 1 and bisect_left(ids, earlier) == bisect_left(ids, later)
    ]
    ids.sort()
    always_ahead = len(starts) == len(ids) and all(map(int.__lt__, starts, ids))
    bounds, owners = [*ids, len(texts)], []
    for at in starts:
        own = bisect_right(ids, at) - 1
        # A start that follows a trial's result is ahead of its own TRIALID.
        is_over = own < 0 or bisect_left(results, at) > bisect_left(results, ids[own])
        owners.append(min(own + (always_ahead or is_over), len(ids) - 1))
    sections = [range(bounds[own], bounds[own + 1]) for own in owners]
    return [*sections], [ids[own] for own in sorted(set(range(len(ids))) - set(owners))]


def _variables(texts: list[str], columns: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        if match := _TRIAL_VAR.match(text):
            found[match[1]] = match[2]
        elif match := _TRIAL_DATA.match(text):
            found |= zip(columns, match[1].split(), strict=False)
    return {f"var_{name}" if name in RESERVED else name: text for name, text in found.items()}
