"""Training with PyTorch, and what the kernel makes of its result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastspk
from fastspk.common.convolutions import NetworkInput

torch = pytest.importorskip("torch")

from fastspk.training import descent  # noqa: E402
from fastspk.training.layers import Shape, Stack  # noqa: E402

INPUT = NetworkInput(20, gain=6.0, mean_share=0.0, loud=0.25, margin=-1)
SHAPES = (
    Shape(16, 5, 5, 2, 2),
    Shape(16, 3, 3, skip=True),
    Shape(32, 3),
    Shape(32, 3, dilation=2, skip=True),
)


class Examples:
    """Six classes, each a spectrum under noise."""

    seed = 0

    def __getitem__(self, step):
        labels = np.arange(24) % 6
        spectra = np.random.default_rng(0).normal(0, 2, (6, 1, 20))[labels]
        return (spectra + np.random.default_rng(step).normal(0, 1, (24, 30, 20))).astype(np.float32), labels


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.stack = Stack(INPUT, SHAPES)
        self.head = torch.nn.Linear(self.stack.units, 6)

    def forward(self, spectra, labels, moment):
        return torch.nn.functional.cross_entropy(self.head(self.stack(spectra).mean(dim=1)), labels)


def train(checkpoint, steps, progress=None):
    return descent.descend(Classifier, Examples(), steps, checkpoint, 0, progress)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(tmp_path_factory.mktemp("work") / "a.pt", 150)


def test_training_learns_the_classes(trained):
    assert trained(*map(torch.from_numpy, Examples()[999]), None).item() < np.log(6) / 4


@pytest.mark.parametrize("backend", [fastspk.kernels, fastspk.reference])
def test_the_small_integers_compute_what_pytorch_does(trained, backend):
    spectra = Examples()[999][0]
    layers, step = trained.stack.quantised(torch.from_numpy(spectra))
    codes = backend.ConvolutionalNetwork(INPUT, layers).apply(
        spectra.reshape(-1, 20), [30] * 24, np.ones(720)
    )
    expected = trained.stack(torch.from_numpy(spectra)).detach().numpy().reshape(codes.shape)
    assert np.linalg.norm(step * codes - expected) < 0.05 * np.linalg.norm(expected)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(descent, "_CHECKPOINT_STEPS", 4)
    counts = []

    def interrupt(count):
        counts.append(count)
        if sum(counts) == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut.pt", 10, interrupt)
    counts.clear()
    resumed = train(tmp_path / "cut.pt", 10, counts.append)
    assert counts == [4, 1, 1, 1, 1, 1, 1]
    for ours, whole in zip(resumed.parameters(), train(tmp_path / "whole.pt", 10).parameters(), strict=True):
        assert_allclose(ours.detach(), whole.detach())
