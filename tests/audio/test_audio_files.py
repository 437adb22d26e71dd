import io
import os
import pickle
import shlex
import struct
import sys
import tarfile
import tracemalloc

import numpy as np
import pytest
import soundfile
from recordings import SECONDS, chirp, encode, error_db
from scipy import signal

from fastspk.audio import reading, sources
from fastspk.audio.reading import RATE, Command, Segment, audio_blocks, pipe_blocks, read_audio
from fastspk.errors import AudioError, NotEnoughSpeech


def with_data_size(wav, size):
    at = wav.index(b"data") + 4
    return wav[:4] + struct.pack("<I", size) + wav[8:at] + struct.pack("<I", size) + wav[at + 4 :]


class Trickle(io.RawIOBase):
    """A pipe that hands over seven bytes at a time."""

    def __init__(self, data):
        self.data = io.BytesIO(data)

    def read(self, size):
        return self.data.read(min(size, 7))


@pytest.fixture
def saved(tmp_path, capfd):
    def save(data, name="声 é, 🎤.WAV"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    yield save
    assert capfd.readouterr().err == ""


FORMATS = [
    *((name, "PCM_16", -80) for name in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "FLAC")),
    *(("WAV", subtype, -120) for subtype in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    ("WAV", "PCM_U8", -30),
    ("WAV", "GSM610", -10),
    ("NIST", "ULAW", -30),
    ("OGG", "VORBIS", -20),
    ("OGG", "OPUS", -20),
    ("MP3", None, -20),
]


@pytest.mark.parametrize(("format", "subtype", "tolerance"), FORMATS)
def test_each_format_whole_in_blocks_and_in_part(saved, format, subtype, tolerance):
    data = encode(chirp(), RATE, format, subtype)
    path = saved(data)
    samples = read_audio(path)
    assert samples.dtype == np.float32
    assert error_db(samples, chirp()) < tolerance
    assert np.array_equal(np.concatenate(list(audio_blocks(str(path)))), samples)
    assert np.array_equal(read_audio(io.BytesIO(data)), samples)
    assert error_db(read_audio(Segment(path, 4.5, 5.25)), chirp()[72000:84000]) < tolerance


@pytest.mark.parametrize(("format", "subtype"), [row[:2] for row in FORMATS])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.95])
def test_a_file_cut_short_is_refused(saved, format, subtype, share):
    data = encode(chirp(), RATE, format, subtype)
    with pytest.raises(AudioError, match=r"cut\.wav: .*(cut short|damaged)"):
        read_audio(saved(data[: int(len(data) * share)], "cut.wav"))


def test_a_wav_cut_anywhere_in_its_header_is_refused(saved):
    data = encode(chirp(seconds=0.1))
    for size in range(1, 50):
        with pytest.raises(AudioError, match=r"cut short|damaged"):
            read_audio(saved(data[:size]))


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000])
def test_resampling_gives_the_same_waveform(saved, rate):
    assert error_db(read_audio(saved(encode(chirp(rate), rate, subtype="FLOAT"))), chirp()) < -80


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x7FFFF000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_wav_of_unknown_length_is_read_to_its_end(saved, size, subtype):
    path = saved(with_data_size(encode(chirp(), subtype=subtype), size))
    assert error_db(read_audio(path), chirp()) < -80
    assert error_db(read_audio(Segment(path, 5)), chirp()[5 * RATE :]) < -80


def test_a_compressed_wav_of_unknown_length_names_the_cause(saved):
    with pytest.raises(AudioError, match="header gives no length"):
        read_audio(saved(with_data_size(encode(chirp(), subtype="GSM610"), 0)))


def test_an_rf64_of_unknown_length_names_the_cause(saved):
    data = bytearray(encode(chirp(), format="RF64"))
    data[20:44] = bytes(24)
    with pytest.raises(AudioError, match="header gives no length"):
        read_audio(saved(data))


def test_a_flac_of_unknown_length_is_read_to_its_end(saved):
    data = bytearray(encode(chirp(), format="FLAC"))
    data[22:26] = bytes(4)  # STREAMINFO's sample count
    assert error_db(read_audio(saved(data)), chirp()) < -80


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.m4a", b"\0\0\0\x1cftypM4A \0\0\x02\0" + bytes(100), "damaged"),
        ("a.wav", b"Hello, this is a transcript.\n" * 99, "not audio"),
        ("a.mp3", b"Hello, this is a transcript.\n" * 99, "not audio"),
        ("a.raw", bytes(range(200)), "not audio"),
        ("a.wav", b"", "empty"),
        ("a.wav", b"RIFF\0\0\0\0WAVE" + bytes(100_000), "damaged"),
        ("a.wav", encode(np.zeros(99), 4000), "sample rate"),
        ("a.wav", encode(np.zeros((99, 65))), "channels"),
        ("a.wav", encode(np.full(99, np.nan), subtype="FLOAT"), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(saved, name, data, message):
    path = saved(data, name)
    with path.open("rb") as file:
        for source in (path, file):
            with pytest.raises(AudioError, match=f"{name}: .*{message}"):
                read_audio(source)


def test_what_is_not_a_file_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "missing.wav"):
        with pytest.raises(AudioError, match=f"{path.name}: "):
            read_audio(path)
    with pytest.raises(AudioError, match="binary mode"):
        read_audio(io.StringIO("RIFF"))


def test_a_file_with_no_samples_has_not_enough_speech(saved):
    with pytest.raises(NotEnoughSpeech, match=r"none\.wav"):
        read_audio(saved(encode(np.zeros(0)), "none.wav"))


@pytest.mark.parametrize(("subtype", "scale"), [("FLOAT", 1e30), ("FLOAT", 1e-30), ("DOUBLE", 1e300)])
def test_a_float_file_of_absurd_scale_is_brought_to_full_scale(saved, subtype, scale):
    samples = np.concatenate(list(audio_blocks(saved(encode(chirp() * scale, subtype=subtype)))))
    assert 0.5 <= samples.max() <= 1
    assert error_db(samples * 0.4 / samples.max(), chirp()) < -80


def test_a_file_object_can_be_read_again_and_keeps_its_position(saved):
    with saved(encode(chirp(), format="FLAC")).open("rb") as file:
        file.read(10)
        assert np.array_equal(read_audio(file), read_audio(file))
        assert file.tell() == 10


def test_a_file_object_with_no_seekable_method_is_read_from_its_start():
    class Spooled:
        """As SpooledTemporaryFile is before Python 3.11."""

        def __init__(self, file):
            self.read, self.seek, self.tell = file.read, file.seek, file.tell

    file = Spooled(io.BytesIO(encode(chirp())))
    file.seek(0, os.SEEK_END)
    assert error_db(read_audio(file), chirp()) < -80


def test_a_member_of_a_streamed_tar_file(saved, tmp_path):
    with tarfile.open(tmp_path / "clips.tar.gz", "w:gz") as archive:
        archive.add(saved(encode(chirp(), format="FLAC")))
    with tarfile.open(tmp_path / "clips.tar.gz", "r|gz") as archive:
        assert error_db(read_audio(archive.extractfile(archive.next())), chirp()) < -80


def test_a_flac_cut_anywhere_is_refused():
    data = encode(chirp(), format="FLAC")
    for size in np.random.default_rng(0).integers(1, len(data), 100):
        with pytest.raises(AudioError):
            read_audio(io.BytesIO(data[:size]))


def test_a_pipe_is_read_up_to_the_limit(monkeypatch):
    data = encode(chirp(), format="FLAC")
    assert error_db(read_audio(Trickle(data)), chirp()) < -80
    monkeypatch.setattr(sources, "MAX_PIPED_BYTES", 1000)
    with pytest.raises(AudioError, match="piped audio is limited"):
        read_audio(Trickle(data))


@pytest.mark.parametrize("format", ["WAV", "FLAC", "MP3"])
def test_a_file_object_that_fails_halfway_says_why(format):
    class Flaky(io.BytesIO):
        def read(self, size):
            if len(data) * 2 // 3 in range(self.tell(), self.tell() + size):
                raise OSError("connection lost")
            return super().read(size)

    data = encode(chirp(), format=format)
    with pytest.raises(AudioError, match="connection lost"):
        read_audio(Flaky(data))


def test_a_segment_seeks():
    class Counted(io.BytesIO):
        taken = 0

        def read(self, size):
            self.taken += size
            return super().read(size)

    file = Counted(encode(np.zeros(60 * RATE)))
    assert len(read_audio(Segment(file, 50, 51))) == RATE
    assert file.taken < 4 * RATE


def test_segment_bounds(saved):
    path = saved(encode(chirp()))
    whole = read_audio(path)
    assert np.array_equal(read_audio(Segment(Segment(path, 1, 3), 0.5, 9)), whole[24000:48000])
    assert np.array_equal(read_audio(pickle.loads(pickle.dumps(Segment(path, 5, 6.3)))), whole[5 * RATE :])
    for start, end in [(5, 7), (8, None), (1e300, None)]:
        with pytest.raises(AudioError, match=r"WAV \[.*past the end"):
            read_audio(Segment(path, start, end))
    for start, end in [(-1, 2), (2, 2), (np.nan, None)]:
        with pytest.raises(AudioError, match="start < end"):
            Segment(path, start, end)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_command_is_run_and_its_failure_is_told(saved):
    command = Command(f"echo noise >&2; cat {shlex.quote(str(saved(encode(chirp()))))}")
    assert error_db(read_audio(Segment(command, 1, 2)), chirp()[RATE : 2 * RATE]) < -80
    with pytest.raises(AudioError, match=r"exit 3 \|: .*status 3: no disc"):
        read_audio(Command("echo no disc >&2; exit 3"))


@pytest.mark.parametrize("format", ["WAV", "MP3"])
def test_only_whole_clips_have_a_length_limit(saved, monkeypatch, format):
    monkeypatch.setattr(reading, "MAX_CLIP_SECONDS", 3)
    path = saved(encode(chirp(), format=format))
    with pytest.raises(AudioError, match="limited to"):
        read_audio(path)
    assert len(read_audio(Segment(path, 0, 2))) == 2 * RATE
    assert sum(map(len, audio_blocks(path))) == SECONDS * RATE


def test_blocks_take_bounded_memory(saved):
    path = saved(encode(np.zeros((600 * 8000, 2), np.int16), 8000, "FLAC"))
    tracemalloc.start()
    try:
        assert sum(map(len, audio_blocks(path))) == 600 * RATE
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_real_speech_is_what_soundfile_reads(speech):
    for path in sorted((speech / "sessions" / "enroll").glob("*/*.opus"))[:5]:
        # The two Opus decoders resample differently, so compare the spectra up to 6 kHz.
        ours, theirs = (
            signal.welch(x, nperseg=64)[1][1:25] for x in (read_audio(path), soundfile.read(path)[0])
        )
        assert len(read_audio(path)) == soundfile.info(path).frames
        assert np.allclose(ours / theirs, 1, atol=0.1)


@pytest.mark.parametrize(
    ("format", "subtype"), [("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAV", "ALAW"), ("WAVEX", "PCM_24")]
)
def test_a_piped_wav_gives_its_samples_and_not_its_tags(format, subtype):
    data = encode(chirp(seconds=0.02).reshape(-1, 2), 44100, format, subtype)
    expected = soundfile.read(io.BytesIO(data), dtype="float32")[0]
    for piped in (data + b"LIST\4\0\0\0INFO", with_data_size(data, 0), with_data_size(data, 0xFFFFFFFF)):
        rate, chunks = pipe_blocks(Trickle(piped), 8000)
        assert rate == 44100
        assert np.array_equal(np.concatenate(list(chunks)), expected)


def test_raw_samples_come_out_of_a_pipe_that_is_still_open():
    samples = np.arange(-50, 50, dtype="<i2")
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as stream, os.fdopen(writer, "wb", buffering=0) as source:
        source.write(samples.tobytes())
        rate, chunks = pipe_blocks(stream, 8000)
        received = np.concatenate([next(chunks), next(chunks)])
    assert rate == 8000
    assert np.array_equal(received * 32768, samples)


def test_a_pipe_is_never_guessed_at():
    with pytest.raises(AudioError, match="sample rate must be given"):
        pipe_blocks(io.BytesIO(bytes(100)), None)
    with pytest.raises(AudioError, match="ffmpeg"):
        pipe_blocks(io.BytesIO(encode(chirp(), format="FLAC")), RATE)
