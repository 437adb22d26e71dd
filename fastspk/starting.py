"""The model that a fit or a first enrolment starts from: some options on a background model."""

import os
from collections.abc import Sequence
from dataclasses import replace

from fastspk.common.forks import loading
from fastspk.embedding.encoder import Encoder
from fastspk.embedding.encoder_file import EncoderFile
from fastspk.pipeline.clips import Clip
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.stages import NETWORK
from fastspk.pipeline.workers import Workers
from fastspk.storage.files import Background, load_background, shipped_background

EncoderOption = Encoder | str | os.PathLike[str] | None
BackgroundOption = Background | str | os.PathLike[str] | None


def resolved_encoder(encoder: EncoderOption) -> Encoder | None:
    return EncoderFile.named(encoder) if isinstance(encoder, str | os.PathLike) else encoder


def with_network(model: Model) -> Model:
    """With the shipped network, if it is too old to have the one that diarization needs."""
    if NETWORK in model.stages.branches:
        return model
    branches = model.stages.branches | {NETWORK: shipped_background().stages.branches[NETWORK]}
    return replace(model, stages=replace(model.stages, branches=branches))


def starting_model(
    options: Options,
    background: BackgroundOption,
    clips: Sequence[Clip] = (),
    names: Sequence[str] = (),
    n_jobs: int | None = None,
) -> Model:
    """With nobody enrolled. Branches that the background lacks are trained on any clips."""
    stages = base = _background(background).stages
    if options.needs_guard:
        stages = base.guarding(
            base.scorers if options.projection == "klda" else base.scorers_without_projections()
        )
    model = Model.empty(options, stages, None if background is None else base)
    if options.trains_branches and clips:
        with loading:
            from fastspk.training.research_options import trained_on_gallery
        model = trained_on_gallery(model, clips, names, Workers(n_jobs))
    if options.encoder is not None:
        with loading:
            from fastspk.training.encoder_cache import with_encoder_scorer
        model = with_encoder_scorer(model, options.encoder, base)
    return model


def _background(option: BackgroundOption) -> Background:
    if option is None:
        return shipped_background()
    if isinstance(option, str | os.PathLike):
        return load_background(option)
    if not isinstance(option, Background):
        raise ValueError(f"background must be None, a path or a Background, not {option!r}")
    return option
