"""The programs in examples/, and the Python and the commands in the manual, all run."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import fastspk.recognizer
from fastspk.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def folder(recognizer, say, voices, tmp_path, monkeypatch):
    """The files that the manual speaks of, in synthetic voices."""
    monkeypatch.chdir(tmp_path)
    for name, voice in {"Ana": "alto", "Chen": "bass", "Dev": "tenor"}.items():
        shutil.copytree(voices / voice, f"voices/{name}")
        Path(f"held-out/{name}").mkdir(parents=True)
        soundfile.write(f"held-out/{name}/1.wav", *say(voice))
    for name, voice in {
        "call.flac": "alto",
        "clip.wav": "bass",
        "b1.wav": "soprano",
        "b2.mp3": "soprano",
    }.items():
        soundfile.write(name, *say(voice))
    soundfile.write("meeting.wav", np.r_[say("bass")[0], say("alto")[0]], 16000)
    Path("trials.txt").write_text("1 Ana/0.wav Ana/1.wav\n0 Ana/0.wav Chen/2.wav\n")
    Path("whisper.json").write_text(json.dumps({"segments": [{"start": 1, "end": 3, "text": " Good day."}]}))
    recognizer.save("synthetic.fspk")
    return tmp_path


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, "synthetic.fspk", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_voice_assistant(folder):
    assert run_example("voice_assistant.py", "meeting.wav") == ["Hello, bass", "Hello, alto"]


def test_call_archive(folder):
    assert run_example("call_archive.py", "held-out", "bass") == [str(Path("held-out/Chen/1.wav"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_in_a_page_runs(page, folder):
    exec(compile("\n".join(blocks(page, "python")), str(page), "exec"), {})


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_the_commands_in_a_page_succeed(page, folder):
    commands = re.findall(r"^\$ fastspk (.*)", "".join(blocks(page, "console")), re.M)
    assert commands
    for command in commands:
        assert main(shlex.split(command, comments=True)) == 0, command


DOCSTRINGS = [
    test
    for module in (fastspk.recognizer, fastspk.diarization.stream)
    for test in doctest.DocTestFinder().find(module)
    if test.examples
]


@pytest.mark.parametrize("test", DOCSTRINGS, ids=lambda test: test.name)
def test_the_example_in_a_docstring_is_right(test, folder):
    test.globs["recognizer"] = fastspk.Recognizer().fit("voices/")
    assert not doctest.DocTestRunner().run(test).failed
