"""Lists of named clips, in which a bad clip leaves the others their results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import starmap
from typing import Any, TypeAlias, TypeVar

from fastspk._blocks import runs
from fastspk.errors import AudioError
from fastspk.io.audio import Audio, clip_name, is_audio
from fastspk.io.corpus import normal_name, read_corpus
from fastspk.io.sources import anchored

Heard = TypeVar("Heard", bound=Sized)
Result = TypeVar("Result")
# A clip, and what to call it in messages.
NamedClip: TypeAlias = tuple[Audio, str]


def named_clips(clips: Any) -> list[NamedClip]:
    """Of one clip or of several."""
    if is_audio(clips):
        return [(anchored(clips), clip_name(clips))]
    return [(anchored(clip), clip_name(clip, index)) for index, clip in enumerate(clips)]


def labelled_clips(audio: Any, names: Iterable[str] | None) -> tuple[list[NamedClip], list[str]]:
    """Clips and their speakers' names, as given or from a folder or manifest."""
    if names is None:
        if not isinstance(audio, str | os.PathLike):
            raise ValueError("pass a folder or a manifest, or else clips and a name for each")
        _, names, audio = zip(*read_corpus(audio), strict=True)
    clips, labels = (
        named_clips(audio),
        [normal_name(name) for name in ([names] if isinstance(names, str) else names)],
    )
    if len(clips) != len(labels) or not clips:
        raise ValueError(
            f"there must be clips, and a name for each, not {len(clips)} clips and {len(labels)} names"
        )
    return clips, labels


def attempt(action: Callable[[Audio, str], Result], clip: NamedClip) -> Result | AudioError:
    """The action's result for a clip, or the AudioError that it met."""
    try:
        return action(*clip)
    except AudioError as error:
        # A new one, without the traceback whose frames hold the samples.
        message = str(error)
        return type(error)(message if message.startswith(clip[1]) else f"{clip[1]}: {message}")


def attempt_together(
    read: Callable[[Audio, str], Heard],
    action: Callable[[list[Heard]], Iterable[Result]],
    clips: Iterable[NamedClip],
    enough: int,
) -> list[Result | AudioError]:
    """As `attempt`, for an action that gives the results of as many clips as have a length of `enough`."""

    def alone(heard: Heard, clip: NamedClip) -> Result | AudioError:
        return attempt(lambda *_: next(iter(action([heard]))), clip)

    outcomes: list[Result | AudioError] = []
    readings = ((attempt(read, clip), clip) for clip in clips)
    for run in runs(readings, enough, lambda pair: 0 if isinstance(pair[0], AudioError) else len(pair[0])):
        usable = [(heard, clip) for heard, clip in run if not isinstance(heard, AudioError)]
        results: Iterator[Result | AudioError]
        try:
            results = iter(action([heard for heard, _ in usable]) if usable else ())
        except AudioError:
            # The error does not say whose it is.
            results = starmap(alone, usable)
        outcomes += [heard if isinstance(heard, AudioError) else next(results) for heard, _ in run]
    return outcomes


def raise_together(errors: Sequence[AudioError]) -> None:
    """One error that names every bad clip, if there are any."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        kind = type(errors[0]) if len(set(map(type, errors))) == 1 else AudioError
        raise kind(f"{len(errors)} clips cannot be used:\n" + "\n".join(map(str, errors)))


def all_usable(outcomes: Iterable[Result | AudioError]) -> list[Result]:
    """The results, if none of them is an error."""
    outcomes = list(outcomes)
    raise_together([outcome for outcome in outcomes if isinstance(outcome, AudioError)])
    return [outcome for outcome in outcomes if not isinstance(outcome, AudioError)]
