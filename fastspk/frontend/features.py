"""Everything that the branches read from some segments of speech, each computed once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.batching import spans
from fastspk.common.types import Floats, Integers, Mask
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.mfcc import mfcc_frames
from fastspk.frontend.speech import Speech
from fastspk.frontend.stacked import Stacked
from fastspk.frontend.transforms import dct_matrix
from fastspk.frontend.voice_source import voice_source_frames

FEATURES = ("cepstra", "mfcc", "pitch")

_dct_matrix = cache(dct_matrix)


class Features:
    """The features of some segments, in one range of the spectrogram's bands.

    Attributes:
        log_spectra: (frames, bands), with a mean of 0 over each segment's loud frames.
        loudness: (frames,), as `FrontEnd` defines it.
        contrasts: (segments,), the range of loudness in nats, which noise and reverberation narrow.
        lengths: The frames of each segment.
    """

    def __init__(
        self, segments: Sequence[Speech], bands: slice, front_end: FrontEnd, vad: bool, backend: str
    ) -> None:
        self.backend = backend
        self._segments = segments
        self._front_end = front_end
        self._vad = vad
        self._frames: dict[str, Stacked] = {}
        power, self.lengths = Stacked.of([segment.power[:, bands] for segment in segments])
        self.log_spectra, self.loudness, self.contrasts = kernels_for(backend).log_spectra(
            power, self.lengths, front_end.emphasis[bands], front_end.loud
        )

    @property
    def loud(self) -> Mask:
        return self.loudness >= self._front_end.loud

    @property
    def samples(self) -> list[Floats]:
        return [segment.samples for segment in self._segments if segment.samples is not None]

    def frames(self, kind: str) -> Stacked:
        """The audible frames as one of FEATURES, in float32 and free of gain. Every segment has a frame."""
        if kind not in self._frames:
            self._frames[kind] = {"cepstra": self._cepstra, "mfcc": self._mfcc, "pitch": self._pitch}[kind]()
        return self._frames[kind]

    def _audible(self) -> list[Integers]:
        audible = self.loudness >= (self._front_end.audible if self._vad else -np.inf)
        return [audible[span].nonzero()[0] for span in spans(self.lengths)]

    def _cepstra(self) -> Stacked:
        step = self._front_end.cepstra_step
        chosen = [
            span.start + own[::step] for span, own in zip(spans(self.lengths), self._audible(), strict=True)
        ]
        bands = self.log_spectra.shape[1]
        coefficients = round(self._front_end.cepstra_share * bands)
        deltas = round(self._front_end.delta_share * bands)
        rows = kernels_for(self.backend).cepstra(
            self.log_spectra, self.lengths, np.concatenate(chosen), _dct_matrix(bands, coefficients), deltas
        )
        return Stacked(rows, list(map(len, chosen)))

    def _mfcc(self) -> Stacked:
        parts = []
        loud = self.loud
        for samples, span, audible in zip(self.samples, spans(self.lengths), self._audible(), strict=True):
            frames = mfcc_frames(samples, self.backend)
            frames[:, 0] -= frames[loud[span], 0].mean()
            parts.append(frames[audible])
        return Stacked.of(parts)

    def _pitch(self) -> Stacked:
        parts = []
        for samples, audible in zip(self.samples, self._audible(), strict=True):
            frames, voiced = voice_source_frames(samples, self.backend)
            parts.append(frames[voiced if self._vad and voiced.any() else audible])
        return Stacked.of(parts)
