"""The network that learns to name voices, by a softmax over cosines with an additive margin."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fastspk.training.descent import Moment
from fastspk.training.examples import SPEAKER_INPUT
from fastspk.training.layers import Shape, Stack

# Convolutions over time and frequency, which a small corpus favours, and then two layers over whole frames.
SHAPES = (
    Shape(16, 5, 5, time_stride=2, band_stride=2),
    Shape(32, 3, 3, time_stride=2, band_stride=2),
    Shape(32, 3, 3, skip=True),
    Shape(64, 3, 3, band_stride=2),
    Shape(256),
    Shape(512),
)
_EMBEDDING = 192
_MARGIN = 0.2
_SHARPNESS = 30
# The share of the steps over which the margin grows from nothing.
_MARGIN_RAMP = 0.3


class SpeakerNetwork(nn.Module):
    """The stack, with the head that only training needs."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.stack = Stack(SPEAKER_INPUT, SHAPES)
        pooled = 2 * self.stack.units
        self.head = nn.Sequential(
            nn.BatchNorm1d(pooled, affine=False),
            nn.Linear(pooled, _EMBEDDING, bias=False),
            nn.BatchNorm1d(_EMBEDDING, affine=False),
        )
        self.centres = nn.Parameter(0.02 * torch.randn(classes, _EMBEDDING))

    def forward(self, spectra: Tensor, labels: Tensor, moment: Moment) -> Tensor:
        units = self.stack(spectra).float()
        means = units.mean(dim=1)
        deviations = ((units - means[:, None]).square().mean(dim=1) + 1e-4).sqrt()
        embeddings = functional.normalize(self.head(torch.cat([means, deviations], dim=1)).float())
        # A centre has few examples, so it must not learn one that it will be asked about again.
        centres = self.centres if moment.is_repeat else self.centres.detach()
        cosines = (embeddings @ functional.normalize(centres).T).float()
        is_own = torch.arange(len(self.centres)) == labels[:, None]
        margin = _MARGIN * min(moment.done / _MARGIN_RAMP, 1)
        return functional.cross_entropy(_SHARPNESS * (cosines - margin * is_own), labels)
