"""The learnt check behind the entropy detector, which takes music, tones and knocks for speech."""

import math
from dataclasses import dataclass

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.batching import widened
from fastspk.common.types import Floats, Mask
from fastspk.frontend.packed_network import Network


@dataclass(frozen=True)
class SpeechCheck:
    network: Network
    weights: Floats  # (units,): with the bias, from the last layer's codes to the log-odds of speech
    bias: float
    # The log-odds under which a detected frame is dropped, and over which one beside it is added.
    doubt: float = -3.0
    certainty: float = 1.5
    # How many frames from a detected one an added one may lie.
    reach: int = 12
    # Heavy noise hides parts of a sentence, so within so many frames of a certain one the doubt is lower.
    lenient_reach: int = 120
    lenient_doubt: float = -7.5
    # Speech is judged in segments of about this many frames, each at its own level.
    segment_frames: int = 400

    def decided(self, detected: Mask, log_odds: Floats, *, lenient: bool) -> Mask:
        """The detector's frames less those that are doubted, with their neighbours that are certain."""
        is_certain = log_odds > self.certainty
        doubt = np.where(widened(is_certain & lenient, self.lenient_reach), self.lenient_doubt, self.doubt)
        return (detected & (log_odds > doubt)) | (is_certain & widened(detected, self.reach))

    def log_odds(self, power: Floats, emphasis: Floats, backend: str) -> Floats:
        """For each frame of a (frames, bands) spectrogram."""
        stride = math.prod(layer.time_stride for layer in self.network.layers)
        count = max(round(len(power) / self.segment_frames), 1)
        # All but the last are whole strides, so that the positions of one go on in the next.
        size = len(power) // count // stride * stride
        lengths = [size] * (count - 1) + [len(power) - size * (count - 1)]
        spectra, loudness, _ = kernels_for(backend).log_spectra(
            power, lengths, emphasis, self.network.input.loud
        )
        codes = self.network.packed(backend).apply(spectra, lengths, loudness)
        return np.repeat(codes @ self.weights + self.bias, stride)[: len(power)]
