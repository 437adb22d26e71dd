"""Real speech in the forms that empty or mirror its upper bands."""

import io

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

from fastspk.audio.reading import RATE, read_audio
from fastspk.frontend.bandwidth import NARROW, bandwidth_of
from fastspk.frontend.front_end import FrontEnd


def coded(samples, rate, **options):
    file = io.BytesIO()
    soundfile.write(file, 0.7 * samples / np.abs(samples).max(), rate, **options)
    return file


def mp3(samples, rate):
    samples = soxr.resample(samples, RATE, rate)
    return coded(samples, rate, format="MP3", bitrate_mode="CONSTANT", compression_level=0.9)


def call(samples):
    return soxr.resample(samples, RATE, 8000)


def interpolated(samples):
    return np.interp(np.arange(2 * len(samples)) / 2, np.arange(len(samples)), samples)


LIMITED = {
    "11.025 kHz": lambda x: (soxr.resample(x, RATE, 11025), 11025),
    "12 kHz": lambda x: (soxr.resample(x, RATE, 12000), 12000),
    "low-rate MP3": lambda x: mp3(x, RATE),
    "low-rate MP3 at 22.05 kHz": lambda x: mp3(x, 22050),
    "cut off at 7 kHz": lambda x: (np.convolve(x, signal.firwin(101, 7000, fs=RATE)), RATE),
    "an interpolated call": lambda x: (interpolated(call(x)), RATE),
    "a call with repeated samples": lambda x: (call(x).repeat(2), RATE),
    "a call in 16 kHz mu-law": lambda x: coded(
        soxr.resample(call(x), 8000, RATE), RATE, format="AU", subtype="ULAW"
    ),
}
WHOLE = {
    "as recorded": lambda x: (x, RATE),
    "in white noise": lambda x: (x + x.std() / 3 * np.random.default_rng(0).standard_normal(len(x)), RATE),
    "48 kHz": lambda x: (soxr.resample(x, RATE, 48000), 48000),
}


@pytest.fixture(scope="module")
def narrow_share(speech):
    clips = [read_audio(path) for path in sorted((speech / "sessions" / "test").glob("*/*"))[::15]]

    def share(form):
        heard = (FrontEnd().find_speech(read_audio(form(clip)), "compiled") for clip in clips)
        return np.mean([bandwidth_of(speech.power) == NARROW for speech in heard])

    return share


@pytest.mark.parametrize("form", LIMITED)
def test_limited_audio_is_narrow(narrow_share, form):
    assert narrow_share(LIMITED[form]) >= 0.95


@pytest.mark.parametrize("form", WHOLE)
def test_whole_audio_is_wide(narrow_share, form):
    assert narrow_share(WHOLE[form]) <= 0.05
