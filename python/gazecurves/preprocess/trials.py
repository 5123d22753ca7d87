"""From recordings to trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ..core import checks
from ..core.arrays import Floats
from ..core.memory import require_memory
from ..core.messages import counted, listing, warn
from ..core.provenance import Provenance
from ..core.sets import IrregularTrajectorySet, require_same_units
from ..core.tables import label, pandas_table
from ..io.cells import NumberReader
from ..io.columns import column_names
from ..io.recording import Recording
from .markers import Lapse, Pattern, Trial, compiled, trials_by_messages, trials_by_table
from .signals import interval, signals_of

Recordings = Recording | Mapping[Any, Recording]
Window = tuple[float, float]
Finder = Callable[[str, Recording], tuple[list[Trial], list[Lapse]]]
# Times are rounded to nanoseconds, so that trials at one rate get equal stamps.
HALF_TICK = 5e-10
# A window this long, in which this many trials would fit, was meant in milliseconds.
LONG_WINDOW_SECONDS = 60
MOST_OVERLAP = 10


def cut_trials(
    recordings: Recordings,
    *,
    start: Pattern,
    stop: Pattern | None = None,
    window: Window | None = None,
    align: Pattern | None = None,
    events: Any = None,
    dimensions: str | Sequence[str] = ("x", "y"),
) -> IrregularTrajectorySet:
    """Cut recordings into trials, with time in seconds from each trial's start or `align` marker.

    A trial that lacks a marker is left out, and one without samples is kept as NaN. Both are named
    in a warning and in the provenance.

    Parameters
    ----------
    recordings
        One, or a mapping from participant to recording.
    start, stop, align
        Regular expressions, sought anywhere in a message. Each `start` opens a trial, which takes
        the first `stop` and `align` before the next. Without `stop`, a trial runs to the next one.
        Named groups become metadata; one named ``trial`` replaces the running number.
    window
        The seconds to keep around time 0, such as ``(-0.2, 1.5)``, both included. It may reach back
        before `start`, but does not pass `stop`.
    events
        A table with a row for each trial, in place of messages. `start`, `stop` and `align` then
        name its columns of seconds on the recording's clock, and the others become metadata. With
        several recordings it needs a ``participant`` column.
    dimensions
        The columns of the samples to keep, such as ``["x", "y", "pupil"]``.

    Returns
    -------
    IrregularTrajectorySet
        With the metadata ``participant``, ``trial`` (from 1), ``onset`` (time 0 on the recording's
        clock), and EyeLink's ``TRIAL_VAR`` values. A variable with one of those three names gets
        the prefix ``var_``.

    Examples
    --------
    >>> samples = pd.DataFrame({"time": np.arange(0, 4000, 10), "x": 1.0, "y": 2.0})
    >>> messages = pd.DataFrame({"time": [500, 2500], "text": ["show cat", "show dog"]})
    >>> recording = gc.Recording.from_frame(samples, messages, time_unit="ms")
    >>> trials = gc.cut_trials({"P01": recording}, start=r"show (?P<item>\\w+)", window=(-0.1, 1))
    >>> trials.column("item").to_dict()
    {'P01/1': 'cat', 'P01/2': 'dog'}
    """
    named = by_participant(recordings)
    span = None if window is None else interval(window, "window")
    names = checks.names(dimensions, "dimensions")
    markers = {"start": start} | {
        k: v for k, v in (("stop", stop), ("align", align)) if v is not None
    }
    find = _finder(markers, events, [label(key) for key in named])

    rows: list[dict[str, Any]] = []
    times, values, lapses, empty, facts = [], [], [], [], {}
    for key in named:
        # One at a time, since a mapping may read each only when asked.
        who, recording = label(key), checks.instance(named[key], f"recording {key!r}", Recording)
        signals = signals_of(recording)
        columns = [signals.columns[name] for name in signals.chosen(names)]
        trials, found = find(who, recording)
        lapses += [{"participant": who, **asdict(lapse)} for lapse in found]
        facts[who] = _facts(recording)
        for other in facts.values():
            require_same_units(f"{who}'s coordinate system", facts[who]["system"], other["system"])
        spans = [_rows(signals.time, trial, span) for trial in trials]
        _check_size(who, recording, spans, span, len(names))
        for trial, kept in zip(trials, spans, strict=True):
            time: Floats = (signals.time[kept] - trial.zero).round(9) + 0.0
            samples = np.column_stack([column[kept] for column in columns])
            if len(time) < 2:
                empty.append(len(rows))
                time = (span[0] if span else 0) + np.arange(2) / recording.sampling_rate
                samples = np.full((2, len(names)), np.nan)
            times.append(time)
            values.append(samples)
            rows.append(
                {"participant": who, "trial": str(trial.number), "onset": trial.zero} | trial.labels
            )

    if len(empty) == len(rows):
        cause = _described(lapses) or "Check the markers, and that times are in seconds."
        raise ValueError(f"no trial has both its markers and samples. {cause}")
    ids = _ids(rows)
    if lapses:
        warn(f"{counted(len(lapses), 'marker')} made no trial. {_described(lapses)}")
    if empty:
        warn(
            f"{counted(len(empty), 'trial')} had fewer than 2 samples, and got NaN instead: "
            f"{listing(ids[at] for at in empty)}"
        )
    parameters = {role: getattr(marker, "pattern", marker) for role, marker in markers.items()}
    systems = {found["system"] for found in facts.values()}
    return IrregularTrajectorySet(
        times,
        values,
        ids,
        names,
        _metadata(rows),
        systems.pop() if len(systems) == 1 else "unknown",
        "s",
        _history(facts).then(
            "cut_trials",
            parameters | {"window": span, "events": events is not None, "dimensions": names},
            skipped=lapses,
            empty=[ids[at] for at in empty],
            **_common(list(facts.values())),
        ),
        participant_column="participant",
        curve_columns=("participant", "trial"),
    )


def by_participant(recordings: Recordings) -> Mapping[Any, Recording]:
    if isinstance(recordings, Recording):
        return {recordings.name: recordings}
    if not isinstance(recordings, Mapping):
        raise TypeError(
            "recordings must be a Recording, or a mapping from participant to Recording; got "
            f"{type(recordings).__name__}. read_recording() reads one."
        )
    checks.names(list(map(label, recordings)), "the participants")
    return recordings


def _finder(markers: Mapping[str, Any], events: Any, participants: list[str]) -> Finder:
    if events is None:
        patterns = {role: compiled(marker, role) for role, marker in markers.items()}
        return lambda _, recording: trials_by_messages(recording, patterns)

    columns = {role: checks.instance(name, role, str) for role, name in markers.items()}
    table = pandas_table(events, "events").dropna(how="all")
    required = [*columns.values(), *(["participant"] if len(participants) > 1 else [])]
    table = table.set_axis(column_names(list(table), list(dict.fromkeys(required))), axis=1)
    owners = table["participant"].map(label) if "participant" in table else None
    if owners is None or (len(participants) == 1 and owners.nunique() == 1):
        return lambda *_: trials_by_table(table, columns)
    if absent := [who for who in participants if not (owners == who).any()]:
        raise ValueError(
            f"events has no row for {listing(absent)}; its participants are "
            f"{listing(owners.unique())}"
        )
    return lambda who, _: trials_by_table(table[owners == who], columns)


def _rows(time: Floats, trial: Trial, window: Window | None) -> slice:
    stop = np.inf if trial.stop is None else trial.stop + HALF_TICK
    if window is not None:
        ends = [trial.zero + window[0] - HALF_TICK, min(stop, trial.zero + window[1] + HALF_TICK)]
    else:
        ends = [trial.start - HALF_TICK, trial.limit - HALF_TICK if trial.stop is None else stop]
    return slice(*np.searchsorted(time, ends))


def _check_size(
    who: str, recording: Recording, rows: list[slice], window: Window | None, n_dimensions: int
) -> None:
    length = window[1] - window[0] if window else 0
    if rows and length > max(LONG_WINDOW_SECONDS, MOST_OVERLAP * recording.duration / len(rows)):
        raise ValueError(
            f"the window lasts {length:g} s, but {who!r} has {counted(len(rows), 'trial')} in "
            f"{recording.duration:.4g} s. Give the window in seconds."
        )
    n_samples = sum(max(kept.stop - kept.start, 0) for kept in rows)
    require_memory(
        16 * n_samples * (n_dimensions + 1),
        f"cutting {who!r}",
        "Shorten the window, or downsample.",
    )


def _ids(rows: list[dict[str, Any]]) -> list[str]:
    ids = pd.Index([f"{row['participant']}/{row['trial']}" for row in rows])
    if ids.has_duplicates:
        raise ValueError(
            f"several trials are {listing(ids[ids.duplicated()].unique())}. If trials were "
            "repeated, give the group or column named 'trial' another name."
        )
    return list(ids)


def _metadata(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table, reader = pd.DataFrame(rows), NumberReader(str)
    for name in table.columns.drop(["participant", "onset"]):
        table[name] = reader.typed(list(map(label, table[name])), is_key=name == "trial")
    return table


def _described(lapses: list[dict[str, Any]], limit: int = 5) -> str:
    def one(participant: str, trial: int | None, time: float | None, reason: str) -> str:
        which = "" if trial is None else f", trial {trial}"
        return f"{participant}{which}{'' if time is None else f' at {time:.3f} s'}: {reason}."

    more = " The provenance lists the rest as 'skipped'." if len(lapses) > limit else ""
    return " ".join(one(**lapse) for lapse in lapses[:limit]) + more


def _facts(recording: Recording) -> dict[str, Any]:
    steps = recording.provenance["steps"]
    is_masked = any(step["operation"] == "mask_blinks" for step in steps)
    return {
        "system": recording.coordinate_system,
        "screen": asdict(recording.screen),
        "y_direction": recording.y_direction,
        "blinks": 0 if is_masked else int((recording.events["kind"] == "blink").sum()),
        "steps": steps,
    }


def _common(facts: list[dict[str, Any]]) -> dict[str, Any]:
    """What later steps need of the recordings: a shared screen, and any blinks still unmasked."""
    screens, directions = [f["screen"] for f in facts], {f["y_direction"] for f in facts}
    return {
        "screen": {k: v for k, v in screens[0].items() if all(s[k] == v for s in screens)},
        "y_direction": directions.pop() if len(directions) == 1 else "mixed",
        "blinks": sum(f["blinks"] for f in facts),
    }


def _history(facts: Mapping[str, dict[str, Any]]) -> Provenance:
    steps = [{**step, "participant": who} for who, f in facts.items() for step in f["steps"]]
    return Provenance.of({"steps": steps})
