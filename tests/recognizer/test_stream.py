from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose

RATE = 16000
TURNS = [(2, 6, "bass"), (6, 10, "alto"), (10, 14, None), (17, 37, "tenor")]


@pytest.fixture(scope="module")
def meeting(say):
    samples = 1e-4 * np.random.default_rng(0).standard_normal(38 * RATE, np.float32)
    for start, end, speaker in TURNS:
        samples[start * RATE : end * RATE] = say(speaker or "soprano", end - start)[0]
    return samples


def test_a_timeline_is_in_the_seconds_of_the_file(recognizer, meeting, tmp_path):
    soundfile.write(tmp_path / "m.flac", soxr.resample(meeting, RATE, 44100), 44100)
    turns = recognizer.timeline(tmp_path / "m.flac")
    assert [turn.speaker for turn in turns] == [speaker for *_, speaker in TURNS]
    assert_allclose([turn[:2] for turn in turns], [turn[:2] for turn in TURNS], atol=0.5)
    assert all(first.end <= second.start for first, second in pairwise(turns))


@pytest.mark.parametrize("rate", [16000, 48000])
def test_chunk_size_changes_nothing(recognizer, meeting, rate):
    samples = soxr.resample(meeting, RATE, rate)
    cuts = np.sort(np.r_[0, 0, 1, 2, np.random.default_rng(0).integers(len(samples), size=300)])
    stream, turns = recognizer.stream(sample_rate=rate), []
    for chunk in np.split(samples, cuts):
        turns += stream.feed(chunk)
        assert stream.current is None or not turns or stream.current.start >= turns[-1].end - 0.25
    assert turns + stream.finish() == recognizer.timeline((samples, rate))


def test_current_follows_the_speaker(recognizer, meeting):
    stream, heard = recognizer.stream(), {}
    for second, chunk in enumerate(meeting.reshape(-1, RATE), 1):
        stream.feed(chunk)
        heard[second] = stream.current.speaker if stream.current else "nobody"
    assert [heard[second] for second in (1, 4, 8, 13, 17, 19)] == [
        "nobody",
        "bass",
        "alto",
        None,
        "nobody",
        "tenor",
    ]


def test_silence_has_no_turns_and_a_finished_stream_takes_no_more(recognizer):
    stream = recognizer.stream()
    assert stream.feed(np.zeros(5 * RATE, np.int16)) + stream.finish() == []
    with pytest.raises(ValueError, match="finished"):
        stream.feed(np.zeros(10))


def test_someone_who_is_enrolled_meanwhile_counts_at_once(recognizer, say):
    stream = recognizer.stream()
    stream.feed(say("soprano", 12)[0])
    assert stream.current.speaker is None
    recognizer.enroll("soprano", say("soprano", 8, 10))
    stream.feed(say("soprano", 2, 2)[0])
    assert stream.current.speaker == "soprano"


def test_a_stream_forgets_its_oldest_speech_and_goes_on_naming(recognizer, say):
    stream, sizes, turns = recognizer.stream(), [], []
    for take in range(24):
        turns += stream.feed(say(["alto", "bass"][take % 2], 15, take)[0])
        sizes.append(len(stream._memory.heard.frames))
    assert sizes[-1] < 1.1 * sizes[12]
    assert [turn.speaker for turn in turns + stream.finish()] == ["alto", "bass"] * 12
