import itertools

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose

import fastspk
from fastspk.audio.synthetic import Voice
from fastspk.common.kernel_settings import REACH
from fastspk.reference.network import network_input, pooled
from fastspk.training import network
from fastspk.training.network import Batch, Trainee, train_network


@pytest.fixture
def batch():
    rng, labels = np.random.default_rng(0), np.arange(24) % 6
    windows = rng.standard_normal((24, 9 + REACH, 10)) + rng.standard_normal((6, 1, 10))[labels]
    return Batch(windows, rng.dirichlet(np.ones(9), 24), labels)


def test_gradients_match_finite_differences(batch):
    rng = np.random.default_rng(1)
    trainee = Trainee(10, 6, rng)
    for parameter in trainee.parameters:
        parameter.value = parameter.value.astype(float)
    trainee.loss(batch, 0.1)
    for parameter, gradient in [(p, p.gradient.copy()) for p in trainee.parameters]:
        nudge, start, losses = 1e-8 * rng.standard_normal(gradient.shape), parameter.value, []
        for parameter.value in (start + nudge, start - nudge, start):
            losses.append(trainee.loss(batch, 0.1))
        assert (losses[0] - losses[1]) / 2 == pytest.approx(np.vdot(gradient, nudge), rel=1e-3)


def test_training_lowers_the_loss(batch):
    losses = list(train_network(Trainee(10, 6, np.random.default_rng(1)), itertools.repeat(batch), 20))
    assert losses[-1] < losses[0] / 10


def test_the_finished_network_computes_what_the_trainee_did(monkeypatch):
    rng, loud, seen = np.random.default_rng(0), np.arange(30) > 8, []
    spectra = rng.standard_normal((6, 30, 5))
    monkeypatch.setattr(network, "pooled", lambda *parts: seen.append(pooled(*parts)) or pooled(*parts))
    trainee = Trainee(20, 6, rng)
    windows, weights = map(np.array, zip(*(network_input(each, loud) for each in spectra), strict=True))
    trainee.loss(Batch(windows, weights, np.arange(6)), 0)
    assert_allclose(
        fastspk.kernels.network_pool(spectra[0], [len(loud)], loud, trainee.finished().layers)[0],
        seen[0][0],
        atol=2e-3,
    )


def test_a_background_of_ones_own(enrolment, say, tmp_path):
    rng = np.random.default_rng(0)
    for index in range(4):
        (folder := tmp_path / "speech" / str(index)).mkdir(parents=True)
        soundfile.write(folder / "a.wav", Voice.draw(rng).speak(1.5, rng), 16000)
    fastspk.train_background(tmp_path / "speech", steps=2).save(tmp_path / "own.fspk")
    recognizer = fastspk.Recognizer(background=tmp_path / "own.fspk").fit(*enrolment)
    assert list(recognizer.predict([say("alto"), say("bass")])) == ["alto", "bass"]
    assert not np.allclose(
        recognizer.decision_function(say("alto")),
        fastspk.Recognizer().fit(*enrolment).decision_function(say("alto")),
    )
