"""The EyeLink reader against pymovements, and its memory for an hour of samples."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pymovements as pm

import gazecurves as gc
from harness import Row, against_peers, in_new_python
from signals import gaze_like

TRIAL_MS = 5000
# Linux's own figure, since ru_maxrss starts from that of the process that forked.
PEAK_MEMORY = """
import re, time, gazecurves as gc
start = time.process_time()
count = len(gc.read_recording({path!r}, progress=True).samples)
peak = re.search(r"VmHWM:\\s+(\\d+) kB", open("/proc/self/status").read())[1]
print(count, time.process_time() - start, peak)
"""


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "session.asc")
        for eyes in (["LEFT"], ["LEFT", "RIGHT"]):
            write_session(path, eyes, minutes=2)
            yield against_pymovements(path, len(eyes))
        write_session(path, ["LEFT", "RIGHT"], minutes=60)
        count, seconds, peak = in_new_python(PEAK_MEMORY.format(path=str(path))).split()
        yield Row(
            "EyeLink, both eyes, an hour at 1000 Hz: peak memory",
            int(peak) * 1024 / 1e9,
            1.5,
            " GB",
            f"{int(count):,} samples, {path.stat().st_size / 1e6:.0f} MB, {float(seconds):.1f} s",
            at_most=True,
        )


def against_pymovements(path: Path, n_eyes: int) -> Row:
    def theirs() -> pm.Gaze:
        with warnings.catch_warnings(action="ignore"):
            return pm.gaze.from_asc(path, events=True, messages=True)

    def ours() -> gc.Recording:
        return gc.read_recording(path, progress=False)

    gaze = ours().samples[["x_left", "y_left", "x_right", "y_right"][: 2 * n_eyes]]
    np.testing.assert_array_equal(gaze, np.array(theirs().samples["pixel"].to_list(), dtype=float))
    work = f"EyeLink, {'both eyes' if n_eyes == 2 else 'one eye'}, 2 minutes at 1000 Hz"
    return against_peers(work, ours, {"pymovements": theirs}, target=10, rounds=3)


def write_session(path: Path, eyes: list[str], minutes: int) -> None:
    """Trials with a blink each, and a fixation and a saccade every 250 ms."""
    gaze = 512 + 30 * gaze_like(np.random.default_rng(0), TRIAL_MS)
    flags, named = "." * (1 + 2 * len(eyes)), "\t".join(eyes)
    values = [f"\t{x:7.1f}\t{y:7.1f}\t 1063.0" * len(eyes) for x, y in gaze]
    values[2000:2100] = ["\t   .\t   .\t    0.0" * len(eyes)] * 100
    with path.open("w", encoding="ascii") as file:
        file.write("MSG\t1000000 DISPLAY_COORDS 0 0 1023 767\n")
        for trial in range(minutes * 60_000 // TRIAL_MS):
            start = 1_001_000 + trial * (TRIAL_MS + 500)
            lines = [
                f"MSG\t{start} TRIALID {trial}",
                f"MSG\t{start} RECCFG CR 1000 2 1 {''.join(eye[0] for eye in eyes)}",
                f"MSG\t{start} GAZE_COORDS 0.00 0.00 1023.00 767.00",
                f"START\t{start} \t{named}\tSAMPLES\tEVENTS",
                f"SAMPLES\tGAZE\t{named}\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2",
            ]
            for ms, text in enumerate(values):
                lines.append(f"{start + ms}{text}\t{flags}")
                lines += [line for eye in eyes for line in events(eye[0], start + ms, ms)]
            lines.append(f"END\t{start + TRIAL_MS} \tSAMPLES\tEVENTS\tRES\t35.1\t35.1\n")
            file.write("\n".join(lines))


def events(eye: str, now: int, ms: int) -> list[str]:
    if ms == 1999:
        return [*events(eye, now, 249), f"SBLINK {eye} {now + 1}"]
    if ms == 2099:
        return [f"EBLINK {eye} {now - 99}\t{now}\t100"]
    if ms % 250 == 0:
        return [f"SFIX {eye}   {now}"]
    if ms % 250 == 219:
        fixation = f"EFIX {eye}   {now - 219}\t{now}\t220\t  512.0\t  384.0\t   1063"
        return [fixation, f"SSACC {eye}  {now + 1}"]
    if ms % 250 == 249:
        return [f"ESACC {eye}  {now - 29}\t{now}\t30\t 512.0\t 384.0\t 600.0\t 400.0\t 2.5\t 180"]
    return []
