"""Where one voice gives way to another, from the embeddings of overlapping windows of speech."""

import numpy as np

from fastspk._types import Floats

# Lengths are in steps of speech. A window is the shortest stretch that says anything about a voice.
WINDOW = 3
# What is compared on each side of a candidate. The later side is short, as the answer waits for it.
_BEFORE, _AFTER = 12, 7
# A candidate is a change if no later one within this many steps is better.
_PATIENCE = 2
# Windows of one voice have a mean cosine of about 0.3, and of two voices about 0.05.
_ALIKE = 0.17
# The longest passage, which bounds the memory and the delay.
_LONGEST = 48


class ChangeDetector:
    """Follows one passage. Position p is the boundary before its step p."""

    def __init__(self) -> None:
        self._windows: list[Floats] = []  # the one at index p starts at position p

    def add(self, window: Floats) -> None:
        """Take the unit embedding of the passage's last WINDOW steps."""
        self._windows.append(window)

    def restart(self, position: int) -> None:
        """Begin the next passage at `position`."""
        del self._windows[:position]

    def change(self) -> int | None:
        """The position at which the passage is now known to end."""
        latest = len(self._windows) + WINDOW - 1 - _AFTER
        candidates = range(max(latest - _PATIENCE, WINDOW), latest + 1)
        if len(candidates) > _PATIENCE and self._best(candidates, _ALIKE) == candidates[0]:
            return candidates[0]
        if len(self._windows) >= _LONGEST:
            return self._best(range(_BEFORE, latest + 1), np.inf)
        return None

    def suspicion(self) -> int | None:
        """A recent position where the voice seems to change, too soon to be sure."""
        count = len(self._windows)
        return self._best(range(max(count + WINDOW - _AFTER - _PATIENCE - 1, WINDOW), count), _ALIKE)

    def _best(self, candidates: range, limit: float) -> int | None:
        """The candidate whose two sides are least alike, if that is under the limit."""
        if not candidates:
            return None
        windows = np.array(self._windows)
        cosines = windows @ windows[candidates[0] :].T
        likeness = [
            cosines[max(p - _BEFORE, 0) : p - WINDOW + 1, offset : offset + _AFTER - WINDOW + 1].mean()
            for offset, p in enumerate(candidates)
        ]
        return candidates[int(np.argmin(likeness))] if min(likeness) < limit else None
