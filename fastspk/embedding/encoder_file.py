"""An encoder in an ONNX file, which is known by its hash and opened only when it is needed."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from fastspk.common.forks import loading
from fastspk.common.text import printable
from fastspk.common.types import Floats
from fastspk.embedding.onnx_model import OnnxModel

HUB = "hf://"
# The most that the format allows in one file.
_MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class EncoderFile:
    source: str  # an absolute path, or hf://owner/repository/file.onnx
    sha256: str

    @classmethod
    def named(cls, source: str | os.PathLike[str]) -> EncoderFile:
        """One that the user asks for. It is downloaded if need be, and refused if it is no speaker model."""
        source = os.fspath(source)
        path = _hub_file(source, download=True) if source.startswith(HUB) else Path(source).absolute()
        if path is None or not path.is_file():
            raise ValueError(f"the encoder {printable(source)} is not a file, nor {HUB}owner/repository/file")
        encoder = cls(source if source.startswith(HUB) else str(path), _digest(path))
        _opened(encoder)
        return encoder

    def __call__(self, samples: Floats, sample_rate: int) -> Floats:
        with loading:
            model = _opened(self)
        return model(samples)

    def path(self) -> Path:
        """Where it is on disk. It is never downloaded here, and another file in its place is refused."""
        path = _hub_file(self.source, download=False) if self.source.startswith(HUB) else Path(self.source)
        is_there = path is not None and path.is_file()
        if path is not None and is_there and _digest(path) == self.sha256:
            return path
        raise ValueError(
            f"the model needs the encoder {printable(self.source)}, which "
            f"{'has changed' if is_there else 'is not on disk'}: name it, or a copy, as encoder= or --encoder"
        )

    def or_copy_in(self, folder: Path) -> EncoderFile:
        """A copy of the same name in a folder, if there is one, as when it has travelled with a model."""
        copy = folder.absolute() / self.source.replace("\\", "/").rpartition("/")[2]
        is_copy = not self.source.startswith(HUB) and copy.is_file() and _digest(copy) == self.sha256
        return replace(self, source=str(copy)) if is_copy else self


def _hub_file(source: str, *, download: bool) -> Path | None:
    with loading:
        import huggingface_hub

    parts = source.removeprefix(HUB).split("/", 2)
    if len(parts) < 3 or not all(parts):
        return None
    repository, name = "/".join(parts[:2]), parts[2]
    if not download:
        cached = huggingface_hub.try_to_load_from_cache(repository, name)
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # its errors have no other base class
        raise ValueError(f"the encoder {printable(source)} cannot be downloaded: {error}") from error


def _digest(path: Path) -> str:
    status = path.stat()
    if status.st_size > _MOST_BYTES:
        raise ValueError(f"the encoder {printable(str(path))} is over the limit of {_MOST_BYTES >> 30} GiB")
    return _digest_of_version(path, status.st_size, status.st_ctime_ns)


@lru_cache(16)
def _digest_of_version(path: Path, size: int, changed: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@lru_cache(4)
def _opened(encoder: EncoderFile) -> OnnxModel:
    content = encoder.path().read_bytes()
    try:
        return OnnxModel(content)
    except ValueError as error:
        raise ValueError(printable(f"the encoder {encoder.source} is not a speaker model: {error}")) from None
