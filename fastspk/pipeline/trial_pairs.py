"""Scoring pairs of clips: two alone, or a list of (enrolment, test) pairs with each clip read once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from fastspk.audio.sources import Audio
from fastspk.common.types import Floats
from fastspk.errors import AudioError
from fastspk.formats.utterance import normal_name
from fastspk.pipeline.cascade import never, score_speech
from fastspk.pipeline.clips import Clip, all_usable
from fastspk.pipeline.contributions import contributions_of
from fastspk.pipeline.enrol import gallery_of, total_clips
from fastspk.pipeline.fit import GallerySums
from fastspk.pipeline.identify import JOB_CLIPS, score_clips
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.trials import rate_among_alike
from fastspk.pipeline.workers import Workers
from fastspk.results import Verdict
from fastspk.scoring.gallery import Gallery


def score_pairs(
    model: Model, pairs: Sequence[tuple[str, str]], audio: Mapping[str, Audio], rate: float, workers: Workers
) -> Floats:
    """The score of each pair of keys in `audio`. The first of a pair may be an enrolled name."""
    known = set(model.gallery.speakers)
    claims = [name if (name := normal_name(key)) in known else key for key, _ in pairs]
    positions = defaultdict(list)
    for position, (_, test) in enumerate(pairs):
        positions[test].append(position)
    keys = sorted(set(claims) - known)
    if missing := sorted({*keys, *positions} - audio.keys()):
        raise ValueError(f"the trials name {len(missing)} unknown clips or speakers, such as {missing[0]!r}")

    totals = total_clips(model, [_clip(audio, key) for key in keys], workers, one_speaker=False).totals
    model = model.with_gallery(Gallery.joined([model.gallery, gallery_of(model, keys, totals)]))
    columns = {name: column for column, name in enumerate(model.gallery.speakers)}
    tests = [(_clip(audio, test), [columns[claims[p]] for p in own]) for test, own in positions.items()]
    rows = all_usable(workers.map(partial(_score_job, model, rate), tests, JOB_CLIPS))

    scores = np.empty(len(pairs), np.float32)
    for own, row in zip(positions.values(), rows, strict=True):
        scores[own] = row
    return scores


def compare(model: Model, rate: float, pair: Sequence[Clip]) -> Verdict:
    """The mean of two claims: each clip is enrolled in an empty model, and the other is tried on it."""
    speech = all_usable(outcome for batch in listen(model, pair) for outcome in batch.outcomes(batch.speech))
    sums = GallerySums(model, ["first", "second"])
    for column, contributions in enumerate(contributions_of(model, speech)):
        sums.add(contributions, column)
    scores = score_speech(sums.enrolled_in(model), speech, rate_among_alike(rate), None, never)
    return Verdict.of(*((each[0, 1] + each[1, 0]) / 2 for each in scores))


def _clip(audio: Mapping[str, Audio], key: str) -> Clip:
    return Clip(audio[key], key) if isinstance(audio[key], tuple) else Clip.of(audio[key])


def _score_job(
    model: Model, rate: float, tests: Sequence[tuple[Clip, list[int]]]
) -> list[Floats | AudioError]:
    outcomes = [
        score_clips(model.with_gallery(model.gallery.take(columns)), rate, never, [clip])[0]
        for clip, columns in tests
    ]
    return [outcome if isinstance(outcome, AudioError) else outcome.ratios for outcome in outcomes]
