"""Everything that the models read from one stretch of speech, each computed once."""

from collections.abc import Callable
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
        self, speech: Speech, bandwidth: str, vad: bool, encoder: Encoder | None, backend: str
    ) -> None:
        self.spectra = log_spectra(speech.power, COLUMNS[bandwidth], backend)
        self._speech, self._vad, self._encoder, self.backend = speech, vad, encoder, backend
        self.seconds = speech.seconds
        self._frames: dict[str, Floats] = {}

    def frames(self, kind: str) -> Floats:
        """(frames, dimensions) float32 of one of FEATURES, free of gain. There is always a frame."""
        if kind not in self._frames:
            self._frames[kind] = {"cepstra": self._cepstra, "mfcc": self._mfcc, "pitch": self._pitch}[kind]()
        return self._frames[kind]

    def encoded(self) -> Floats:
        assert self._encoder is not None
        return encode(self._encoder, self._samples)

    @property
    def _samples(self) -> Floats:
        assert self._speech.samples is not None
        return self._speech.samples

    def _audible(self) -> Integers:
        return (self.spectra.loudness >= (_AUDIBLE if self._vad else -np.inf)).nonzero()[0]

    def _cepstra(self) -> Floats:
        return cepstra(self.spectra, self._audible()[::_CEPSTRA_STEP], self.backend)

    def _mfcc(self) -> Floats:
        frames = mfcc_frames(self._samples, self.backend)
        frames[:, 0] -= frames[self.spectra.loud, 0].mean()
        return frames[self._audible()]

    def _pitch(self) -> Floats:
        frames, voiced = voice_source_frames(self._samples, self.backend)
        return frames[voiced if self._vad and voiced.any() else self._audible()]
