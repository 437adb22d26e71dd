"""A test of a recognizer on its speakers and on strangers, by clip length, noise and population."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from fastspk.audio.reading import RATE, Audio, read_audio
from fastspk.common.batching import batched
from fastspk.common.checks import number
from fastspk.common.types import Floats, Integers, Mask
from fastspk.errors import AudioError, NotEnoughSpeech, UnknownSpeaker
from fastspk.evaluation import metrics
from fastspk.evaluation.noise import NOISES, with_noise
from fastspk.pipeline.cascade import decisions
from fastspk.pipeline.clips import Clip, all_usable, labelled_clips, named_clips
from fastspk.pipeline.identify import JOB_CLIPS
from fastspk.pipeline.listening import listen
from fastspk.pipeline.model import Model
from fastspk.pipeline.workers import Progress, Workers
from fastspk.recognizer import Recognizer, snapshot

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
    # Of `identify` at the recognizer's false-accept rate: the share of enrolled people's clips that get the
    # right name, and of strangers' clips that get any. The latter is None if there are no strangers.
    named: float
    accepted: float | None
    stranger_clips: int
    # Of `verify` at that rate, over every pair of an enrolled person's clip and a speaker.
    false_accept_rate: float
    false_reject_rate: float
    scores: Floats = field(repr=False)  # (clips, speakers), of the enrolled people's clips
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


class _Answers(NamedTuple):
    """For one clip. A refused clip has scores of -inf, and reaches no threshold."""

    ratios: Floats  # (speakers,)
    reached: Mask  # (1 + populations, speakers): a single claim's threshold, and then each population's


def _answer(
    model: Model, rate: float, populations: Sequence[Mask], clips: Sequence[Clip]
) -> list[_Answers | AudioError]:
    outcomes = []
    for batch in listen(model, clips):
        outcomes += batch.outcomes(
            map(_Answers, *decisions(model, batch.speech, rate, [None, *populations]), strict=False)
        )
    speakers = len(model.gallery.speakers)
    refused = _Answers(
        np.full(speakers, -np.inf, np.float32), np.zeros((1 + len(populations), speakers), bool)
    )
    return [refused if isinstance(outcome, NotEnoughSpeech) else outcome for outcome in outcomes]


def _figures(ratios: Floats, verified: Mask, identified: Mask, truth: Integers) -> dict[str, Any]:
    """From (clips, speakers) arrays and each clip's column, which is -1 for a stranger."""
    is_enrolled = truth >= 0
    best = ratios.argmax(axis=1)
    said = identified[np.arange(len(best)), best]
    is_target = truth[is_enrolled, None] == np.arange(ratios.shape[1])
    accuracy, eer, min_dcf = metrics.estimates(ratios[is_enrolled], truth[is_enrolled])
    return {
        "accuracy": accuracy,
        "eer": eer,
        "min_dcf": min_dcf,
        "named": float(np.mean((said & (best == truth))[is_enrolled])),
        "accepted": None if is_enrolled.all() else float(said[~is_enrolled].mean()),
        "stranger_clips": int(np.count_nonzero(~is_enrolled)),
        "false_accept_rate": float(verified[is_enrolled][~is_target].mean()),
        "false_reject_rate": float(np.mean(~verified[is_enrolled][is_target])),
        "scores": ratios[is_enrolled],
        "truth": truth[is_enrolled],
    }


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
    """Measure a recognizer in each combination of conditions, on clips that are given as to `fit`.

    Names that are not enrolled count as strangers, and so do enrolled people outside a population.

    Args:
        seconds: Lengths to cut the clips into. None leaves them whole.
        snrs_db: Signal-to-noise ratios. None adds no noise.
        noises: "white", "channel" or audio files.
        populations: Numbers of speakers, drawn at random with those who have test clips first. The
            recognizer is not refitted for each. None is everyone.

    Raises:
        UnknownSpeaker: If none of the clips is of an enrolled speaker.
    """
    clips, names = labelled_clips(audio, names)
    model, rate = snapshot(recognizer)
    speakers = model.gallery.speakers
    tested = np.isin(np.array(speakers, object), np.array(names, object))
    if not tested.any():
        raise UnknownSpeaker(f"the speakers of the test clips are not enrolled, such as {names[0]!r}")
    sizes = [len(speakers) if size is None else size for size in populations]
    if not all(2 <= size <= len(speakers) for size in sizes):
        raise ValueError(f"a population must be from 2 to the {len(speakers)} enrolled speakers, not {sizes}")
    lengths = [length if length is None else number("seconds", length) for length in seconds]
    sources = {os.fspath(n): os.fspath(n) if n in NOISES else read_audio(n) for n in noises}
    mixes = [(noise, snr) for snr in snrs_db for noise in ([None] if snr is None else sources)]

    order = np.lexsort([np.random.default_rng(random_state).permutation(len(speakers)), ~tested])
    # The clips become mono as they are read.
    mono = replace(model, options=replace(model.options, channel=None))
    job = partial(_answer, mono, rate, [np.isin(np.arange(len(speakers)), order[:size]) for size in sizes])
    results = []
    for length, (noise, snr) in product(lengths, mixes):
        rng = np.random.default_rng(random_state)
        answers, owners = [], []
        whole = zip(_read(clips, recognizer.channel, progress), names, strict=True)
        labelled = ((segment, name) for samples, name in whole for segment in _segments(samples, length))
        for batch in batched(labelled, _BATCH):
            noisy = [
                (
                    segment
                    if noise is None or snr is None
                    else with_noise(segment, sources[noise], snr, rng),
                    RATE,
                )
                for segment, _ in batch
            ]
            answers += all_usable(Workers(recognizer.n_jobs).map_clips(job, named_clips(noisy), JOB_CLIPS))
            owners += [name for _, name in batch]
        ratios, reached = map(np.array, zip(*answers, strict=True))
        for index, size in enumerate(sizes, 1):
            chosen = np.sort(order[:size])
            columns = {speakers[own]: column for column, own in enumerate(chosen)}
            truth = np.array([columns.get(name, -1) for name in owners])
            figures = _figures(ratios[:, chosen], reached[:, 0, chosen], reached[:, index, chosen], truth)
            results.append(Result(length, noise, snr, list(columns), **figures))
    return results
