"""Saving and loading recognizers and background models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from fastspk.common.forks import loading
from fastspk.common.text import printable
from fastspk.embedding.encoder import Encoder, EncoderProbe
from fastspk.embedding.encoder_file import EncoderFile
from fastspk.errors import ModelFileError
from fastspk.pipeline.model import Model
from fastspk.pipeline.stages import Stages
from fastspk.storage import container
from fastspk.storage.consistency import check_background, check_model
from fastspk.storage.container import File
from fastspk.storage.schema import FILE, SavedRecognizer

_SHIPPED = Path(__file__).parents[1] / "background.fspk"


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
    return Background(read_stages(_SHIPPED))


def read_stages(file: File) -> Stages:
    """Of a file that fastspk itself keeps, and so without the checks that a user's gets."""
    return _read(file, Stages)


def load_background(file: File) -> Background:
    stages = _read(file, Stages)
    with _malformed(file):
        check_background(stages)
    return Background(stages)


def save_recognizer(file: File, model: Model, false_accept_rate: float, overwrite: bool) -> None:
    encoder = model.options.encoder
    record = encoder if encoder is None or isinstance(encoder, EncoderFile) else EncoderProbe.of(encoder)
    container.write(file, FILE.write(SavedRecognizer(model, false_accept_rate, record)), overwrite=overwrite)


def load_recognizer(file: File, encoder: Encoder | None) -> SavedRecognizer:
    """Without an encoder, a model that needs one gets its record, which finds it or complains when called."""
    saved = _read(file, SavedRecognizer)
    record = saved.encoder
    if encoder is not None:
        _check_encoder(container.name_of(file), record, encoder)
    elif isinstance(record, EncoderFile) and isinstance(file, str | os.PathLike):
        record = record.or_copy_in(Path(file).parent)
    with _malformed(file):
        check_model(saved.model, has_encoder=record is not None)
        if saved.model.background:
            check_background(saved.model.background)
    return replace(saved, model=saved.model.with_encoder(encoder or record))


@contextmanager
def _malformed(file: File) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
        detail = error if isinstance(error, ValueError) else repr(error)
        raise ModelFileError(f"{container.name_of(file)}: the model is malformed: {detail}") from error


def _read[Content: (Stages, SavedRecognizer)](file: File, wanted: type[Content]) -> Content:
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


def _check_encoder(name: str, record: EncoderProbe | EncoderFile | None, encoder: Encoder) -> None:
    if record is None:
        raise ValueError(f"{name} was fitted without an encoder, so it cannot use one")
    if isinstance(record, EncoderProbe):
        if not record.knows(encoder):
            raise ValueError(f"{name} was fitted with another encoder than this one")
    elif not (isinstance(encoder, EncoderFile) and encoder.sha256 == record.sha256):
        raise ValueError(f"{name} was fitted with another encoder than this one: {printable(record.source)}")
