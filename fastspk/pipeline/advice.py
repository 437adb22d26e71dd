"""Warnings about enrolments that went through, but will serve badly."""

import sys
import traceback
import warnings
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from fastspk.common.batching import blocks
from fastspk.errors import EnrollmentWarning
from fastspk.pipeline.model import Model
from fastspk.scoring.gallery import Gallery

_ADVISED_SECONDS = 3.0
# The standardised cosine between two voiceprints that under one pair of different people in a thousand reach.
_SAME_VOICE = 13.0


def _callers_level() -> int:
    """The stack level of the nearest code outside this package."""
    frames = traceback.walk_stack(sys._getframe(1))
    inside = takewhile(lambda entry: entry[0].f_globals.get("__name__", "").startswith("fastspk."), frames)
    return 1 + len(list(inside))


def _warn(message: str, culprits: Sequence[str]) -> None:
    if culprits:
        more = f" and {len(culprits) - 10} more" if len(culprits) > 10 else ""
        warnings.warn(
            f"{message}: {', '.join(culprits[:10])}{more}", EnrollmentWarning, stacklevel=_callers_level()
        )


def _lookalikes(model: Model, new: Gallery) -> list[str]:
    """Pairs of a new name and another with much the same voiceprint."""
    pairs: dict[frozenset[str], str] = {}
    for key, voiceprints in new.voiceprints.items():
        everyone = model.gallery.voiceprints[key]
        for rows in blocks(np.flatnonzero(voiceprints.seconds), 256):
            directions = voiceprints.take(rows).directions.rows()
            scores = model.stages.scorers[key].standardised_cosines(
                directions, everyone, model.options.backend
            )
            for row, column in np.argwhere((scores > _SAME_VOICE) & (everyone.seconds > 0)):
                name, other = new.speakers[rows[row]], model.gallery.speakers[column]
                if name != other:
                    pairs.setdefault(frozenset((name, other)), f"{name!r} and {other!r}")
    return list(pairs.values())


def advise(model: Model, new: Gallery, clipped: Sequence[str]) -> None:
    """Warn of what will make the `new` speakers of a model hard to recognise."""
    seconds = new.seconds
    brief = [
        f"{new.speakers[row]!r} ({seconds[row]:.1f} s)" for row in np.flatnonzero(seconds < _ADVISED_SECONDS)
    ]
    _warn("too little speech to recognise well; enrol 10 s or more", brief)
    _warn("heavy clipping; record at a lower level", clipped)
    _warn("the same voice seems to be enrolled under two names", _lookalikes(model, new))
