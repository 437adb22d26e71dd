"""Fast offline speaker recognition: who is this, is this Ana, and who spoke when."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

from fastspk._forks import loading

# In a source checkout this folder shadows the installed package, which alone has the compiled core.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"

if TYPE_CHECKING:
    from fastspk import evaluation, kernels, reference
    from fastspk.background import Background
    from fastspk.errors import (
        AudioError,
        ConvergenceError,
        EnrollmentWarning,
        ModelFileError,
        NotEnoughSpeech,
        UnknownSpeaker,
    )
    from fastspk.frontend.mfcc import mfcc
    from fastspk.frontend.pitch import Pitch, pitch
    from fastspk.frontend.vad import vad
    from fastspk.io.sources import Segment
    from fastspk.models.mixture import GaussianMixture
    from fastspk.models.svm import FobosSVM
    from fastspk.pretraining import train_background
    from fastspk.projection import (
        PCA,
        KernelICA,
        KernelLDA,
        KernelPCA,
        KernelSDA,
        MultilinearPCA,
        PrincipalFactorAnalysis,
    )
    from fastspk.recognizer import Recognizer, load
    from fastspk.results import CalibrationReport, Candidate, Match, Turn, Verdict
    from fastspk.stream import Stream

__all__ = [
    "PCA",
    "AudioError",
    "Background",
    "CalibrationReport",
    "Candidate",
    "ConvergenceError",
    "EnrollmentWarning",
    "FobosSVM",
    "GaussianMixture",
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
    "background": "Background",
    "errors": "AudioError ConvergenceError EnrollmentWarning ModelFileError NotEnoughSpeech UnknownSpeaker",
    "frontend.mfcc": "mfcc",
    "frontend.pitch": "Pitch pitch",
    "frontend.vad": "vad",
    "io.sources": "Segment",
    "models.mixture": "GaussianMixture",
    "models.svm": "FobosSVM",
    "pretraining": "train_background",
    "projection": "PCA KernelICA KernelLDA KernelPCA KernelSDA MultilinearPCA PrincipalFactorAnalysis",
    "recognizer": "Recognizer load",
    "results": "CalibrationReport Candidate Match Turn Verdict",
    "stream": "Stream",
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
