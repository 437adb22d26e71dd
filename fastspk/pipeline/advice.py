"""Warnings about enrolments that went through, but will serve badly."""

import sys
import traceback
import warnings
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from fastspk.errors import EnrollmentWarning
from fastspk.pipeline.likeness import duplicates, score_speakers
from fastspk.pipeline.model import Model
from fastspk.scoring.gallery import Gallery

_ADVISED_SECONDS = 3.0
# The chance that a warning of one voice under two names is wrong.
_DUPLICATE_RATE = 0.01
# A clip that scores under this is seven times as likely from someone else.
_UNLIKE = -2.0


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


def advise_on_more_speech(model: Model, name: str, clips: Gallery) -> None:
    """Warn of new clips, each given as a speaker, that are unlike the voiceprint that they are to join."""
    ratios = score_speakers(model, clips, model.gallery.only(name), _DUPLICATE_RATE).ratios[:, 0]
    unlike = [clips.speakers[row] for row in np.flatnonzero((ratios < _UNLIKE) & (clips.seconds > 0))]
    _warn(f"this does not sound like the speech that {name!r} has already; check the name", unlike)


def advise(model: Model, new: Gallery, clipped: Sequence[str], left_out: Sequence[str]) -> None:
    """Warn of what will make the `new` speakers of a model hard to recognise."""
    seconds = new.seconds
    brief = [
        f"{new.speakers[row]!r} ({seconds[row]:.1f} s)" for row in np.flatnonzero(seconds < _ADVISED_SECONDS)
    ]
    _warn("too little speech to recognise well; enrol 10 s or more", brief)
    _warn("left out, with other sounds but no speech", left_out)
    _warn("heavy clipping; record at a lower level", clipped)
    pairs = [f"{name!r} and {other!r}" for name, other, _ in duplicates(model, new, _DUPLICATE_RATE)]
    _warn("the same voice seems to be enrolled under two names", pairs)
