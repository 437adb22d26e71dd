"""What a clip of enrolment speech gives to each scorer's voiceprint: its segments, and degraded copies."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import batched, spans
from fastspk.common.types import Floats
from fastspk.embedding.embedder import Embeddings
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.copies import enrolment_copies
from fastspk.frontend.speech import Speech
from fastspk.frontend.variants import decoy
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import NETWORK
from fastspk.pipeline.trials import by_bandwidth, embed_for, scorers_for
from fastspk.scoring.scorer import Scorer
from fastspk.scoring.voiceprints import Totals

# Segments whose copies are held at a time.
_AT_ONCE = 32
# A decoy is made of so many frames from the middle of a segment, moved up and down in turn.
_DECOY_FRAMES = 120
_DECOY_FACTORS = (1.2, 1 / 1.2)


class Contribution(NamedTuple):
    totals: Totals  # with one row
    embeddings: Floats  # (segments, versions, dimensions): each segment as it is, and then its copies


def contributions_of(model: Model, clips: Sequence[Speech]) -> list[dict[str, Contribution]]:
    """For each clip, by the names of the scorers that can read it."""
    contributions: list[dict[str, Contribution]] = [{} for _ in clips]
    for bandwidth, rows in by_bandwidth(clips).items():
        # Scorers that cut speech alike embed it together, so that a branch they share runs once.
        for names in _alike(model, scorers_for(model, bandwidth), lambda s: (s.segment_frames, s.excerpts)):
            for name, own in _contributions(model, names, [clips[row] for row in rows]):
                for row, contribution in zip(rows, own, strict=True):
                    contributions[row][name] = contribution
    return contributions


def _alike(model: Model, names: Iterable[str], key: Callable[[Scorer], Hashable]) -> Iterable[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(model.stages.scorers[name])].append(name)
    return groups.values()


def _contributions(
    model: Model, names: list[str], clips: Sequence[Speech]
) -> Iterator[tuple[str, list[Contribution]]]:
    first = model.stages.scorers[names[0]]
    excerpts = map(first.excerpts.enrolled, clips) if first.excerpts else clips
    cut = [excerpt.segments(first.segment_frames) for excerpt in excerpts]
    plain = embed_for(model, list(chain(*cut)), names)
    likeness = _decoy_likeness(model, first, cut, plain)
    for group in _alike(model, names, lambda s: (s.bandwidth, s.copy_share)):
        copies = _embedded_copies(model, group, clips, cut)
        for name in group:
            scorer = model.stages.scorers[name]
            embeddings, statistics = _versions(scorer, plain, copies, model.options.backend)
            measures = scorer.murk(plain), likeness, scorer.bare(plain)
            yield name, _by_clip(scorer, embeddings, measures, statistics, clips, cut)


def _decoy_likeness(model: Model, scorer: Scorer, cut: list[list[Speech]], plain: Embeddings) -> Floats:
    """For each segment, the network's cosine with the same words in the same channel, in another voice."""
    if not scorer.copy_share or NETWORK not in plain.vectors:
        return np.zeros(len(plain.seconds))
    decoys = [
        Speech(decoy(segment.middle(_DECOY_FRAMES).power, _DECOY_FACTORS[(index + len(own[0])) % 2]))
        for own in cut
        for index, segment in enumerate(own)
    ]
    return np.vecdot(plain.vectors[NETWORK], model.embedder.embed(decoys, [NETWORK]).vectors[NETWORK])


def _embedded_copies(
    model: Model, names: list[str], clips: Sequence[Speech], cut: list[list[Speech]]
) -> list[Embeddings]:
    """In batches, with each segment's copies in a row."""
    scorer, options = model.stages.scorers[names[0]], model.options
    if not scorer.copy_share:
        return []
    # Copies of a spectrogram are far quicker to make than copies of samples.
    if not model.reads_samples_for(names):
        cut = [[Speech(segment.power) for segment in own] for own in cut]
    copies = chain.from_iterable(
        enrolment_copies(clip, own, scorer.bandwidth, options.random_state, options.backend)
        for clip, own in zip(clips, cut, strict=True)
    )
    return [embed_for(model, list(chain(*batch)), names) for batch in batched(copies, _AT_ONCE)]


def _versions(
    scorer: Scorer, plain: Embeddings, copies: list[Embeddings], backend: str
) -> tuple[Floats, Floats]:
    """The (segments, versions, dimensions) embeddings, and each segment's statistics."""
    joined = scorer.join(plain)[:, None]
    if not copies:
        return joined, scorer.statistics(plain, backend)
    degraded = np.concatenate([scorer.join(each) for each in copies]).reshape(
        len(joined), -1, scorer.dimensions
    )
    # A classifier learns from speech as it is, or in the narrow band as it is over a telephone.
    if scorer.bandwidth == NARROW:
        statistics = np.concatenate([scorer.statistics(each, backend) for each in copies])[
            :: degraded.shape[1]
        ]
    else:
        statistics = scorer.statistics(plain, backend)
    return np.concatenate([joined, degraded], axis=1), statistics


def _by_clip(
    scorer: Scorer,
    embeddings: Floats,
    measures: Sequence[Floats],
    statistics: Floats,
    clips: Sequence[Speech],
    cut: list[list[Speech]],
) -> list[Contribution]:
    """From arrays with a row for each segment."""
    blends = (1 - scorer.copy_share) * embeddings[:, 0]
    if scorer.copy_share:
        blends += scorer.copy_share * embeddings[:, 1:].mean(axis=1)
    owned = spans(map(len, cut))
    starts = [span.start for span in owned]
    seconds = np.array([clip.seconds for clip in clips], np.float32)
    weights = (seconds / list(map(len, cut))).astype(np.float32)
    sums, murk, likeness, bare = (
        (weights * np.add.reduceat(rows, starts, dtype=np.float32).T).T for rows in (blends, *measures)
    )
    totals = Totals(
        seconds, sums, murk, likeness, bare, weights * seconds, np.add.reduceat(statistics, starts)
    )
    return [
        Contribution(totals.take(slice(row, row + 1)), embeddings[span]) for row, span in enumerate(owned)
    ]
