"""The options that decide how audio becomes scores, checked once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fastspk._blocks import runs
from fastspk._checks import choice
from fastspk._types import Floats
from fastspk.backends import BACKENDS
from fastspk.errors import AudioError
from fastspk.frontend.features import FEATURES, Encoder, Features
from fastspk.frontend.speech import Speech, find_speech
from fastspk.io.audio import Audio, read_audio
from fastspk.io.batches import NamedClip, Result, attempt_together

PROJECTIONS = ("klda", "kpca", "kica", "ksda", "pca", "pfa", "mpca")
CLASSIFIERS = ("cosine", "gmm", "svm")

# The frames that a kernel gets in one call: enough to outweigh the call, few enough to stay in the cache.
_FRAMES_AT_ONCE = 8000
# Clips are read until they hold five minutes of speech, and then answered.
FRAMES_HELD = 30_000


def _require_methods(option: str, estimator: Any, *alternatives: str) -> None:
    if isinstance(estimator, type) or not (
        hasattr(estimator, "fit") and any(hasattr(estimator, m) for m in alternatives)
    ):
        raise ValueError(
            f"{option} must be a name, or have fit and {' or '.join(alternatives)}, not {estimator!r}"
        )


@dataclass(frozen=True)
class Recipe:
    """The fields are the `Recognizer` options of the same names."""

    features: tuple[str, ...] = ("cepstra",)
    projection: Any = "klda"
    classifier: Any = "cosine"
    vad: bool = True
    encoder: Encoder | None = None
    channel: int | None = None
    backend: str = "compiled"
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.features or len(set(self.features)) < len(self.features):
            raise ValueError(f"features must be one or more of {FEATURES}, each once, not {self.features!r}")
        for kind in self.features:
            choice("features", kind, FEATURES)
        if isinstance(self.projection, str):
            choice("projection", self.projection, PROJECTIONS)
        elif self.projection is not None:
            _require_methods("projection", self.projection, "transform")
        if isinstance(self.classifier, str):
            choice("classifier", self.classifier, CLASSIFIERS)
        else:
            _require_methods("classifier", self.classifier, "decision_function", "predict_proba")
        if self.vad not in (True, False):
            raise ValueError(f"vad must be True or False, not {self.vad!r}")
        if self.encoder is not None and not callable(self.encoder):
            raise ValueError(f"encoder must be None or a callable, not {self.encoder!r}")
        if self.encoder is not None and self.classifier == "gmm":
            raise ValueError('classifier="gmm" scores frames, so it cannot use an encoder')
        choice("backend", self.backend, BACKENDS)

    @property
    def needs_samples(self) -> bool:
        return self.encoder is not None or self.features != ("cepstra",)

    @property
    def is_pretrained(self) -> bool:
        """Whether the background model has every branch, so that none is trained on the gallery."""
        return not self.needs_samples and self.projection in ("klda", None) and self.classifier != "gmm"

    @property
    def classifier_needs_everyone(self) -> bool:
        """Whether the classifier is trained on all speakers together, so that none can come or go."""
        return self.classifier not in ("cosine", "gmm")

    def find_speech(self, samples: Floats, name: str) -> Speech:
        return find_speech(samples, name, backend=self.backend, vad=self.vad, keep_samples=self.needs_samples)

    def read_speech(self, audio: Audio, name: str) -> Speech:
        return self.find_speech(read_audio(audio, channel=self.channel, name=name), name)

    def features_of(self, stretches: Iterable[Speech], bandwidth: str) -> Iterator[Features]:
        """Of a few stretches at a time."""
        for run in runs(stretches, _FRAMES_AT_ONCE, len):
            yield Features(run, bandwidth, self.vad, self.encoder, self.backend)

    def answer(
        self, clips: Iterable[NamedClip], action: Callable[[list[Speech]], Iterable[Result]]
    ) -> list[Result | AudioError]:
        """For each clip, what the action makes of its speech, or the AudioError that it met."""
        return attempt_together(self.read_speech, action, clips, FRAMES_HELD)
