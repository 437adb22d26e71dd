import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from fastspk.frontend.bandwidth import bandwidth_of
from fastspk.frontend.spectrum import spectrogram
from fastspk.training import sounds
from fastspk.training.channels import Channel
from fastspk.training.codecs import Codec


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_room_is_a_convolution(rng):
    samples = np.r_[rng.standard_normal(3000), np.zeros(1000)].astype(np.float32)
    room = rng.standard_normal(500).astype(np.float32)
    assert_allclose(Channel(room).apply(samples, rng), signal.convolve(samples, room)[:4000], atol=1e-3)


@pytest.mark.parametrize("snr_db", [0, 20])
def test_noise_comes_at_its_ratio(say, rng, snr_db):
    samples = say("alto")[0]
    noise = Channel(noise=rng.standard_normal(9000, np.float32), snr_db=snr_db).apply(samples, rng) - samples
    assert 20 * np.log10(samples.std() / noise.std()) == pytest.approx(snr_db, abs=0.3)


def test_every_codec_keeps_the_voice_and_a_line_narrows_it(say, rng):
    samples = say("bass", 1)[0]
    codecs = {draw(rng) for draw in (Codec.draw_telephone, Codec.draw_lossy) for _ in range(200)}
    assert len({codec.name for codec in codecs}) == 6
    for codec in codecs:
        heard = codec.apply(samples)
        assert heard.shape == samples.shape
        likeness = signal.correlate(samples, heard).max() / np.linalg.norm(samples) / np.linalg.norm(heard)
        assert likeness > 0.7, codec
        assert codec.rate > 8000 or bandwidth_of(spectrogram(heard)) == "narrow", codec


@pytest.mark.parametrize("make", [sounds.hiss, sounds.music, sounds.tones, sounds.knocks, sounds.machine])
def test_a_sound_is_never_silent(make, rng):
    for _ in range(20):
        sound = make(16000, rng)
        assert sound.shape == (16000,)
        assert 0 < sound.std() < np.inf
