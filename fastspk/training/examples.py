"""The endless stream of degraded excerpts that the frame network learns from."""

from collections.abc import Iterator

import numpy as np

from fastspk.common.types import Floats
from fastspk.frontend.augmentation import with_babble
from fastspk.frontend.bandwidth import BANDS_OF
from fastspk.frontend.copies import training_condition
from fastspk.frontend.features import Features
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import SPEEDS, with_formants_scaled
from fastspk.reference.network import network_input
from fastspk.training.network import Batch
from fastspk.training.voices import Voices

_BATCH, _FRAMES = 192, 100
# With one recording of each person, the network would sooner learn the microphone than the voice.
_MICROPHONE_DB = 5
# The shares of examples spoken at another pitch, and over other voices.
_OTHER_PITCH, _BABBLE = 0.4, 0.15
# Up to this share of the bands is blanked, so that no part of the spectrum is relied on.
_BLANK = 0.35


def _example(
    clips: list[list[Floats]], clip: int, speed: int, bandwidth: str, rng: np.random.Generator, backend: str
) -> tuple[Floats, Floats]:
    # A neighbouring speed with its formants moved back is the same voice at another pitch.
    source = (
        speed if rng.random() > _OTHER_PITCH else min(max(speed + rng.choice((-1, 1)), 0), len(SPEEDS) - 1)
    )
    power = clips[clip][source]
    power = power.take(np.arange(_FRAMES) + rng.integers(max(len(power) - _FRAMES, 1)), axis=0, mode="wrap")
    if source != speed:
        power = with_formants_scaled(power, SPEEDS[speed] / SPEEDS[source])
    if rng.random() < _BABBLE:
        others = [
            clips[other][SPEEDS.index(1)] for other in rng.integers(len(clips), size=rng.integers(3, 7))
        ]
        power = with_babble(power, others, rng.uniform(6, 25), rng)
    power = training_condition(rng, bandwidth, _MICROPHONE_DB).apply(Speech(power), rng, backend).power

    spectra = Features([Speech(power)], BANDS_OF[bandwidth], FrontEnd(), True, backend)
    bands = spectra.log_spectra.shape[1]
    middle, half = rng.integers(bands), int(rng.uniform(0, _BLANK * bands / 2))
    spectra.log_spectra[:, max(middle - half, 0) : middle + half] = 0
    return network_input(spectra.log_spectra, spectra.loud)


def batches(voices: Voices, bandwidth: str, rng: np.random.Generator, backend: str) -> Iterator[Batch]:
    """Batches labelled by voice. `voices` has all SPEEDS."""
    clips, speakers = [[speech.power for speech in versions] for versions in voices.clips], voices.speakers
    while True:
        chosen, speeds = rng.integers(len(clips), size=_BATCH), rng.integers(len(SPEEDS), size=_BATCH)
        examples = [
            _example(clips, *pair, bandwidth, rng, backend) for pair in zip(chosen, speeds, strict=True)
        ]
        windows, weights = map(np.stack, zip(*examples, strict=True))
        yield Batch(windows, weights, speakers[chosen] * len(SPEEDS) + speeds)
