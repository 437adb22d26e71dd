"""The learnt check behind the entropy detector, which takes music, tones and knocks for speech."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats
from fastspk.frontend.packed_network import Network


@dataclass(frozen=True)
class SpeechCheck:
    network: Network
    weights: Floats  # (units,): with the bias, from the last layer's codes to the log-odds of speech
    bias: float
    # The log-odds under which a detected frame is dropped, and over which one beside it is added.
    doubt: float = -2.5
    certainty: float = 2.0
    # How many frames from a detected one an added one may lie.
    reach: int = 8
    # Speech is judged in segments of about this many frames, each at its own level.
    segment_frames: int = 400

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
