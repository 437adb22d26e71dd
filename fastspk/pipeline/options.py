"""The options that decide how audio becomes scores, checked once."""

from dataclasses import dataclass
from typing import Any

from fastspk.common.backends import BACKENDS
from fastspk.common.checks import choice
from fastspk.embedding.encoder import Encoder
from fastspk.frontend.features import FEATURES

PROJECTIONS = ("klda", "kpca", "kica", "ksda", "pca", "pfa", "mpca")
CLASSIFIERS = ("cosine", "gmm", "svm")


def _require_methods(option: str, estimator: Any, *alternatives: str) -> None:
    has_methods = hasattr(estimator, "fit") and any(hasattr(estimator, method) for method in alternatives)
    if isinstance(estimator, type) or not has_methods:
        raise ValueError(
            f"{option} must be a name, or have fit and {' or '.join(alternatives)}, not {estimator!r}"
        )


@dataclass(frozen=True)
class Options:
    """The fields are the `Recognizer` options of the same names."""

    features: tuple[str, ...] = ("cepstra",)
    projection: Any = "klda"
    classifier: Any = "cosine"
    vad: bool = True
    encoder: Encoder | None = None
    channel: int | None = None
    backend: str = "compiled"
    random_state: int = 0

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
            raise ValueError(f"encoder must be None, an ONNX file or a callable, not {self.encoder!r}")
        choice("backend", self.backend, BACKENDS)

    @property
    def trains_branches(self) -> bool:
        """Whether a branch is trained on the gallery, because no background model has it."""
        has_default_frames = self.features == ("cepstra",) and self.projection in ("klda", None)
        return not has_default_frames or self.classifier == "gmm"

    @property
    def needs_guard(self) -> bool:
        """Whether the scores are others than those that the background model was calibrated on."""
        return self.trains_branches or self.projection != "klda" or not isinstance(self.classifier, str)

    @property
    def classifier_needs_everyone(self) -> bool:
        """Whether the classifier is trained on all speakers together, so that none can come or go."""
        return self.classifier not in ("cosine", "gmm")
