"""From clips to their speech, a few minutes at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from fastspk.audio.reading import read_audio
from fastspk.common.types import Floats
from fastspk.errors import AudioError
from fastspk.frontend.speech import Speech
from fastspk.pipeline.clips import Clip
from fastspk.pipeline.model import Model

# Clips are read until they hold five minutes of speech, which bounds the memory.
_BATCH_FRAMES = 30_000
# Samples this near the peak count as clipped. Speech that is not has only a few of them.
_CLIPPED_LEVEL = 0.98
_CLIPPED_SHARE = 0.01


@dataclass
class SpeechBatch:
    """Some consecutive clips: the speech of those that can be used, and the errors of the others."""

    speech: list[Speech] = field(default_factory=list)
    clipped: list[bool] = field(default_factory=list)  # for each of `speech`, if asked for
    errors: list[AudioError | None] = field(default_factory=list)  # for each clip

    def outcomes[Result](self, results: Iterable[Result]) -> list[Result | AudioError]:
        """The results of `speech`, with the errors back in their clips' places."""
        remaining = iter(results)
        return [error or next(remaining) for error in self.errors]


def listen(model: Model, clips: Iterable[Clip], *, note_clipping: bool = False) -> Iterator[SpeechBatch]:
    """Decode each clip and find its speech."""
    batch = SpeechBatch()
    for clip in clips:
        try:
            samples = read_audio(clip.audio, channel=model.options.channel, name=clip.name)
            batch.speech.append(model.find_speech(samples))
            batch.clipped.append(note_clipping and _is_clipped(samples))
            batch.errors.append(None)
        except AudioError as error:
            batch.errors.append(clip.blamed(error))
        if sum(map(len, batch.speech)) >= _BATCH_FRAMES:
            yield batch
            batch = SpeechBatch()
    if batch.errors:
        yield batch


def _is_clipped(samples: Floats) -> bool:
    magnitudes = np.abs(samples)
    return bool(
        np.count_nonzero(magnitudes >= _CLIPPED_LEVEL * magnitudes.max()) > _CLIPPED_SHARE * len(samples)
    )
