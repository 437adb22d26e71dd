"""The degraded segments that the speaker network learns from. A step's batch depends on the seed alone."""

from dataclasses import dataclass

import numpy as np

from fastspk.common.batching import spans
from fastspk.common.convolutions import NetworkInput
from fastspk.common.types import Floats, Integers
from fastspk.frontend.bandwidth import BANDS_OF, WIDE
from fastspk.frontend.features import Features
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import BANDS, HOP, WINDOW, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import SPEEDS, at_speed, with_formants_scaled
from fastspk.training.channels import Surroundings
from fastspk.training.speech_store import SpeechStore

# Taking away part of a segment's mean spectrum removes some of the microphone and leaves most of the voice.
SPEAKER_INPUT = NetworkInput(BANDS, gain=6.0, mean_share=0.3, loud=FrontEnd.loud, margin=10)

_BATCH = 128
_FRAMES = 160
# With one recording of each person, the network would sooner learn the microphone than the voice.
_MICROPHONE_DB = 7
# The share of examples that are spoken at another pitch, as a person does on another day.
_OTHER_PITCH = 0.3
# Half of the examples have up to this many bands blanked, so that no part of the spectrum is relied on.
_BLANK = 12
# A speaker is drawn as often as their seconds to this power: many with a few words must not be drowned out.
_EVENNESS = 0.6


def speaker_odds(store: SpeechStore) -> Floats:
    weights = store.seconds**_EVENNESS
    return weights / weights.sum()


def network_inputs(powers: list[Floats], input: NetworkInput) -> Floats:
    """The (segments, frames, bands) that a network reads of spectrograms of one length, before rounding."""
    features = Features(list(map(Speech, powers)), BANDS_OF[WIDE], FrontEnd(), True, "compiled")
    spectra, loud = features.log_spectra, features.loudness >= input.loud
    for span in spans(features.lengths):
        spectra[span] -= input.mean_share * spectra[span][loud[span]].mean(axis=0)
    return spectra.reshape(len(powers), -1, input.bands)


@dataclass(frozen=True)
class SpeakerExamples:
    """A speaker at each of SPEEDS is a class."""

    store: SpeechStore
    surroundings: Surroundings
    seed: int

    @property
    def classes(self) -> int:
        return len(self.store) * len(SPEEDS)

    def __getitem__(self, step: int) -> tuple[Floats, Integers]:
        rng = np.random.default_rng([self.seed, step])
        speakers = rng.choice(len(self.store), _BATCH, p=speaker_odds(self.store))
        speeds = rng.integers(len(SPEEDS), size=_BATCH)
        powers = [self._example(speaker, speed, rng) for speaker, speed in zip(speakers, speeds, strict=True)]
        inputs = network_inputs(powers, SPEAKER_INPUT)
        for example in inputs[::2]:
            first = rng.integers(BANDS)
            example[:, first : first + rng.integers(_BLANK)] = 0
        return inputs, speakers * len(SPEEDS) + speeds

    def _example(self, speaker: int, speed: int, rng: np.random.Generator) -> Floats:
        channel = self.surroundings.channel(rng, _MICROPHONE_DB)
        # A neighbouring speed with its formants moved back is the same voice at another pitch.
        # Moving them would move a line's edges too.
        pitch = 1 if channel.is_band_limited or rng.random() > _OTHER_PITCH else rng.uniform(0.88, 1.14)
        size = (_FRAMES - 1) * HOP + WINDOW
        played = SPEEDS[speed] * pitch
        samples = at_speed(self.store.draw(speaker, int(size * played) + 2, rng), played)[:size]
        power = spectrogram(channel.apply(samples, rng))
        return power if pitch == 1 else with_formants_scaled(power, round(1 / pitch, 2))
