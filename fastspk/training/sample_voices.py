"""A little public-domain speech in the package, from which an outside encoder's cohort is made.

`python -m fastspk.training.sample_voices FOLDER...` writes it again from folders of one person each.
"""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from fastspk.audio.reading import RATE, read_audio
from fastspk.common.types import Floats
from fastspk.errors import NotEnoughSpeech
from fastspk.formats.corpus import read_clips
from fastspk.frontend.bandwidth import WIDE, bandwidth_of
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.trials import embed_for
from fastspk.storage.files import shipped_background

PATH = Path(__file__).with_name("sample_voices.opus")
_PEOPLE = 180
_FRAMES = 500
_SAMPLES = 5 * RATE
_LEVEL = 0.05
# About 24 kbit/s.
_COMPRESSION = 0.93
# People whom the shipped model finds more alike may be one person.
_MOST_ALIKE = 0.4


def sample_voices() -> Floats:
    """(people, samples) at 16 kHz."""
    return read_audio(PATH)[: _PEOPLE * _SAMPLES].reshape(_PEOPLE, _SAMPLES)


def _write(folders: Iterable[str]) -> None:
    stages = shipped_background().stages
    model = Model.empty(Options(), stages)
    voices = []
    directions = np.zeros((1, stages.scorers[WIDE].dimensions), np.float32)
    for folder in folders:
        with suppress(NotEnoughSpeech):
            samples = np.concatenate([read_audio(clip.audio) for clip in read_clips(folder)[:2]])
            speech = stages.front_end.find_speech(samples, "compiled", keep_samples=True).cut(0, _FRAMES)
            direction = stages.scorers[WIDE].directions(embed_for(model, [speech], [WIDE]), "compiled")
            is_new = (directions @ direction.T).max() < _MOST_ALIKE
            if is_new and len(speech) == _FRAMES and bandwidth_of(speech.power) == WIDE:
                assert speech.samples is not None
                voices.append(speech.samples[:_SAMPLES] * (_LEVEL / speech.samples.std()))
                directions = np.concatenate([directions, direction])
    chosen = np.random.default_rng(0).permutation(voices)[:_PEOPLE]
    soundfile.write(
        PATH, chosen.ravel().clip(-1, 1), RATE, "OPUS", format="OGG", compression_level=_COMPRESSION
    )


if __name__ == "__main__":
    _write(sys.argv[1:])
