"""Training on the gallery itself, for the features, projections and encoders that no background model has."""

from collections.abc import Sequence

from fastspk.frontend.variants import SPEEDS
from fastspk.io.batches import NamedClip
from fastspk.io.workers import Workers
from fastspk.models.band_model import BandModel
from fastspk.models.classifiers import SpeakerMixtures
from fastspk.models.embedder import Embedder, OutsideEncoder, Pooler
from fastspk.models.recipe import Recipe
from fastspk.models.supervector import View
from fastspk.training.branches import BranchTrainer
from fastspk.training.voices import Voices

# With its samples, this much speech takes 350 MB.
_HOURS = 1


def _speeds(speakers: int) -> tuple[float, ...]:
    """A small gallery is joined by variants of its voices, or there would be nobody to tell them from."""
    return SPEEDS if speakers < 20 else (0.9, 1.0, 1.1) if speakers < 100 else (1.0,)


def _band_model(pretrained: BandModel, trainer: BranchTrainer, recipe: Recipe) -> BandModel:
    views: list[View] = []
    ready = (
        pretrained.embedder.branches if "cepstra" in recipe.features and recipe.classifier != "gmm" else []
    )
    for kind in recipe.features:
        if not (ready and kind == "cepstra" and recipe.projection in ("klda", None)):
            views.append(trainer.view(kind, recipe.projection))
    poolers: list[Pooler] = [*views, OutsideEncoder()] if recipe.encoder else [*views]
    embedder = Embedder(ready + trainer.branches(poolers))
    classifier = SpeakerMixtures(views) if recipe.classifier == "gmm" else None
    return BandModel(embedder, trainer.space(embedder), pretrained.calibration, classifier)


def trained_on_gallery(
    pretrained: dict[str, BandModel],
    clips: Sequence[NamedClip],
    names: Sequence[str],
    recipe: Recipe,
    workers: Workers,
) -> dict[str, BandModel]:
    """Each bandwidth's model, with the branches that the recipe needs. Enrolment reports the bad clips."""
    voices, _ = Voices.read(clips, names, _speeds(len(set(names))), recipe, _HOURS)
    # The papers' mixtures learn from speech as it is.
    clean = recipe.classifier == "gmm"

    def train(band: str) -> BandModel:
        return _band_model(pretrained[band], BranchTrainer(voices, band, recipe, clean=clean), recipe)

    return dict(zip(pretrained, workers.each(train, list(pretrained)), strict=True))
