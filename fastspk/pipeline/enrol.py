"""From enrolment clips to voiceprints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import batched, spans
from fastspk.common.types import Floats
from fastspk.errors import AudioError, OtherSound
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.copies import enrolment_conditions
from fastspk.frontend.speech import Speech
from fastspk.pipeline.clips import Clip, raise_together
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import ENCODER
from fastspk.pipeline.trials import by_bandwidth, embed_for, scorers_for
from fastspk.pipeline.workers import Workers
from fastspk.scoring.gallery import Gallery
from fastspk.scoring.scorer import Scorer
from fastspk.scoring.voiceprints import Totals

# Clips to a job: a twentieth of a second's work or so.
_JOB_CLIPS = 12
# With their copies, these take 10 MB.
_SEGMENTS_AT_ONCE = 24


class Contribution(NamedTuple):
    """What one clip gives to one scorer's voiceprint."""

    totals: Totals  # with one row
    embeddings: Floats  # (segments, versions, dimensions): each segment as it is, and then its copies


class EnrolledClip(NamedTuple):
    contributions: dict[str, Contribution]  # by the scorer's name
    clipped: bool


def enrol_clips(model: Model, clips: Sequence[Clip], workers: Workers) -> Iterator[EnrolledClip | AudioError]:
    """What each clip contributes, in order. Workers get the model without its gallery."""
    return workers.map_clips(
        partial(_enrol_job, model.with_gallery(model.gallery.take([]))), clips, _JOB_CLIPS
    )


class ClipTotals(NamedTuple):
    totals: dict[str, Totals]  # by the scorer's name, with a row for each clip
    clipped: list[str]  # the names of those clips
    left_out: list[str]


def total_clips(model: Model, clips: Sequence[Clip], workers: Workers, *, one_speaker: bool) -> ClipTotals:
    """Raises for any bad clip. Of `one_speaker`'s, those of other sounds are left out, unless all are."""
    totals = {name: scorer.no_totals(len(clips)) for name, scorer in model.stages.scorers.items()}
    result = ClipTotals(totals, [], [])
    errors = []
    for row, outcome in enumerate(enrol_clips(model, clips, workers)):
        if isinstance(outcome, AudioError):
            errors.append(outcome)
            result.left_out.append(clips[row].name)
            continue
        result.clipped.extend([clips[row].name] * outcome.clipped)
        for name, contribution in outcome.contributions.items():
            result.totals[name].add(contribution.totals, row)
    is_lenient = one_speaker and len(errors) < len(clips)
    raise_together([error for error in errors if not (is_lenient and isinstance(error, OtherSound))])
    return result


def gallery_of(
    model: Model, names: list[str], totals: dict[str, Totals], earlier: Gallery | None = None
) -> Gallery:
    """The named speakers' voiceprints, with what an `earlier` gallery of the same people knows of them."""
    voiceprints = {
        name: scorer.voiceprints(
            totals[name], model.options.backend, earlier.voiceprints[name] if earlier else None
        )
        for name, scorer in model.stages.scorers.items()
    }
    return Gallery(names, voiceprints)


def with_speech(model: Model, name: str, totals: dict[str, Totals]) -> Model:
    """With the clips of these totals as a new speaker, or as more speech of a known one."""
    earlier = model.gallery.only(name) if name in model.gallery.speakers else None
    summed = {scorer: each.summed() for scorer, each in totals.items()}
    return model.with_gallery(model.gallery.with_speaker(gallery_of(model, [name], summed, earlier)))


def merged(model: Model, name: str, into: str) -> Model:
    """With one speaker's speech given to another, who keeps their name and place."""
    given, kept = model.gallery.only(name), model.gallery.only(into)
    if given.speakers == kept.speakers:
        raise ValueError(f"cannot merge {name!r} into itself")
    voiceprints = {
        key: scorer.merged(kept.voiceprints[key], given.voiceprints[key], model.options.backend)
        for key, scorer in model.stages.scorers.items()
    }
    return model.with_gallery(model.gallery.with_speaker(Gallery(kept.speakers, voiceprints)).without(name))


def _enrol_job(model: Model, clips: Sequence[Clip]) -> list[EnrolledClip | AudioError]:
    outcomes = []
    for batch in listen(model, clips, note_clipping=True):
        outcomes += batch.outcomes(map(EnrolledClip, contributions_of(model, batch.speech), batch.clipped))
    return outcomes


def contributions_of(model: Model, clips: Sequence[Speech]) -> list[dict[str, Contribution]]:
    """For each clip, by the names of the scorers that can read it."""
    contributions: list[dict[str, Contribution]] = [{} for _ in clips]
    for bandwidth, rows in by_bandwidth(clips).items():
        for name in scorers_for(model, bandwidth):
            # Copies of a spectrogram are far quicker to make than copies of samples.
            needs_samples = name == ENCODER or model.built_in.reads_samples
            speech = [clips[row] if needs_samples else Speech(clips[row].power) for row in rows]
            for row, own in zip(rows, _contributions(model, name, speech), strict=True):
                contributions[row][name] = own
    return contributions


def _contributions(model: Model, name: str, clips: Sequence[Speech]) -> list[Contribution]:
    scorer = model.stages.scorers[name]
    excerpts = map(scorer.excerpts.enrolled, clips) if scorer.excerpts else clips
    cut = [excerpt.segments(scorer.segment_frames) for excerpt in excerpts]
    versions = chain(*(_with_copies(model, scorer, clip, own) for clip, own in zip(clips, cut, strict=True)))
    parts = [_embedded(model, name, batch) for batch in batched(versions, _SEGMENTS_AT_ONCE)]
    embeddings, murk, statistics = map(np.concatenate, zip(*parts, strict=True))
    blends = (1 - scorer.copy_share) * embeddings[:, 0]
    if scorer.copy_share:
        blends += scorer.copy_share * embeddings[:, 1:].mean(axis=1)

    owned = spans(map(len, cut))
    starts = [span.start for span in owned]
    seconds = np.array([clip.seconds for clip in clips], np.float32)
    weights = (seconds / list(map(len, cut))).astype(np.float32)[:, None]
    totals = Totals(
        seconds,
        weights * np.add.reduceat(blends, starts),
        weights[:, 0] * np.add.reduceat(murk, starts),
        np.add.reduceat(statistics, starts),
    )
    return [
        Contribution(totals.take(slice(row, row + 1)), embeddings[span]) for row, span in enumerate(owned)
    ]


def _with_copies(
    model: Model, scorer: Scorer, clip: Speech, segments: list[Speech]
) -> Iterator[list[Speech]]:
    """Each segment of a clip, followed by its degraded copies."""
    seed = model.options.random_state
    # Seeded by the clip itself, so that its place among the others changes nothing.
    rng = np.random.default_rng([seed, len(clip), int(clip.power.sum(axis=1).argmax())])
    for segment in segments:
        conditions = enrolment_conditions(rng, scorer.bandwidth, seed) if scorer.copy_share else ()
        yield [segment, *(condition.apply(segment, rng, model.options.backend) for condition in conditions)]


def _embedded(model: Model, name: str, segments: list[list[Speech]]) -> tuple[Floats, Floats, Floats]:
    """The (segments, versions, dimensions) embeddings, and each segment's murk and statistics."""
    scorer = model.stages.scorers[name]
    versions = len(segments[0])
    embeddings = embed_for(model, list(chain(*segments)), [name])
    # A classifier learns from speech as it is, or in the narrow band as it is over a telephone.
    plain = slice(1 if scorer.bandwidth == NARROW and versions > 1 else 0, None, versions)
    return (
        scorer.join(embeddings).reshape(len(segments), versions, -1),
        scorer.murk(embeddings)[::versions],
        scorer.statistics(embeddings, model.options.backend)[plain],
    )
