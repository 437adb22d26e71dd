"""Fast offline speaker recognition: who is this, is this Ana, and who spoke when."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from fastspk.common.forks import loading

# In a source checkout this folder shadows the installed package, which alone has the compiled core.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

if TYPE_CHECKING:
    from fastspk import evaluation, kernels, reference
    from fastspk.audio.sources import Segment
    from fastspk.detection import vad
    from fastspk.diarization.stream import Stream
    from fastspk.errors import (
        AudioError,
        ConvergenceError,
        EnrollmentWarning,
        ModelFileError,
        NotEnoughSpeech,
        UnknownSpeaker,
    )
    from fastspk.estimators.mixture import GaussianMixture
    from fastspk.estimators.projections import (
        PCA,
        KernelICA,
        KernelLDA,
        KernelPCA,
        KernelSDA,
        MultilinearPCA,
        PrincipalFactorAnalysis,
    )
    from fastspk.estimators.svm import FobosSVM
    from fastspk.frontend.mfcc import mfcc
    from fastspk.frontend.pitch import Pitch, pitch
    from fastspk.recognizer import Recognizer, load
    from fastspk.results import CalibrationReport, Candidate, Duplicate, Hit, Match, Turn, Verdict
    from fastspk.storage.files import Background
    from fastspk.training.pretraining import train_background

__all__ = [
    "PCA",
    "AudioError",
    "Background",
    "CalibrationReport",
    "Candidate",
    "ConvergenceError",
    "Duplicate",
    "EnrollmentWarning",
    "FobosSVM",
    "GaussianMixture",
    "Hit",
    "KernelICA",
    "KernelLDA",
    "KernelPCA",
    "KernelSDA",
    "Match",
    "ModelFileError",
    "MultilinearPCA",
    "NotEnoughSpeech",
    "Pitch",
    "PrincipalFactorAnalysis",
    "Recognizer",
    "Segment",
    "Stream",
    "Turn",
    "UnknownSpeaker",
    "Verdict",
    "evaluation",
    "kernels",
    "load",
    "mfcc",
    "pitch",
    "reference",
    "train_background",
    "vad",
]

# Each name is imported at its first use, so that a program pays only for what it calls.
_SUBMODULES = ("evaluation", "kernels", "reference")
_EXPORTS = {
    "audio.sources": "Segment",
    "detection": "vad",
    "diarization.stream": "Stream",
    "errors": "AudioError ConvergenceError EnrollmentWarning ModelFileError NotEnoughSpeech UnknownSpeaker",
    "estimators.mixture": "GaussianMixture",
    "estimators.projections": (
        "PCA KernelICA KernelLDA KernelPCA KernelSDA MultilinearPCA PrincipalFactorAnalysis"
    ),
    "estimators.svm": "FobosSVM",
    "frontend.mfcc": "mfcc",
    "frontend.pitch": "Pitch pitch",
    "recognizer": "Recognizer load",
    "results": "CalibrationReport Candidate Duplicate Hit Match Turn Verdict",
    "storage.files": "Background",
    "training.pretraining": "train_background",
}


def __getattr__(name: str) -> Any:
    with loading:
        if name in _SUBMODULES:
            return import_module(f"fastspk.{name}")
        for module, names in _EXPORTS.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(f"fastspk.{module}"), name)
                return value
    raise AttributeError(f"module 'fastspk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
