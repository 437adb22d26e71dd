"""An encoder's scorer is made once, and kept in memory and in the user's cache folder."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import replace

from fastspk.common.forks import loading
from fastspk.embedding.encoder import Encoder, EncoderProbe
from fastspk.embedding.encoder_file import EncoderFile
from fastspk.errors import ModelFileError
from fastspk.frontend.bandwidth import NARROW
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import Stages
from fastspk.storage.files import Background, read_stages

logger = logging.getLogger("fastspk")

# Raise it with any change to how the scorer is made.
_RECIPE = b"3"
_last: dict[str, Stages] = {}


def with_encoder_scorer(model: Model, encoder: Encoder, background: Stages) -> Model:
    """An empty model, with the encoder's scorer before its own."""
    key = _key(encoder, background)
    if (added := _last.get(key)) is None:
        added = _stored(key, encoder, background)
        _last.clear()
        _last[key] = added
    stages = replace(model.stages, branches=added.branches | background.branches | model.stages.branches)
    stages = stages.with_scorers(added.scorers | stages.scorers, {})
    return Model.empty(model.options, stages, model.background).with_encoder(encoder)


def _key(encoder: Encoder, background: Stages) -> str:
    own = (
        encoder.sha256.encode()
        if isinstance(encoder, EncoderFile)
        else EncoderProbe.of(encoder).vector.tobytes()
    )
    return hashlib.sha256(
        _RECIPE + own + background.scorers[NARROW].space.cohort.scales.tobytes()
    ).hexdigest()


def _stored(key: str, encoder: Encoder, background: Stages) -> Stages:
    with loading:
        from platformdirs import user_cache_path

    path = user_cache_path("fastspk") / f"encoder-{key[:32]}.fspk"
    with suppress(OSError, ModelFileError):
        return read_stages(path)
    with loading:
        from fastspk.training.encoder_scorer import encoder_stages

    logger.info("making the encoder's cohort, which is done once")
    stages = encoder_stages(encoder, background)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        Background(stages).save(path)
    return stages
