"""From enrolment clips to voiceprints."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fastspk.errors import AudioError, OtherSound
from fastspk.pipeline.clips import Clip, raise_together
from fastspk.pipeline.contributions import Contribution, contributions_of
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.workers import Workers
from fastspk.scoring.gallery import Gallery
from fastspk.scoring.voiceprints import Totals

# Clips to a job: a twentieth of a second's work or so.
_JOB_CLIPS = 12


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
        outcomes += batch.outcomes(
            map(EnrolledClip, contributions_of(model, batch.speech), batch.clipped, strict=False)
        )
    return outcomes
