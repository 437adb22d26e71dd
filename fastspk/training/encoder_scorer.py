"""The scorer of an outside encoder, with a cohort and a calibration from the sample voices."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import batched
from fastspk.common.types import Floats, Integers
from fastspk.embedding.branch import Branch
from fastspk.embedding.embedder import Embedder, Embeddings
from fastspk.embedding.encoder import Encoder, OutsideEncoder
from fastspk.embedding.quantised import Quantised
from fastspk.estimators.scatter import Scatter
from fastspk.frontend.bandwidth import NARROW
from fastspk.frontend.excerpts import Excerpts
from fastspk.frontend.spectrum import BANDS, spectrogram
from fastspk.frontend.speech import Speech
from fastspk.pipeline.recalibrate import LabelledTrials
from fastspk.pipeline.stages import ENCODER, Stages
from fastspk.scoring.calibration import CONSTANT, Calibration, plus
from fastspk.scoring.scorer import Scorer, Weight
from fastspk.scoring.space import Space
from fastspk.training.channels import Channel, Surroundings
from fastspk.training.regressions import BLANK, USUAL_RATE, fitted_tail, with_ratios
from fastspk.training.sample_voices import sample_voices
from fastspk.training.speech_store import SpeechStore

_BACKEND = "compiled"
# Each voice is heard whole and in halves, each time through another channel that so many people share.
_PARTS = ((0, 1), (0, 0.5), (0.5, 1))
_SPEAKERS_A_CHANNEL = 10
_UNTOUCHED = 0.2
_MICROPHONE_DB = 4
_SOUNDS = 12
# The built-in branches' weight beside the encoder's 1.
_BUILT_IN = 0.2
# How strongly the covariance between channels is whitened, and in how many directions.
_BETWEEN = 0.3
_RANK = 64
_NEAREST_SHARE = 0.15
_FITTED = ("shared murk", "unshared murk", "shared length", "cohort mean", "cohort deviation")
# From the sample voices to real galleries, chosen on real speech: how much more impostors score in the tail
# and on average, the factor on the tail's scale, and the weight of a clip's scores with the other speakers.
_TAIL_MARGIN, _MEAN_MARGIN, _SPREAD, _OTHERS_WEIGHT = 2.0, 1.7, 1.1, 0.9


class Labels(NamedTuple):
    people: Integers
    channels: Integers
    parts: Integers


def encoder_stages(encoder: Encoder, background: Stages) -> Stages:
    """With the one scorer that joins the encoder to the background's narrow-band branches."""
    segments, labels = _degraded_voices()
    pooler = OutsideEncoder(encoder)
    embedder = Embedder(background.front_end, background.branches, True, _BACKEND)
    size = pooler.pool(next(embedder.features(segments[:1], slice(BANDS)))).shape[1]
    branch = Branch(
        0, BANDS, pooler, np.zeros(size, np.float32), Quantised.of(np.eye(size, dtype=np.float32))
    )
    built_in = background.scorers[NARROW]
    totals = np.sum(list(built_in.weights.values()), axis=0)
    weights = {
        name: Weight(*(_BUILT_IN * np.divide(own, totals)).tolist()) for name, own in built_in.weights.items()
    }
    scorer = replace(
        built_in,
        weights={ENCODER: Weight(1.0, 1.0)} | weights,
        space=built_in.space.after(size),
        calibration=BLANK.knowing(_FITTED),
        adaptation=None,
        segment_frames=Excerpts().most,
        copy_share=0.0,
        steady_dimensions=0,
        bare_dimensions=0,
        standardises=False,
        murk_is_narrowness=True,
        excerpts=Excerpts(),
    )
    stages = background.with_scorers({ENCODER: scorer}, {ENCODER: branch})
    embeddings = replace(embedder, branches=stages.branches).embed(segments, scorer.branch_names)
    return replace(stages, scorers={ENCODER: _fitted(scorer, embeddings, labels)})


def _degraded_voices() -> tuple[list[Speech], Labels]:
    """The first and the second half of the people never share a channel."""
    voices = sample_voices()
    rng = np.random.default_rng(0)
    size = voices.shape[1]
    starts = size * np.arange(len(voices))
    store = SpeechStore((voices.ravel() * 32767).astype(np.int16), np.column_stack([starts, starts + size]))
    surroundings = Surroundings.of([], [], store, _SOUNDS, rng)
    segments, labels = [], []
    for label, (part, people) in enumerate(_groups(len(voices), rng)):
        channel = Channel() if rng.random() < _UNTOUCHED else surroundings.channel(rng, _MICROPHONE_DB)
        start, stop = (int(share * size) for share in _PARTS[part])
        for person in people:
            samples = channel.apply(voices[person, start:stop], rng)
            segments.append(Excerpts().read(Speech(spectrogram(samples), samples)))
            labels.append((person, label, part))
    return segments, Labels(*np.transpose(labels))


def _groups(people: int, rng: np.random.Generator) -> Iterator[tuple[int, list[int]]]:
    for part in range(len(_PARTS)):
        for half in np.split(np.arange(people), 2):
            yield from ((part, group) for group in batched(rng.permutation(half), _SPEAKERS_A_CHANNEL))


def _fitted(scorer: Scorer, embeddings: Embeddings, labels: Labels) -> Scorer:
    """Each half of the people is tried in the space that the other half makes."""
    joined = scorer.join(embeddings)
    is_first = labels.people <= labels.people.max() // 2
    same_person, same_channel = (each[:, None] == each for each in labels[:2])
    is_target = same_person & np.outer(labels.parts == 1, labels.parts == 2)
    is_impostor = same_channel & ~same_person
    trials = []
    for tried in (is_first, ~is_first):
        half = replace(scorer, space=_space(scorer.space, joined[~tried], labels.channels[~tried]))
        probes = half.probes(embeddings, _BACKEND)
        seconds = probes.seconds.astype(np.float32)
        totals = half.no_totals(len(seconds))._replace(
            seconds=seconds, embeddings=joined * seconds[:, None], murk=probes.murk * seconds
        )
        scores, conditions = half.compare(probes, half.voiceprints(totals, _BACKEND), _BACKEND)
        # All the targets are of one length, so they say nothing of how the ratios depend on it.
        conditions = {**conditions, "length": np.zeros_like(scores)}
        trials.append(
            LabelledTrials.of(scores, is_target, conditions).only((is_target | is_impostor) & tried)
        )
    every = LabelledTrials.joined(trials)
    return replace(
        scorer,
        space=_space(scorer.space, joined, labels.channels),
        calibration=with_ratios(_with_margins(fitted_tail(every, _FITTED, _OTHERS_WEIGHT)), every),
    )


def _with_margins(tail: Calibration) -> Calibration:
    scale = tail.scale[CONSTANT]
    return replace(
        tail,
        location=plus(
            tail.location, constant=_TAIL_MARGIN - (_SPREAD - 1) * scale * tail.depth_of(USUAL_RATE)
        ),
        scale={CONSTANT: _SPREAD * scale},
        others=plus(tail.others, constant=-_OTHERS_WEIGHT * _MEAN_MARGIN),
    )


def _space(start: Space, embeddings: Floats, channels: Integers) -> Space:
    scatter = Scatter(int(channels.max()) + 1, embeddings.shape[1])
    scatter.add(embeddings, channels)
    mean, between, _ = scatter.covariances()
    covariance = _BETWEEN * (between + np.outer(mean, mean))
    cohort = Space.plain(start.place(embeddings, _BACKEND)).cohort
    space = replace(start, cohort=cohort, nearest=int(_NEAREST_SHARE * len(embeddings)))
    return space.whitened(covariance, _RANK, _BACKEND)
