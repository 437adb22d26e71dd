"""A closed-set test of a recognizer, by clip length, noise and population."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from fastspk.audio.reading import RATE, Audio, read_audio
from fastspk.common.batching import batched
from fastspk.common.checks import number
from fastspk.common.types import Floats, Integers, Mask
from fastspk.errors import NotEnoughSpeech, UnknownSpeaker
from fastspk.evaluation import metrics
from fastspk.evaluation.noise import NOISES, with_noise
from fastspk.pipeline.clips import Clip, labelled_clips
from fastspk.pipeline.workers import Progress
from fastspk.recognizer import Recognizer

# Clips in memory at a time.
_BATCH = 128


@dataclass(frozen=True)
class Result:
    """One condition's figures. A clip that is refused for want of speech counts as an error."""

    seconds: float | None  # the length that clips were cut to
    noise: str | None
    snr_db: float | None
    speakers: list[str] = field(repr=False)
    accuracy: metrics.Estimate
    eer: metrics.Estimate
    min_dcf: metrics.Estimate  # at a target prior of 0.01
    scores: Floats = field(repr=False)  # (clips, speakers)
    truth: Integers = field(repr=False)  # (clips,) columns

    @property
    def is_target(self) -> Mask:
        return self.truth[:, None] == np.arange(len(self.speakers))

    @property
    def confusions(self) -> list[tuple[str, str | None, int]]:
        """(speaker, who they were taken for, clips), commonest first. None stands for a refused clip."""
        return metrics.confusions(self.scores, self.truth, self.speakers)

    @property
    def condition(self) -> str:
        length = "" if self.seconds is None else f"{self.seconds:g} s, "
        return length + ("clean" if self.noise is None else f"{self.noise} {self.snr_db:g} dB")


def _scores(recognizer: Recognizer, segments: Sequence[Floats]) -> Floats:
    try:
        return recognizer.decision_function([(segment, RATE) for segment in segments])
    except NotEnoughSpeech:
        if len(segments) == 1:
            return np.full((1, len(recognizer.speakers)), -np.inf, np.float32)
        return np.vstack([_scores(recognizer, [segment]) for segment in segments])


def _segments(samples: Floats, seconds: float | None) -> list[Floats]:
    """Whole segments of this length, or the clip if it is shorter."""
    size = len(samples) if seconds is None else min(round(seconds * RATE) or 1, len(samples))
    return [samples[start : start + size] for start in range(0, len(samples) - size + 1, size)]


def _read(clips: Sequence[Clip], channel: int | None, progress: Progress | None) -> Iterator[Floats]:
    for batch in batched(clips, _BATCH):
        yield from (read_audio(clip.audio, channel=channel, name=clip.name) for clip in batch)
        if progress:
            progress(len(batch))


def evaluate(
    recognizer: Recognizer,
    audio: Audio | Iterable[Audio],
    names: Iterable[str] | None = None,
    *,
    seconds: Sequence[float | None] = (None,),
    snrs_db: Sequence[float | None] = (None,),
    noises: Sequence[str | os.PathLike[str]] = ("white",),
    populations: Sequence[int | None] = (None,),
    random_state: int = 0,
    progress: Progress | None = None,
) -> list[Result]:
    """A result for each combination, on clips of enrolled speakers that are given as to `fit`.

    Args:
        seconds: Lengths to cut the clips into. None leaves them whole.
        snrs_db: Signal-to-noise ratios. None adds no noise.
        noises: "white", "channel" or audio files.
        populations: Numbers of speakers, drawn at random with those who have test clips first. The
            recognizer is not refitted for each. None is everyone.
    """
    clips, names = labelled_clips(audio, names)
    speakers = recognizer.speakers
    columns = {name: column for column, name in enumerate(speakers)}
    if unknown := sorted(set(names) - columns.keys()):
        raise UnknownSpeaker(
            f"{len(unknown)} speakers of the test clips are not enrolled, such as {unknown[0]!r}"
        )
    sizes = [len(speakers) if size is None else size for size in populations]
    if not all(2 <= size <= len(speakers) for size in sizes):
        raise ValueError(f"a population must be from 2 to the {len(speakers)} enrolled speakers, not {sizes}")
    lengths = [length if length is None else number("seconds", length) for length in seconds]
    sources = {os.fspath(n): os.fspath(n) if n in NOISES else read_audio(n) for n in noises}
    mixes = [(noise, snr) for snr in snrs_db for noise in ([None] if snr is None else sources)]

    tested = np.isin(np.arange(len(speakers)), [columns[name] for name in names])
    order = np.lexsort([np.random.default_rng(random_state).permutation(len(speakers)), ~tested])
    # The clips become mono as they are read.
    mono = copy.copy(recognizer).set_params(channel=None)
    results = []
    for length, (noise, snr) in product(lengths, mixes):
        rng, blocks, truth = np.random.default_rng(random_state), [], []
        whole = zip(_read(clips, recognizer.channel, progress), names, strict=True)
        labelled = ((segment, name) for samples, name in whole for segment in _segments(samples, length))
        for batch in batched(labelled, _BATCH):
            noisy = [
                p if noise is None or snr is None else with_noise(p, sources[noise], snr, rng)
                for p, _ in batch
            ]
            blocks.append(_scores(mono, noisy))
            truth += [columns[name] for _, name in batch]
        for size in sizes:
            chosen = np.sort(order[:size])
            rows = np.isin(truth, chosen)
            scores, own = np.vstack(blocks)[np.ix_(rows, chosen)], chosen.searchsorted(np.array(truth)[rows])
            figures = metrics.estimates(scores, own)
            results.append(Result(length, noise, snr, [speakers[c] for c in chosen], *figures, scores, own))
    return results
