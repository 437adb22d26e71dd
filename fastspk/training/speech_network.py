"""The small network that learns to tell speech from other sounds."""

from torch import Tensor, nn
from torch.nn import functional

from fastspk.training.descent import Moment
from fastspk.training.layers import Shape, Stack
from fastspk.training.speech_examples import CHECK_INPUT

# A tenth of the speaker network's work. The dilations let it see 0.6 s each way, as music needs.
SHAPES = (
    Shape(16, 5, 5, time_stride=2, band_stride=4),
    Shape(16, 3, 3, time_stride=2, band_stride=2),
    Shape(48, 3),
    Shape(48, 3, dilation=2, skip=True),
    Shape(48, 3, dilation=4, skip=True),
    Shape(48, 3, dilation=8, skip=True),
)


class SpeechNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stack = Stack(CHECK_INPUT, SHAPES)
        self.readout = nn.Linear(self.stack.units, 1)

    def forward(self, spectra: Tensor, speaking: Tensor, sure: Tensor, moment: Moment) -> Tensor:
        log_odds = self.readout(self.stack(spectra))[..., 0].float()
        each_frame = log_odds.repeat_interleave(spectra.shape[1] // log_odds.shape[1], dim=1)
        return functional.binary_cross_entropy_with_logits(each_frame, speaking.float(), sure.float())
