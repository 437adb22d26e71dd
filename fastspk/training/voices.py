"""The labelled speech that a background model is trained on."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from fastspk.audio.reading import read_audio
from fastspk.common.types import Integers
from fastspk.errors import AudioError
from fastspk.frontend.spectrum import FRAMES_PER_SECOND
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import at_speed
from fastspk.pipeline.clips import Clip, raise_together
from fastspk.pipeline.model import Model

# Segments are as short as the clips that will be asked about: from 0.6 to 2 s.
_SHORTEST, _LONGEST = 60, 200


@dataclass(frozen=True)
class Voices:
    """Each clip at each of several speeds. A speaker at one speed is a voice."""

    clips: list[list[Speech]]
    speakers: Integers  # (clips,) counted from 0
    speeds: tuple[float, ...]

    @classmethod
    def read(
        cls,
        clips: Sequence[Clip],
        names: Sequence[str],
        speeds: tuple[float, ...],
        model: Model,
        keep_samples: bool,
        hours: float,
    ) -> tuple[Voices, list[AudioError]]:
        """The voices, and the errors of the clips that are left out. If all are, those are raised.

        Each speaker has an equal share of `hours` of speech at all speeds, and what is past it is not read.
        """
        frames_left = dict.fromkeys(
            names, int(hours * 3600 * FRAMES_PER_SECOND / len(set(names)) / len(speeds))
        )

        find_speech = partial(
            model.stages.front_end.find_speech,
            backend=model.options.backend,
            vad=model.options.vad,
            keep_samples=keep_samples,
        )
        kept: list[list[Speech]] = []
        speakers, errors = [], []
        for clip, name in zip(clips, names, strict=True):
            if frames_left[name] <= 0:
                continue
            try:
                samples = read_audio(clip.audio, channel=model.options.channel, name=clip.name)
                versions = [find_speech(at_speed(samples, speed)) for speed in speeds]
            except AudioError as error:
                errors.append(clip.blamed(error))
                continue
            share = max(frames_left[name], _LONGEST)
            kept.append([deepcopy(speech.cut(0, share)) for speech in versions])
            speakers.append(name)
            frames_left[name] -= len(versions[0])
        if not kept:
            raise_together(errors)
        return cls(kept, np.unique(speakers, return_inverse=True)[1], speeds), errors

    def __len__(self) -> int:
        return (int(self.speakers.max()) + 1) * len(self.speeds)

    def segments(self, rounds: int) -> Iterator[tuple[int, Speech]]:
        """(voice, segment) pairs that cover the speech about `rounds` times."""
        for speaker, versions in zip(self.speakers.tolist(), self.clips, strict=True):
            for speed, speech in enumerate(versions):
                length = min(max(len(speech) // 2, _SHORTEST), _LONGEST, len(speech))
                starts = np.linspace(0, len(speech) - length, rounds * max(len(speech) // length, 2))
                for start in starts.astype(int):
                    yield speaker * len(self.speeds) + speed, speech.cut(start, start + length)
