"""The voices of one channel of a recording: who they are to each other, and when each speaks."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from fastspk.common.types import Floats, Integers
from fastspk.diarization.cells import CELL_FRAMES, Cells, cells_of, whitened
from fastspk.diarization.clustering import Counts, best_merger, clustered, finished, fits, groups_of, refined
from fastspk.diarization.recording import SpeechFrames
from fastspk.embedding.quantised import unit
from fastspk.frontend.front_end import LEAST_FRAMES
from fastspk.frontend.spectrum import FRAMES_PER_SECOND
from fastspk.frontend.speech import Speech
from fastspk.pipeline.cascade import never, score_speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import ENCODER

# The likeness from which two groups are one voice. It is higher if they will be looked at again.
_SAME_VOICE = 0.8
_SURELY_SAME_VOICE = 0.95
# The encoder hears so many frames of each group. Its embedding of the second number is half noise.
_ENCODED_FRAMES, _HALF_FRAMES = 1000, 100
# Its cosine's share against the likeness, and what the two must reach.
_ENCODER_WEIGHT = 0.6
_SAME_TO_BOTH = 0.8
# A group is like a person from this ratio on. One whose ratio is so much less loses this much likeness to it.
_LIKE, _PARTING, _OBJECTION = 2.0, 3.5, 0.25
# In seconds: the pause that ends a turn, and what is added to each end for its breath.
_PAUSE = 1.2
_MARGIN = 0.05
# A stretch is at most so many cells, and is ranked as if it had so many more that fit nobody.
_STRETCH = 32
_DOUBT = 4


@dataclass(frozen=True)
class Voices:
    recording: SpeechFrames
    cells: Cells
    labels: Integers  # each cell's voice

    @classmethod
    def find(cls, model: Model, recording: SpeechFrames, counts: Counts) -> Voices:
        cells = whitened(cells_of(model, recording))
        has_encoder = ENCODER in model.stages.scorers
        if counts.most == 1 or not (has_encoder or model.gallery.speakers):
            return cls(recording, cells, clustered(cells, counts, _SAME_VOICE))
        voices = cls(recording, cells, clustered(cells, Counts(counts.least), _SURELY_SAME_VOICE))
        if has_encoder:
            return voices._merged_by_encoder(model, counts)
        return voices._merged_by_gallery(model, counts)

    def __len__(self) -> int:
        return int(self.labels.max()) + 1

    def spans(self, seconds: float) -> list[tuple[float, float, int]]:
        """The (start, end, voice) of each turn, in a recording of so many seconds."""
        frames, edges = self.recording.frames, self.cells.edges
        starts, ends = frames[edges[:-1]] / FRAMES_PER_SECOND, (frames[edges[1:] - 1] + 1) / FRAMES_PER_SECOND
        cuts = np.flatnonzero((np.diff(self.labels) != 0) | (starts[1:] - ends[:-1] >= _PAUSE)) + 1
        firsts, lasts = np.append(0, cuts), np.append(cuts, len(starts)) - 1
        # Where their margins would overlap, two turns meet half way.
        limits = np.concatenate([[0], (ends[cuts - 1] + starts[cuts]) / 2, [seconds]])
        starts, ends = (
            np.maximum(starts[firsts] - _MARGIN, limits[:-1]),
            np.minimum(ends[lasts] + _MARGIN, limits[1:]),
        )
        return list(
            zip(starts.round(3).tolist(), ends.round(3).tolist(), self.labels[firsts].tolist(), strict=True)
        )

    def stretches(self, voice: int, frames: int) -> list[slice]:
        """The speech frames that are most plainly a voice's, up to so many in all."""
        chosen: list[slice] = []
        for own, rows in self._ranked_stretches:
            if own == voice and (frames >= LEAST_FRAMES or not chosen):
                chosen.append(slice(rows.start, min(rows.stop, rows.start + frames)))
                frames -= rows.stop - rows.start
        return chosen

    def speech_of(self, voice: int, frames: int, with_samples: bool) -> Speech:
        """Up to so many frames."""
        return Speech.joined(
            [self.recording.speech(rows, with_samples) for rows in self.stretches(voice, frames)]
        )

    def speech(self, frames: int, with_samples: bool) -> list[Speech]:
        return [self.speech_of(voice, frames, with_samples) for voice in range(len(self))]

    @cached_property
    def _ranked_stretches(self) -> list[tuple[int, slice]]:
        """Runs of one voice without a long pause, best first."""
        edges, labels = self.cells.edges, self.labels
        cosines = fits(self.cells, labels)
        own = cosines[np.arange(len(labels)), labels]
        gaps = np.diff(self.recording.frames)[edges[1:-1] - 1]
        cuts = np.flatnonzero((np.diff(labels) != 0) | (gaps > 4 * CELL_FRAMES)) + 1
        runs = [
            run
            for first, last in pairwise([0, *cuts, len(labels)])
            for run in np.array_split(np.arange(first, last), -(-(last - first) // _STRETCH))
        ]
        runs.sort(key=lambda run: -own[run].sum() / (len(run) + _DOUBT))
        return [(int(labels[run[0]]), slice(int(edges[run[0]]), int(edges[run[-1] + 1]))) for run in runs]

    def _merged_by_gallery(self, model: Model, counts: Counts) -> Voices:
        """A group that sounds like an enrolled person stays apart from one that does not."""
        if len(self) <= counts.least:
            return self
        ratios = score_speech(
            model, self.speech(_ENCODED_FRAMES, model.reads_samples), 0.5, None, never
        ).ratios
        each_cell = ratios[self.labels][:, np.unique(ratios.argmax(axis=1))]

        def objections(labels: Integers) -> Floats:
            members = np.eye(labels.max() + 1)[labels]
            means = members.T @ each_cell / members.sum(axis=0)[:, None]
            is_parted = ((means[:, None] > _LIKE) & (means[:, None] - means > _PARTING)).any(axis=2)
            return _OBJECTION * (is_parted | is_parted.T)

        return replace(self, labels=finished(self.cells, self.labels, counts, _SAME_VOICE, objections))

    def _merged_by_encoder(self, model: Model, counts: Counts) -> Voices:
        if len(self) <= counts.least:
            return self
        speech = self.speech(_ENCODED_FRAMES, with_samples=True)
        frames: Floats = np.array(list(map(len, speech)), float)
        sums = frames[:, None] * model.embedder.embed(speech, [ENCODER]).vectors[ENCODER]
        groups, labels = groups_of(self.cells, self.labels), self.labels
        while True:
            vectors = unit(sums) * np.sqrt(1 + _HALF_FRAMES / frames)[:, None]
            likeness = _ENCODER_WEIGHT * vectors @ vectors.T + (1 - _ENCODER_WEIGHT) * groups.likeness()
            if (merger := best_merger(likeness, counts, _SAME_TO_BOTH)) is None:
                return replace(self, labels=refined(self.cells, labels, counts.least))
            members = np.eye(merger.max() + 1)[merger].T
            groups, labels, sums, frames = (
                groups.merged(merger),
                merger[labels],
                members @ sums,
                members @ frames,
            )
