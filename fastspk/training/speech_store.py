"""A training corpus on disk: each speaker's speech joined up, and read a segment at a time."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from fastspk.audio.reading import read_audio
from fastspk.common.types import Floats, Integers
from fastspk.errors import AudioError, NotEnoughSpeech
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.spectrum import RATE
from fastspk.pipeline.clips import Clip, raise_together
from fastspk.pipeline.workers import Workers

# More of one person teaches little, and would crowd out the others.
_MOST_SAMPLES = 240 * RATE
# Pauses are cut shorter than for recognition, since a training step spent on them is lost.
_TRIMMER = FrontEnd(margin=10)
# The root mean square of every clip, which leaves its peaks 24 dB of room in 16 bits.
_LEVEL = 2048
_JOB_CLIPS = 64


@dataclass(frozen=True)
class SpeechStore:
    samples: Integers  # int16 at 16 kHz, mapped from the file
    spans: Integers  # (speakers, 2): where each one's speech starts and stops

    @classmethod
    def at(cls, path: Path, speech: Callable[[], Iterable[tuple[Hashable, Integers]]]) -> SpeechStore:
        """The store at a path. Unless it is there already, it is written from (speaker, samples) in order."""
        index = path.with_suffix(".npy")
        if not index.exists():
            sizes: Counter[Hashable] = Counter()
            with path.open("wb") as file:
                for speaker, samples in speech():
                    kept = samples[: _MOST_SAMPLES - sizes[speaker]]
                    file.write(kept.tobytes())
                    sizes[speaker] += len(kept)
            np.save(index, list(pairwise(accumulate(sizes.values(), initial=0))))
        return cls(np.asarray(np.memmap(path, np.int16, "r")), np.load(index))

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def seconds(self) -> Floats:
        return np.diff(self.spans)[:, 0] / RATE

    def seconds_of(self, speaker: int) -> float:
        first, last = self.spans[speaker]
        return float(last - first) / RATE

    def only(self, speakers: Integers) -> SpeechStore:
        return SpeechStore(self.samples, self.spans[speakers])

    def merged(self, people: Integers) -> Iterator[tuple[int, Integers]]:
        """The speech by person, given each speaker's. A person's speakers get equal shares of the most."""
        shares = _MOST_SAMPLES // np.bincount(people)
        for speaker in np.argsort(people, kind="stable"):
            person = int(people[speaker])
            yield person, self.samples[slice(*self.spans[speaker])][: shares[person]]

    def speech(self, speaker: int, start: int = 0, stop: int | None = None) -> Floats:
        """Some or all of a speaker's samples."""
        first, last = self.spans[speaker]
        return self.samples[first:last][start:stop].astype(np.float32) / 32768

    def draw(self, speaker: int, size: int, rng: np.random.Generator) -> Floats:
        """So many samples from anywhere in a speaker's speech, which is repeated if there are fewer."""
        spare = self.spans[speaker, 1] - self.spans[speaker, 0] - size
        if spare < 0:
            return np.resize(np.roll(self.speech(speaker), rng.integers(size)), size)
        start = int(rng.integers(spare + 1))
        return self.speech(speaker, start, start + size)


def trimmed(clips: Sequence[Clip], names: Sequence[str], workers: Workers) -> Iterator[tuple[str, Integers]]:
    """The speech of some clips, by name. Those that have none are left out."""
    order = sorted(range(len(names)), key=names.__getitem__)
    errors = []
    for index, outcome in zip(
        order, workers.map(_trimmed, [clips[i] for i in order], _JOB_CLIPS), strict=True
    ):
        if isinstance(outcome, AudioError):
            errors.append(outcome)
        else:
            yield names[index], outcome
    raise_together(
        [error for error in errors if len(errors) == len(clips) or not isinstance(error, NotEnoughSpeech)]
    )


def _trimmed(clips: Sequence[Clip]) -> list[Integers | AudioError]:
    outcomes: list[Integers | AudioError] = []
    for clip in clips:
        try:
            speech = _TRIMMER.find_speech(
                read_audio(clip.audio, name=clip.name), "compiled", keep_samples=True
            )
        except AudioError as error:
            outcomes.append(clip.blamed(error))
            continue
        assert speech.samples is not None
        scaled = speech.samples * (_LEVEL / speech.samples.std())
        outcomes.append(np.rint(scaled).clip(-32767, 32767).astype(np.int16))
    return outcomes
