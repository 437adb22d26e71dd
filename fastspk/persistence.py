"""Our objects as the trees that a model file holds. Only the classes named here are ever built.

An object is a dict of its attributes and its class's name, so renaming either changes the file format.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

import numpy as np

from fastspk._forks import loading
from fastspk.errors import ModelFileError
from fastspk.io import model_file
from fastspk.io.text import printable

_MODULES = {
    "Background": "background",
    "BandModel": "models.band_model",
    "Branch": "models.embedder",
    "Calibration": "models.calibration",
    "Damping": "models.space",
    "Embedder": "models.embedder",
    "FobosSVM": "models.svm",
    "FrameNetwork": "models.network",
    "FrameTransform": "models.supervector",
    "Gallery": "gallery",
    "GaussianMixture": "models.mixture",
    "KernelICA": "projection.kernel_ica",
    "KernelLDA": "projection.kernel_lda",
    "KernelPCA": "projection.kernel_pca",
    "KernelSDA": "projection.kernel_sda",
    "Model": "model",
    "MultilinearPCA": "projection.multilinear_pca",
    "OutsideClassifier": "models.classifiers",
    "OutsideEncoder": "models.embedder",
    "PCA": "projection.pca",
    "PrincipalFactorAnalysis": "projection.principal_factors",
    "Quantised": "models.quantised",
    "Recipe": "models.recipe",
    "SavedRecognizer": "saving",
    "Shortlist": "models.classifiers",
    "Space": "models.space",
    "SpeakerMixtures": "models.classifiers",
    "View": "models.supervector",
    "Voiceprints": "models.voiceprints",
}
_CLASS, _TUPLE = "class", "tuple"


def _class_named(name: str) -> Any:
    with loading:
        return getattr(import_module(f"fastspk.{_MODULES[name]}"), name)


def to_tree(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float | np.ndarray | np.generic):
        return value
    if isinstance(value, list):
        return [to_tree(item) for item in value]
    if isinstance(value, tuple):
        return {_TUPLE: to_tree(list(value))}
    if isinstance(value, dict):
        return {key: to_tree(item) for key, item in value.items()}
    name = type(value).__name__
    if name not in _MODULES or type(value) is not _class_named(name):
        raise ValueError(
            f"cannot save a {name}: a model file holds only fastspk's own estimators, and no code"
        )
    return {_CLASS: name} | to_tree(vars(value))


def from_tree(tree: Any, backend: str | None = None) -> Any:
    """The objects of a tree. Those that have a backend get `backend`, if it is given."""
    if isinstance(tree, list):
        return [item if type(item) is str else from_tree(item, backend) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if _TUPLE in tree:
        return tuple(from_tree(tree[_TUPLE], backend))
    fields = {key: from_tree(item, backend) for key, item in tree.items() if key != _CLASS}
    if _CLASS not in tree:
        return fields
    if backend and "backend" in fields:
        fields["backend"] = backend
    kind = _class_named(tree[_CLASS])
    # By scikit-learn's convention, what `fit` learnt ends in an underscore and the rest are arguments.
    instance = kind(**{key: item for key, item in fields.items() if not key.endswith("_")})
    vars(instance).update(fields)
    return instance


def read(path: str | os.PathLike[str], class_name: str, meaning: str) -> Any:
    """The object in a model file, which must be of the named class."""
    tree, name = model_file.read(path), printable(os.fspath(path))
    if not isinstance(tree, dict) or tree.get(_CLASS) != class_name:
        raise ModelFileError(f"{name}: this fastspk file does not hold {meaning}")
    try:
        return from_tree(tree)
    except (KeyError, TypeError, ValueError) as error:
        raise ModelFileError(f"{name}: the model is malformed: {error!r}") from error
