"""Saving and loading recognizers and background models."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from fastspk.audio.synthetic import CAST
from fastspk.common.forks import loading
from fastspk.embedding.encoder import Encoder, OutsideEncoder, encode
from fastspk.errors import ModelFileError
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import Stages
from fastspk.storage import container
from fastspk.storage.consistency import check_background, check_model
from fastspk.storage.container import File
from fastspk.storage.schema import FILE, EncoderProbe, SavedRecognizer

Content = TypeVar("Content", Stages, SavedRecognizer)

_SHIPPED = Path(__file__).parents[1] / "background.fspk"
# Another CPU or library version moves an encoder's vector by less than this share of its length.
_ENCODER_TOLERANCE = 0.02


@dataclass(frozen=True, repr=False, eq=False)
class Background:
    """What fastspk knows of voices before anyone is enrolled. `train_background` makes one."""

    stages: Stages

    def save(self, path: File, *, overwrite: bool = True) -> None:
        """Write it for `Recognizer(background=path)`. Without `overwrite`, an existing file is an error."""
        container.write(path, FILE.write(self.stages), overwrite=overwrite)

    def __repr__(self) -> str:
        return f"<Background of {', '.join(self.stages.branches)}>"


@cache
def shipped_background() -> Background:
    return Background(_read(_SHIPPED, Stages))


def load_background(file: File) -> Background:
    stages = _read(file, Stages)
    with _malformed(file):
        check_background(stages)
    return Background(stages)


def save_recognizer(file: File, saved: SavedRecognizer, overwrite: bool) -> None:
    if encoder := saved.model.options.encoder:
        samples = CAST["tenor"].speak(3, np.random.default_rng(0))
        saved = replace(saved, probe=EncoderProbe(samples, encode(encoder, samples)))
    container.write(file, FILE.write(saved), overwrite=overwrite)


def load_recognizer(file: File, encoder: Encoder | None) -> SavedRecognizer:
    saved = _read(file, SavedRecognizer)
    _check_encoder(container.name_of(file), saved.probe, encoder)
    model = _with_encoder(saved.model, encoder)
    with _malformed(file):
        check_model(model)
        if model.background:
            check_background(model.background)
    return replace(saved, model=model)


@contextmanager
def _malformed(file: File) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
        detail = error if isinstance(error, ValueError) else repr(error)
        raise ModelFileError(f"{container.name_of(file)}: the model is malformed: {detail}") from error


def _read(file: File, wanted: type[Content]) -> Content:
    version, tree = container.read(file)
    with _malformed(file):
        if version == 1:
            with loading:
                from fastspk.storage.migration import migrated
            tree = migrated(tree)
        content = FILE.read(tree, "", {})
    if not isinstance(content, wanted):
        meaning = "a background model" if wanted is Stages else "a recognizer"
        raise ModelFileError(f"{container.name_of(file)}: this fastspk file does not hold {meaning}")
    return content


def _check_encoder(name: str, probe: EncoderProbe | None, encoder: Encoder | None) -> None:
    if probe is None:
        if encoder is not None:
            raise ValueError(f"{name} was fitted without an encoder, so it cannot use one")
    elif encoder is None:
        raise ValueError(
            f"{name} was fitted with an encoder: pass the same one to fastspk.load(path, encoder=...)"
        )
    else:
        vector = encode(encoder, probe.samples)
        tolerance = _ENCODER_TOLERANCE * np.linalg.norm(probe.vector)
        if vector.shape != probe.vector.shape or np.linalg.norm(vector - probe.vector) > tolerance:
            raise ValueError(f"{name} was fitted with another encoder than this one")


def _with_encoder(model: Model, encoder: Encoder | None) -> Model:
    branches = {
        name: replace(branch, pooler=OutsideEncoder(encoder))
        if isinstance(branch.pooler, OutsideEncoder)
        else branch
        for name, branch in model.stages.branches.items()
    }
    options = replace(model.options, encoder=encoder)
    return replace(model, options=options, stages=replace(model.stages, branches=branches))
