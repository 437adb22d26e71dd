import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fft, ndimage, signal


def test_log_spectra_follow_their_definition_at_any_gain(kernels, dtype, tolerance, rng):
    frames, bands = rng.integers(2, [200, 90])
    power, gains = (
        np.exp(rng.normal(0, 3, (frames, bands)) + rng.normal(0, 2, (frames, 1))),
        rng.random(bands),
    )
    floored = power * gains + 1e-7 * np.mean(power * gains)
    raw = np.log(floored).mean(axis=1) + np.log(floored.mean(axis=1))
    low, high = np.sort(raw)[frames // 20], np.sort(raw)[::-1][frames // 20]
    expected = (raw - low) / (high - low)

    values, loudness, contrast = kernels.log_spectra(
        (power * 10 ** rng.uniform(-9, 9)).astype(dtype), gains, 0.25
    )
    assert_allclose(values, np.log(floored) - np.log(floored[expected >= 0.25]).mean(), atol=tolerance)
    assert_allclose(loudness, expected, atol=tolerance)
    assert contrast == pytest.approx(high - low, abs=tolerance)


def test_log_spectra_of_digital_silence_are_flat(kernels):
    values, loudness, contrast = kernels.log_spectra(np.zeros((9, 5), np.float32), np.ones(5), 0.25)
    assert_allclose(values, 0, atol=1e-4)
    assert (loudness.tolist(), contrast) == ([1] * 9, 0)


def test_cepstra_match_scipy(kernels, dtype, tolerance, rng):
    count, bands = rng.integers(5, [150, 90])
    spectra, frames = (
        rng.standard_normal((count, bands)).astype(dtype),
        rng.integers(count, size=rng.integers(120)),
    )
    statics = rng.integers(1, bands)
    slopes = rng.integers(statics + 1)
    static = fft.dct(spectra.astype(float), norm="ortho")[:, :statics]
    expected = np.hstack(
        [static, signal.savgol_filter(static, 5, 1, deriv=1, axis=0, mode="nearest")[:, :slopes]]
    )
    transform = fft.dct(np.eye(bands), norm="ortho")[:, :statics]
    assert_allclose(kernels.cepstra(spectra, frames, transform, slopes), expected[frames], atol=tolerance)


@pytest.mark.parametrize("share", [0, 0.6])
def test_network_matches_a_loop_over_positions(kernels, dtype, tolerance, rng, share):
    spectra, units = (
        rng.standard_normal((rng.integers(12, 260), rng.integers(1, 30))),
        16 * rng.integers(1, 7, 3),
    )
    loud = ndimage.uniform_filter1d(rng.random(len(spectra)), 3) < share
    inputs = 4 * spectra.shape[1], 3 * units[0], units[1]
    layers = [
        (rng.standard_normal((n, m)) / n**0.5, rng.standard_normal(m))
        for n, m in zip(inputs, units, strict=True)
    ]
    centred = spectra - (spectra[loud].mean(axis=0) / 2 if loud.any() else 0)

    def layer(index, x):
        return np.maximum(np.ravel(x) @ layers[index][0] + layers[index][1], 0)

    starts = range(0, len(spectra) - 11, 2)
    starts = [t for t in starts if loud[t + 5]] or starts
    last = np.array(
        [
            layer(2, layer(1, [layer(0, window) for window in np.split(centred[t : t + 12], 3)]))
            for t in starts
        ]
    )
    expected = np.r_[last.mean(axis=0), np.sqrt(np.mean(last**2, axis=0) + 1e-4)]
    assert_allclose(kernels.network_pool(spectra.astype(dtype), loud, layers), expected, atol=tolerance)
