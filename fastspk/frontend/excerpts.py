"""The part of a clip's speech that a slow scorer reads."""

from typing import NamedTuple

import numpy as np

from fastspk.common.batching import true_runs, widened
from fastspk.frontend.front_end import LEAST_FRAMES
from fastspk.frontend.spectrum import EMPHASIS
from fastspk.frontend.speech import Speech

# An excerpt is made of stretches of about this many frames.
_STRETCH = 300


class Excerpts(NamedTuple):
    """Lengths are in frames."""

    most: int = 1200
    # Of a clip to enrol, so many are read and this share of the rest.
    whole: int = 300
    share: float = 0.8
    # Frames under this share of the loud ones' power are left out, but for a margin around the others.
    quiet: float = 1e-3
    margin: int = 5

    def enrolled(self, speech: Speech) -> Speech:
        return _excerpt(
            speech, min(self.whole + round(self.share * max(len(speech) - self.whole, 0)), self.most)
        )

    def shortened(self, speech: Speech) -> Speech:
        return _excerpt(speech, self.most)

    def read(self, speech: Speech) -> Speech:
        speech = self.shortened(speech)
        levels = speech.power @ EMPHASIS
        kept = widened(levels > self.quiet * np.quantile(levels, 0.95), self.margin)
        if np.count_nonzero(kept) < LEAST_FRAMES:
            return speech
        return Speech.joined([speech.cut(start, stop) for start, stop in true_runs(kept).tolist()])


def _excerpt(speech: Speech, frames: int) -> Speech:
    """At most so many frames: the loudest stretch of each of some equal parts."""
    if len(speech) <= frames:
        return speech
    parts = speech.segments(len(speech) // max(frames // _STRETCH, 1))
    return Speech.joined([_loudest(part, frames // len(parts)) for part in parts])


def _loudest(speech: Speech, frames: int) -> Speech:
    so_far = np.append(0, np.cumsum(speech.power.sum(axis=1) ** 0.25, dtype=float))
    start = int((so_far[frames:] - so_far[:-frames]).argmax())
    return speech.cut(start, start + frames)
