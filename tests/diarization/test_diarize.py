import io
import itertools

import numpy as np
import pytest
import soundfile
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

import fastspk
from fastspk.cli import main
from fastspk.diarization.clustering import best_path

RATE = 16000
ORDER = ["bass", "soprano", "bass", "alto", "soprano"]


@pytest.fixture(scope="module")
def talk(say):
    """Turns of 4 s, after 3 s of silence."""
    return np.concatenate([np.zeros(3 * RATE), *(say(voice, 4, take)[0] for take, voice in enumerate(ORDER))])


def speakers(turns):
    return [turn.speaker for turn in turns]


def test_strangers_are_numbered_in_order_at_the_files_times(talk):
    turns = fastspk.Recognizer().diarize((talk, RATE))
    assert speakers(turns) == [f"Speaker {number}" for number in (1, 2, 1, 3, 2)]
    np.testing.assert_allclose([turn.start for turn in turns], 3 + 4 * np.arange(5), atol=0.4)


def test_enrolled_people_are_named_and_no_stranger_takes_their_name(recognizer, talk):
    turns = recognizer.rename("tenor", "Speaker 1").diarize((talk, RATE))
    assert speakers(turns) == ["bass", "Speaker 2", "bass", "alto", "Speaker 2"]


@pytest.mark.parametrize(("asked", "found"), [(1, 1), (2, 2), (5, 5), ((2, 6), 3), ((1, 2), 2), ((4, 9), 4)])
def test_the_number_of_speakers(talk, asked, found):
    assert len(set(speakers(fastspk.Recognizer().diarize((talk, RATE), asked)))) == found


@pytest.mark.parametrize("asked", [0, 2.5, "2", (3, 2), (1, 2, 3), 10**9])
def test_a_bad_number_of_speakers(talk, asked):
    with pytest.raises(ValueError, match="n_speakers"):
        fastspk.Recognizer().diarize((talk, RATE), asked)


@pytest.mark.parametrize("seconds", [0.01, 0.3, 0.7, 1.5])
def test_very_little_speech(recognizer, say, seconds):
    assert recognizer.diarize((np.zeros(int(seconds * RATE)), RATE)) == []
    samples = say("alto")[0][RATE:][: int(seconds * RATE)]
    assert len(recognizer.diarize((samples, RATE))) == (seconds > 0.5)
    assert len(recognizer.diarize((samples, RATE), 50)) <= 6


def test_a_call_is_taken_side_by_side_and_a_mix_is_not(say, talk):
    sides = np.zeros((9 * RATE, 2))
    sides[: 5 * RATE, 0], sides[4 * RATE :, 1] = say("alto", 5)[0], say("alto", 5, 2)[0]
    first, second = fastspk.Recognizer().diarize((sides + 0.02 * sides[:, ::-1], RATE))
    assert (first.speaker, second.speaker) == ("Speaker 1", "Speaker 2")
    assert second.start < first.end < 5.5
    assert len(fastspk.Recognizer().diarize((np.column_stack([talk, 0.8 * talk]), RATE))) == len(ORDER)


def test_two_people_with_a_sentence_each(say):
    turns = fastspk.Recognizer().diarize((np.r_[say("bass")[0], say("alto")[0]], RATE))
    assert speakers(turns) == ["Speaker 1", "Speaker 2"]


def test_turns_of_a_second(say):
    order = ["bass", "alto"] * 8
    parts = [np.r_[say(voice, 1, take)[0], np.zeros(RATE // 5)] for take, voice in enumerate(order)]
    assert (
        speakers(fastspk.Recognizer().diarize((np.concatenate(parts), RATE)))
        == ["Speaker 1", "Speaker 2"] * 8
    )


def test_a_file_that_can_be_read_only_once(talk):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    soundfile.write(file := io.BytesIO(), talk, RATE, format="WAV")
    assert fastspk.Recognizer().diarize(Pipe(file.getvalue())) == fastspk.Recognizer().diarize(file)


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    gains, costs = rng.standard_normal((6, 3)), rng.random(6)

    def worth(path):
        return gains[np.arange(6), path].sum() - costs[1:] @ (np.diff(path) != 0)

    assert tuple(best_path(gains, costs)) == max(itertools.product(range(3), repeat=6), key=worth)


def test_samples_name_the_voices_of_the_next_episode(talk, say, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    soundfile.write("1.flac", talk, RATE)
    soundfile.write("2.flac", np.r_[say("soprano", 6, 8)[0], say("bass", 6, 8)[0]], RATE)
    assert main(["diarize", "1.flac", "-o", "1.rttm", "--samples", "voices"]) == 0
    assert main(["diarize", "2.flac", "--samples", "voices"]) == 2
    assert "'Speaker 1' already" in capsys.readouterr().err
    for number, name in enumerate(["Ben", "Sue", "Ana"], 1):
        (tmp_path / f"voices/Speaker {number}").rename(f"voices/{name}")
    assert main(["fit", "voices", "-o", "show.fspk"]) == main(["rename", "show.fspk", "Ben", "../B"]) == 0
    assert main(["diarize", "2.flac", "--model", "show.fspk", "-o", "2.txt", "--samples", "more"]) == 0
    assert [line.split("\t")[2] for line in (tmp_path / "2.txt").read_text().splitlines()] == ["Sue", "../B"]
    assert sorted(entry.name for entry in (tmp_path / "more").iterdir()) == ["%2E.%2FB", "Sue"]


def annotation(turns):
    result = Annotation()
    for track, (start, end, speaker, *_) in enumerate(turns):
        result[Segment(start, end), track] = speaker
    return result


@pytest.mark.parametrize(("kind", "most"), [("talk", 0.2), ("meeting", 0.27)])
def test_real_conversations(speech, kind, most):
    metric = DiarizationErrorRate(collar=0.5, skip_overlap=True)
    for audio in (speech / "conversations").glob(f"{kind}*.opus"):
        rows = map(str.split, audio.with_suffix(".rttm").read_text().splitlines())
        truth = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
        whole = Timeline([Segment(0, soundfile.info(audio).duration)])
        metric(annotation(truth), annotation(fastspk.Recognizer().diarize(audio)), uem=whole)
    assert 0 < abs(metric) < most
