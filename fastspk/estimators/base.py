"""scikit-learn's estimator protocol and input checks, without importing scikit-learn.

Some messages keep scikit-learn's wording, because its conformance checks look for it.
"""

import inspect
import sys
import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastspk.common.checks import choice, finite, floats
from fastspk.common.types import Floats, Integers


class Estimator:
    """`__init__` only stores parameters; `fit` checks them and sets attributes that end in `_`."""

    _kind: ClassVar[str | None] = None
    _needs_labels: ClassVar[bool] = False
    n_features_in_: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments. With `deep`, also those of nested estimators, as `outer__inner`."""
        params = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        for outer, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{outer}__{inner}": item for inner, item in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments, for the next `fit`."""
        known = self.get_params(deep=False)
        for name in params:
            choice(f"a parameter of {type(self).__name__}", name.partition("__")[0], known)
        vars(self).update({name: value for name, value in params.items() if name in known})
        for name in params.keys() - known.keys():
            outer, _, inner = name.partition("__")
            if not hasattr(estimator := getattr(self, outer), "set_params"):
                raise ValueError(
                    f"{name} needs {outer} to be an estimator, such as KernelLDA(), not {estimator!r}"
                )
            estimator.set_params(**{inner: params[name]})
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(type(self)).parameters.items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is loaded already.
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=self._kind,
            target_tags=TargetTags(required=self._needs_labels),
            transformer_tags=TransformerTags(["float64", "float32"]) if hasattr(self, "transform") else None,
            classifier_tags=ClassifierTags() if self._kind == "classifier" else None,
        )

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = _sklearn_class("NotFittedError", ValueError)
            raise error(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _rows(self, X: ArrayLike, *, any_order: bool = False) -> Floats:
        """`X` as rows of the fitted width. The caller, or its kernel, looks for NaN."""
        self._require_fitted()
        X = _matrix(X, any_order)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X

    def _finite_rows(self, X: ArrayLike) -> Floats:
        return finite("X", self._rows(X), (None, None))

    def _warn_unconverged(self, max_iter: int, tol: float) -> None:
        """A `tol` of 0 asks for exactly `max_iter` iterations, so it draws no warning."""
        if tol:
            warnings.warn(
                f"{type(self).__name__} did not reach tol={tol} in max_iter={max_iter} iterations",
                _sklearn_class("ConvergenceWarning", UserWarning),
                stacklevel=3,
            )


def _sklearn_class(name: str, otherwise: type[Exception]) -> Any:
    """scikit-learn's subclass of `otherwise`, if it is loaded: only then can a caller be catching it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, otherwise)


def _matrix(X: ArrayLike, any_order: bool) -> Floats:
    if hasattr(X, "toarray"):
        raise TypeError("X is sparse, and only dense data is supported: pass X.toarray()")
    X = np.asarray(X)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold real numbers")
    if X.ndim != 2:
        raise ValueError(f"X must have shape (samples, features), not {X.shape}. Reshape your data.")
    X = X.astype(np.float64) if X.dtype == object else X
    if any_order and X.flags.f_contiguous:
        return floats("X", X.T, (None, None)).T
    return floats("X", X, (None, None))


def training_rows(X: ArrayLike, at_least: int = 1, *, as_given: bool = False) -> Floats:
    """`X` as a finite matrix in C order: float32 if it is, else float64.

    With `as_given` it may stay in Fortran order, and the caller looks for NaN.
    """
    X = _matrix(X, as_given)
    for size, minimum, unit in ((len(X), at_least, "sample"), (X.shape[1], 1, "feature")):
        if size < minimum:
            raise ValueError(
                f"X has {size} {unit}(s) (shape={X.shape}) while a minimum of {minimum} is required."
            )
    return X if as_given else finite("X", X, (None, None))


def label_vector(y: ArrayLike | None, n_rows: int) -> NDArray[Any]:
    """`y` as one class label for each row."""
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    y = np.asarray(y)
    if y.shape == (n_rows, 1):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected",
            _sklearn_class("DataConversionWarning", UserWarning),
            stacklevel=3,
        )
        y = y[:, 0]
    if y.shape != (n_rows,):
        raise ValueError(f"y must have shape ({n_rows},), one label for each row of X, not {y.shape}")
    if y.dtype.kind == "f" and not (np.isfinite(y) & (y == np.round(y))).all():
        raise ValueError("y must hold class labels, not continuous values, NaN or infinity")
    return y


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The sorted classes, two or more, and each label's index among them."""
    classes, indices = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"at least 2 classes are needed, but there is {len(classes)} class")
    return classes, indices
