"""A recognizer's file. An outside encoder is never in it, only a way to know it again."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

import numpy as np

from fastspk import persistence
from fastspk._types import Floats
from fastspk.frontend.features import Encoder, encode
from fastspk.io import model_file
from fastspk.io.text import printable
from fastspk.model import Model
from fastspk.synthetic import CAST

# Another CPU or library version moves an encoder's vector by less than this share of its length.
_ENCODER_TOLERANCE = 0.02


@dataclass(frozen=True)
class SavedRecognizer:
    model: Model
    false_accept_rate: float
    probe: Floats | None = None  # a synthetic voice
    probe_vector: Floats | None = None  # what the encoder made of it


def _with_encoder(model: Model, encoder: Encoder | None) -> Model:
    return replace(model, recipe=replace(model.recipe, encoder=encoder))


def save(path: str | os.PathLike[str], model: Model, false_accept_rate: float, overwrite: bool) -> None:
    saved = SavedRecognizer(_with_encoder(model, None), false_accept_rate)
    if model.recipe.encoder:
        probe = CAST["tenor"].speak(3, np.random.default_rng(0))
        saved = replace(saved, probe=probe, probe_vector=encode(model.recipe.encoder, probe))
    model_file.write(path, persistence.to_tree(saved), overwrite=overwrite)


def load(path: str | os.PathLike[str], encoder: Encoder | None) -> tuple[Model, float]:
    """The model and its false-accept rate."""
    saved: SavedRecognizer = persistence.read(path, "SavedRecognizer", "a recognizer")
    name = printable(os.fspath(path))
    if saved.probe is None or saved.probe_vector is None:
        if encoder is not None:
            raise ValueError(f"{name} was fitted without an encoder, so it cannot use one")
    elif encoder is None:
        raise ValueError(
            f"{name} was fitted with an encoder: pass the same one to fastspk.load(path, encoder=...)"
        )
    else:
        vector, known = encode(encoder, saved.probe), saved.probe_vector
        if vector.shape != known.shape or np.linalg.norm(
            vector - known
        ) > _ENCODER_TOLERANCE * np.linalg.norm(known):
            raise ValueError(f"{name} was fitted with another encoder than this one")
    return _with_encoder(saved.model, encoder), saved.false_accept_rate
