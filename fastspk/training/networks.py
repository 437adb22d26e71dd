"""Training the two networks, and handing them over as the kernel runs them. Only this path needs PyTorch."""

from dataclasses import dataclass
from pathlib import Path

import torch

from fastspk.embedding.convolutional import Convolutional
from fastspk.frontend.packed_network import Network
from fastspk.frontend.speech_check import SpeechCheck
from fastspk.pipeline.workers import Progress
from fastspk.training.channels import Surroundings
from fastspk.training.descent import descend
from fastspk.training.examples import SPEAKER_INPUT, SpeakerExamples
from fastspk.training.speaker_network import SpeakerNetwork
from fastspk.training.speech_examples import CHECK_INPUT, SpeechExamples
from fastspk.training.speech_network import SpeechNetwork
from fastspk.training.speech_store import SpeechStore

_MOST_CHECK_STEPS = 5000


@dataclass(frozen=True)
class NetworkTrainer:
    store: SpeechStore
    surroundings: Surroundings
    folder: Path  # for the checkpoints
    seed: int
    loaders: int  # further processes that degrade the examples

    def speaker_network(self, steps: int, progress: Progress | None) -> Convolutional:
        examples = SpeakerExamples(self.store, self.surroundings, self.seed)
        module = descend(
            lambda: SpeakerNetwork(examples.classes),
            examples,
            steps,
            self.folder / "speaker.pt",
            self.loaders,
            progress,
        )
        layers, _ = module.stack.quantised(torch.from_numpy(examples[steps][0]))
        return Convolutional(Network(SPEAKER_INPUT, layers))

    def speech_check(self, most_steps: int) -> SpeechCheck:
        examples = SpeechExamples(self.store, self.surroundings, self.seed)
        steps = min(most_steps, _MOST_CHECK_STEPS)
        module = descend(SpeechNetwork, examples, steps, self.folder / "speech.pt", self.loaders, None)
        layers, step = module.stack.quantised(torch.from_numpy(examples[steps][0]))
        weights = step * module.readout.weight[0].detach().numpy()
        return SpeechCheck(Network(CHECK_INPUT, layers), weights, module.readout.bias.item())
