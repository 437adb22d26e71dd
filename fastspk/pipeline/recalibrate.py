"""Refitting a model's ratios and thresholds to labelled clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fastspk.audio.reading import read_audio
from fastspk.common.types import Floats, Mask
from fastspk.errors import AudioError
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.variants import at_speed
from fastspk.pipeline.clips import Clip, all_usable
from fastspk.pipeline.identify import JOB_CLIPS
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import ENCODER
from fastspk.pipeline.trials import RawScores, by_bandwidth, embed_trials, raw_scores
from fastspk.pipeline.workers import Workers
from fastspk.results import CalibrationReport
from fastspk.scoring.calibration import Calibration, Conditions

# A model's own scale comes from about this many trials, of at least and at most this many segments.
_TRIALS = 20_000
_SEGMENTS = (30, 200)
_SEGMENT_FRAMES = 300
# Below this many speakers, their voices at other speeds join the impostors.
_FEW_SPEAKERS = 5
_OTHER_SPEEDS = (0.85, 1.15)


class LabelledTrials(NamedTuple):
    """One scorer's trials. Each array has an entry for each."""

    scores: Floats
    is_target: Mask
    conditions: Conditions

    @classmethod
    def of(cls, scores: Floats, is_target: Mask, conditions: Conditions) -> LabelledTrials:
        """From conditions that only broadcast against the scores."""
        return cls(
            scores, is_target, {key: np.broadcast_to(each, scores.shape) for key, each in conditions.items()}
        )

    def only(self, chosen: Mask) -> LabelledTrials:
        conditions = {key: each[chosen] for key, each in self.conditions.items()}
        return LabelledTrials(self.scores[chosen], self.is_target[chosen], conditions)

    @classmethod
    def joined(cls, parts: Sequence[LabelledTrials]) -> LabelledTrials:
        scores, is_target, conditions = zip(*parts, strict=True)
        joined = {key: np.concatenate([each[key] for each in conditions]) for key in conditions[0]}
        return cls(np.concatenate(scores), np.concatenate(is_target), joined)


def calibrate(
    model: Model, clips: Sequence[Clip], names: Sequence[str], rate: float, workers: Workers
) -> tuple[Model, CalibrationReport]:
    """The model fitted to clips of these names. A name that is not enrolled is a stranger's."""
    scored = all_usable(workers.map_clips(partial(_score_job, model), clips, JOB_CLIPS))
    calibrations = {}
    accepted = []
    is_target = []
    for key, trials in labelled_trials(model, scored, names).items():
        calibrations[key] = calibration = model.stages.scorers[key].calibration.refitted(*trials)
        if key == ENCODER if ENCODER in model.stages.scorers else model.stages.scorers[key].guard is None:
            accepted.append(
                calibration.depths(trials.scores, trials.conditions) >= calibration.depth_of(rate)
            )
            is_target.append(trials.is_target)
    return _with_calibrations(model, calibrations), _report(
        np.concatenate(accepted), np.concatenate(is_target)
    )


def by_clip(blocks: Iterable[RawScores], clips: int) -> list[list[RawScores]]:
    """The same scores, in blocks of one row."""
    split: list[list[RawScores]] = [[] for _ in range(clips)]
    for block in blocks:
        for index, row in enumerate(block.rows):
            own = {key: each[min(index, len(each) - 1)] for key, each in block.conditions.items()}
            split[row].append(block._replace(values=block.values[index], conditions=own))
    return split


def labelled_trials(
    model: Model, scored: Sequence[list[RawScores]], names: Sequence[str | None]
) -> dict[str, LabelledTrials]:
    """By the scorer's name, from each clip's scores and its speaker."""
    speakers = np.array(model.gallery.speakers, object)
    parts = defaultdict(list)
    for blocks, name in zip(scored, names, strict=True):
        for block in blocks:
            is_target = speakers[block.columns] == name
            parts[block.scorer].append(LabelledTrials.of(block.values, is_target, block.conditions))
    return {scorer: LabelledTrials.joined(rows) for scorer, rows in parts.items()}


def _score_job(model: Model, clips: Sequence[Clip]) -> list[list[RawScores] | AudioError]:
    outcomes = []
    for batch in listen(model, clips):
        groups = embed_trials(model, batch.speech)
        if ENCODER in model.stages.scorers:
            groups += embed_trials(model.built_in, batch.speech)
        outcomes += batch.outcomes(by_clip(raw_scores(model, groups), len(batch.speech)))
    return outcomes


def _report(accepted: Mask, is_target: Mask) -> CalibrationReport:
    errors = accepted[~is_target], ~accepted[is_target]
    false_accepts, false_rejects = (float(wrong.mean()) if wrong.size else np.nan for wrong in errors)
    return CalibrationReport(false_accepts, false_rejects, errors[0].size, errors[1].size)


def _with_calibrations(model: Model, calibrations: dict[str, Calibration]) -> Model:
    scorers = model.stages.scorers
    scorers = scorers | {key: replace(scorers[key], calibration=each) for key, each in calibrations.items()}
    return replace(model, stages=replace(model.stages, scorers=scorers))


def with_own_scale(model: Model, clips: Sequence[Clip], names: Sequence[str]) -> Model:
    """With scores of an unknown scale made roughly into ratios, by how enrolment clips score as impostors.

    That is too hopeful for a threshold, since the stages were trained on those clips. A guard sets it.
    """
    speakers = len(model.gallery.speakers)
    wanted = int(np.clip(_TRIALS // speakers, *_SEGMENTS))
    chosen = np.unique(np.linspace(0, len(clips) - 1, wanted).astype(int))
    segments, owners = [], []
    for index in chosen:
        for speed in (1, *_OTHER_SPEEDS) if speakers < _FEW_SPEAKERS else (1,):
            with suppress(AudioError):
                speech = model.find_speech(
                    at_speed(read_audio(clips[index].audio, channel=model.options.channel), speed)
                )
                for segment in speech.segments(_SEGMENT_FRAMES)[: wanted // len(chosen)]:
                    segments.append(deepcopy(segment))  # which lets go of the rest of its clip
                    owners.append(names[index] if speed == 1 else None)
    if not segments:
        return model
    groups = by_bandwidth(segments) | {NARROW: np.arange(len(segments))}
    scored = by_clip(raw_scores(model, embed_trials(model.built_in, segments, groups)), len(segments))
    scorers = model.stages.scorers
    calibrations = {
        key: scorers[key].calibration.rescaled(trials.scores[~trials.is_target])
        for key, trials in labelled_trials(model, scored, owners).items()
        if scorers[key].guard
    }
    return _with_calibrations(model, calibrations)
