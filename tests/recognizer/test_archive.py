import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.cli import main
from fastspk.formats.corpus import read_corpus

pytestmark = pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning")


@pytest.fixture
def calls(say, tmp_path):
    """The alto speaks from 4 s on the second side of the first call, and nowhere else."""
    (folder := tmp_path / "calls").mkdir()
    sides = [np.r_[say(first)[0], say(second)[0]] for first, second in [("tenor", "tenor"), ("bass", "alto")]]
    soundfile.write(folder / "1.wav", np.column_stack(sides), 16000)
    soundfile.write(folder / "2.wav", *say("bass"))
    soundfile.write(folder / "silent.wav", np.zeros(8000), 8000)
    return folder


def test_search_gives_the_channel_and_the_times(recognizer, calls):
    (hit,) = recognizer.search("alto", calls)
    assert (hit.clip, hit.channel) == (calls / "1.wav", 1)
    assert_allclose([hit.start, hit.end], [4, 8], atol=0.4)
    with ThreadPoolExecutor(2) as executor:
        assert recognizer.search("alto", sorted(calls.iterdir()) * 3, executor=executor) == [hit] * 3
    assert recognizer.set_params(channel=0).search("alto", calls) == []


def test_search_names_a_bad_recording_or_goes_on(recognizer, calls):
    (calls / "0.wav").write_text("no audio")
    with pytest.raises(fastspk.AudioError, match=r"0\.wav"):
        recognizer.search("alto", calls)
    errors = []
    assert len(recognizer.search("alto", calls, on_error=errors.append)) == len(errors) == 1
    with pytest.raises(fastspk.UnknownSpeaker):
        recognizer.search("nobody", calls)


def test_compare_is_the_same_either_way_round(say):
    compare = fastspk.Recognizer().compare
    assert compare(say("alto"), say("alto", 6, 2))
    assert not compare(say("alto"), say("bass", 6))
    one, other = compare(say("alto"), say("tenor", 6)), compare(say("tenor", 6), say("alto"))
    assert (one.score, one.threshold) == pytest.approx((other.score, other.threshold), abs=1e-4)


def test_among_makes_the_others_strangers(recognizer, say):
    match = recognizer.identify(say("alto"), among=["bass", "tenor"])
    assert (match.speaker, {name for name, _ in match.candidates}) == (None, {"bass", "tenor"})
    assert recognizer.identify_many([say("alto")], among="alto")[0].speaker == "alto"
    both = np.r_[say("bass")[0], say("alto")[0]], 16000
    assert [turn.speaker for turn in recognizer.timeline(both, among=["alto"])] == [None, "alto"]
    alone = fastspk.Recognizer().fit([say("bass", 8, take) for take in (10, 11)], ["bass"] * 2)
    assert recognizer.identify(say("alto"), ["bass"]).threshold == pytest.approx(
        alone.identify(say("alto")).threshold, abs=1e-3
    )
    for among, error in [([], ValueError), (["nobody"], fastspk.UnknownSpeaker)]:
        with pytest.raises(error):
            recognizer.identify(say("alto"), among=among)


def test_rename_moves_no_score_and_takes_nobody_elses_name(recognizer, say):
    before = recognizer.decision_function(say("alto"))
    assert recognizer.rename("alto", "zed").speakers == ["zed", "bass", "tenor"]
    assert_array_equal(recognizer.decision_function(say("alto")), before)
    with pytest.raises(ValueError, match="enrolled already"):
        recognizer.rename("zed", "bass")


def test_merging_duplicates_is_as_enrolling_under_one_name(recognizer, enrolment, say):
    assert recognizer.duplicates() == []
    seconds = recognizer.enroll("twin", say("alto", 8, 3)).seconds
    assert [pair[:2] for pair in recognizer.duplicates()] == [("alto", "twin")]
    with pytest.raises(ValueError, match="into itself"):
        recognizer.merge("twin", into="twin")
    assert recognizer.merge("twin", into="alto").seconds["alto"] == pytest.approx(
        seconds["alto"] + seconds["twin"]
    )
    expected = fastspk.Recognizer().fit(*enrolment).enroll("alto", say("alto", 8, 3))
    assert_allclose(
        recognizer.decision_function(say("alto")), expected.decision_function(say("alto")), atol=0.05
    )


def test_the_commands(recognizer, calls, say, tmp_path, capsys):
    def run(*words, status=0):
        assert main(list(map(str, words))) == status
        return capsys.readouterr().out

    recognizer.enroll("=twin", say("alto", 8, 3)).save(model := tmp_path / "m.fspk")
    assert run("duplicates", model, "--csv").splitlines()[1].startswith("alto,'=twin,")
    run("merge", model, "=twin", "--into", "alto")
    assert [row["speaker"] for row in json.loads(run("list", model, "--seconds", "--json"))] == [
        "alto",
        "bass",
        "tenor",
    ]
    (hit,) = json.loads(run("search", model, "alto", calls, "--json"))
    assert (hit["clip"], hit["channel"]) == (str(calls / "1.wav"), 1)
    assert "(stranger)" in run("identify", model, calls / "2.wav", "--among", "alto", "tenor")
    assert run("compare", calls / "2.wav", calls / "2.wav").startswith("same\t")
    assert run("compare", calls / "2.wav", calls / "1.wav", "--channel", "0", status=1).startswith(
        "different\t"
    )


@pytest.mark.parametrize("name", ["calls", "onemic"])
def test_search_and_compare_turn_strangers_away_on_a_shared_channel(speech, name):
    enrolments, tests = (
        list({each.speaker: each.audio for each in read_corpus(speech / name / part)}.values())[:40]
        for part in ("enroll", "test")
    )
    tests = [(read_audio(test), 16000) for test in tests]
    recognizer = fastspk.Recognizer()
    found = []
    for index, own in enumerate((read_audio(each), 16000) for each in enrolments):
        strangers = [tests[(index + step) % len(tests)] for step in range(1, 5)]
        hits = recognizer.enroll(str(index), own).search(str(index), strangers)
        found += [
            (any(hit.clip is clip for hit in hits), bool(recognizer.compare(own, clip))) for clip in strangers
        ]
    assert (np.mean(found, axis=0) <= 0.03).all()
