"""Where one voice gives way to another, from the embeddings of overlapping windows of speech.

A segment is worth the sum, over its pairs of windows, of how far their cosine is above chance. Dynamic
programming finds the cuts that give the most worth. Lengths and positions are in steps of speech.
"""

import numpy as np

from fastspk.common.types import Floats

# The shortest segment that says anything about a voice.
WINDOW = 3
# Worth is divided by a segment's windows plus this many, so that it grows as evidence does.
_PRIOR_WINDOWS = 4
# The limits of a segment. The upper one bounds the memory and the delay.
_SHORTEST, _LONGEST = 7, 48
# A cut is final once this much speech has followed it.
_LAG = 12


class ChangeDetector:
    """Follows the speech since the last final cut. Position p is the boundary before its step p."""

    def __init__(self, chance: float) -> None:
        """`chance` is the cosine that is as likely for windows of one voice as of two."""
        self._chance = chance
        self._windows: list[Floats] = []
        self.restart(0)

    def restart(self, position: int) -> None:
        """Make the cut at `position` final, and count from there."""
        remaining = self._windows[position:]
        self._windows = []
        self._sums = np.empty(0)  # for each start, the sum over the pairs from there on
        self._worth = [0.0] + [-np.inf] * (WINDOW - 1)  # for each position, the best of the speech before it
        self._starts = [0] * WINDOW  # and where its last segment starts
        self._latest = 0
        for window in remaining:
            self.add(window)

    def add(self, window: Floats) -> None:
        """Take the unit embedding of the last WINDOW steps."""
        self._windows.append(window)
        count = len(self._windows)
        excess = np.array(self._windows) @ window - self._chance
        # Windows that overlap are alike whoever speaks.
        excess[-WINDOW:] = 0
        self._sums = np.append(self._sums, 0) + excess[::-1].cumsum()[::-1]
        spans = count - np.arange(count)
        worth = self._worth[:count] + self._sums / (spans + _PRIOR_WINDOWS)
        worth[: max(count - _LONGEST, 0)] = -np.inf
        # The segment in progress may be shorter than a whole one, if it has a pair to go by.
        self._latest = int(worth[: max(count - WINDOW, 1)].argmax())
        worth[spans + WINDOW - 1 < _SHORTEST] = -np.inf
        self._starts.append(int(worth.argmax()))
        self._worth.append(float(worth.max()))

    def cuts(self) -> list[int]:
        """The best cuts so far, in order."""
        cuts = []
        position = self._latest
        while position:
            cuts.append(position)
            position = self._starts[position]
        return cuts[::-1]

    def final_cut(self) -> int | None:
        """The first cut, if it is old enough to stand."""
        cuts = self.cuts()
        return cuts[0] if cuts and len(self._windows) + WINDOW - 1 - cuts[0] >= _LAG else None
