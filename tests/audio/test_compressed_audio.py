import io
import socket
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from recordings import RATE, chirp, copy_part, encode, error_db, mux, shorten_sphere
from scipy import signal

from fastspk.audio.reading import Segment, audio_blocks, read_audio
from fastspk.errors import AudioError

SECONDS = 20
CODECS = {
    "a.m4a": "aac",
    "a.aac": "aac",
    "a.mp3": "libmp3lame",
    "a.opus": "libopus",
    "a.webm": "libopus",
    "a.wma": "wmav2",
    "a.flac": "flac",
    "video.mp4": "aac",
    "video.mov": "aac",
    "video.mkv": "libopus",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    return {
        name: mux(folder / name, codec, chirp(seconds=SECONDS), video_seconds=25 * name.startswith("video"))
        for name, codec in CODECS.items()
    }


def time_of(samples):
    """When the chirp has the frequency of a tenth of a second of samples."""
    hz = np.abs(np.fft.rfft(samples * signal.windows.hann(len(samples)), RATE)).argmax()
    return (hz - 200) / 200 - len(samples) / RATE / 2


def assert_chirp(samples, start, end, tolerance=0.1):
    assert len(samples) / RATE == pytest.approx(end - start, abs=2 * tolerance)
    for offset in (0.3, end - start - 0.5):
        part = samples[round(offset * RATE) :][: RATE // 10]
        assert time_of(part) == pytest.approx(start + offset, abs=tolerance)


@pytest.mark.parametrize("name", CODECS)
def test_each_format_from_a_path_a_file_object_and_in_part(files, name, capfd):
    samples = read_audio(files[name])
    assert_chirp(samples, 0, SECONDS)
    assert np.array_equal(read_audio(io.BytesIO(files[name].read_bytes())), samples)
    for start in (2, 15):
        expected = time_of(samples[start * RATE :][: RATE // 10])
        assert_chirp(read_audio(Segment(files[name], start, start + 3)), expected, expected + 3, 0.01)
    with pytest.raises(AudioError, match="past the end"):
        read_audio(Segment(files[name], SECONDS + 2, SECONDS + 3))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", CODECS)
def test_an_excerpt_that_was_copied_without_decoding(files, name, tmp_path):
    path = copy_part(files[name], tmp_path / name, 3, 16)
    assert_chirp(read_audio(path), 3, 16, 0.2)
    assert_chirp(read_audio(Segment(path, 11, 12)), 14, 15, 0.2)


@pytest.mark.parametrize("name", [name for name in CODECS if name != "a.aac"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_file_cut_short_is_refused(files, name, share):
    data = files[name].read_bytes()
    with pytest.raises(AudioError, match="cut short"):
        read_audio(io.BytesIO(data[: int(len(data) * share) + 1]))


@pytest.mark.parametrize("name", CODECS)
def test_joined_files_are_read_to_the_end(files, name):
    first = len(read_audio(files[name])) / RATE
    joined = io.BytesIO(files[name].read_bytes() * 2)
    assert len(read_audio(joined)) / RATE == pytest.approx(2 * first, abs=0.2)
    assert_chirp(read_audio(Segment(joined, first + 12, first + 14)), 12, 14, 0.2)


@pytest.mark.parametrize(
    ("format", "subtype"), [("MP3", None), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("WAV", None)]
)
def test_joined_files_may_differ_in_rate_and_channels(format, subtype):
    stereo = np.column_stack([chirp(48000)] * 2)
    samples = read_audio(
        io.BytesIO(encode(chirp(), RATE, format, subtype) + encode(stereo, 48000, format, subtype))
    )
    assert_chirp(samples[: 6 * RATE], 0, 6)
    assert_chirp(samples[-6 * RATE :], 0, 6)
    assert len(samples) / RATE == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("name", ["a.mp3", "a.opus", "a.m4a"])
def test_damage_costs_only_its_own_part_and_moves_no_time(files, name):
    data = bytearray(files[name].read_bytes())
    data[len(data) // 2 : len(data) // 2 + 100] = bytes(100)
    assert_chirp(read_audio(io.BytesIO(data)), 0, SECONDS)


def test_a_variable_rate_mp3_with_no_table_of_frames_is_read_to_its_end():
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, RATE)
    data = encode(np.concatenate([noise, np.zeros(20 * RATE)]), format="MP3", bitrate_mode="VARIABLE")
    without_table = data[data.index(data[:2], 100) :]
    assert len(read_audio(io.BytesIO(without_table))) / RATE == pytest.approx(21, abs=0.2)


def test_sound_that_starts_after_the_picture_keeps_its_time(tmp_path):
    samples = read_audio(mux(tmp_path / "late.mkv", "libopus", chirp(), video_seconds=9, delay=2))
    assert not samples[: int(1.9 * RATE)].any()
    assert_chirp(samples[2 * RATE :], 0, 6)


def test_amr_keeps_the_pauses_that_it_does_not_transmit():
    rng, no_data = np.random.default_rng(0), b"\x7c"
    second = b"".join(b"\x3c" + rng.bytes(31) for _ in range(50))
    samples = read_audio(io.BytesIO(b"#!AMR\n" + second + no_data * 50 + second))
    assert len(samples) == 3 * RATE
    assert samples[:RATE].any() and samples[-RATE:].any()


def test_shorten_sphere_gives_its_exact_samples():
    samples = np.rint(chirp() * 32768).astype(np.int16)
    file = io.BytesIO(shorten_sphere(samples))
    assert np.array_equal(read_audio(file) * 32768, samples)
    assert error_db(read_audio(Segment(file, 4, 5)), chirp()[4 * RATE : 5 * RATE]) < -80


def test_a_silent_film_is_named(tmp_path):
    with pytest.raises(AudioError, match=r"film\.mp4: .*no sound track"):
        read_audio(mux(tmp_path / "film.mp4", None, [], video_seconds=1))


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\n{0}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile '{0}'\n",
    ],
)
def test_what_a_playlist_names_is_never_opened(files, text, monkeypatch, tmp_path):
    monkeypatch.chdir(files["a.mp3"].parent)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("a.mp3", f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"):
            (tmp_path / "list.m3u8").write_text(text.format(target))
            with pytest.raises(AudioError, match="not audio"):
                read_audio(tmp_path / "list.m3u8")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_blocks_take_bounded_memory(tmp_path):
    path = mux(tmp_path / "long.m4a", "aac", np.zeros(600 * 8000), 8000)
    tracemalloc.start()
    try:
        assert sum(map(len, audio_blocks(path))) / RATE == pytest.approx(600, abs=0.2)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_pyav_is_imported_for_compressed_audio_only(files):
    program = "import sys, fastspk\nfor path in sys.argv[1:]: fastspk.mfcc(path); print('av' in sys.modules)"
    command = [sys.executable, "-c", program, files["a.flac"], files["a.mp3"]]
    assert subprocess.check_output(command, text=True).split() == ["False", "True"]
