"""Speech and other sounds in turn and on top of each other, labelled frame by frame, for the speech check."""

from dataclasses import dataclass, replace

import numpy as np

from fastspk.audio.synthetic import Voice
from fastspk.common.batching import widened
from fastspk.common.convolutions import NetworkInput
from fastspk.common.types import Floats, Mask
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import BANDS, HOP, RATE, WINDOW, spectrogram
from fastspk.frontend.vad import speech_mask
from fastspk.frontend.variants import at_speed
from fastspk.training.channels import Surroundings, looped
from fastspk.training.examples import network_inputs, speaker_odds
from fastspk.training.sounds import log_uniform
from fastspk.training.speech_store import SpeechStore

CHECK_INPUT = NetworkInput(BANDS, gain=6.0, mean_share=0.7, loud=FrontEnd.loud, margin=-1)

_BATCH = 64
_FRAMES = 240
_SAMPLES = (_FRAMES - 1) * HOP + WINDOW
_MICROPHONE_DB = 5
_SOUNDS = {"recorded": 45, "music": 25, "tones": 6, "knocks": 10, "machine": 7, "hiss": 7}
# Frames this near to speech hold its breath and echo, and teach nothing.
_UNSURE = 12
# The demo's voices must count as speech too.
_SYNTHETIC_VOICES = 0.04


@dataclass(frozen=True)
class SpeechExamples:
    store: SpeechStore
    surroundings: Surroundings
    seed: int

    def __getitem__(self, step: int) -> tuple[Floats, Mask, Mask]:
        """The inputs, which frames are speech, and which are sure to be what they are labelled."""
        rng = np.random.default_rng([self.seed, step])
        speakers = rng.choice(len(self.store), _BATCH, p=speaker_odds(self.store))
        powers, masks = zip(*(self._example(speaker, rng) for speaker in speakers), strict=True)
        sure = [mask | ~widened(mask, _UNSURE) for mask in masks]
        return network_inputs(list(powers), CHECK_INPUT), np.array(masks), np.array(sure)

    def _example(self, speaker: int, rng: np.random.Generator) -> tuple[Floats, Mask]:
        # Speech fills the example, a part of it or none. A sound may fill the rest.
        kinds = np.array([(0, 1), (0, 0), np.sort(rng.uniform(-0.3, 1.3, 2)).clip(0, 1)])
        start, stop = (rng.choice(kinds, p=[0.2, 0.35, 0.45]) * _SAMPLES).astype(int)
        has_speech = stop - start > RATE // 4
        samples = np.zeros(_SAMPLES, np.float32)
        speaking = np.zeros(_FRAMES, bool)
        if not has_speech or rng.random() < 0.7:
            samples += self._sound(rng) * log_uniform(rng, 0.1, 3)
        if has_speech:
            speech = self._speech(speaker, rng)
            samples[start:stop] = speech[start:stop]
            inside = slice(start // HOP, stop // HOP)
            speaking[inside] = speech_mask(spectrogram(speech))[inside]
        channel = self.surroundings.channel(rng, _MICROPHONE_DB)
        if not has_speech and rng.random() < 0.6:
            channel = replace(channel, noise=None)
        return spectrogram(channel.apply(samples, rng)), speaking

    def _speech(self, speaker: int, rng: np.random.Generator) -> Floats:
        if rng.random() < _SYNTHETIC_VOICES:
            samples = Voice.draw(rng).speak(_SAMPLES / RATE, rng)
        else:
            speed = 1 if rng.random() < 0.6 else rng.uniform(0.85, 1.4)
            samples = at_speed(self.store.draw(speaker, int(_SAMPLES * speed) + 2, rng), speed)[:_SAMPLES]
        return samples / (samples.std() + 1e-9)

    def _sound(self, rng: np.random.Generator) -> Floats:
        speed = 1 if rng.random() < 0.4 else log_uniform(rng, 0.6, 1.6)
        sound = looped(self.surroundings.sound(_SOUNDS, rng), int(_SAMPLES * speed) + 2, rng)
        return at_speed(sound, speed)[:_SAMPLES]
