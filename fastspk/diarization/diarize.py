"""Who spoke when in a whole recording, whether or not anyone is enrolled."""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple

from fastspk.audio.channels import has_two_sides, rereadable
from fastspk.audio.reading import Audio, Segment, clip_name
from fastspk.common.checks import count
from fastspk.diarization.clustering import Counts
from fastspk.diarization.recording import Recording
from fastspk.diarization.voices import Voices
from fastspk.pipeline.cascade import score_speech, sure_of_decision
from fastspk.pipeline.identify import decide
from fastspk.pipeline.model import Model
from fastspk.results import Turn

# A voice is named by so many frames, and its samples hold as many.
NAMING_FRAMES = 2400
_MOST_SPEAKERS = 1000


class Diarization(NamedTuple):
    turns: list[Turn]
    samples: dict[str, list[Segment]]  # each speaker's cleanest clips


def diarize(model: Model, rate: float, audio: Audio, n_speakers: Any) -> Diarization:
    counts = _counts(n_speakers)
    name = clip_name(audio)
    with rereadable(audio) as source:
        recordings, sides = _voices(model, source, name, counts)
        said = [_names(model, rate, side) for side in sides]
    spans = sorted(
        (start, end, side, voice)
        for side, own in enumerate(sides)
        for start, end, voice in own.spans(recordings[side].seconds)
    )
    numbered = (f"Speaker {number}" for number in itertools.count(1))
    unused = (label for label in numbered if label not in model.gallery.speakers)
    strangers: dict[tuple[int, int], str] = defaultdict(lambda: next(unused))

    def speaker(side: int, voice: int) -> str:
        return said[side][voice][0] or strangers[side, voice]

    turns: list[Turn] = []
    for start, end, side, voice in spans:
        turn = Turn(start, end, speaker(side, voice), said[side][voice][1])
        # Two voices may have got one enrolled name.
        if turns and turns[-1].speaker == turn.speaker and turns[-1].end == start:
            turn = turn._replace(start=turns.pop().start)
        turns.append(turn)
    samples = defaultdict(list)
    for side, own in enumerate(sides):
        for voice in range(len(own)):
            for rows in own.stretches(voice, NAMING_FRAMES):
                samples[speaker(side, voice)].append(
                    Segment(audio, *recordings[side].times(rows), recordings[side].channel)
                )
    return Diarization(turns, dict(samples))


def _counts(n_speakers: Any) -> Counts:
    if n_speakers is None:
        return Counts()
    bounds = n_speakers if isinstance(n_speakers, tuple | list) else (n_speakers, n_speakers)
    if (
        len(bounds) != 2
        or not count("n_speakers", bounds[0]) <= count("n_speakers", bounds[1]) <= _MOST_SPEAKERS
    ):
        raise ValueError(
            f"n_speakers must be a number or (least, most), up to {_MOST_SPEAKERS}, not {n_speakers!r}"
        )
    return Counts(*map(int, bounds))


def _voices(model: Model, audio: Audio, name: str, counts: Counts) -> tuple[list[Recording], list[Voices]]:
    """Of each side of a call that has speech, or else of the channels mixed."""

    def found(recordings: list[Recording], counts: Counts) -> tuple[list[Recording], list[Voices]]:
        spoken = [each for each in recordings if each.has_speech]
        return spoken, [Voices.find(model, each, counts) for each in spoken]

    channel = model.options.channel
    if channel is None and counts.most > 1 and has_two_sides(audio, name):
        left, right = (Recording.read(model, audio, side, name) for side in (0, 1))
        own = [left.without_crosstalk(right), right.without_crosstalk(left)]
        recordings, sides = found(own, Counts(1, counts.most - 1))
        if counts.least <= sum(map(len, sides)) <= counts.most:
            return recordings, sides
    return found([Recording.read(model, audio, channel, name)], counts)


def _names(model: Model, rate: float, voices: Voices) -> list[tuple[str | None, float]]:
    """Each voice's enrolled name, if it has one, and its best score."""
    if not model.gallery.speakers:
        return [(None, 0.0)] * len(voices)
    everyone = model.gallery.among(None)
    speech = voices.speech(NAMING_FRAMES, model.reads_samples)
    scores = score_speech(model, speech, rate, everyone, sure_of_decision)
    return [(match.speaker, match.score) for match in decide(scores, model.gallery.speakers, everyone)]
