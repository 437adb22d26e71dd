"""Floors a few points under the figures in docs/accuracy.md, and the forms that real clips come in."""

import numpy as np
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose
from scipy import signal

import fastspk
from fastspk.formats.corpus import read_corpus

RATE = 16000


def read(folder):
    utterances = read_corpus(folder)
    return [soundfile.read(u.audio, dtype="float32") for u in utterances], np.array(
        [u.speaker for u in utterances]
    )


def over_telephone(clips, stored_rate):
    band = signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos")
    calls = [soxr.resample(signal.sosfilt(band, samples), RATE, 8000) for samples, _ in clips]
    return [(signal.resample_poly(call, stored_rate // 8000, 1), stored_rate) for call in calls]


@pytest.fixture(scope="module")
def enrolled(speech):
    return read(speech / "sessions" / "enroll")


@pytest.fixture(scope="module")
def tested(speech):
    return read(speech / "sessions" / "test")


@pytest.fixture(scope="module")
def office(enrolled):
    return fastspk.Recognizer().fit(*enrolled)


@pytest.fixture(scope="module")
def clip(tested):
    return tested[0][0][0]


def accuracy(recognizer, clips, names):
    return np.mean(recognizer.predict(clips) == names)


def test_another_day(office, tested):
    clean, noisy = fastspk.evaluation.evaluate(office, *tested, snrs_db=[None, 10])
    assert clean.accuracy.value > 0.845
    assert clean.eer.value < 0.065
    assert noisy.accuracy.value > 0.77


@pytest.mark.parametrize("stored_rate", [8000, 16000])
def test_calls_are_known_by_their_signal(office, tested, stored_rate):
    assert accuracy(office, over_telephone(tested[0], stored_rate), tested[1]) > 0.73


def test_some_enrol_by_telephone(enrolled, tested):
    callers = np.isin(enrolled[1], np.unique(enrolled[1])[::2])
    clips = [
        over_telephone([c], RATE)[0] if called else c for c, called in zip(enrolled[0], callers, strict=True)
    ]
    assert accuracy(fastspk.Recognizer().fit(clips, enrolled[1]), *tested) > 0.76


@pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")
def test_a_little_wide_band_speech_does_not_damage_callers(enrolled, tested):
    recognizer = fastspk.Recognizer().fit(over_telephone(enrolled[0], 8000), enrolled[1])
    before = accuracy(recognizer, *tested)
    for name, (samples, _) in dict(zip(enrolled[1], enrolled[0], strict=True)).items():
        recognizer.enroll(name, (np.roll(samples, RATE // 2 - np.abs(samples).argmax())[:RATE], RATE))
    assert accuracy(recognizer, *tested) > before - 0.01


def test_strangers_are_turned_away(enrolled, tested):
    known, recognizer = np.unique(enrolled[1])[::2], fastspk.Recognizer()
    for name in known:
        recognizer.enroll(name, [c for c, owner in zip(*enrolled, strict=True) if owner == name])
    said, is_known = (
        np.array([m.speaker or "" for m in recognizer.identify_many(tested[0])]),
        np.isin(tested[1], known),
    )
    assert np.mean(said[~is_known] != "") <= 0.03
    assert np.mean(said[is_known] == tested[1][is_known]) > 0.42


def assert_same(recognizer, clip, other, tolerance):
    expected, scores = recognizer.decision_function([(clip, RATE), other])
    assert scores.argmax() == expected.argmax()
    if tolerance:
        assert_allclose(scores, expected, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "subtype", "tolerance"),
    [
        ("a.wav", "PCM_16", 0.3),
        ("a.wav", "PCM_24", 0.01),
        ("a.wav", "FLOAT", 1e-4),
        ("a.flac", "PCM_24", 0.01),
        ("a.nist", "PCM_16", 0.3),
        ("a.mp3", None, None),
        ("a.ogg", "VORBIS", None),
        ("a.ogg", "OPUS", None),
    ],
)
def test_file_formats(office, clip, tmp_path, name, subtype, tolerance):
    soundfile.write(tmp_path / name, clip, RATE, subtype)
    assert_same(office, clip, tmp_path / name, tolerance)


FORMS = {
    "int16": lambda x: np.rint(x * 2**15).astype(np.int16),
    "int32": lambda x: np.rint(x * 2.0**31).astype(np.int32),
    "float64": lambda x: x.astype(float),
    "40 dB quieter": lambda x: x / 100,
    "with an offset": lambda x: x / 100 + 0.2,
    "one silent channel": lambda x: np.column_stack([0 * x, x]),
    "opposite phase": lambda x: np.column_stack([x, -x]),
    "channels first": lambda x: np.stack([x, x]),
}


@pytest.mark.parametrize("form", FORMS)
def test_array_forms(office, clip, form):
    assert_same(office, clip, (FORMS[form](clip), RATE), 0.3)


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000])
def test_sample_rates(office, clip, rate):
    assert_same(office, clip, (soxr.resample(clip, RATE, rate), rate), 0.5 if rate > RATE else None)


@pytest.mark.parametrize("level", [0, 1e-4])
def test_only_the_speech_counts(office, clip, level):
    silence = level * np.random.default_rng(0).standard_normal(20 * RATE)
    assert_same(office, clip, (np.r_[silence, clip], RATE), 1.0)
