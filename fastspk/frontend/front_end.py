"""The steps from samples to speech, with every number that they depend on."""

from dataclasses import dataclass, field, replace

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.batching import true_runs, widened
from fastspk.common.kernel_settings import VAD_SETTINGS, VadSettings
from fastspk.common.types import Floats, Mask
from fastspk.errors import NotEnoughSpeech, OtherSound
from fastspk.frontend.spectrum import EMPHASIS, FILTERS, FRAMES_PER_SECOND, HOP, TAPER
from fastspk.frontend.speech import Speech
from fastspk.frontend.speech_check import SpeechCheck

# One short word: the least speech in a clip, and the least frames with its margins.
_LEAST_SPEAKING = 10
LEAST_FRAMES = 40
# Sure speech has this mean log-odds over so many frames, and vouches for the frames within its reach.
_SURE, _SURE_FRAMES, _SURE_REACH = 2.0, 30, 80


@dataclass(frozen=True)
class FrontEnd:
    """A model keeps its own, so that new defaults never move its scores.

    A frame's loudness runs from 0 at the 5th percentile of its segment to 1 at the 95th.
    """

    window: Floats = field(default_factory=TAPER.copy)
    filters: Floats = field(default_factory=FILTERS.copy)  # (bands, FFT bins)
    emphasis: Floats = field(default_factory=EMPHASIS.copy)  # (bands,) gains before the logarithm
    detector: VadSettings = VAD_SETTINGS
    check: SpeechCheck | None = None
    # Frames kept on each side of speech. They hold its faint sounds, and the level to judge loudness against.
    margin: int = 25
    # Frames this loud are plainly speech. Fainter ones, down to `audible`, still tell a mixture something.
    loud: float = 0.25
    audible: float = 0.1
    # Shares of the bands. Cepstra this fine resolve the harmonics; only coarse ones have useful deltas.
    cepstra_share: float = 0.65
    delta_share: float = 0.3
    # Neighbouring cepstra overlap so much that every second one will do.
    cepstra_step: int = 2

    def spectrogram(self, samples: Floats, backend: str) -> Floats:
        """The (frames, bands) power of mono samples at 16 kHz."""
        return kernels_for(backend).band_power(samples, self.window, HOP, self.filters, centred=True)

    def speaking(
        self, power: Floats, backend: str, *, vad: bool = True, last: int = 0, strict: bool = False
    ) -> Mask:
        """Which frames of a spectrogram hold speech. Without `vad`, all do that are not silent.

        With `last`, only so many at the end are checked. With `strict`, they must lie near sure speech.
        """
        if not vad:
            return power.sum(axis=1) > 0
        speaking = kernels_for(backend).entropy_vad(power, self.detector)[0]
        speaking[-last:] = self.checked(speaking[-last:], power[-last:], backend, strict=strict)
        return speaking

    def checked(self, detected: Mask, power: Floats, backend: str, *, strict: bool = False) -> Mask:
        """The detector's frames, as any check corrects them."""
        if self.check is None or not detected.any():
            return detected
        log_odds = self.check.log_odds(power, self.emphasis, backend)
        speaking = self.check.decided(detected, log_odds, lenient=not strict)
        if strict:
            sums = np.convolve(log_odds, np.ones(_SURE_FRAMES))[_SURE_FRAMES // 2 :][: len(log_odds)]
            speaking &= widened(sums > _SURE * _SURE_FRAMES, _SURE_REACH)
        return speaking

    def find_speech(
        self, samples: Floats, backend: str, *, vad: bool = True, keep_samples: bool = False
    ) -> Speech:
        """The speech in mono samples at 16 kHz, joined up. Too little raises NotEnoughSpeech."""
        speech = Speech(self.spectrogram(samples, backend), samples if keep_samples else None)
        speaking = self.speaking(speech.power, backend, vad=vad)
        kept = self._without_pauses(speech, speaking, backend) if vad else speech
        found = np.count_nonzero(speaking)
        if found >= _LEAST_SPEAKING and len(kept) >= LEAST_FRAMES:
            return kept
        message = f"not enough speech: found {found / FRAMES_PER_SECOND:.2f} s"
        sound = np.count_nonzero(replace(self, check=None).speaking(speech.power, backend, vad=vad))
        if sound > found and sound >= _LEAST_SPEAKING:
            raise OtherSound(f"{message}, and {(sound - found) / FRAMES_PER_SECOND:.2f} s of other sounds")
        raise NotEnoughSpeech(message)

    def _without_pauses(self, speech: Speech, speaking: Mask, backend: str) -> Speech:
        near = widened(speaking, self.margin)
        kept = near.nonzero()[0]
        if speech.samples is not None:
            runs = [speech.samples[start:stop] for start, stop in (true_runs(near) * HOP).tolist()]
            samples = np.concatenate([*runs, speech.samples[len(speech) * HOP :]])
            return Speech(self.spectrogram(samples, backend), samples)
        # One long segment needs no copy. A view of a short one would keep all the silence in memory.
        if 2 * len(kept) > len(speech) and kept[-1] - kept[0] < len(kept):
            return speech.cut(kept[0], kept[-1] + 1)
        return Speech(speech.power.take(kept, axis=0))
