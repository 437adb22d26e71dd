import librosa
import numpy as np
from numpy.testing import assert_allclose


def test_matches_librosa(kernels, dtype, tolerance, rng):
    size = 2 ** rng.integers(5, 11)
    length, hop, bands = rng.integers(1, [size + 1, 300, 50])
    samples = rng.standard_normal(length + hop * rng.integers(40)).astype(dtype)
    window = rng.random(length)
    filters = rng.random((bands, size // 2 + 1)) * (rng.random((bands, size // 2 + 1)) < 0.5)

    padding = (0, size - length)
    spectrum = librosa.stft(
        np.pad(samples.astype(float), padding),
        n_fft=size,
        hop_length=hop,
        window=np.pad(window, padding),
        center=False,
    )
    power = kernels.band_power(samples, window, hop, filters)
    assert power.dtype == dtype
    assert_allclose(power, (filters @ np.abs(spectrum) ** 2).T, rtol=tolerance)


def test_a_signal_shorter_than_the_window_has_no_frames(kernels):
    assert kernels.band_power(np.ones(20), np.ones(21), 5, np.ones((3, 17))).shape == (0, 3)


def test_centring_removes_an_offset(kernels, dtype, rng):
    samples, rest = rng.standard_normal(rng.integers(32, 900)), (np.hanning(30), 7, np.eye(17))
    centred = kernels.band_power((samples + 5).astype(dtype), *rest, centred=True)
    assert_allclose(centred, kernels.band_power(samples - samples.mean(), *rest), rtol=1e-3, atol=1e-3)
