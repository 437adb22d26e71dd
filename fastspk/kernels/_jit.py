"""How every Numba loop is compiled. Importing this imports Numba, so kernels do it at their first call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and division is unchecked, or LLVM could not vectorise the loops.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk if there is room."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its caller."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
