"""Lists of named clips, in which a bad clip leaves the others their results."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fastspk.audio.sources import Audio, anchored, clip_name, is_audio
from fastspk.errors import AudioError, NotEnoughSpeech
from fastspk.formats.corpus import is_clip_list, normal_name, read_clips, read_corpus


class Clip(NamedTuple):
    audio: Audio
    name: str  # what to call it in messages

    @classmethod
    def of(cls, audio: Audio, index: int | None = None) -> Clip:
        return cls(anchored(audio), clip_name(audio, index))

    def blamed(self, error: AudioError) -> AudioError:
        """A copy of the error that names this clip, without the traceback whose frames hold the samples."""
        message = str(error)
        return type(error)(message if message.startswith(self.name) else f"{self.name}: {message}")


def named_clips(clips: Any) -> list[Clip]:
    """From one clip or several."""
    if is_audio(clips):
        return [Clip.of(clips)]
    return [Clip.of(audio, index) for index, audio in enumerate(clips)]


def listed_audio(clips: Any, *, allow_commands: bool = False) -> list[Audio]:
    """From one clip or several, with any folder or manifest replaced by its clips."""
    return [
        each
        for audio in ([clips] if is_audio(clips) else clips)
        for each in (
            [utterance.audio for utterance in read_clips(audio, allow_commands=allow_commands)]
            if isinstance(audio, str | os.PathLike) and is_clip_list(audio)
            else [audio]
        )
    ]


def labelled_clips(audio: Any, names: Iterable[str] | None) -> tuple[list[Clip], list[str]]:
    """Clips and their speakers' names, as given or from a folder or manifest."""
    if names is None:
        if not isinstance(audio, str | os.PathLike):
            raise ValueError("pass a folder or a manifest, or else clips and a name for each")
        _, names, audio = zip(*read_corpus(audio), strict=True)
    clips = named_clips(audio)
    labels = [normal_name(name) for name in ([names] if isinstance(names, str) else names)]
    if len(clips) != len(labels) or not clips:
        raise ValueError(
            f"there must be clips, and a name for each, not {len(clips)} clips and {len(labels)} names"
        )
    return clips, labels


def raise_together(errors: Sequence[AudioError]) -> None:
    """Raise one error that names every bad clip, if there are any."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        kind = NotEnoughSpeech if all(isinstance(error, NotEnoughSpeech) for error in errors) else AudioError
        raise kind(f"{len(errors)} clips cannot be used:\n" + "\n".join(map(str, errors)))


def all_usable[Result](outcomes: Iterable[Result | AudioError]) -> list[Result]:
    """The results, if none of them is an error."""
    outcomes = list(outcomes)
    raise_together([outcome for outcome in outcomes if isinstance(outcome, AudioError)])
    return [outcome for outcome in outcomes if not isinstance(outcome, AudioError)]
