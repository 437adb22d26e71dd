"""Scoring a list of verification trials, with each clip read once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fastspk import queries
from fastspk._types import Floats
from fastspk.enrolment import Intake
from fastspk.errors import AudioError
from fastspk.gallery import Gallery
from fastspk.io.audio import Audio, clip_name
from fastspk.io.batches import NamedClip, all_usable, attempt
from fastspk.io.corpus import normal_name
from fastspk.io.sources import anchored
from fastspk.io.workers import Workers
from fastspk.model import Model
from fastspk.models.voiceprints import Voiceprints

# A test clip, and the gallery columns that it is tried against.
_Test = tuple[NamedClip, list[int]]


def _with_enrolments(model: Model, keys: list[str], clips: Sequence[NamedClip], workers: Workers) -> Model:
    """With one more speaker for each clip."""
    evidence = Intake().evidence(model, clips, range(len(keys)), workers)
    voiceprints = {
        band: Voiceprints.stack(
            [known, model.bands[band].space.voiceprints(evidence[band], model.recipe.backend)]
        )
        for band, known in model.gallery.voiceprints.items()
    }
    return replace(model, gallery=Gallery(model.gallery.speakers + keys, voiceprints))


def _score_tests(model: Model, tests: Sequence[_Test]) -> list[Floats | AudioError]:
    def scored(columns: list[int], audio: Audio, name: str) -> Floats:
        claimed = replace(model, gallery=model.gallery.take(columns))
        return claimed.ratios(claimed.score([model.recipe.read_speech(audio, name)]))[0]

    return [attempt(partial(scored, columns), clip) for clip, columns in tests]


def score_trials(
    model: Model, trials: Sequence[tuple[str, str]], clips: Mapping[str, Audio], workers: Workers
) -> Floats:
    known, positions = set(model.gallery.speakers), defaultdict(list)
    trials = [(name if (name := normal_name(key)) in known else key, test) for key, test in trials]
    keys = sorted({enrolment for enrolment, _ in trials} - known)
    for position, (_, test) in enumerate(trials):
        positions[test].append(position)
    if missing := sorted({*keys, *positions} - clips.keys()):
        raise ValueError(f"the trials name {len(missing)} unknown clips or speakers, such as {missing[0]!r}")

    def clip(key: str) -> NamedClip:
        return anchored(clips[key]), key if isinstance(clips[key], tuple) else clip_name(clips[key])

    model = _with_enrolments(model, keys, [clip(key) for key in keys], workers)
    columns = {name: column for column, name in enumerate(model.gallery.speakers)}
    tests = [(clip(test), [columns[trials[p][0]] for p in own]) for test, own in positions.items()]
    scores = np.empty(len(trials), np.float32)
    rows = all_usable(workers.map(partial(_score_tests, model), tests, queries.BATCH))
    for own, row in zip(positions.values(), rows, strict=True):
        scores[own] = row
    return scores
