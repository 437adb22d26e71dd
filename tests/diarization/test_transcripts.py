import json

import av
import numpy as np
import pytest
import soundfile

from fastspk import Turn
from fastspk.cli import main
from fastspk.diarization.attribution import attributed
from fastspk.formats import subtitles
from fastspk.formats.transcripts import read_transcript
from fastspk.results import Cue

TURNS = [Turn(0, 3, "Ana", 0), Turn(3, 8, "Ben", 0)]
WORDS = [
    {"word": word, "start": start, "end": start + 0.5}
    for start, word in [(1, " Good"), (1.5, " day."), (6, " Hi")]
]
SEGMENTS = [{"start": 1, "end": 2, "text": " Good day."}, {"start": 6, "end": 6.5, "text": " Hi"}]
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>Good</i>\nday.\n\n2\n00:00:06,000 --> 00:00:06,500\nHi\n"
VTT = "WEBVTT\n\nNOTE by a program\n\n00:01.000 --> 00:02.000 line:0\n<v X>Good day&#46;\n\n"
VTT += "second\n00:06.000 --> 00:06.500\nHi"
FORMS = {
    "openai.json": {"text": "", "segments": SEGMENTS},
    "openai-words.json": {"segments": [{"start": 1, "end": 6.5, "text": "", "words": WORDS}]},
    "faster.json": [segment | {"words": None} for segment in SEGMENTS],
    "pipeline.json": {"chunks": [{"timestamp": [s["start"], s["end"]], "text": s["text"]} for s in SEGMENTS]},
    "pipeline-words.json": {
        "chunks": [{"timestamp": [w["start"], w["end"]], "text": w["word"]} for w in WORDS]
    },
    "bare.json": [word | {"word": word["word"].strip()} for word in WORDS],
    "plain.srt": SRT,
    "windows.SRT": "\ufeffEpisode 1\r\n\r\n" + SRT.replace("\n", "\r\n") + "\r\n\r\n",
    "tight.srt": SRT.replace("\n\n", "\n").replace(",", "."),
    "double-spaced.srt": SRT.replace("\n", "\n\n"),
    "plain.vtt": VTT,
}


def written(folder, name, content):
    (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder / name


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_cues(name, tmp_path):
    cues = attributed(read_transcript(written(tmp_path, name, FORMS[name])), TURNS)
    assert cues == [(1, 2, "Ana", "Good day."), (6, 6.5, "Ben", "Hi")]


def test_an_open_end_a_word_outside_the_turns_and_a_language_without_spaces(tmp_path):
    chunks = [{"timestamp": [9, 9.5], "text": "你"}, {"timestamp": [9.5, None], "text": "好"}]
    pieces = read_transcript(written(tmp_path, "t.json", {"chunks": chunks}))
    assert attributed(pieces, TURNS) == [(9, 11.5, "Ben", "你好")]
    assert attributed(pieces, [])[0].speaker is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.json", {"text": "Hi"}, "asked for timestamps"),
        ("t.json", [{"text": "Hi"}], "entry 1 needs"),
        ("t.json", [{"text": 3, "start": 0, "end": 1}], "entry 1 needs"),
        ("t.json", '[{"text": "a", "start": NaN, "end": 1}]', "entry 1 needs"),
        ("t.json", "{", "not JSON"),
        ("t.srt", "Hello", "no cue found"),
        ("t.srt", "1\n00:01,0 --> soon\nHi", "line 2: expected times"),
        ("t.doc", "", "must end in"),
    ],
)
def test_a_bad_transcript_is_refused_with_its_cause(name, content, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read_transcript(written(tmp_path, name, content))


@pytest.mark.parametrize(("suffix", "write"), [("srt", subtitles.srt_lines), ("vtt", subtitles.vtt_lines)])
def test_ffmpeg_finds_no_markup_in_a_name(suffix, write, tmp_path):
    name = "<b>{\\an8}A\n\n00:00:09,000 --> 00:00:10,000"
    lines = write([Cue(1.25, 3661.5, name, "<i>x")])
    with av.open(written(tmp_path, f"t.{suffix}", "\n".join(lines))) as file:
        (packet,) = (packet for packet in file.demux() if packet.size)
        assert (packet.pts * packet.time_base, packet.duration * packet.time_base) == (1.25, 3660.25)
        assert bytes(packet).count(b"<") == bytes(packet).count(b">") == (suffix == "vtt")


def test_the_command_writes_each_format(recognizer, say, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recognizer.rename("bass", "=B").save("m.fspk")
    soundfile.write("a.wav", np.r_[say("bass")[0], say("alto")[0]], 16000)
    expected = {
        "txt": b"=B: Good day.\nalto: Hi\n",
        "csv": b"1.0,2.0,'=B,Good day.",
        "json": b'"speaker": "alto", "text": "Hi"',
        "rttm": b" <NA> <NA> alto <NA>",
        "srt": b"2\n00:00:06,000 --> 00:00:06,500\nalto: Hi\n",
        "vtt": b"<v alto>Hi\n",
        "png": b"PNG",
    }
    for suffix, part in expected.items():
        command = [
            "diarize",
            "a.wav",
            "--model",
            "m.fspk",
            "--transcript",
            str(written(tmp_path, "t.srt", SRT)),
        ]
        assert main([*command, "-o", f"out.{suffix}"]) == 0
        assert part in (tmp_path / f"out.{suffix}").read_bytes()
        assert main([*command, "-o", f"out.{suffix}"]) == 2
