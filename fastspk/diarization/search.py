"""Finding one person's turns in an archive of recordings."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fastspk.audio.channels import channels_of, rereadable
from fastspk.audio.reading import Audio
from fastspk.diarization.clustering import Counts
from fastspk.diarization.diarize import NAMING_FRAMES
from fastspk.diarization.recording import Recording
from fastspk.diarization.voices import Voices
from fastspk.errors import AudioError, NotEnoughSpeech
from fastspk.pipeline.cascade import score_speech, sure_of_claim
from fastspk.pipeline.clips import Clip, named_clips, raise_together
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import rate_among_alike, rate_for_each
from fastspk.pipeline.workers import Workers
from fastspk.results import Hit

_JOB_CLIPS = 4


def search(
    model: Model,
    rate: float,
    name: str,
    audio: Sequence[Audio],
    workers: Workers,
    on_error: Callable[[AudioError], object] | None,
) -> list[Hit]:
    model, column = model.claiming(name)
    hits = []
    errors: list[AudioError] = []
    outcomes = workers.map(
        partial(_search_job, model, column, rate_among_alike(rate)), named_clips(audio), _JOB_CLIPS
    )
    for given, outcome in zip(audio, outcomes, strict=True):
        if isinstance(outcome, AudioError):
            (on_error or errors.append)(outcome)
        else:
            hits += [hit._replace(clip=given) for hit in outcome]
    raise_together(errors)
    return sorted(hits, key=lambda hit: (-hit.score, hit.start - hit.end))


def _search_job(
    model: Model, column: int, rate: float, clips: Sequence[Clip]
) -> list[list[Hit] | AudioError]:
    outcomes: list[list[Hit] | AudioError] = []
    for clip in clips:
        try:
            with rereadable(clip.audio) as audio:
                channels = channels_of(audio, model.options.channel, clip.name)
                recordings = (Recording.read(model, audio, channel, clip.name) for channel in channels)
                outcomes.append(
                    [hit for recording in recordings for hit in _hits(model, column, rate, recording)]
                )
        except NotEnoughSpeech:
            outcomes.append([])
        except AudioError as error:
            outcomes.append(clip.blamed(error))
    return outcomes


def _hits(model: Model, column: int, rate: float, recording: Recording) -> list[Hit]:
    if not recording.has_speech:
        return []
    voices = Voices.find(model.built_in, recording, Counts())
    speech = voices.speech(NAMING_FRAMES, model.reads_samples)
    scores = score_speech(model, speech, rate_for_each(len(voices), rate), None, sure_of_claim(model))
    ratios, thresholds = np.array(scores)[:, :, column].tolist()
    return [
        Hit(None, recording.channel or 0, start, end, ratios[voice])
        for start, end, voice in voices.spans(recording.seconds)
        if ratios[voice] >= thresholds[voice]
    ]
