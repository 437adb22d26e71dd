"""Everything that the models read from some stretches of speech, each computed once."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fastspk._types import Floats, Integers
from fastspk.errors import AudioError
from fastspk.frontend.bandwidth import COLUMNS
from fastspk.frontend.cepstra import cepstra, log_spectra
from fastspk.frontend.mfcc import mfcc_frames
from fastspk.frontend.spectrum import RATE
from fastspk.frontend.speech import Speech
from fastspk.frontend.stacked import Stacked, spans
from fastspk.frontend.voice_source import voice_source_frames

Encoder: TypeAlias = Callable[[Floats, int], ArrayLike]
FEATURES = ("cepstra", "mfcc", "pitch")

# Faint frames still tell a mixture something: only the lowest tenth of the range of loudness goes.
_AUDIBLE = 0.1
# Neighbouring cepstra overlap so much that every second one will do.
_CEPSTRA_STEP = 2


def encode(encoder: Encoder, samples: Floats) -> Floats:
    """An outside encoder's vector for samples at RATE."""
    vector = np.asarray(encoder(samples.copy(), RATE), np.float32).squeeze()
    if vector.ndim != 1:
        raise ValueError(f"the encoder must return one vector, not an array of shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise AudioError("the encoder returned NaN or infinity")
    return vector


class Features:
    """With `vad`, the frames are only those loud enough to be speech."""

    def __init__(
        self, stretches: Sequence[Speech], bandwidth: str, vad: bool, encoder: Encoder | None, backend: str
    ) -> None:
        self.spectra = log_spectra([speech.power for speech in stretches], COLUMNS[bandwidth], backend)
        self._stretches, self._vad, self._encoder, self.backend = stretches, vad, encoder, backend
        self._spans = spans(self.spectra.lengths)
        self._frames: dict[str, Stacked] = {}

    def frames(self, kind: str) -> Stacked:
        """(frames, dimensions) float32 of one of FEATURES, free of gain. Every stretch has a frame."""
        if kind not in self._frames:
            self._frames[kind] = {"cepstra": self._cepstra, "mfcc": self._mfcc, "pitch": self._pitch}[kind]()
        return self._frames[kind]

    def encoded(self) -> Floats:
        """(stretches, the encoder's dimensions)"""
        assert self._encoder is not None
        return np.array([encode(self._encoder, samples) for samples in self._samples()])

    def _samples(self) -> list[Floats]:
        return [speech.samples for speech in self._stretches if speech.samples is not None]

    def _audible(self) -> list[Integers]:
        audible = self.spectra.loudness >= (_AUDIBLE if self._vad else -np.inf)
        return [audible[span].nonzero()[0] for span in self._spans]

    def _cepstra(self) -> Stacked:
        chosen = [
            span.start + own[::_CEPSTRA_STEP] for span, own in zip(self._spans, self._audible(), strict=True)
        ]
        return Stacked(cepstra(self.spectra, np.concatenate(chosen), self.backend), list(map(len, chosen)))

    def _mfcc(self) -> Stacked:
        parts, loud = [], self.spectra.loud
        for samples, span, audible in zip(self._samples(), self._spans, self._audible(), strict=True):
            frames = mfcc_frames(samples, self.backend)
            frames[:, 0] -= frames[loud[span], 0].mean()
            parts.append(frames[audible])
        return Stacked.of(parts)

    def _pitch(self) -> Stacked:
        parts = []
        for samples, audible in zip(self._samples(), self._audible(), strict=True):
            frames, voiced = voice_source_frames(samples, self.backend)
            parts.append(frames[voiced if self._vad and voiced.any() else audible])
        return Stacked.of(parts)
