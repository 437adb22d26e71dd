"""What only a real process shows: pipes, signals and two commands at once."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import fastspk


def start(*arguments, **options):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "fastspk", *map(str, arguments)], **streams, **options)


@pytest.fixture
def model(recognizer, tmp_path):
    recognizer.save(tmp_path / "m.fspk")
    return tmp_path / "m.fspk"


def test_a_live_timeline_prints_turns_as_they_end_and_stops_quietly_on_ctrl_c(model, say):
    with start("timeline", model, "-", "--rate", 16000, "--json") as process:
        process.stdin.write((np.r_[say("bass")[0], np.zeros(32000)] * 32767).astype("<i2").tobytes())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["speaker"] == "bass"
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")


def test_ctrl_c_does_not_wait_for_threads_that_are_training(voices, tmp_path):
    program = (
        "import logging, sys, fastspk.cli; logging.basicConfig(stream=sys.stdout);"
        "logging.getLogger('fastspk').setLevel('DEBUG'); sys.exit(fastspk.cli.run())"
    )
    command = [sys.executable, "-c", program, "background", voices, "-o", tmp_path / "b.fspk", "--jobs", "2"]
    command += ["--steps", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"fitting the wide-band mixtures" in line for line in process.stdout)
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read()) == (130, b"")
        finally:
            process.kill()


def test_a_closed_pipe_stops_it_quietly(model):
    with start("list", model) as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (141, b"")


def test_enrolments_at_once_are_all_kept(model, voices):
    processes = [start("enroll", model, name, voices / "bass") for name in "xyz"]
    for process in processes:
        process.communicate()
    assert sorted(fastspk.load(model).speakers[3:]) == list("xyz")


def test_names_survive_an_ascii_terminal(recognizer, say, model):
    recognizer.enroll("Zoë 🎤", say("soprano")).save(model)
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert b"Zo\\xeb" in start("list", model, env=environment).communicate()[0]
    assert json.loads(start("list", model, "--json", env=environment).communicate()[0])[-1] == "Zoë 🎤"


def test_one_clip_is_identified_as_in_python_and_without_numba_or_scipy(recognizer, model, voices):
    clip = voices / "bass/2.wav"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    output, imports = start("identify", model, clip, "--json", env=environment).communicate()
    assert json.loads(output)[0]["score"] == pytest.approx(recognizer.identify(clip).score, abs=0.01)
    assert {name for name in (b"numpy", b"numba", b"scipy") if b" " + name + b"\n" in imports} == {b"numpy"}
