"""Checks that the records of a file fit one another, so that a bad file fails as it loads and not later."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from fastspk.common.types import Floats
from fastspk.embedding.encoder import OutsideEncoder
from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.frontend.spectrum import BANDS, FFT_SIZE, WINDOW
from fastspk.frontend.speech import Speech
from fastspk.pipeline.model import Model
from fastspk.pipeline.options import Options
from fastspk.pipeline.stages import Stages
from fastspk.pipeline.trials import embed_for
from fastspk.storage.fields import Malformed

# A second of noise.
_PROBE_SAMPLES = 16000


def _require(holds: object, where: str, problem: str) -> None:
    if not holds:
        raise Malformed(where, problem)


@contextmanager
def _trying(where: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, LookupError) as error:
        raise Malformed(where, f"does not fit the rest: {error}") from None


def _constant_vector(size: int, samples: Floats, sample_rate: int) -> Floats:
    return np.ones(size, np.float32)


def check_model(model: Model, *, has_encoder: bool = False) -> None:
    """Beyond a few plain rules, a moment of noise is put through each scorer."""
    for name, branch in model.stages.branches.items():
        if isinstance(branch.pooler, OutsideEncoder):
            _require(has_encoder, f"branches/{name}", "needs an encoder")
            # The real one may be slow, or absent.
            model = model.with_encoder(partial(_constant_vector, len(branch.mean)))
    stages = model.stages
    gallery = model.gallery
    backend = model.options.backend
    front_end = stages.front_end
    shapes = front_end.window.shape, front_end.filters.shape
    _require(
        shapes == ((WINDOW,), (BANDS, FFT_SIZE // 2 + 1)), "front_end", "has a filter bank of another size"
    )
    bandwidths = {scorer.bandwidth for scorer in stages.scorers.values()}
    _require(
        NARROW in bandwidths and bandwidths <= {WIDE, NARROW}, "scorers", "must cover narrow-band speech"
    )
    _require(
        gallery.voiceprints.keys() == stages.scorers.keys(), "voiceprints", "must be those of the scorers"
    )
    _require(len(set(gallery.speakers)) == len(gallery.speakers), "speakers", "must all differ")

    samples = np.sin(np.arange(_PROBE_SAMPLES, dtype=np.float32) ** 2)
    noise = Speech(front_end.spectrogram(samples, backend), samples)
    with _trying("front_end"):
        front_end.checked(np.ones(len(noise), bool), noise.power, backend)
    for name, scorer in stages.scorers.items():
        _require(
            scorer.guard is None or scorer.guard in stages.scorers, f"scorers/{name}", "has an unknown guard"
        )
        voiceprints = gallery.voiceprints[name]
        _require(
            len(voiceprints.seconds) == len(gallery.speakers),
            f"voiceprints/{name}",
            "must have every speaker",
        )
        _require(
            voiceprints.bare_codes.shape[1] == scorer.bare_dimensions,
            f"voiceprints/{name}",
            "has bare vectors of another size",
        )
        _require(
            scorer.space.cohort.codes.shape[1] == scorer.dimensions,
            f"scorers/{name}",
            "has a cohort of another size",
        )
        with _trying(f"scorers/{name}"):
            # A classifier of all speakers has no scores for a part of them.
            some = voiceprints if model.options.classifier_needs_everyone else voiceprints.take(slice(1))
            embeddings = embed_for(model, [noise], [name])
            for calibration in [scorer.calibration] + [a.calibration for a in [scorer.adaptation] if a]:
                scores, conditions = replace(scorer, calibration=calibration).score(embeddings, some, backend)
                calibration.thresholds_among(scores, np.ones(scores.shape[1], bool), 0.5, 0.5, conditions)


def check_background(stages: Stages) -> None:
    with _trying("scorers"):
        model = Model.empty(Options(), stages)
    check_model(model)
