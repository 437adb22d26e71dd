"""Who spoke when, as the audio arrives. A file's timeline is a stream that is fed block by block.

Every few seconds, new speech joins the voices in memory. Once enough has followed it, it takes its voice's
name for good, and neighbours with one name join into a turn.
"""

from collections.abc import Callable, Iterable
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from fastspk.audio.reading import Converter
from fastspk.diarization.cells import PAUSE_FRAMES
from fastspk.diarization.memory import Memory
from fastspk.diarization.steps import Heard, Stepper
from fastspk.frontend.front_end import LEAST_FRAMES
from fastspk.frontend.speech import Speech
from fastspk.pipeline.cascade import IsSure, always, score_speech, sure_of_decision
from fastspk.pipeline.identify import decide
from fastspk.pipeline.model import Model
from fastspk.results import Match, Turn

# Steps without speech that end a turn: a second and a half.
_PAUSE = 6
# Seconds added to each end of a turn, for its breath and faint consonants.
_MARGIN = 0.2
# Speech joins the memory so many frames at a time. The last few wait, or their run might end in a sliver.
_NEW_FRAMES, _HELD_FRAMES = 200, 20
# A cell is final once so many have followed it.
_LAG = 10
# A missed name costs a timeline as much as a wrong one, so its rate is this many times that of `identify`.
_LENIENCE = 2


def _extended(turn: Turn | None, following: Turn) -> Turn | None:
    """The two as one turn, if they have the same name."""
    if turn is None or turn.speaker != following.speaker:
        return None
    return turn._replace(end=following.end, score=max(turn.score, following.score))


class Stream:
    """Made by `Recognizer.stream`, for one thread. Speakers who are enrolled meanwhile count at once."""

    def __init__(
        self,
        enrolled: Callable[[], Model],
        embedding: Model,
        false_accept_rate: float,
        sample_rate: float,
        channel: int | None,
        among: Iterable[str] | None,
    ) -> None:
        """Voices are told apart by `embedding` throughout, even if the recognizer is fitted anew."""
        self._enrolled = enrolled
        self._embedding = embedding
        self._rate = 1 - (1 - false_accept_rate) ** _LENIENCE
        gallery = enrolled().gallery
        self._among = None if among is None else set(compress(gallery.speakers, gallery.among(among)))
        self._converter = Converter(sample_rate, channel)
        self._stepper = Stepper(embedding.stages.front_end, embedding.options.vad, embedding.options.backend)
        self._waiting: list[Heard] = []  # speech that is not in memory yet
        self._memory: Memory | None = None
        self._unsettled = 0  # the cells at its end that are not final
        self._silent_steps = 0
        self._open: Turn | None = None  # of final cells, which later ones may yet extend
        self._guess: Turn | None = None

    def feed(self, samples: ArrayLike) -> list[Turn]:
        """Take the next samples, of shape (frames,) or (frames, channels) and of any length.

        Returns:
            The turns that are now finished, in seconds from the stream's start. They are never revised.

        Raises:
            AudioError: If the samples hold NaN, or lack the recognizer's channel.

        Example:
            >>> recognizer.stream(16000).feed(np.zeros(1600))
            []
        """
        return self._take(self._stepper.feed(self._converter.feed(samples)))

    def finish(self) -> list[Turn]:
        """End the stream.

        Returns:
            The turns that `feed` has not given yet.
        """
        return self._take(self._stepper.feed(self._converter.finish(), last=True)) + self._pause()

    @property
    def current(self) -> Turn | None:
        """The best guess at the turn in progress, which may still change. None in a pause."""
        if self._guess is None and self._has_speech():
            memory, unsettled = self._grown(Heard.joined(self._waiting))
            turn = self._open
            for following in self._named(memory, unsettled, 0, always)[1]:
                turn = _extended(turn, following) or following
            self._guess = turn
        return self._guess

    def _waiting_frames(self) -> int:
        return sum(len(step.frames) for step in self._waiting)

    def _has_speech(self) -> bool:
        """Whether there is enough since the last pause to name."""
        return bool(self._unsettled) or self._waiting_frames() >= LEAST_FRAMES

    def _take(self, steps: Iterable[Heard]) -> list[Turn]:
        turns = []
        for step in steps:
            self._silent_steps = 0 if len(step.frames) else self._silent_steps + 1
            if not self._silent_steps:
                self._guess = None
                self._waiting.append(step)
                if self._waiting_frames() >= _NEW_FRAMES + _HELD_FRAMES:
                    turns += self._go_on()
            elif self._silent_steps == _PAUSE:
                turns += self._pause()
        return turns

    def _go_on(self) -> list[Turn]:
        heard = Heard.joined(self._waiting)
        starts = np.flatnonzero(np.diff(heard.frames) > PAUSE_FRAMES) + 1
        cut = len(heard.frames) - _HELD_FRAMES
        if len(starts) and starts[-1] > cut - _HELD_FRAMES:
            cut = starts[-1]
        self._waiting = [heard.take(slice(cut, None))]
        return self._settle(heard.take(slice(cut)), _LAG)

    def _pause(self) -> list[Turn]:
        turns = self._settle(Heard.joined(self._waiting), 0) if self._has_speech() else []
        turns += [self._open] if self._open else []
        self._waiting = []
        self._open = self._guess = None
        return turns

    def _grown(self, heard: Heard) -> tuple[Memory, int]:
        """The memory with more speech, and how many of its last cells are then not final."""
        memory = Memory.of(self._embedding, heard, self._memory)
        new = np.count_nonzero(memory.heard.frames[memory.cells.edges[:-1]] >= heard.frames[0])
        return memory, self._unsettled + int(new)

    def _settle(self, heard: Heard, lag: int) -> list[Turn]:
        """Add speech to the memory, and make all but `lag` cells final. Give the turns that this ends."""
        memory, unsettled = self._grown(heard)
        self._unsettled = min(lag, unsettled)
        self._memory, turns = self._named(memory, unsettled, self._unsettled, sure_of_decision)
        ended = []
        for turn in turns:
            before = self._open
            self._open = _extended(before, turn)
            if self._open is None and before:
                # Where their margins overlap, two turns meet half way.
                middle = (before.end + turn.start) / 2
                ended.append(before._replace(end=min(before.end, middle)))
                turn = turn._replace(start=max(turn.start, middle))
            self._open = self._open or turn
        return ended

    def _named(self, memory: Memory, first: int, last: int, is_sure: IsSure) -> tuple[Memory, list[Turn]]:
        """A turn for each run of one voice, from `first` to `last` cells before the memory's end."""
        model = self._enrolled()
        speakers = model.gallery.speakers
        among = model.gallery.among(None if self._among is None else self._among.intersection(speakers))
        memory = memory.for_gallery(model.gallery)

        def identify(speech: Speech) -> Match:
            return decide(score_speech(model, [speech], self._rate, among, is_sure), speakers, among)[0]

        turns = []
        for run in memory.runs(len(memory.labels) - first, len(memory.labels) - last):
            memory, match = memory.named(run, identify, model.reads_samples)
            start, end = memory.times(run)
            start, end = max(start - _MARGIN, 0.0), min(end + _MARGIN, self._stepper.seconds)
            turns.append(Turn(round(start, 3), round(end, 3), match.speaker, match.score))
        return memory, turns
