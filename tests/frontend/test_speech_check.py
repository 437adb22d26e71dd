"""Music and other sounds are no speech, and the check costs no speech."""

import numpy as np
import pytest
from scipy import signal

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.detection import speaking
from fastspk.frontend.spectrum import RATE, spectrogram
from fastspk.frontend.vad import speech_mask

TIME = np.arange(RATE // 4) / RATE


def notes(make, count=24):
    rng = np.random.default_rng(0)
    return np.concatenate([make(rng) for _ in range(count)]).astype(np.float32) / 4


SOUNDS = {
    "tune": notes(
        lambda rng: signal.sawtooth(2 * np.pi * rng.choice([262, 330, 392]) * TIME) * np.exp(-6 * TIME)
    ),
    "keypad": notes(
        lambda rng: (
            np.sin(2 * np.pi * np.outer(TIME, [rng.choice([697, 852]), rng.choice([1209, 1477])])).sum(1)
            * (TIME < 0.12)
        )
    ),
    "typing": notes(lambda rng: rng.standard_normal(len(TIME)) * (np.exp(-150 * TIME) + 1e-3)),
}


@pytest.mark.parametrize("name", SOUNDS)
def test_a_sound_cannot_enrol(name):
    with pytest.raises(fastspk.NotEnoughSpeech):
        fastspk.Recognizer().enroll("nobody", (SOUNDS[name], RATE))


def test_an_enrolment_goes_on_without_a_sound_if_the_speaker_has_speech(say):
    clips = [say("alto"), (SOUNDS["tune"], RATE)]
    expected = fastspk.Recognizer().enroll("Ana", clips[0]).decision_function(say("bass"))
    for enrol in (lambda new: new.enroll("Ana", clips), lambda new: new.fit(clips, ["Ana", "Ana"])):
        with pytest.warns(fastspk.EnrollmentWarning, match="left out.*: clip 1"):
            np.testing.assert_allclose(
                enrol(fastspk.Recognizer()).decision_function(say("bass")), expected, atol=1e-4
            )
    with pytest.raises(fastspk.NotEnoughSpeech, match=r"clip 1.*other sounds"):
        fastspk.Recognizer().fit(clips, ["Ana", "Ben"])


def test_recorded_sounds_are_seldom_speech(speech):
    heard = [speaking(read_audio(file)) for file in (speech / "nonspeech").rglob("*.opus")]
    assert len(heard) == 80
    assert np.concatenate(heard).mean() < 0.04
    assert speaking(read_audio(speech / "noise/train.flac")).mean() < 0.04


def test_speech_is_kept_and_music_before_it_is_not(clips):
    music = np.resize(SOUNDS["tune"], 3 * RATE)
    detected = np.concatenate([speech_mask(spectrogram(clip)) for clip in clips])
    found = [speaking(np.r_[music * clip.std() / music.std(), clip]) for clip in clips]
    assert np.concatenate([each[300:] for each in found])[detected].mean() > 0.94
    assert np.concatenate([each[:280] for each in found]).mean() < 0.03


def test_the_reference_agrees(clips):
    assert np.mean(speaking(clips[0]) == speaking(clips[0], "reference")) > 0.99
