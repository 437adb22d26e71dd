from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, stats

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


@pytest.mark.parametrize("rate", [1e-6, 0.01, 0.9])
def test_the_shares_at_the_threshold_are_those_of_identify_and_verify(recognizer, say, rate):
    names = ["alto", "bass", "tenor", "soprano"] * 3
    clips = [say(name, 1, take) for take, name in enumerate(names)]
    (result,) = evaluate(recognizer.set_params(false_accept_rate=rate), clips, names)
    said = np.array([match.speaker or "" for match in recognizer.identify_many(clips)])
    is_stranger = np.array(names) == "soprano"
    assert (result.named, result.accepted, result.stranger_clips) == (
        np.mean((said == names)[~is_stranger]),
        np.mean(said[is_stranger] != ""),
        3,
    )
    claims = np.array([[bool(recognizer.verify(clip, name)) for name in result.speakers] for clip in clips])
    assert result.false_accept_rate == claims[~is_stranger][~result.is_target].mean()
    assert result.false_reject_rate == np.mean(~claims[~is_stranger][result.is_target])


def test_the_det_plot_marks_the_threshold(recognizer, say):
    (result,) = evaluate(recognizer, [say(name) for name in recognizer.speakers], recognizer.speakers)
    assert (result.accepted, result.stranger_clips) == (None, 0)
    marked = replace(result, false_accept_rate=0.02, false_reject_rate=0.1)
    (dot,) = plots.det({"clean": marked}).axes[0].collections
    np.testing.assert_allclose(dot.get_offsets(), [stats.norm.ppf([0.02, 0.1])])


def test_clips_of_strangers_alone_are_refused(recognizer, say):
    with pytest.raises(fastspk.UnknownSpeaker, match="soprano"):
        evaluate(recognizer, [say("soprano")], ["soprano"])


def test_names_stay_text_in_a_plot(tmp_path):
    figure = plots.timeline([fastspk.Turn(0, 1, r"$\oops$", 0), fastspk.Turn(1, 2, None, 0)])
    figure.savefig(tmp_path / "t.png")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == [r"\$\oops\$", "(stranger)"]
