"""Checks of arrays and numbers, whose errors name the argument."""

import math
import numbers
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastspk.common.types import Floats

SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


@lru_cache(maxsize=4096)
def _has_shape(actual: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(actual) == len(wanted) and all(n in (None, m) for n, m in zip(wanted, actual, strict=True))


def floats(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike | None = None
) -> Floats:
    """`value` as an array of the given shape, in which None stands for any length."""
    array = np.asarray(value)
    # The usual case, in the fewest steps: one clip makes some forty of these calls.
    if (
        array.dtype is SINGLE
        and (dtype is None or dtype is SINGLE)
        and array.flags.carray
        and _has_shape(array.shape, shape)
    ):
        return array
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if not _has_shape(array.shape, shape):
        expected = ", ".join("any" if n is None else str(n) for n in shape)
        raise ValueError(f"{name} must have shape ({expected}), not {array.shape}")
    dtype = dtype or (SINGLE if array.dtype.char == "f" else _DOUBLE)
    flags = array.flags
    return (
        array
        if array.dtype == dtype and flags.c_contiguous and flags.aligned
        else np.array(array, dtype, order="C")
    )


def finite(
    name: str, value: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike | None = None
) -> Floats:
    """As `floats`, and free of NaN and infinity."""
    array = floats(name, value, shape, dtype)
    require_finite(**{name: array})
    return array


def require_finite(**arrays: Floats) -> None:
    for name, array in arrays.items():
        # One BLAS pass with no temporary; only a sum that overflows needs the slow look.
        if not math.isfinite(np.vdot(array, array)) and not np.isfinite(array).all():
            raise ValueError(f"{name} holds NaN or infinity")


def number(name: str, value: Any, *, zero: bool = False) -> float:
    """A finite number above zero, or from zero up if `zero` is set."""
    if not (math.isfinite(value) and (value >= 0 if zero else value > 0)):
        raise ValueError(f"{name} must be finite and {'at least' if zero else 'above'} 0, not {value!r}")
    return float(value)


def count(name: str, value: Any) -> int:
    """A whole number from 1 up."""
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
    return int(value)


def choice(name: str, value: str, options: Collection[str]) -> str:
    """One of `options`."""
    if value not in options:
        raise ValueError(f"{name} must be one of {tuple(options)}, not {value!r}")
    return value


def stopping_rule(max_iter: int, tol: float) -> tuple[int, float]:
    """The two parameters of every iterative fit, checked."""
    return count("max_iter", max_iter), number("tol", tol, zero=True)
