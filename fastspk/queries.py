"""The jobs that a recognizer maps over clips. Each gives a result or an AudioError for every clip."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from fastspk._types import Floats
from fastspk.errors import AudioError
from fastspk.io.audio import Audio
from fastspk.io.batches import NamedClip, attempt
from fastspk.model import Model, Query, Scores
from fastspk.results import Match

Answer = TypeVar("Answer")

# Clips to a job: enough to fill the lanes of the products that score them together.
BATCH = 32


def _answers(
    model: Model, clips: Sequence[NamedClip], answer: Callable[[Scores], Sequence[Answer]]
) -> list[Answer | AudioError]:
    def query(audio: Audio, name: str) -> Query:
        return model.query(model.recipe.read_speech(audio, name))

    outcomes = [attempt(query, clip) for clip in clips]
    answers = iter(answer(model.score([outcome for outcome in outcomes if isinstance(outcome, Query)])))
    return [outcome if isinstance(outcome, AudioError) else next(answers) for outcome in outcomes]


def matches(model: Model, false_accept_rate: float, clips: Sequence[NamedClip]) -> list[Match | AudioError]:
    return _answers(model, clips, lambda scores: model.matches(scores, false_accept_rate))


def ratios(model: Model, clips: Sequence[NamedClip]) -> list[Floats | AudioError]:
    return _answers(model, clips, lambda scores: list(model.ratios(scores)))


def scores(model: Model, clips: Sequence[NamedClip]) -> list[Scores | AudioError]:
    """Each clip's row of the uncalibrated scores."""
    return _answers(model, clips, lambda scores: [Scores(*row) for row in zip(*scores, strict=True)])


def embeddings(model: Model, clips: Sequence[NamedClip]) -> list[Floats | AudioError]:
    def embedded(audio: Audio, name: str) -> Floats:
        return model.embeddings(model.recipe.read_speech(audio, name))

    return [attempt(embedded, clip) for clip in clips]
