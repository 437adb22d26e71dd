import numpy as np
import pytest
from scipy import signal

import fastspk
from fastspk.evaluation import evaluate, plots, with_noise


@pytest.mark.parametrize(
    "noise", ["white", "channel", np.sin(np.arange(100.0))], ids=["white", "channel", "samples"]
)
def test_noise_has_the_asked_ratio(say, noise):
    clean = say("bass")[0]
    added = with_noise(clean, noise, 12, np.random.default_rng(0)) - clean
    assert 10 * np.log10(np.sum(clean**2) / np.sum(added**2)) == pytest.approx(12, abs=0.01)


def test_channel_noise_keeps_to_the_telephone_band(say):
    clean = say("bass")[0]
    hz, power = signal.welch(
        with_noise(clean, "channel", 0, np.random.default_rng(0)) - clean, 16000, nperseg=1024
    )
    assert power[(hz > 270) & (hz < 3430)].sum() > 0.999 * power.sum()


def test_every_combination_is_measured(recognizer, say):
    clips, names = [say(name) for name in recognizer.speakers], recognizer.speakers
    results = evaluate(
        recognizer, clips, names, seconds=[None, 2], snrs_db=[None, -30], populations=[2, None]
    )
    assert [(r.condition, len(r.speakers), len(r.truth)) for r in results] == [
        (length + noise, speakers, speakers * pieces)
        for length, pieces in (("", 1), ("2 s, ", 2))
        for noise in ("clean", "white -30 dB")
        for speakers in (2, 3)
    ]
    assert [r.accuracy.value for r in results] == [1, 1, 0, 0] * 2
    np.testing.assert_array_equal(results[1].scores, recognizer.decision_function(clips))


def test_a_speaker_who_is_not_enrolled_is_named(recognizer, say):
    with pytest.raises(fastspk.UnknownSpeaker, match="soprano"):
        evaluate(recognizer, [say("soprano")], ["soprano"])


def test_names_stay_text_in_a_plot(tmp_path):
    figure = plots.timeline([fastspk.Turn(0, 1, r"$\oops$", 0), fastspk.Turn(1, 2, None, 0)])
    figure.savefig(tmp_path / "t.png")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [r"\$\oops\$", "(stranger)"]
