import numpy as np
import pytest
from scipy import signal

from fastspk.frontend.augmentation import Condition, Noise, Room
from fastspk.frontend.spectrum import BAND_HZ, BANDS, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import decoy, with_formants_scaled

FLAT = np.zeros(BANDS)
ROOM = Room(np.full(BANDS, 0.5, np.float32), np.full(BANDS, 2, np.float32))
CONDITIONS = {
    "response": Condition(np.linspace(-10, 10, BANDS)),
    "white noise": Condition(FLAT, noise=Noise.white(5)),
    "coloured noise": Condition(FLAT, noise=Noise(0, np.geomspace(100, 1, BANDS, dtype=np.float32))),
    "room": Condition(FLAT, room=ROOM),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_degraded_spectrogram_is_like_that_of_the_degraded_waveform(say, name):
    speech, rng = Speech(spectrogram(samples := say("alto", 20)[0]), samples), np.random.default_rng(0)
    inputs = speech, Speech(speech.power), speech
    real, modelled = (
        np.log(CONDITIONS[name].apply(each, rng, "compiled").power[:, 8:]) for each in inputs[:2]
    )
    effect = np.abs(real.mean(axis=0) - np.log(speech.power[:, 8:]).mean(axis=0)).mean()
    assert np.abs(modelled.mean(axis=0) - real.mean(axis=0)).mean() < 0.25 * effect
    assert modelled.std(axis=0).mean() == pytest.approx(real.std(axis=0).mean(), rel=0.15)


def test_scaling_the_formants_moves_a_resonance():
    noise = np.random.default_rng(0).standard_normal(64000)
    power = spectrogram(signal.lfilter(*signal.iirpeak(2000, 4, fs=16000), noise).astype(np.float32))
    assert BAND_HZ[with_formants_scaled(power, 1.2).mean(axis=0).argmax()] == pytest.approx(2400, rel=0.05)


def test_a_decoy_moves_what_comes_and_goes_and_keeps_the_long_term_spectrum():
    channel = np.exp(np.random.default_rng(0).normal(0, 1, BANDS))
    power = np.tile(channel, (200, 1)).astype(np.float32)
    power[::20, np.searchsorted(BAND_HZ, 2000)] *= 100
    power[150:] /= 1000
    moved = decoy(power, 1.2)
    assert BAND_HZ[(moved[0] / channel).argmax()] == pytest.approx(2400, rel=0.04)
    assert np.median(np.abs(np.log(moved[1] / channel))) < 0.01
