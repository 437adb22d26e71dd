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

    values, loudness, (contrast,) = kernels.log_spectra(
        (power * 10 ** rng.uniform(-9, 9)).astype(dtype), [frames], gains, 0.25
    )
    assert_allclose(values, np.log(floored) - np.log(floored[expected >= 0.25]).mean(), atol=tolerance)
    assert_allclose(loudness, expected, atol=tolerance)
    assert contrast == pytest.approx(high - low, abs=tolerance)


def test_log_spectra_of_digital_silence_are_flat(kernels):
    values, loudness, (contrast,) = kernels.log_spectra(np.zeros((9, 5), np.float32), [9], np.ones(5), 0.25)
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
    assert_allclose(
        kernels.cepstra(spectra, [count], frames, transform, slopes), expected[frames], atol=tolerance
    )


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
    (pooled,) = kernels.network_pool(spectra.astype(dtype), [len(spectra)], loud, layers)
    assert_allclose(pooled, expected, atol=2e-3 if dtype == np.float32 else tolerance)


def test_stacked_segments_give_what_each_does_alone(kernels, dtype, tolerance, rng):
    lengths, bands = rng.integers(12, 150, rng.integers(2, 6)), rng.integers(1, 40)
    rows, transform = (
        np.exp(rng.standard_normal((lengths.sum(), bands))).astype(dtype),
        rng.random((bands, 3)),
    )
    mixture = np.full(5, 0.2), rng.random((5, bands)), np.ones((5, bands))
    layers = [(rng.standard_normal((n, 16)) / n, rng.standard_normal(16)) for n in (4 * bands, 48, 16)]

    def results(rows, lengths):
        return (
            *kernels.log_spectra(rows, lengths, np.ones(bands), 0.25),
            kernels.cepstra(rows, lengths, np.arange(len(rows)), transform, 2),
            kernels.network_pool(rows, lengths, rows[:, 0] > 1, layers),
            kernels.gmm_supervector(rows, lengths, *mixture, relevance=4),
        )

    alone = [results(part, [len(part)]) for part in np.split(rows, lengths.cumsum()[:-1])]
    for together, *parts in zip(results(rows, lengths), *alone, strict=True):
        assert_allclose(together, np.concatenate(parts), rtol=tolerance, atol=tolerance)


def test_degrade_matches_a_recursive_filter(kernels, rng):
    frames, bands, period = rng.integers(1, [400, 90, 50])
    power, curves, levels = rng.random((frames, bands)), rng.random((4, bands)), rng.random(frames)
    fluctuations, start = rng.standard_normal((2, period, bands)), rng.integers(period)
    direct = power * curves[0]
    tail = np.transpose(
        [
            signal.lfilter([0, wet * (1 - decay)], [1, -decay], band)
            for band, decay, wet in zip(direct.T, *curves[1:3], strict=True)
        ]
    )
    added = tail + (direct + tail).sum(axis=1).mean() * np.outer(levels, curves[3])
    own, cross = fluctuations[:, (start + np.arange(frames)) % period]
    expected = np.maximum(direct + added * own + np.sqrt(direct * added) * cross, 0)
    assert_allclose(
        kernels.degrade(power, curves, levels, fluctuations, start), expected, rtol=1e-4, atol=1e-4
    )
