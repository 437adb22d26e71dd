import argparse
import csv
import io
import json
import shutil
from pathlib import Path

import kaldi_native_io
import matplotlib.image
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from pyannote.database.util import load_rttm

import fastspk
from fastspk.cli import _parser, main


@pytest.fixture
def run(capsys, recognizer, say, voices, tmp_path, monkeypatch):
    """run(command) is its status and output, in a folder with a model, its voices and a clip of each."""
    monkeypatch.chdir(tmp_path)
    recognizer.save("m.fspk")
    shutil.copytree(voices, "voices")
    for voice in [*recognizer.speakers, "soprano"]:
        soundfile.write(f"{voice}.wav", *say(voice))
    return lambda command, *more: (main([*command.split(), *more]), *capsys.readouterr())


def test_the_demo_names_its_voices_and_says_they_are_synthetic(run):
    clips = json.loads(run("demo --json")[1])["clips"]
    assert [clip["speaker"] for clip in clips] == ["bass", "tenor", "alto", None]
    assert "synthetic" in run("demo")[1]


def test_fit_refuses_to_overwrite_unless_forced(run):
    status, _, errors = run("fit voices -o m.fspk --features mfcc")
    assert (status, fastspk.load("m.fspk").features) == (2, ("cepstra",))
    assert "--force" in errors
    assert (
        run("fit voices -o m.fspk --force --features mfcc --projection none --classifier gmm --no-vad")[0]
        == 0
    )
    loaded = fastspk.load("m.fspk")
    assert (loaded.features, loaded.projection, loaded.classifier, loaded.vad) == (
        ("mfcc",),
        None,
        "gmm",
        False,
    )


def test_fit_names_bad_files_and_lost_speakers_and_keeps_the_rest(run, tmp_path):
    (tmp_path / "voices" / "lost").mkdir()
    for path in ("bass/bad.wav", "lost/worse.wav"):
        (tmp_path / "voices" / path).write_text("not audio")
    status, _, errors = run("fit voices -o new.fspk")
    assert status == 2
    assert all(word in errors for word in ("bad.wav", "worse.wav", "'lost' is left out"))
    assert run("list new.fspk")[1] == "alto\nbass\ntenor\n"


def test_identify_goes_on_past_a_bad_file(run):
    status, output, errors = run("identify m.fspk bass.wav gone.wav soprano.wav")
    assert status == 2
    assert [line.split("\t")[:2] for line in output.splitlines()] == [
        ["bass.wav", "bass"],
        ["soprano.wav", "(stranger)"],
    ]
    assert "gone.wav" in errors
    good, bad = json.loads(run("identify m.fspk bass.wav gone.wav --json")[1])
    assert good["candidates"][0] == {"speaker": "bass", "score": good["score"]}
    assert bad.keys() == {"clip", "error"}


def test_verify_answers_by_its_status(run):
    assert [run("verify m.fspk bass.wav", name)[0] for name in ("bass", "alto", "nobody")] == [0, 1, 2]


def test_enroll_list_and_remove_keep_names_as_text(run):
    assert run("enroll new.fspk", "=Zoë, 李", "bass.wav", "voices/bass")[0] == 0
    assert json.loads(run("list new.fspk --json")[1]) == ["=Zoë, 李"]
    (row,) = csv.DictReader(run("identify new.fspk bass.wav --csv")[1].splitlines())
    assert row["speaker"] == "'=Zoë, 李"
    assert run("remove new.fspk", "=Zoë, 李", "nobody")[0] == 2
    assert run("remove new.fspk", "=Zoë, 李")[:2] == (0, "new.fspk: 0 speakers\n")


def test_calibrate_changes_the_file(run):
    before = run("identify m.fspk bass.wav")
    assert json.loads(run("calibrate m.fspk voices --json")[1])["impostor_trials"] == 12
    assert run("identify m.fspk bass.wav") != before


def test_timeline_writes_json_rttm_and_a_picture(run, say, tmp_path):
    soundfile.write("a b.wav", np.r_[say("bass")[0], say("alto")[0]], 16000)
    turns = json.loads(run("timeline m.fspk --json --plot t.png", "a b.wav")[1])
    (tmp_path / "t.rttm").write_text(run("timeline m.fspk --rttm", "a b.wav")[1])
    tracks = list(load_rttm("t.rttm")["a%20b"].itertracks(yield_label=True))
    assert [name for *_, name in tracks] == [turn["speaker"] for turn in turns] == ["bass", "alto"]
    assert_allclose([tuple(span) for span, *_ in tracks], [(t["start"], t["end"]) for t in turns], atol=0.002)
    assert matplotlib.image.imread("t.png").std() > 0


def test_embed_writes_npy_and_kaldi_files(run, recognizer, tmp_path):
    (tmp_path / "wav.scp").write_text("a alto.wav\nb cat bass.wav |\n")
    assert "--allow-commands" in run("embed m.fspk wav.scp -o e.ark")[2]
    assert run("embed m.fspk wav.scp -o e.ark --allow-commands")[:2] == (0, "a\nb\n")
    run("embed m.fspk alto.wav bass.wav -o e.npy")
    expected = recognizer.embed(["alto.wav", "bass.wav"])
    assert_allclose(np.load("e.npy"), expected)
    with kaldi_native_io.RandomAccessFloatVectorReader("scp:e.scp") as reader:
        assert_allclose([np.array(reader[key]) for key in "ab"], expected)


def test_score_takes_clips_and_enrolled_names(run, recognizer, tmp_path):
    (tmp_path / "trials").write_text("1 bass/2.wav bass/3.wav\n0 bass/2.wav alto/0.wav\n1 alto alto/0.wav\n")
    assert json.loads(run("score m.fspk trials voices -o scores --json")[1])["eer"] == 0
    rows = [line.split() for line in (tmp_path / "scores").read_text().splitlines()]
    assert rows[1][:2] == ["bass/2.wav", "alto/0.wav"]
    expected = [
        recognizer.enroll("new", "voices/bass/2.wav").verify("voices/bass/3.wav", "new").score,
        recognizer.verify("voices/alto/0.wav", "new").score,
        recognizer.verify("voices/alto/0.wav", "alto").score,
    ]
    assert_allclose([float(row[2]) for row in rows], expected, atol=1e-3)


@pytest.mark.parametrize("source", ["m.fspk", "voices"])
def test_evaluate_takes_a_model_or_voices(run, source):
    results = json.loads(
        run(f"evaluate {source} voices --seconds 4 --snr 30 --noise channel soprano.wav --json")[1]
    )
    assert [(r["noise"], r["clips"], r["accuracy"]["value"]) for r in results] == [
        ("channel", 12, 1),
        ("soprano.wav", 12, 1),
    ]


@pytest.mark.parametrize(
    "picture",
    [
        "det m.fspk voices",
        "snr m.fspk voices",
        "population m.fspk voices --population 2 3",
        "scatter voices",
        "curves voices --speakers bass tenor",
        "scree voices",
        "vad bass.wav",
        "pitch bass.wav",
    ],
)
def test_plot(run, picture):
    assert run(f"plot {picture} -o p.png")[0] == 0
    pixels = matplotlib.image.imread("p.png")[..., :3]
    assert np.count_nonzero(np.ptp(pixels, axis=2) > 0.1) > 20


def all_commands(parser):
    yield []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from ([name, *rest] for rest in all_commands(command))


@pytest.mark.parametrize("words", list(all_commands(_parser())), ids=" ".join)
def test_every_command_has_help(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*words, "-h"])
    assert capsys.readouterr().out.startswith(" ".join(["usage: fastspk", *words]))


def test_no_command_lists_them(run):
    status, _, errors = run("")
    assert status == 2
    assert "identify" in errors


def test_a_crash_is_not_a_rejection(run, monkeypatch):
    monkeypatch.setattr(fastspk.Recognizer, "verify", lambda *_: 1 / 0)
    status, _, errors = run("verify m.fspk bass.wav bass")
    assert status == 2
    assert "ZeroDivisionError" in errors


@pytest.mark.parametrize("source", ["list.csv", "voices"])
def test_enroll_takes_only_that_speakers_clips(run, tmp_path, source):
    (tmp_path / "list.csv").write_text(
        "path,speaker\nvoices/bass/2.wav,bass\nalto.wav,alto\nvoices/bass/3.wav,bass\n"
    )
    run("enroll all.fspk bass", source)
    run("enroll own.fspk bass voices/bass")
    assert (tmp_path / "all.fspk").read_bytes() == (tmp_path / "own.fspk").read_bytes()
    status, _, errors = run("enroll all.fspk Sean", source)
    assert status == 2
    assert "several speakers" in errors


def test_the_channel_of_a_fit_is_not_saved(run):
    for path in Path("voices").glob("*/*"):
        samples, rate = soundfile.read(path)
        soundfile.write(path, np.column_stack([0 * samples, samples]), rate)
    assert run("fit voices -o new.fspk --channel 1")[0] == 0
    assert run("verify new.fspk bass.wav bass")[::2] == (0, "")


def test_csv_rows_end_once_where_the_system_translates_newlines(run, monkeypatch):
    monkeypatch.setattr("sys.stdout", windows := io.TextIOWrapper(io.BytesIO(), newline="\r\n"))
    main(["identify", "m.fspk", "bass.wav", "--csv"])
    assert windows.buffer.getvalue().startswith(b"clip,speaker,score,error\r\nbass.wav")
