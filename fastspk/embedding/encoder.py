"""The user's own function from samples to a vector, as a branch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.types import Floats
from fastspk.embedding.quantised import unit
from fastspk.errors import AudioError
from fastspk.frontend.features import Features
from fastspk.frontend.spectrum import RATE

Encoder: TypeAlias = Callable[[Floats, int], ArrayLike]


def encode(encoder: Encoder, samples: Floats) -> Floats:
    """The encoder's vector for mono samples at 16 kHz."""
    vector = np.asarray(encoder(samples.copy(), RATE), np.float32).squeeze()
    if vector.ndim != 1:
        raise ValueError(f"the encoder must return one vector, not an array of shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise AudioError("the encoder returned NaN or infinity")
    return vector


@dataclass(frozen=True)
class OutsideEncoder:
    encoder: Encoder | None = None  # never saved, so None until `load` is given it
    reads_samples = True

    def pool(self, features: Features) -> Floats:
        assert self.encoder is not None
        return unit(np.array([encode(self.encoder, samples) for samples in features.samples]))
