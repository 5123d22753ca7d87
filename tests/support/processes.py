import signal
import subprocess
import sys
import textwrap
import time

import pytest

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or fork")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PREAMBLE = "import numpy as np, gazecurves as gc; rng = np.random.default_rng(0)\n"


def run_python(code):
    """What `code` prints in a new interpreter, where np, gc and rng are defined."""
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def peak_growth(setup, call):
    """The bytes by which `call` raises the peak of resident memory above that after `setup`."""
    measure = """
        def status(key):
            return int(open("/proc/self/status").read().split(key)[1].split()[0]) * 1024
        open("/proc/self/clear_refs", "w").write("5")
        before = status("VmRSS:")
    """
    code = [
        textwrap.dedent(setup),
        textwrap.dedent(measure),
        call,
        "print(status('VmHWM:') - before)",
    ]
    return int(run_python("\n".join(code)))


def check_ctrl_c_stops(setup, call):
    """`call` would run for many minutes. Ctrl-C must end it, and leave Python working."""
    code = (
        f"{PREAMBLE}import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"{textwrap.dedent(setup)}\n"
        f"try:\n    print('started', flush=True)\n    {call}\n"
        "except KeyboardInterrupt:\n    print(gc.dynamic_time_warping_distance([0], [2]))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(0.7)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=15)[0] == "2.0\n"
        finally:
            child.kill()
