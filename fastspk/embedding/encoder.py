"""An outside function from samples to a vector, as a branch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from fastspk.audio.synthetic import CAST
from fastspk.common.types import Floats
from fastspk.embedding.quantised import unit
from fastspk.errors import AudioError
from fastspk.frontend.features import Features
from fastspk.frontend.spectrum import RATE

type Encoder = Callable[[Floats, int], ArrayLike]

# Another CPU or library version moves an encoder's vector by less than this share of its length.
_TOLERANCE = 0.02


def encode(encoder: Encoder, samples: Floats) -> Floats:
    """The encoder's vector for mono samples at 16 kHz."""
    vector = np.asarray(encoder(samples.copy(), RATE), np.float32).squeeze()
    if vector.ndim != 1:
        raise ValueError(f"the encoder must return one vector, not an array of shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise AudioError("the encoder returned NaN or infinity")
    return vector


@dataclass(frozen=True, eq=False)
class EncoderProbe:
    """Knows a callable again, which is never in a file. It stands in for one that was not given."""

    samples: Floats  # a synthetic voice
    vector: Floats  # what the encoder made of it

    @classmethod
    def of(cls, encoder: Encoder) -> EncoderProbe:
        if isinstance(encoder, EncoderProbe):
            return encoder
        samples = CAST["tenor"].speak(3, np.random.default_rng(0))
        return cls(samples, encode(encoder, samples))

    def knows(self, encoder: Encoder) -> bool:
        vector = encode(encoder, self.samples)
        tolerance = _TOLERANCE * np.linalg.norm(self.vector)
        return vector.shape == self.vector.shape and bool(np.linalg.norm(vector - self.vector) <= tolerance)

    def __call__(self, samples: Floats, sample_rate: int) -> NoReturn:
        raise ValueError("the model was fitted with an encoder: pass it to fastspk.load(path, encoder=...)")


@dataclass(frozen=True)
class OutsideEncoder:
    encoder: Encoder | None = None  # never saved, so None until `load` is given it
    reads_samples = True

    def pool(self, features: Features) -> Floats:
        assert self.encoder is not None
        return unit(np.array([encode(self.encoder, samples) for samples in features.samples]))
