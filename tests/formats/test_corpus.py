import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

from fastspk.audio.reading import Command, Segment, read_audio
from fastspk.formats.corpus import normal_name, read_clips, read_corpus


@pytest.fixture
def make(tmp_path):
    def make(files):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(files[name].encode() if isinstance(files, dict) else b"")
        return tmp_path

    return make


def test_a_voices_folder_gives_its_audio_and_no_junk(make):
    junk = [".DS_Store", "README.md", "__MACOSX/b/x.wav", ".git/x", "b/._x.wav", "b/Thumbs.db", "b/x.txt"]
    folder = make([*junk, "李, 🎤/a.m4a", "b/x.WAV", "b/day 2/y.flac", "Zoe\u0308/a.opus"])
    assert read_corpus(folder) == [
        ("Zoe\u0308/a.opus", "Zo\xeb", folder / "Zoe\u0308/a.opus"),
        ("b/day 2/y.flac", "b", folder / "b/day 2/y.flac"),
        ("b/x.WAV", "b", folder / "b/x.WAV"),
        ("李, 🎤/a.m4a", "李, 🎤", folder / "李, 🎤/a.m4a"),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a/1.wav", "b/notes.txt", "c/._1.wav"], "no audio in the folder of: b, c"),
        (["a/1.wav", "loose.mp3"], "named after its speaker: loose.mp3"),
        (["a/1.wav", " /1.wav"], "blank"),
        (["notes.txt"], "no audio found"),
    ],
)
def test_nobody_is_dropped_silently(make, files, message):
    with pytest.raises(ValueError, match=message):
        read_corpus(make(files))


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_links_are_followed_but_not_in_circles(make):
    folder = make(["voices/a/1.wav", "elsewhere/2.wav"])
    (folder / "voices/b").symlink_to(folder / "elsewhere")
    (folder / "voices/a/loop").symlink_to(folder / "voices")
    assert [clip.id for clip in read_corpus(folder / "voices")] == ["a/1.wav", "b/2.wav"]
    (folder / "voices/c").symlink_to(folder / "unmounted")
    with pytest.raises(ValueError, match="c: the link leads nowhere"):
        read_corpus(folder / "voices")


def test_clips_need_no_labels(make):
    folder = make({"flat/1.wav": "", "flat/a/2.wav": "", "kaldi/wav.scp": "u x.wav", "m.csv": "path\n1.wav"})
    assert [clip[:2] for clip in read_clips(folder / "flat")] == [("1.wav", None), ("a/2.wav", "a")]
    assert read_clips(folder / "flat/1.wav")[0][1:] == (None, folder / "flat/1.wav")
    assert (
        read_clips(folder / "kaldi") == read_clips(folder / "kaldi/wav.scp") == [("u", None, Path("x.wav"))]
    )
    assert read_clips(folder / "m.csv") == [("1.wav", None, folder / "1.wav")]
    for name, message in [("flat/1.wav", "no speaker"), ("kaldi", "no utt2spk"), ("m.csv", "no 'speaker'")]:
        with pytest.raises(ValueError, match=message):
            read_corpus(folder / name)
    with pytest.raises(FileNotFoundError):
        read_clips(folder / "missing")


MANIFEST = "path,speaker,start,end\na.wav,007,,\nb c.wav,NA,1.5,2\n"


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        MANIFEST.replace("\n", "\r"),
        MANIFEST.replace(",", "\t"),
        MANIFEST.replace(",", ";").replace("1.5", "1,5"),
        MANIFEST.replace(",", " , "),
        MANIFEST.replace("\n", ",,\n,,,\n\n"),
        "Our voices; 2024, final\n\n" + MANIFEST,
        'Notes,End (s),Speaker ID,File Name,Start\n"two\nlines, quoted",,"007",a.wav\n,2,NA,b c.wav,1.5',
        "path,speaker,start,duration\na.wav,007,,9\npath,speaker,start,duration\nb c.wav,NA,1.5,0.5\n",
    ],
)
def test_every_ordinary_manifest_reads_alike(make, text):
    folder = make({"lists/m.csv": text}) / "lists"
    assert read_corpus(folder / "m.csv") == [
        ("a.wav", "007", folder / "a.wav"),
        ("b c.wav:1.5-2", "NA", Segment(folder / "b c.wav", 1.5, 2)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav,Ana\n", "needs a header row"),
        ("path,speaker\n", "no audio found"),
        ("path,speaker\n\na.wav,\n", "line 3: the speaker is missing"),
        ("path,speaker\na.wav,Smith, Jo\n", "line 2: more cells than headings"),
        ("path,speaker,,\na.wav,Smith, Jo,\n", "line 2: more cells than headings"),
        ('path,speaker\na.wav,"Ana\nb.wav,Ben\n', "line 2: a quoted cell"),
        ("path,speaker\na.wav,Ana\na.wav,Ben\n", "line 3: 'a.wav' is listed twice"),
        ("path,speaker,Speaker\na.wav,Ana,Ben\n", "two columns"),
        ("path,speaker,start_ms\na.wav,Ana,1500\n", "unit of 'startms'"),
        ('path,speaker,start\na.wav,Ana,"1,500"\n', "line 2: '1,500' is not a number of seconds"),
        ("path,speaker,start\na.wav,Ana,nan\n", "not a number of seconds"),
        ("path,speaker,start,end\na.wav,Ana,2,1\n", "line 2: .*start < end"),
        ("path,speaker\na.wav," + "x" * 200_000, "line 2: "),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_manifest_names_the_cause(make, text, message):
    with pytest.raises(ValueError, match=rf"m\.csv.*{message}"):
        read_corpus(make({"m.csv": text}) / "m.csv")


def test_a_no_break_space_does_not_split_a_speaker(make):
    manifest = make({"m.csv": "path,speaker\na.wav,Li Na\nb.wav,Li\xa0Na"}) / "m.csv"
    assert {clip.speaker for clip in read_corpus(manifest)} == {"Li Na"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "m.csv").write_text("path,speaker\na.wav,Zo\xeb\n", encoding=encoding)
    with pytest.raises(ValueError, match="save it as UTF-8"):
        read_corpus(tmp_path / "m.csv")


KALDI = {
    "wav.scp": "\ufeffr1\tmy audio/1.wav \r\n\r\nr2 sox 2.sph -t wav - |\r\n",
    "segments": "u2 r2 1.5 -1\nu1  r1 0 2.25\n",
    "utt2spk": "u1 007\nu2 Zoe\u0308",
}


def test_a_kaldi_data_directory(make):
    assert read_corpus(make(KALDI), allow_commands=True) == [
        ("u1", "007", Segment(Path("my audio/1.wav"), 0, 2.25)),
        ("u2", "Zo\xeb", Segment(Command("sox 2.sph -t wav -"), 1.5, None)),
    ]


def test_commands_need_permission(make):
    for read in (read_corpus, read_clips):
        with pytest.raises(ValueError, match=r"wav\.scp, line 3: .*--allow-commands"):
            read(make(KALDI))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "r1", "line 1: expected an id"),
        ("wav.scp", "r1 a\nr1 b", "line 2: 'r1' is listed twice"),
        ("wav.scp", "r1 all.ark:12", "inside an archive"),
        ("segments", "u1 r9 0 1", "'r9' is not in wav.scp"),
        ("segments", "u1 r1 0", "expected 4 fields"),
        ("segments", "u1 r1 0 1,5", "not a number of seconds"),
        ("segments", "u1 r1 0 1", "no line for 'u2'"),
        ("utt2spk", "u1 a", "no line for 'u2'"),
        ("utt2spk", "a u1 u2", "expected 2 fields"),
    ],
)
def test_a_bad_kaldi_file_names_the_cause(make, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_corpus(make({**KALDI, name: text}), allow_commands=True)


def test_normal_name():
    assert normal_name("e\u0301") == "\xe9"
    assert type(normal_name(np.str_("Ana"))) is str
    with pytest.raises(TypeError, match="not int"):
        normal_name(7)
    with pytest.raises(ValueError, match="blank"):
        normal_name(" \n")


def test_a_fifth_field_of_segments_is_the_channel(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.tile([0.25, -0.5], (16000, 1)), 16000)
    (tmp_path / "wav.scp").write_text(f"call {tmp_path / 'call.wav'}\n")
    (tmp_path / "segments").write_text("a call 0 0.5 0\nb call 0.5 1 1\nc call 0 1 B\n")
    assert [read_audio(clip.audio).mean() for clip in read_clips(tmp_path)] == [0.25, -0.5, -0.5]


@pytest.mark.parametrize("start", [b"", b"\xff" * 99, b"text" * 500_000], ids=len)
def test_a_huge_file_of_another_kind_is_refused_at_once(tmp_path, start):
    with (tmp_path / "big.csv").open("wb") as file:
        file.write(start)
        file.truncate(900 << 20)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"not UTF-8|not a list"):
            read_corpus(tmp_path / "big.csv")
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()
