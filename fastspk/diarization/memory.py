"""The last minutes of a stream's speech, diarized as it grows, with a name for each voice."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fastspk.common.types import Integers
from fastspk.diarization.cells import Cells, cells_of
from fastspk.diarization.clustering import grown
from fastspk.diarization.diarize import NAMING_FRAMES
from fastspk.diarization.recording import times_of
from fastspk.diarization.steps import Heard
from fastspk.diarization.voices import Voices
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.results import Match
from fastspk.scoring.gallery import Gallery

# Stricter than in a whole recording: two voices with one name are joined anyway, but a merger is for good.
_SAME_VOICE = 1.1
# Two minutes of speech.
_MOST_CELLS = 480
# A voice is named again once it has gained or lost this share of its latest so many cells.
_CHANGED, _LATEST = 0.3, 96
# A run is judged with up to so many cells before its end.
_CONTEXT = 32
# It does not get its voice's name if its own score for that name is under this.
_DOUBT = -1.0


@dataclass(frozen=True, eq=False)
class Naming:
    match: Match
    cells: int  # that the voice had


@dataclass(frozen=True)
class Memory:
    heard: Heard
    cells: Cells
    labels: Integers  # each cell's voice
    namings: list[Naming | None]  # for each cell, the last that was made of its voice
    gallery: Gallery | None  # that those were made with

    @classmethod
    def of(cls, model: Model, heard: Heard, before: Memory | None) -> Memory:
        """With some more speech, and without the oldest."""
        cells = cells_of(model, heard, before.heard.frames[-1] if before else -np.inf)
        labels = np.empty(0, int)
        namings: list[Naming | None] = [None] * len(cells.vectors)
        if before:
            first = max(len(before.labels) - _MOST_CELLS, 0)
            heard = Heard.joined([before.heard.take(slice(before.cells.edges[first], None)), heard])
            cells = before.cells.starting_at(first).followed_by(cells)
            labels, namings = before.labels[first:], before.namings[first:] + namings
        return cls(
            heard, cells, grown(cells, labels, _SAME_VOICE), namings, before.gallery if before else None
        )

    def runs(self, first: int, last: int) -> Iterator[slice]:
        """The cells from `first` up to `last`, cut where the voice changes."""
        cuts = first + 1 + np.flatnonzero(np.diff(self.labels[first:last]))
        return (slice(*edges) for edges in pairwise([first, *cuts.tolist(), last]) if first < last)

    def named(
        self, run: slice, identify: Callable[[Speech], Match], with_samples: bool
    ) -> tuple[Memory, Match]:
        """Who speaks in a run: by its own speech if that will do, or else by all of its voice's."""
        voice = self.labels[run.start]
        others = np.flatnonzero(self.labels != voice)
        first = max(others[others < run.start].max(initial=-1) + 1, run.stop - _CONTEXT)
        last = others[others >= run.stop].min(initial=len(self.labels))
        own = identify(
            self.heard.speech(slice(*self.cells.edges[[min(first, run.start), last]]), with_samples)
        )
        if own.speaker is not None:
            return self, own
        memory, pooled = self._voice_named(voice, identify, with_samples)
        is_possible = any(name == pooled.speaker and score > _DOUBT for name, score in own.candidates)
        return memory, pooled if is_possible else own

    def _voice_named(
        self, voice: int, identify: Callable[[Speech], Match], with_samples: bool
    ) -> tuple[Memory, Match]:
        cells = np.flatnonzero(self.labels == voice)[-_LATEST:].tolist()
        ((naming, count),) = Counter(self.namings[cell] for cell in cells).most_common(1)
        if naming and count >= (1 - _CHANGED) * max(len(cells), naming.cells):
            return self, naming.match
        speech = Voices(self.heard, self.cells, self.labels).speech_of(voice, NAMING_FRAMES, with_samples)
        naming = Naming(identify(speech), len(cells))
        namings = [
            naming if label == voice else old for label, old in zip(self.labels, self.namings, strict=True)
        ]
        return replace(self, namings=namings), naming.match

    def for_gallery(self, gallery: Gallery) -> Memory:
        """Without the names that were given with another gallery."""
        if gallery is self.gallery:
            return self
        return replace(self, namings=[None] * len(self.namings), gallery=gallery)

    def times(self, run: slice) -> tuple[float, float]:
        """When some cells start and end, in seconds."""
        return times_of(self.heard.frames[self.cells.edges[run.start] : self.cells.edges[run.stop]])
