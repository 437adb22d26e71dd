import io
from pathlib import Path

import numpy as np
import pytest

from fastspk.audio.reading import RATE, Command, Converter, Segment, clip_name, is_audio, read_audio
from fastspk.errors import AudioError, NotEnoughSpeech

pytestmark = pytest.mark.filterwarnings("error")

VOICE, OTHER = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 5 * RATE + 7)).astype(np.float32)
VOICE.flags.writeable = False
SILENCE = np.zeros_like(VOICE)


def test_ready_samples_are_not_copied():
    assert read_audio((VOICE, RATE)) is VOICE


@pytest.mark.parametrize(
    "samples",
    [
        VOICE.astype(np.float64),
        VOICE.astype(">f4"),
        VOICE.tolist(),
        VOICE[:, None],
        VOICE[None],
        np.repeat(VOICE, 2)[::2],
        (VOICE * 2**15).astype(np.int16),
        (VOICE * 2**31).astype(np.int32),
        (VOICE * 2**15 + 2**15).astype(np.uint16),
    ],
)
def test_every_type_and_layout_gives_the_same_samples(samples):
    result = read_audio((samples, RATE))
    assert result.dtype == np.float32 and result.flags.c_contiguous
    np.testing.assert_allclose(result, VOICE, atol=4e-5)


@pytest.mark.parametrize(
    ("scale", "dtype"),
    [(1e-30, "f4"), (1e30, "f4"), (1e-300, "f8"), (1e300, "f8"), (2**15, "f4"), (2**15, "i4"), (2**15, "i8")],
)
@pytest.mark.parametrize("rate", [RATE, 8000])
def test_an_abnormal_scale_is_brought_to_full_scale(scale, dtype, rate):
    samples = (VOICE.astype(np.float64) * scale).astype(dtype)
    before = samples.copy()
    result = read_audio((samples, rate))
    assert 0.4 < result.max() < 3
    assert np.corrcoef(result, read_audio((VOICE, rate)))[0, 1] > 0.9999
    assert np.array_equal(samples, before)


def test_quiet_audio_and_silence_keep_their_level():
    for samples in (VOICE / 1000, SILENCE):
        assert np.array_equal(read_audio((samples.astype(np.float64), RATE)), samples)


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ([VOICE, VOICE], VOICE),
        ([VOICE, -VOICE], VOICE),
        ([SILENCE, VOICE], VOICE / 2),
        ([VOICE, OTHER], (VOICE + OTHER) / 2),
        ([VOICE / 100 + 0.3, 0.3 - VOICE / 100], VOICE / 100),
        ([SILENCE, VOICE, -VOICE, VOICE], VOICE * 3 / 4),
    ],
    ids=["same", "opposite", "one silent", "a call", "opposite with an offset", "four"],
)
def test_mixing_keeps_the_voice(channels, expected):
    for samples in (np.array(channels), np.column_stack(channels)):
        np.testing.assert_allclose(read_audio((samples, RATE)), expected, atol=1e-6)


def test_mixing_follows_a_change_of_polarity():
    stereo = np.array([np.r_[OTHER, VOICE / 2], np.r_[OTHER, -VOICE / 2]])
    np.testing.assert_allclose(read_audio((stereo, RATE))[-3 * RATE :], VOICE[-3 * RATE :] / 2, atol=1e-6)


def test_channel_picks_one_side():
    call = (np.array([VOICE, OTHER]), RATE)
    assert np.array_equal(read_audio(call, channel=0), VOICE)
    assert np.array_equal(read_audio(call, channel=1), OTHER)
    with pytest.raises(AudioError, match="no channel 1"):
        read_audio((VOICE, RATE), channel=1)
    with pytest.raises(ValueError, match="channel must be"):
        read_audio(call, channel=-1)


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        (VOICE, r"\(samples, sample_rate\)"),
        (b"RIFF", "BytesIO"),
        ((RATE, VOICE), "in that order"),
        ((VOICE, 4000), "sample rate"),
        ((VOICE, 10**9), "sample rate"),
        ((VOICE, None), "sample rate"),
        ((VOICE.astype(complex), RATE), "integers or floats"),
        ((np.zeros((2, 2, 2)), RATE), "shape"),
        ((np.zeros((100, 100)), RATE), "channels"),
        (([[0.0], [0.0, 1.0]], RATE), "not an array"),
        ((np.broadcast_to(np.float32(1), 3601 * RATE), RATE), "60 minutes"),
        *(((np.r_[VOICE, np.float32(bad)], RATE), "NaN or infinity") for bad in (np.nan, np.inf, -np.inf)),
    ],
)
def test_bad_input_is_refused_by_name(audio, message):
    assert is_audio(audio)
    with pytest.raises(AudioError, match=f"^clip 3: .*{message}"):
        read_audio(audio, name=clip_name(audio, 3))


@pytest.mark.parametrize("shape", [(0,), (0, 2), (2, 0), (1,)])
def test_no_samples_are_not_enough_speech(shape):
    with pytest.raises(NotEnoughSpeech):
        read_audio((np.zeros(shape, np.float32), 48000))


def test_one_clip_is_told_from_many():
    pair = (VOICE, RATE)
    assert all(map(is_audio, ["a", Path("a"), io.BytesIO(), pair, list(pair), Segment("a"), Command("a")]))
    assert not any(map(is_audio, [[], ["a"], ("a", "b"), (pair, pair), np.array(["a"]), iter("a")]))


def test_clip_names():
    assert clip_name(Path("a\nb.wav"), 1) == r"a\nb.wav"
    assert clip_name(Segment(io.BytesIO(), 1.5), 2) == "clip 2 [1.5 s to end]"


@pytest.mark.parametrize("rate", [8000, RATE, 44100])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_chunk_size_changes_nothing(rate, channels):
    random = np.random.default_rng(rate + channels)
    polarity = np.where(np.arange(len(VOICE)) < 15000, 1, -1)
    samples = (np.column_stack([VOICE, VOICE * polarity, OTHER][:channels]) * 2**15).astype(np.int16)
    converter = Converter(rate)
    chunks = np.split(samples, np.cumsum(random.choice([0, 1, 1, 2, 160, 999, 5000], 200)))
    result = np.concatenate([*map(converter.feed, chunks), converter.finish()])
    assert len(result) == round(len(samples) * RATE / rate)
    assert np.array_equal(result, read_audio((samples, rate)))


def test_a_stream_does_not_share_the_callers_buffer():
    assert not np.shares_memory(Converter(RATE).feed(VOICE), VOICE)


@pytest.mark.parametrize(
    ("chunk", "message"),
    [([np.nan], "NaN"), ([1e30], "full scale"), (np.ones(1, np.int64), "64-bit"), ([[0.0, 0.0]], "changed")],
)
def test_a_stream_goes_on_after_a_refused_chunk(chunk, message):
    converter = Converter(8000)
    first = converter.feed(VOICE[:999])
    with pytest.raises(AudioError, match=message):
        converter.feed(chunk)
    result = np.concatenate([first, converter.feed(VOICE[999:]), converter.finish()])
    assert np.array_equal(result, read_audio((VOICE, 8000)))
    with pytest.raises(ValueError, match="finished"):
        converter.feed(VOICE)
