import numpy as np
import pytest
import soundfile

import fastspk

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
NO_SPEECH = {
    "empty": np.zeros(0),
    "silence": np.zeros(len(TIME)),
    "offset": np.full(len(TIME), 0.3),
    "noise": 0.1 * np.random.default_rng(0).standard_normal(len(TIME)),
    "tone": 0.5 * np.sin(2 * np.pi * 440 * TIME),
}


@pytest.mark.parametrize("kind", NO_SPEECH)
def test_no_speech_gets_no_name(recognizer, kind):
    with pytest.raises(fastspk.NotEnoughSpeech, match="not enough speech"):
        recognizer.identify((NO_SPEECH[kind], RATE))


@pytest.mark.parametrize("seconds", [0.01, 0.3])
def test_a_moment_of_speech_gets_no_name(recognizer, say, seconds):
    with pytest.raises(fastspk.NotEnoughSpeech):
        recognizer.verify((say("bass")[0][RATE:][: int(seconds * RATE)], RATE), "bass")


@pytest.mark.parametrize("call", ["identify", "decision_function", "predict", "embed", "timeline"])
def test_a_bare_array_is_refused(recognizer, say, call):
    with pytest.raises(fastspk.AudioError, match=r"\(samples, sample_rate\)"):
        getattr(recognizer, call)(say("bass")[0])


def test_only_identify_many_goes_on_past_bad_clips(recognizer, say, tmp_path):
    clips = [say("bass"), (np.full(RATE, np.nan), RATE), tmp_path / "missing.wav", say("alto")]
    first, nan, missing, last = recognizer.identify_many(clips)
    assert (first.speaker, last.speaker) == ("bass", "alto")
    assert "clip 1" in str(nan)
    assert "missing.wav" in str(missing)
    for call in (
        recognizer.decision_function,
        recognizer.embed,
        lambda clips: recognizer.enroll("new", clips),
    ):
        with pytest.raises(fastspk.AudioError, match=r"(?s)clip 1.*missing\.wav"):
            call(clips)
    assert "new" not in recognizer.speakers


def test_a_failed_fit_names_every_bad_clip_and_loses_nothing(recognizer, say, tmp_path):
    soundfile.write(tmp_path / "silent.wav", NO_SPEECH["silence"], RATE)
    clips, names = [say("bass"), tmp_path / "gone.wav", tmp_path / "silent.wav"], ["a", "a", "b"]
    with pytest.raises(fastspk.AudioError, match=r"(?s)gone\.wav.*silent\.wav"):
        recognizer.fit(clips, names)
    assert recognizer.speakers == ["alto", "bass", "tenor"]

    errors = []
    assert recognizer.fit(clips, names, on_error=errors.append).speakers == ["a"]
    assert len(errors) == 3
    assert "'b' is left out" in str(errors[2])


@pytest.mark.parametrize(
    "option",
    [
        {"features": "formants"},
        {"features": ()},
        {"projection": "lda"},
        {"projection": fastspk.PCA},
        {"classifier": None},
        {"vad": "no"},
        {"false_accept_rate": 1},
        {"encoder": "ecapa"},
        {"background": 3},
        {"backend": "gpu"},
        {"channel": -1},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_option_is_named(enrolment, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fastspk.Recognizer(**option).fit(*enrolment)


def test_clips_and_names_must_pair_up(enrolment):
    with pytest.raises(ValueError, match="6 clips and 2 names"):
        fastspk.Recognizer().fit(enrolment[0], ["a", "b"])
    with pytest.raises(ValueError, match="a name for each"):
        fastspk.Recognizer().fit(enrolment[0])
