"""The real command, in its own process, meets with accidents. Then it finishes as if it had not."""

import contextlib
import os
import resource
import signal
import subprocess
import time

import psutil
import pytest
from pandas.testing import assert_frame_equal

from tests.studies import NMFX, Tiny

LONG = ("sweep={protocols: errors, runs: 100}", "method.inits=random")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, run):
    study = Tiny(tmp_path_factory.mktemp("undisturbed"), run)
    study("sweep", *LONG)
    return study.numbers()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def under_way(study, *extra, stored=10):
    command = [*NMFX, *study.args("sweep", *LONG, jobs=2), *extra]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_for(lambda: study.stored() >= stored or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def all_gone(processes):
    with contextlib.suppress(psutil.NoSuchProcess):
        return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)


def finishes(study, undisturbed):
    kept = study.stored()
    study("sweep", *LONG)
    assert_frame_equal(study.numbers(), undisturbed)
    assert kept > 0
    assert study.stored() <= 201  # One more, if a record was torn.


def test_sigkill(study, undisturbed):
    with under_way(study) as process:
        workers = psutil.Process(process.pid).children()
        process.kill()
        wait_for(lambda: all_gone(workers))
    assert study.stored() < 200
    finishes(study, undisturbed)


def test_ctrl_c(study, undisturbed):
    with under_way(study) as process:
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
        assert process.stderr.read().strip() == "Interrupted."
        wait_for(lambda: all_gone(workers))
    assert len(study.runs()) < 400
    finishes(study, undisturbed)


def test_a_dead_worker(study, undisturbed):
    with under_way(study) as process:
        children = psutil.Process(process.pid).children()
        next(child for child in children if "tracker" not in " ".join(child.cmdline())).kill()
        assert process.wait(60) == 0
    assert_frame_equal(study.numbers(), undisturbed)
    assert study.stored() == 200


def test_a_full_disk(study, undisturbed):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = subprocess.run(
        [*NMFX, *study.args("sweep", *LONG)], preexec_fn=fill, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "Make room" in result.stderr
    assert "Traceback" not in result.stderr
    finishes(study, undisturbed)


def test_a_cluster_loses_a_worker(study, undisturbed, tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "scratch")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        with under_way(study, "--scheduler", cluster.scheduler_address, stored=110) as process:
            os.kill(victim, signal.SIGKILL)
            stored_at_the_kill = study.stored()
            assert process.wait(90) == 0, process.stderr.read()
        sent = [(event["worker"], event["digest"]) for _, event in client.get_events("nmfx-matrices")]
    assert stored_at_the_kill < 200
    assert 3 <= len(sent) == len(set(sent))
    assert_frame_equal(study.numbers(), undisturbed)
    assert study.stored() == 200
