"""Giving each word or cue of a transcript its speaker."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastspk.formats.transcripts import Piece
from fastspk.results import Cue, Turn

# Words join into a cue until it has so many characters, which fill two lines of subtitles, or they pause.
_CUE_CHARACTERS = 84
_PAUSE = 1.0
_SENTENCE_ENDS = tuple(".?!。\uff1f\uff01")


class _Said(NamedTuple):
    piece: Piece
    speaker: str | None


def attributed(pieces: Sequence[Piece], turns: Sequence[Turn]) -> list[Cue]:
    """Cues of one speaker each. A piece goes to whoever speaks for most of it, or else nearest to it."""
    starts, ends = np.array([turn[:2] for turn in turns]).reshape(-1, 2).T
    numbers = {
        speaker: number for number, speaker in enumerate(dict.fromkeys(turn.speaker for turn in turns))
    }
    speakers, owners = list(numbers), np.array([numbers[turn.speaker] for turn in turns])

    def speaker_of(piece: Piece) -> str | None:
        overlaps = np.minimum(ends, piece.end) - np.maximum(starts, piece.start)
        if not (overlaps > 0).any():
            return turns[overlaps.argmax()].speaker if turns else None
        return speakers[np.bincount(owners, overlaps.clip(0)).argmax()]

    runs: list[list[_Said]] = []
    for piece in pieces:
        said = _Said(piece, speaker_of(piece))
        if runs and _goes_on(runs[-1], said):
            runs[-1].append(said)
        else:
            runs.append([said])
    return [
        Cue(
            run[0].piece.start,
            run[-1].piece.end,
            run[0].speaker,
            " ".join("".join(piece.text for piece, _ in run).split()),
        )
        for run in runs
    ]


def _goes_on(run: list[_Said], said: _Said) -> bool:
    last = run[-1].piece
    return (
        said.speaker == run[-1].speaker
        and said.piece.segment == last.segment
        and said.piece.start - last.end < _PAUSE
        and sum(len(piece.text) for piece, _ in (*run, said)) <= _CUE_CHARACTERS
        and not (last.segment is None and last.text.endswith(_SENTENCE_ENDS))
    )
