"""Who spoke when, as the audio arrives. A file's timeline is a stream that is fed block by block.

Speech is cut into segments at pauses and where the voice changes. Each segment is named as a whole, and
neighbours with one name join into a turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from fastspk.audio.reading import Converter
from fastspk.common.types import Floats
from fastspk.diarization.changes import WINDOW, ChangeDetector
from fastspk.diarization.steps import Step, Stepper, joined
from fastspk.frontend.bandwidth import bandwidth_of
from fastspk.frontend.front_end import LEAST_FRAMES
from fastspk.pipeline.cascade import IsSure, always, score_speech, sure_of_decision
from fastspk.pipeline.identify import decide
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import embed_for, scorers_for
from fastspk.results import Turn

# Steps without speech that end a turn: a second and a half.
_PAUSE = 6
# Seconds added to each end of a turn, for its breath and faint consonants.
_MARGIN = 0.2
# `current` goes by the last 1.5 s, so a new voice shows in its name before it shows as a cut.
_RECENT = 6
# A missed name costs a timeline as much as a wrong one, so its rate is this many times that of `identify`.
_LENIENCE = 3
# Steps that are embedded together, if that many have arrived.
_STEPS_AT_ONCE = 48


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
        false_accept_rate: float,
        sample_rate: float,
        channel: int | None,
        among: Iterable[str] | None,
    ) -> None:
        self._enrolled = enrolled
        self._rate = 1 - (1 - false_accept_rate) ** _LENIENCE
        # Changes of voice are found in one space throughout, even if the recognizer is fitted anew.
        self._first_model = model = enrolled().built_in
        self._among = (
            None if among is None else set(compress(model.gallery.speakers, model.gallery.among(among)))
        )
        self._converter = Converter(sample_rate, channel)
        self._stepper = Stepper(model.stages.front_end, model.options.vad, model.options.backend)
        self._detector = ChangeDetector(model.stages.window_cosine)
        self._segment: list[Step] = []
        self._bandwidth = ""
        self._silent_steps = 0
        self._open: Turn | None = None  # named segments, which the present one may yet extend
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
        if self._guess is None and len(self._segment) >= WINDOW:
            start = max(self._detector.cuts(), default=0)
            guess = self._named(self._segment[start:], always, _RECENT)
            self._guess = guess if start else _extended(self._open, guess) or guess
        return self._guess

    def _take(self, steps: Iterable[Step]) -> list[Turn]:
        turns, spoken = [], []
        for step in steps:
            self._silent_steps = 0 if step.speaking.any() else self._silent_steps + 1
            if not self._silent_steps:
                spoken.append(step)
            if self._silent_steps == _PAUSE or len(spoken) == _STEPS_AT_ONCE:
                turns += self._listen(spoken)
                spoken = []
            if self._silent_steps == _PAUSE:
                turns += self._pause()
        return turns + self._listen(spoken)

    def _listen(self, steps: list[Step]) -> list[Turn]:
        """Follow steps of speech that have no pause among them."""
        if not steps:
            return []
        turns = []
        self._guess = None
        directions = self._directions(self._segment[1 - WINDOW :] + steps)
        # The first steps after a pause end no window.
        first = len(steps) - len(directions)
        self._segment += steps[:first]
        for step, direction in zip(steps[first:], directions, strict=True):
            self._segment.append(step)
            self._detector.add(direction)
            if (position := self._detector.final_cut()) is not None:
                turns += self._close(position)
        return turns

    def _directions(self, steps: list[Step]) -> list[Floats]:
        """The embedding of each window of the steps."""
        model = self._first_model
        windows = [
            joined(steps[start : start + WINDOW], model.reads_samples)
            for start in range(len(steps) - WINDOW + 1)
        ]
        if not windows:
            return []
        # Embeddings of two bandwidths cannot be compared, so it is settled once between pauses.
        self._bandwidth = self._bandwidth or bandwidth_of(windows[0].power)
        name = scorers_for(model, self._bandwidth)[0]
        return list(
            model.stages.scorers[name].directions(embed_for(model, windows, [name]), model.options.backend)
        )

    def _close(self, position: int) -> list[Turn]:
        """Name the segment up to `position`. If that ends the open turn, give it."""
        steps, self._segment = self._segment[:position], self._segment[position:]
        self._detector.restart(position)
        if sum(np.count_nonzero(step.speaking) for step in steps) < LEAST_FRAMES:
            return []
        before = self._open
        turn = self._named(steps, sure_of_decision)
        extended = _extended(before, turn)
        self._open = extended or turn
        if extended or before is None:
            return []
        # Where their margins overlap, two turns meet half way.
        middle = (before.end + turn.start) / 2
        self._open = turn._replace(start=max(turn.start, middle))
        return [before._replace(end=min(before.end, middle))]

    def _pause(self) -> list[Turn]:
        turns = []
        while self._segment:
            turns += self._close(min(self._detector.cuts(), default=len(self._segment)))
        turns += [self._open] if self._open else []
        self._open = None
        self._guess = None
        self._bandwidth = ""
        return turns

    def _named(self, steps: Sequence[Step], is_sure: IsSure, last: int = 0) -> Turn:
        """By all of the steps, or by the `last` few."""
        model = self._enrolled()
        speakers = model.gallery.speakers
        among = model.gallery.among(None if self._among is None else self._among.intersection(speakers))
        speech = joined(steps[-last:], model.reads_samples)
        (match,) = decide(score_speech(model, [speech], self._rate, among, is_sure), speakers, among)
        start, end = steps[0].span()[0] - _MARGIN, steps[-1].span()[1] + _MARGIN
        return Turn(max(start, 0.0), min(end, self._stepper.seconds), match.speaker, match.score)
