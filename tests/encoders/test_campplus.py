"""With CAM++ as `export_campplus.py` writes it, at the path in FASTSPK_CAMPPLUS."""

import os

import numpy as np
import pytest

import fastspk
from fastspk.evaluation import evaluate
from fastspk.formats.corpus import read_corpus

ENCODER = os.environ.get("FASTSPK_CAMPPLUS")
pytestmark = [
    pytest.mark.skipif(not ENCODER, reason="FASTSPK_CAMPPLUS is not set"),
    pytest.mark.filterwarnings("ignore::fastspk.EnrollmentWarning"),
]


def labelled(folder, speakers=None):
    utterances = [each for each in read_corpus(folder) if speakers is None or each.speaker in speakers]
    return [each.audio for each in utterances], [each.speaker for each in utterances]


def test_it_is_more_accurate_than_the_built_in_model(speech):
    recognizer = fastspk.Recognizer(encoder=ENCODER).fit(speech / "sessions/enroll")
    assert recognizer.score(speech / "sessions/test") > 0.955


def test_it_turns_strangers_away_on_real_calls(speech):
    chosen = np.unique(labelled(speech / "calls/enroll")[1])[::2]
    recognizer = fastspk.Recognizer(encoder=ENCODER).fit(*labelled(speech / "calls/enroll", chosen))
    (result,) = evaluate(recognizer, speech / "calls/test")
    assert result.accepted <= 0.03
    clips, names = labelled(speech / "calls/test", chosen)
    named = np.mean(
        [match.speaker == name for match, name in zip(recognizer.identify_many(clips), names, strict=True)]
    )
    assert result.named == pytest.approx(named)
    assert named > 0.4
