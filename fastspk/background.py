"""The background model: what fastspk knows of voices in general before anyone is enrolled."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fastspk import persistence
from fastspk.io import model_file
from fastspk.models.band_model import BandModel
from fastspk.models.calibration import default_calibration
from fastspk.models.embedder import Embedder
from fastspk.models.space import Space

_SHIPPED = Path(__file__).with_name("background.fspk")


@dataclass(frozen=True)
class Background:
    """For each bandwidth, a space and an embedder whose branches are the network, cepstra and KLDA."""

    embedders: dict[str, Embedder]
    spaces: dict[str, Space]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        model_file.write(path, persistence.to_tree(self), overwrite=overwrite)

    def band_model(self, bandwidth: str, projection: Any) -> BandModel:
        """With the KLDA branch only if that is the `projection`."""
        embedder, space = self.embedders[bandwidth], self.spaces[bandwidth]
        if projection != "klda":
            embedder = Embedder(embedder.branches[:-1])
            space = Space.plain(space.cohort.rows()[:, : embedder.dimensions])
        return BandModel(embedder, space, default_calibration(bandwidth))


def _read(path: str | os.PathLike[str]) -> Background:
    return persistence.read(path, "Background", "a background model")


@cache
def shipped() -> Background:
    return _read(_SHIPPED)


def background_for(option: Background | str | os.PathLike[str] | None, backend: str) -> Background:
    """The model that a `background` option stands for, running on `backend`."""
    if isinstance(option, str | os.PathLike):
        option = _read(option)
    elif not isinstance(option, Background | None):
        raise ValueError(f"background must be None, a path or a Background, not {option!r}")
    return persistence.from_tree(persistence.to_tree(option or shipped()), backend)
