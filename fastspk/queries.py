"""The jobs that a recognizer maps over clips. Each gives a result or an AudioError for every clip."""

from collections.abc import Sequence

from fastspk._types import Floats
from fastspk.errors import AudioError
from fastspk.io.batches import NamedClip
from fastspk.model import Model, Scores
from fastspk.results import Match

# Clips to a job: enough to share the cost of reading the model from memory.
BATCH = 36


def matches(model: Model, false_accept_rate: float, clips: Sequence[NamedClip]) -> list[Match | AudioError]:
    return model.recipe.answer(clips, lambda speech: model.matches(model.score(speech), false_accept_rate))


def ratios(model: Model, clips: Sequence[NamedClip]) -> list[Floats | AudioError]:
    return model.recipe.answer(clips, lambda speech: model.ratios(model.score(speech)))


def scores(model: Model, clips: Sequence[NamedClip]) -> list[Scores | AudioError]:
    """Each clip's row of the uncalibrated scores."""
    return model.recipe.answer(clips, lambda speech: map(Scores, *model.score(speech)))


def embeddings(model: Model, clips: Sequence[NamedClip]) -> list[Floats | AudioError]:
    return model.recipe.answer(clips, model.embeddings)
