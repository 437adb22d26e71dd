import numpy as np
import parselmouth
import pytest

from fastspk import kernels, reference
from fastspk.frontend.pitch import pitch
from fastspk.frontend.spectrum import RATE, spectrogram


@pytest.mark.parametrize("period", [25, 37, 64, 101, 160, 213, 262])
def test_finds_the_period_and_every_pulse(vowel, period, backend):
    instants = np.arange(0, RATE, period)
    samples = vowel(instants)
    track = pitch((samples, RATE), backend=backend)
    np.testing.assert_allclose(track.f0[3:-3], RATE / period, rtol=0.01)
    inner = (track.pulses > 0.1) & (track.pulses < 0.9)
    cycle = np.abs(samples - samples.mean())[instants[20] : instants[21]]
    peaks = (instants + cycle.argmax()) / RATE
    np.testing.assert_allclose(track.pulses[inner], peaks[(peaks > 0.1) & (peaks < 0.9)])
    np.testing.assert_allclose(track.strengths[inner], cycle.max(), rtol=1e-4)


def test_follows_a_glide(backend):
    time = np.arange(2 * RATE) / RATE
    phase = 2 * np.pi * (100 * time + 50 * time**2)
    track = pitch((sum(np.sin(k * phase) / k for k in range(1, 9)), RATE), backend=backend)
    np.testing.assert_allclose(track.f0[2:-2], 100 + 100 * track.times[2:-2], rtol=0.01)


@pytest.mark.parametrize(
    "samples", [np.zeros(RATE), np.full(RATE, 0.25), np.random.default_rng(0).normal(0, 0.1, RATE)]
)
def test_silence_and_noise_are_unvoiced(samples, backend):
    track = pitch((samples, RATE), backend=backend)
    assert np.isnan(track.f0).all()
    assert len(track.pulses) == len(track.strengths) == 0


def assert_agrees_with_reference(samples):
    ours, expected = kernels.centroid_pitch(samples), reference.centroid_pitch(samples)
    assert len(ours[0]) == len(spectrogram(samples))
    np.testing.assert_allclose(ours[:2], expected[:2], rtol=1e-3)
    # Rounding may settle a near tie between two combs either way.
    assert len(np.setxor1d(ours[2], expected[2])) <= 0.01 * len(expected[2])
    _, here, there = np.intersect1d(ours[2], expected[2], return_indices=True)
    np.testing.assert_array_equal(ours[3][here], expected[3][there])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kernel_agrees_with_reference_on_speech(clips, dtype):
    for samples in clips:
        assert_agrees_with_reference(samples.astype(dtype))


@pytest.mark.parametrize("length", [0, 1, 409, 410, 569, 570, 731, 4001])
def test_kernel_agrees_with_reference_on_strided_input_of_any_length(vowel, length):
    noise = np.random.default_rng(length).normal(0, 0.005, length)
    samples = vowel(np.arange(0, RATE, 87))[:length] + noise
    assert_agrees_with_reference(np.repeat(samples, 2)[::2])


def test_agrees_with_praat(clips):
    pairs = []
    for samples in clips:
        track = pitch((samples, RATE))
        praat = parselmouth.Sound(samples.astype(float), RATE).to_pitch_ac(time_step=0.01)
        pairs.append([track.f0, [praat.get_value_at_time(time) for time in track.times]])
    ours, theirs = np.hstack(pairs)
    voiced, expected = np.isfinite(ours), np.isfinite(theirs)
    assert np.mean(np.abs(ours / theirs - 1)[voiced & expected] > 0.2) < 0.03
    assert voiced[expected].mean() > 0.85
    assert voiced[~expected].mean() < 0.1


def test_gain_and_offset_change_nothing(syllables):
    moved = pitch((0.01 * syllables + 0.1, RATE))
    np.testing.assert_allclose(moved.f0, pitch((syllables, RATE)).f0, rtol=1e-3)


@pytest.mark.parametrize("module", [kernels, reference])
def test_bad_samples_are_named(module):
    with pytest.raises(ValueError, match="samples holds NaN"):
        module.centroid_pitch(np.full(999, np.nan))
    with pytest.raises(ValueError, match="samples must have shape"):
        module.centroid_pitch(np.zeros((999, 2)))
