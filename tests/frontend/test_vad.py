import numpy as np
import pytest
import soundfile
import webrtcvad
from scipy import signal, stats

from fastspk import kernels, reference, vad
from fastspk.frontend.spectrum import HOP, RATE, spectrogram
from fastspk.frontend.vad import speech_mask, speech_trace

TIME = np.arange(6 * RATE) / RATE
WHITE = np.random.default_rng(1).standard_normal(len(TIME))
TONE = np.sin(2 * np.pi * 440 * TIME)
MIDDLE = (TIME > 2) & (TIME < 4)
TELEPHONE = signal.butter(8, [300, 3400], "bandpass", fs=RATE, output="sos")
NOT_SPEECH = {
    "digital silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "white noise": WHITE,
    "brown noise": signal.lfilter([1], [1, -0.995], WHITE),
    "channel noise": signal.sosfilt(TELEPHONE, WHITE),
    "noise amid silence": WHITE * MIDDLE,
    "hum": sum(np.sin(2 * np.pi * 50.1 * k * TIME) / k for k in range(1, 8)),
    "tone": TONE,
    "tone amid silence": TONE * MIDDLE,
    "tone amid noise": TONE * MIDDLE + 0.01 * WHITE,
    "beeps amid noise": TONE * (TIME % 1 < 0.2) + 0.001 * WHITE,
}


def mask(samples, backend="compiled"):
    return speech_mask(spectrogram(samples.astype(np.float32), backend), backend)


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_finds_nothing_in(name, backend):
    assert not mask(NOT_SPEECH[name], backend).any()


@pytest.fixture(scope="module")
def spoken(say):
    """Four seconds with faint noise, and a voice from 1 s to 3 s."""
    return np.pad(say("tenor", 2)[0], RATE) + 1e-4 * WHITE[: 4 * RATE]


def test_the_detector_gives_the_times_of_the_speech(syllables, backend):
    trace = speech_trace(syllables, backend)
    np.testing.assert_allclose(trace.times[np.flatnonzero(np.diff(trace.speech))], [1, 3], atol=0.08)


def test_gives_the_times_of_the_speech(spoken, backend):
    np.testing.assert_allclose(vad((spoken, RATE), backend=backend), [(1, 3)], atol=0.15)


def test_times_are_of_the_original_rate_and_channel(spoken):
    stereo = np.column_stack([np.zeros(3 * len(spoken)), signal.resample_poly(spoken, 3, 1)])
    np.testing.assert_allclose(vad((stereo, 3 * RATE), channel=1), [(1, 3)], atol=0.15)
    assert vad((stereo, 3 * RATE), channel=0) == []


@pytest.mark.parametrize("method", ["tracking", "paper"])
def test_a_clip_shorter_than_a_frame_has_no_speech(method, backend):
    assert vad((WHITE[:160], RATE), method=method, backend=backend) == []


def assert_agrees_with_reference(power):
    (speech, *curves), (expected, *expected_curves) = kernels.entropy_vad(power), reference.entropy_vad(power)
    np.testing.assert_array_equal(speech, expected)
    np.testing.assert_allclose(curves, expected_curves, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_kernel_agrees_with_reference_on_speech(clips, dtype):
    for samples in [*clips, np.pad(np.concatenate(clips), RATE)]:
        assert_agrees_with_reference(spectrogram(samples.astype(dtype)))


@pytest.mark.parametrize("frames", [0, 1, 2, 5, 6, 7, 8, 33, 161, 1003])
def test_kernel_agrees_with_reference_on_strided_input_of_any_length(frames):
    power = np.random.default_rng(frames).lognormal(0, 3, (96, frames))
    assert_agrees_with_reference(power[::2].T)


def test_entropy_is_that_of_the_spectrum_over_its_floor():
    rng = np.random.default_rng(0)
    floor, gains = rng.uniform(1, 9, 16), np.r_[1, rng.uniform(1, 20, 15)]
    power = np.tile(floor, (100, 1))
    power[40:60] *= gains
    entropy = kernels.entropy_vad(power)[1]
    np.testing.assert_allclose(entropy[[10, 50]], [np.log(16), stats.entropy(gains)], atol=1e-3)


@pytest.mark.parametrize("gain", [1e-6, 3e4])
def test_gain_changes_nothing(syllables, gain):
    np.testing.assert_array_equal(mask(gain * syllables), mask(syllables))


@pytest.mark.parametrize(
    "degrade",
    [
        lambda x: x + x.std() * 10**-0.5 * WHITE[: len(x)],
        lambda x: signal.sosfilt(TELEPHONE, x),
        lambda x: x + 0.3,
    ],
    ids=["white noise at 10 dB", "telephone band", "offset"],
)
def test_keeps_most_of_the_speech(clips, degrade):
    kept = [mask(degrade(samples))[mask(samples)].mean() for samples in clips]
    assert min(kept) > 0.5
    assert np.mean(kept) > 0.85


def test_digital_silence_does_not_make_noise_into_speech(spoken):
    noisy = spoken + 0.003 * WHITE[: len(spoken)]
    np.testing.assert_allclose(vad((np.pad(noisy, (20 * RATE, RATE)), RATE)), [(21, 23)], atol=0.2)


@pytest.mark.parametrize("seconds", [1, 2])
def test_keeps_unbroken_speech(clips, seconds):
    kept = []
    for samples in clips[:5]:
        loudness = np.convolve(np.log(samples.reshape(-1, HOP).var(axis=1)), np.ones(100 * seconds), "valid")
        kept.append(mask(samples[HOP * loudness.argmax() :][: seconds * RATE]).mean())
    assert min(kept) > 0.8


@pytest.mark.parametrize("name", ["cafe", "street", "train"])
def test_makes_fewer_errors_than_webrtc(speech, clips, name):
    recording = soundfile.read(speech / "noise" / f"{name}.flac")[0]
    errors = []
    for samples in clips:
        clean = np.pad(samples[: len(samples) // HOP * HOP], RATE)
        power = clean.reshape(-1, HOP).var(axis=1)
        truth = (power > 1e-3 * np.quantile(power, 0.95))[1:-1]
        noisy = clean + np.resize(recording, len(clean)) * samples.std() / recording.std() * 10**-0.5
        pcm = (noisy / np.abs(noisy).max() * 16384).astype("<i2").reshape(-1, HOP)[1:-1]
        peers = [[d.is_speech(f.tobytes(), RATE) for f in pcm] for d in map(webrtcvad.Vad, range(4))]
        errors.append(np.mean([mask(noisy), *peers] != truth, axis=1))
    ours, *modes = np.mean(errors, axis=0)
    assert ours < min(modes)


def test_the_papers_form_splits_ordered_spectra_from_noise(backend):
    burst = (TIME > 2) & (TIME < 2.5)
    trace = speech_trace(0.1 * WHITE + TONE * burst, backend, "paper")
    assert np.mean(trace.speech == np.interp(trace.times, TIME, burst).round()) > 0.98
    # The entropy of exponentially distributed powers falls short of the greatest by 1 - Euler's constant.
    assert np.median(trace.evidence) == pytest.approx(1 - np.euler_gamma, abs=0.03)


def test_bad_arguments_are_named(backend):
    with pytest.raises(ValueError, match="power holds NaN"):
        speech_mask(np.full((9, 80), np.nan), backend)
    with pytest.raises(ValueError, match="multiple of 16 bands, not 40"):
        speech_mask(np.ones((9, 40)), backend)
    with pytest.raises(ValueError, match="method must be one of"):
        vad((WHITE, RATE), method="energy", backend=backend)
