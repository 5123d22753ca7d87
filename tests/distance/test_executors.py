import multiprocessing
import os
import signal
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gazecurves as gc
from gazecurves.distance.jobs import store, worker
from gazecurves.distance.plan import Plan
from support.commands import gazecurves
from support.dask_cluster import loopback_client

CURVES = np.random.default_rng(0).normal(size=(40, 60, 2))
EXPECTED = gc.pairwise_distances(CURVES)
N_TILES = 55

pytestmark = pytest.mark.usefixtures("small_tiles")


@pytest.fixture
def pickled_plans(monkeypatch):
    """Grows by one each time that the curves are packed for another process."""
    times = []
    monkeypatch.setattr(Plan, "__getstate__", lambda plan: times.append(1) or vars(plan), False)
    return times


@pytest.fixture(scope="module")
def client():
    pytest.importorskip("distributed")
    with loopback_client(2) as client:
        yield client


def after_tiles(count, action, monkeypatch):
    write, written = store.TileWriter.write, []

    def counting(*given):
        write(*given)
        written.append(1)
        if len(written) == count:
            action()

    monkeypatch.setattr(store.TileWriter, "write", counting)


def kill(pid):
    os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def test_few_tiles_are_in_flight_however_slow_the_writer(tmp_path, monkeypatch):
    sent, write, ahead = [], store.TileWriter.write, []

    class Counting(ThreadPoolExecutor):
        def submit(self, *given):
            sent.append(given)
            return super().submit(*given)

    def slowly(*given):
        time.sleep(0.002)
        ahead.append(len(sent) - len(ahead))
        write(*given)

    monkeypatch.setattr(store.TileWriter, "write", slowly)
    with Counting(3) as executor:
        found = gc.pairwise_distances(CURVES, executor=executor, n_jobs=3, out=tmp_path / "d.npy")
    assert_array_equal(found, EXPECTED)
    assert (len(sent), max(ahead), worker.running) == (N_TILES, 6, {})


def test_a_process_gets_the_curves_once_and_its_death_loses_no_tile(
    tmp_path, pickled_plans, monkeypatch
):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_array_equal(gc.pairwise_distances(CURVES, executor=executor, n_jobs=2), EXPECTED)
        assert len(pickled_plans) == 1
        pid = executor.submit(os.getpid).result()
        after_tiles(10, lambda: kill(pid), monkeypatch)
        with pytest.raises(BrokenExecutor):
            gc.pairwise_distances(CURVES, executor=executor, out=tmp_path / "d.npy")
    assert store.Record.read(tmp_path / "d.npy.partial").done.sum() >= 10
    assert_array_equal(gc.pairwise_distances(CURVES, out=tmp_path / "d.npy"), EXPECTED)


def test_a_dask_cluster_gets_the_curves_once_and_forgets_them(client, pickled_plans):
    found = gc.pairwise_distances(CURVES[:9], CURVES, metric="l2", executor=client)
    assert_array_equal(found, gc.pairwise_distances(CURVES[:9], CURVES, metric="l2"))
    assert len(pickled_plans) == 1
    assert list(client.run(lambda: len(worker.running)).values()) == [0, 0]


def test_the_command_takes_a_scheduler(
    client, short_decimals, tmp_path, monkeypatch, pickled_plans
):
    monkeypatch.chdir(tmp_path)
    study = short_decimals
    study.to_frame().to_csv("study.csv", index=False)
    done = gazecurves(
        "distances study.csv --curve participant,trial --time time --time-unit ms --dimensions x,y "
        f"--missing omit -o d.npy --scheduler {client.scheduler.address}"
    )
    assert (done.exit_code, len(pickled_plans)) == (0, 1)
    assert_array_equal(np.load("d.npy"), gc.pairwise_distances(study, missing="omit"))


def test_the_tiles_of_a_killed_dask_worker_are_done_again(client, tmp_path, monkeypatch):
    pids = set(client.run(os.getpid).values())
    after_tiles(10, lambda: kill(min(pids)), monkeypatch)
    found = gc.pairwise_distances(CURVES, executor=client, out=tmp_path / "d.npy")
    assert_array_equal(found, EXPECTED)
    client.wait_for_workers(2, timeout=120)
    assert set(client.run(os.getpid).values()) & pids == {max(pids)}
