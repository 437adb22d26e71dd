"""Refitting a model's ratios and thresholds to labelled clips."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import numpy as np

from fastspk._types import Floats, Mask
from fastspk.errors import AudioError
from fastspk.frontend.bandwidth import NARROW, WIDE, bandwidths_in
from fastspk.frontend.variants import at_speed
from fastspk.io.audio import read_audio
from fastspk.io.batches import NamedClip
from fastspk.model import Model, Scores
from fastspk.models.calibration import Calibration
from fastspk.results import CalibrationReport

# A model's own thresholds come from about this many trials, of at least and at most this many pieces.
_TRIALS, _PIECES, _PIECE_FRAMES = 20_000, (30, 200), 300
# Below this many speakers, their voices at other speeds join the impostors.
_FEW_SPEAKERS, _OTHER_SPEEDS = 5, (0.85, 1.15)


def _targets(model: Model, names: Sequence[str | None]) -> Mask:
    columns = {name: column for column, name in enumerate(model.gallery.speakers)}
    return np.array([columns.get(name or "", -1) for name in names])[:, None] == np.arange(len(columns))


def _refitted(
    model: Model,
    scores: Scores,
    is_target: Mask,
    refit: Callable[[Calibration, Floats, Mask, Floats], Calibration],
) -> Model:
    """With each bandwidth's calibration refitted to the trials that it scored."""
    bands, seconds = dict(model.bands), np.broadcast_to(scores.seconds[:, None], is_target.shape)
    for band, own in ((WIDE, scores.is_wide), (NARROW, ~scores.is_wide)):
        calibration = refit(bands[band].calibration, scores.raw[own], is_target[own], seconds[own])
        bands[band] = replace(bands[band], calibration=calibration)
    return replace(model, bands=bands)


def calibrated(
    model: Model, scores: Scores, names: Sequence[str], rate: float
) -> tuple[Model, CalibrationReport]:
    """Fitted to the scores of clips of these names. A name that is not enrolled is a stranger's."""
    is_target = _targets(model, names)
    model = _refitted(model, scores, is_target, Calibration.refitted)
    accepted = model.ratios(scores) >= model.thresholds(scores.is_wide, scores.seconds, rate)
    errors = accepted[~is_target], ~accepted[is_target]
    false_accepts, false_rejects = (float(wrong.mean()) if wrong.size else np.nan for wrong in errors)
    return model, CalibrationReport(false_accepts, false_rejects, errors[0].size, errors[1].size)


def with_own_thresholds(model: Model, clips: Sequence[NamedClip], names: Sequence[str]) -> Model:
    """For scores on an unknown scale: set by how the enrolment clips score against the other speakers."""
    recipe, speakers = model.recipe, len(model.gallery.speakers)
    wanted = int(np.clip(_TRIALS // speakers, *_PIECES))
    chosen = np.unique(np.linspace(0, len(clips) - 1, wanted).astype(int))
    trials = []
    for index in chosen:
        audio, label = clips[index]
        for speed in (1, *_OTHER_SPEEDS) if speakers < _FEW_SPEAKERS else (1,):
            with suppress(AudioError):
                speech = recipe.find_speech(at_speed(read_audio(audio, channel=recipe.channel), speed), label)
                for piece in speech.pieces(_PIECE_FRAMES)[: wanted // len(chosen)]:
                    # A copy lets go of the rest of its clip.
                    kept, owner = deepcopy(piece), names[index] if speed == 1 else None
                    trials += [(kept, band, owner) for band in bandwidths_in(piece.power)]
    if not trials:
        return model
    pieces, bandwidths, owners = zip(*trials, strict=True)

    def refit(calibration: Calibration, raw: Floats, is_target: Mask, seconds: Floats) -> Calibration:
        return replace(calibration, drift=0.0).with_tail(
            raw[~is_target], seconds[~is_target], keep_prior=False
        )

    return _refitted(model, model.score(pieces, bandwidths), _targets(model, owners), refit)
