"""The promise about strangers on real speech, with floors a few points under what is named today."""

import warnings
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy import signal

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.evaluation import evaluate, with_noise
from fastspk.formats.corpus import read_corpus

RATE = 16000
pytestmark = pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")


@cache
def read(folder):
    utterances = read_corpus(folder)
    clips = [soundfile.read(utterance.audio, dtype="float32") for utterance in utterances]
    return clips, np.array([utterance.speaker for utterance in utterances])


def of(labelled, speakers):
    chosen = np.isin(labelled[1], speakers)
    return [clip for clip, keep in zip(labelled[0], chosen, strict=True) if keep], labelled[1][chosen]


def shares(enrolment, tests, size, galleries, **options):
    """Over some galleries, the shares of enrolled people's clips named and of strangers' accepted."""
    speakers = np.unique(enrolment[1])
    results = [
        evaluate(fastspk.Recognizer(**options).fit(*of(enrolment, chosen)), *tests)[0]
        for chosen in np.random.default_rng(0).permutation(speakers)[: size * galleries].reshape(-1, size)
    ]
    return np.mean([(result.named, result.accepted) for result in results], axis=0)


@pytest.mark.parametrize(
    ("name", "size", "galleries", "floor"),
    [
        ("sessions", 5, 4, 0.45),
        ("sessions", 20, 2, 0.45),
        ("learners", 125, 1, 0.55),
        ("onemic", 5, 8, 0.67),
        ("onemic", 40, 2, 0.64),
        ("calls", 5, 8, 0.33),
        ("calls", 20, 2, 0.32),
    ],
)
def test_after_a_fit(speech, name, size, galleries, floor):
    named, accepted = shares(read(speech / name / "enroll"), read(speech / name / "test"), size, galleries)
    assert accepted <= 0.03
    assert named > floor


def through(response, labelled):
    return [
        (signal.fftconvolve(samples, response)[: len(samples)], RATE) for samples, _ in labelled[0]
    ], labelled[1]


def across_a_room(speech, labelled):
    return through(read_audio(min((speech / "homes").glob("*/*"))), labelled)


def accepted_through(response, folder, size):
    """The share of strangers' clips that galleries of this size name, with everyone in one channel."""
    enrolment = through(response, read(folder / "enroll"))
    tests = through(response, [each[::3] for each in read(folder / "test")])
    named = []
    for known in np.unique(enrolment[1])[:20].reshape(-1, size):
        matches = fastspk.Recognizer().fit(*of(enrolment, known)).identify_many(tests[0])
        named += [
            match.speaker is not None
            for match, name in zip(matches, tests[1], strict=True)
            if name not in known
        ]
    return np.mean(named)


@pytest.mark.parametrize("size", [1, 5])
def test_in_a_shared_room_without_noise(speech, size):
    room = read_audio(min((speech / "rooms").glob("*.flac")))
    assert accepted_through(room, speech / "sessions", size) <= 0.03


# A gallery of one does not keep the promise here. Its limit only stops that from getting worse.
@pytest.mark.parametrize(("size", "limit"), [(1, 0.06), (5, 0.03)])
def test_callers_who_say_the_same_words_on_one_line(speech, size, limit):
    line = signal.firwin(129, [300, 3400], pass_zero=False, fs=RATE)
    assert accepted_through(line, speech / "onemic", size) <= limit


@pytest.mark.parametrize("size", [1, 5])
def test_strangers_who_speak_for_half_a_minute(speech, size):
    labelled = read(speech / "learners/enroll")
    speakers = np.unique(labelled[1])[::3]
    long = [
        (np.concatenate([samples for samples, _ in of(labelled, [name])[0]]), RATE) for name in speakers[20:]
    ]
    named = [
        match.speaker is not None
        for known in speakers[:20].reshape(-1, size)[:6]
        for match in fastspk.Recognizer().fit(*of(labelled, known)).identify_many(long)
    ]
    assert np.mean(named) <= 0.03


def test_someone_who_enrolled_up_close_is_named_from_across_a_room(speech):
    tests = across_a_room(speech, read(speech / "sessions/test"))
    named, accepted = shares(read(speech / "sessions/enroll"), tests, 5, 4)
    assert accepted <= 0.03
    assert named > 0.3


def test_the_gauge_tells_a_room_and_a_noise_from_clean_speech(speech):
    clean = tuple(each[::10] for each in read(speech / "sessions/test"))
    rng = np.random.default_rng(0)
    noisy = [(with_noise(samples, rng.standard_normal(RATE), 10, rng), RATE) for samples, _ in clean[0]]
    model = fastspk.Recognizer()._empty_model()
    plain, *degraded = (
        model.embedder.embed([model.find_speech(read_audio(clip)) for clip in clips], ["network"]).distortion
        for clips in (clean[0], noisy, across_a_room(speech, clean)[0])
    )
    assert np.mean(np.array(degraded) > plain + 0.1) > 0.95


def test_in_a_shared_noise(speech):
    rng = np.random.default_rng(0)
    noise = soundfile.read(speech / "noise/street.flac", dtype="float32")[0]
    enrolment, tests = (
        ([(with_noise(samples, noise, 10, rng), RATE) for samples, _ in clips], names)
        for clips, names in (read(speech / "sessions/enroll"), read(speech / "sessions/test"))
    )
    named, accepted = shares(enrolment, tests, 5, 4)
    assert accepted <= 0.03
    assert named > 0.27


@pytest.mark.parametrize(
    "options", [{"classifier": "gmm"}, {"projection": "pca"}, {"projection": None}], ids=str
)
def test_with_other_options(speech, options):
    named, accepted = shares(
        read(speech / "sessions/enroll"), read(speech / "sessions/test"), 5, 1, **options
    )
    assert accepted <= 0.03
    assert named > 0.4


@pytest.mark.parametrize("name", ["calls", "onemic"])
def test_verify_on_a_shared_channel(speech, name):
    (result,) = evaluate(
        fastspk.Recognizer().fit(*read(speech / name / "enroll")), *read(speech / name / "test")
    )
    assert result.false_accept_rate <= 0.02


def test_a_large_gallery(speech):
    recognizer = fastspk.Recognizer().fit(*read(speech / "learners/enroll"))
    (result,) = evaluate(recognizer, *read(speech / "learners/test"))
    assert result.accuracy.value > 0.92
    assert result.eer.value < 0.017
    assert result.false_accept_rate < 0.015


def test_a_timeline(speech):
    enrolment, tests = read(speech / "sessions/enroll"), read(speech / "sessions/test")
    right, named_strangers = [], []
    groups = np.unique(tests[1])[:40].reshape(-1, 5)
    for own, next_group in zip(groups, np.roll(groups, 1, axis=0), strict=True):
        known = own[:4]
        people = [known[0], own[4], known[1], *next_group[:2], *known[2:], next_group[2]]
        recognizer = fastspk.Recognizer().fit(*of(enrolment, known))
        said = [of(tests, [name])[0][take][0] for take in range(2) for name in people]
        turns = recognizer.timeline((np.concatenate(said), RATE))
        ends = np.cumsum(list(map(len, said))) / RATE
        for name, end in zip([name if name in known else None for name in people] * 2, ends, strict=True):
            for time in end - np.array([1, 2, 3]):
                heard = next((turn.speaker for turn in turns if turn.start <= time < turn.end), "")
                (right if name else named_strangers).append(heard == name if name else bool(heard))
    assert np.mean(right) > 0.74
    assert np.mean(named_strangers) < 0.1


def test_a_timeline_follows_turns_of_a_second(speech):
    enrolment, tests = read(speech / "sessions/enroll"), read(speech / "sessions/test")
    right = []
    for pair in np.unique(tests[1])[:20].reshape(-1, 2):
        seconds = [
            np.concatenate([x for x, _ in of(tests, [name])[0]])[: 10 * RATE].reshape(10, -1) for name in pair
        ]
        talk = np.pad(np.stack(seconds, axis=1), [(0, 0), (0, 0), (0, RATE // 4)]).ravel()
        turns = fastspk.Recognizer().fit(*of(enrolment, pair)).timeline((talk, RATE))
        for index, time in enumerate(1.25 * np.arange(20) + 0.5):
            right.append(any(t.start <= time < t.end and t.speaker == pair[index % 2] for t in turns))
    assert np.mean(right) > 0.55


def test_enroll_warns_of_another_voice_and_seldom_of_the_same(speech):
    enrolment, tests = read(speech / "sessions/enroll"), read(speech / "sessions/test")
    speakers = np.unique(tests[1])
    counts = []
    for givers in (speakers, np.roll(speakers, 1)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for name, giver in zip(speakers, givers, strict=True):
                fastspk.Recognizer().enroll(name, of(enrolment, [name])[0]).enroll(
                    name, of(tests, [giver])[0][0]
                )
        counts.append(sum("does not sound like" in str(warning.message) for warning in caught))
    assert counts[0] <= 5
    assert counts[1] >= 34
