"""Training on the gallery itself, for the features and projections that no background model has."""

from collections.abc import Sequence
from dataclasses import replace

from fastspk.embedding.branch import Branch, Pooler
from fastspk.frontend.bandwidth import WIDE
from fastspk.frontend.variants import SPEEDS
from fastspk.pipeline.clips import Clip
from fastspk.pipeline.model import Model
from fastspk.pipeline.workers import Workers
from fastspk.scoring.classifiers import SpeakerMixtures
from fastspk.scoring.scorer import Scorer
from fastspk.training.branches import BranchTrainer
from fastspk.training.supervectors import QUICK, RELEVANCE
from fastspk.training.voices import Voices

# With its samples, this much speech takes 350 MB.
_HOURS = 1


def trained_on_gallery(model: Model, clips: Sequence[Clip], names: Sequence[str], workers: Workers) -> Model:
    """An empty model with the branches that its options ask for. Enrolment reports the bad clips."""
    options = model.options
    keep_samples = options.features != ("cepstra",)
    voices, _ = Voices.read(clips, names, _speeds(len(set(names))), model, keep_samples, _HOURS)
    stages = model.stages
    guarded = {name: scorer for name, scorer in stages.scorers.items() if scorer.guard}
    trained = list(
        workers.each(lambda scorer: _trained_scorer(model, scorer, voices), list(guarded.values()))
    )
    scorers = stages.scorers | dict(zip(guarded, (scorer for scorer, _ in trained), strict=True))
    branches = {name: branch for _, own in trained for name, branch in own.items()}
    return Model.empty(options, stages.with_scorers(scorers, branches), model.background)


def _speeds(speakers: int) -> tuple[float, ...]:
    """A small gallery is joined by variants of its voices, or there would be nobody to tell them from."""
    return SPEEDS if speakers < 20 else (0.9, 1.0, 1.1) if speakers < 100 else (1.0,)


def _trained_scorer(model: Model, scorer: Scorer, voices: Voices) -> tuple[Scorer, dict[str, Branch]]:
    options = model.options
    scores_frames = options.classifier == "gmm"
    # The papers' mixtures learn from speech as it is. Narrow-band speech is made from it, and never is.
    trainer = BranchTrainer(
        voices, scorer.bandwidth, model, QUICK, clean=scores_frames and scorer.bandwidth == WIDE
    )
    weights = scorer.weights if "cepstra" in options.features and not scores_frames else {}
    kinds = [
        kind
        for kind in options.features
        if not (weights and kind == "cepstra" and options.projection in ("klda", None))
    ]
    supervectors = {
        f"{scorer.bandwidth} trained {kind}": trainer.supervector(kind, options.projection) for kind in kinds
    }
    poolers: dict[str, Pooler] = {**supervectors}

    branches = model.stages.branches | trainer.branches(poolers)
    scorer = replace(
        scorer,
        weights=weights | {name: trainer.weight(pooler) for name, pooler in poolers.items()},
        bare_dimensions=0,
    )
    scorer = replace(scorer, space=trainer.space(replace(model.embedder, branches=branches), scorer))
    if scores_frames:
        mixtures = {name: supervector.mixture for name, supervector in supervectors.items()}
        scorer = replace(scorer, classifier=SpeakerMixtures(mixtures, RELEVANCE))
    return scorer, branches
