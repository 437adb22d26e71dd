"""Threads, processes and clusters."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import fastspk
from fastspk.audio.synthetic import Voice
from fastspk.cli import main
from fastspk.pipeline.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")


@pytest.fixture(scope="module")
def crowd():
    """Enough speakers that a fit adapts to them, and enough clips for several jobs."""
    rng = np.random.default_rng(0)
    voices = [Voice.draw(rng) for _ in range(16)]
    return [(voice.speak(2, rng), 16000) for voice in voices * 6], [f"voice {i}" for i in range(16)] * 6


@pytest.fixture(scope="module")
def expected(crowd):
    return fastspk.Recognizer().fit(*crowd).decision_function(crowd[0])


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_threads_do_not_change_the_results(crowd, expected):
    assert_array_equal(fastspk.Recognizer(n_jobs=3).fit(*crowd).decision_function(crowd[0]), expected)


@pytest.mark.parametrize("as_executor", [False, True])
def test_a_cluster_gives_the_local_results_though_a_worker_dies(client, crowd, expected, as_executor):
    client.wait_for_workers(2)
    victim, done = next(iter(client.run(os.getpid).values())), []

    def kill_after_the_first_batch(clips):
        done.append(clips)
        if len(done) == 1:
            os.kill(victim, 9)

    executor = client.get_executor(pure=False) if as_executor else client
    recognizer = fastspk.Recognizer().fit(*crowd, executor=executor, progress=kill_after_the_first_batch)
    assert_allclose(recognizer.decision_function(crowd[0], executor=executor), expected, atol=0.01)
    assert victim not in client.run(os.getpid).values()


class CountedJob:
    sent = 0

    def __call__(self, batch):
        return batch

    def __reduce__(self):
        CountedJob.sent += 1
        return partial, (list,)


def test_a_dask_client_is_not_sent_the_model_with_each_job(client):
    assert list(Workers(executor=client).map(CountedJob(), range(50), 1)) == list(range(50))
    assert 0 < CountedJob.sent < 5


def test_the_command_line_uses_a_scheduler(client, voices, tmp_path, monkeypatch):
    monkeypatch.chdir(voices)
    (tmp_path / "wav.scp").write_text("a alto/0.wav\nb cat bass/2.wav |\n")
    (tmp_path / "utt2spk").write_text("a alto\nb bass\n")
    flags = ["-o", str(tmp_path / "m.fspk"), "--allow-commands", "--scheduler", client.scheduler.address]
    assert main(["fit", str(tmp_path), *flags]) == 0
    assert fastspk.load(tmp_path / "m.fspk").speakers == ["alto", "bass"]


def test_readers_are_not_disturbed_and_no_enrolment_is_lost(recognizer, say):
    clip, other = say("bass"), say("soprano", 1)
    score = recognizer.identify(clip).score

    def churn(name):
        for _ in range(3):
            recognizer.enroll(name, other).remove(name)
        recognizer.enroll(name, other)

    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(churn, name) for name in "wxyz"]
        matches = list(pool.map(recognizer.identify, [clip] * 100))
    assert [writer.exception() for writer in writers] == [None] * 4
    assert {(match.speaker, match.score) for match in matches} == {("bass", score)}
    assert sorted(recognizer.speakers[3:]) == list("wxyz")


def test_it_pickles(recognizer, say):
    assert pickle.loads(pickle.dumps(recognizer)).identify(say("bass")) == recognizer.identify(say("bass"))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_survives_a_fork_amid_enrolments(recognizer, say):
    clip, other = say("bass"), say("soprano", 1)
    writer = threading.Thread(target=lambda: [recognizer.enroll("parent", other) for _ in range(20)])
    writer.start()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(recognizer.enroll("child", other).identify(clip).speaker != "bass"),
        daemon=True,
    )
    child.start()
    child.join(60)
    writer.join()
    assert child.exitcode == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_children_forked_during_another_threads_first_call_do_not_hang(voices):
    program = f"""
import os, signal, threading, time
import fastspk
work = lambda: fastspk.Recognizer().fit({str(voices)!r}).identify({str(voices / "bass" / "2.wav")!r})
thread, children = threading.Thread(target=work), []
thread.start()
while thread.is_alive() and len(children) < 6:
    time.sleep(0.02)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(work().speaker != "bass")
    children.append(child)
print([os.waitpid(child, 0)[1] for child in children])
"""
    statuses = json.loads(subprocess.check_output([sys.executable, "-c", program], timeout=200))
    assert statuses
    assert not any(statuses)


def test_no_call_imports_a_module_where_a_fork_could_catch_it_half_done(voices, tmp_path):
    program = f"""
import sys
import fastspk
from fastspk.common.forks import loading
sys.addaudithook(lambda event, details: event == "import" and not loading._is_owned() and print(details[0]))
clip, path = {str(voices / "bass" / "2.wav")!r}, {str(tmp_path / "m.fspk")!r}
for options in ({{"n_jobs": 2}}, {{"features": "pitch", "projection": "kpca"}}):
    fastspk.Recognizer(**options).fit({str(voices)!r}).save(path)
    fastspk.load(path).enroll("x", clip).timeline(clip)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_it_is_a_quiet_guest(voices):
    program = f"""
import logging, os, sys, threading, warnings
import fastspk
assert "numpy" not in sys.modules
import numba, numpy as np
state = lambda: (dict(os.environ), np.geterr(), np.random.get_state()[1].tolist(), logging.root.handlers[:])
before = state()
recognizer = fastspk.Recognizer().fit({str(voices)!r})
recognizer.identify({str(voices / "bass" / "2.wav")!r})
assert state() == before and threading.active_count() == 1
assert not {{"sklearn", "scipy.signal", "matplotlib", "torch"}} & sys.modules.keys()
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
