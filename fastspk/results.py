"""What a recognizer answers. Scores and thresholds are natural log-likelihood ratios."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Candidate(NamedTuple):
    speaker: str
    score: float


@dataclass(frozen=True)
class Match:
    """Who is speaking in a clip."""

    speaker: str | None  # None for a stranger
    score: float  # of the best candidate
    candidates: list[Candidate]  # the best few, best first
    threshold: float  # what the score had to reach


@dataclass(frozen=True)
class Verdict:
    """Whether a clip is of the claimed speaker. It is true when the claim is accepted."""

    accepted: bool
    score: float
    threshold: float

    @classmethod
    def of(cls, score: float, threshold: float) -> Verdict:
        return cls(bool(score >= threshold), float(score), float(threshold))

    def __bool__(self) -> bool:
        return self.accepted


class Turn(NamedTuple):
    """What one person says before another speaks or all pause, in seconds from its start."""

    start: float
    end: float
    speaker: str | None  # None for a stranger
    score: float  # of the best enrolled candidate, or 0 if nobody is enrolled


class Cue(NamedTuple):
    """Some words of a transcript that one person says."""

    start: float
    end: float
    speaker: str | None  # None if no speech was found at all
    text: str


class Hit(NamedTuple):
    """A turn of the person searched for, in seconds from the clip's start."""

    clip: Any  # as it was given
    channel: int
    start: float
    end: float
    score: float


class Duplicate(NamedTuple):
    """Two enrolled names that seem to be one person's."""

    name: str
    other: str
    score: float


@dataclass(frozen=True)
class CalibrationReport:
    """The errors of `verify` on the calibration clips, with each tried against every enrolled name."""

    false_accept_rate: float  # NaN if there were no such trials
    false_reject_rate: float
    impostor_trials: int
    target_trials: int
