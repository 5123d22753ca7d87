import numpy as np
import pytest

import gazecurves as gc
from gazecurves.core import runner
from support.processes import check_ctrl_c_stops, posix_only, run_python

CURVES = np.random.default_rng(0).normal(size=(60, 400, 2))


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "gc.dynamic_time_warping_distance(long, long)",
        "gc.pairwise_distances(long.reshape(8, -1), metric='frechet', n_jobs=2)",
    ],
)
def test_ctrl_c_stops_a_long_call(call):
    check_ctrl_c_stops("long = rng.normal(size=2_000_000); gc.pairwise_distances([[1]])", call)


@posix_only
def test_threads_work_after_a_fork():
    code = """
        import multiprocessing
        curves = rng.normal(size=(30, 200))
        def matrix():
            return gc.pairwise_distances(curves, n_jobs=2)
        before = matrix()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print((pool.apply_async(matrix).get(timeout=60) == before).all())
    """
    assert run_python(code) == "True"


def test_a_distance_loads_neither_plotting_nor_scipy():
    code = """
        import sys
        gc.pairwise_distances([[0], [1]])
        print([name for name in ("matplotlib", "scipy", "tqdm") if name in sys.modules])
    """
    assert run_python(code) == "[]"


def test_progress_is_shown_on_request_and_not_in_a_pipe(capsys):
    gc.pairwise_distances(CURVES[:4])
    assert capsys.readouterr().err == ""
    gc.pairwise_distances(CURVES[:4], progress=True)
    assert "DTW: 100%" in capsys.readouterr().err


def test_a_terminal_gets_a_bar_only_once_the_work_is_slow(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for quiet_seconds, shown in ((1e6, False), (0, True)):
        monkeypatch.setattr(runner, "QUIET_SECONDS", quiet_seconds)
        gc.pairwise_distances(CURVES[:4])
        assert ("100%" in capsys.readouterr().err) == shown


def test_the_reported_share_rises_through_the_job(monkeypatch):
    shares = []

    def stop_after_a_while(self, share):
        shares.append(share)
        if share > 0.02:
            raise TimeoutError

    monkeypatch.setattr(runner.Runner, "report", stop_after_a_while)
    with pytest.raises(TimeoutError):
        gc.pairwise_distances(np.tile(CURVES, (8, 1, 1)), n_jobs=2)
    assert shares == sorted(shares)
    assert shares[-1] < 1


@pytest.mark.parametrize(
    ("n_jobs", "error"), [(0, ValueError), (10**6, ValueError), (1.5, TypeError)]
)
def test_bad_thread_counts(n_jobs, error):
    with pytest.raises(error, match="n_jobs"):
        gc.pairwise_distances([[0]], n_jobs=n_jobs)
