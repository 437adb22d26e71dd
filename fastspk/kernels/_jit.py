"""How every Numba loop is compiled. Importing this imports Numba, so kernels do it at their first call."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba

from fastspk.common.forks import loading

logger = logging.getLogger("fastspk")

# Sums may be reordered and division is unchecked, or LLVM could not vectorise the loops.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """For arguments of these types, from the cache on disk if that works."""
    signature = tuple(map(numba.typeof, arguments))
    cached = None
    try:
        cached = numba.njit(cache=True, **_OPTIONS)(function)
        cached.compile(signature)
    except Exception as error:  # a damaged cache can raise anything
        logger.info("running %s without Numba's cache: %r", function.__name__, error)
        if cached is not None and not cached.signatures:
            with suppress(Exception):
                cached.recompile()  # which writes an empty index, for the next process to fill
        cached = numba.njit(**_OPTIONS)(function)
        cached.compile(signature)
    cached.disable_compile()
    return cached


def entry[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, at its first call. Later calls must pass the same types."""
    compiled = None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with loading:
                compiled = compiled or _compiled(function, arguments)
                return compiled(*arguments)
        return compiled(*arguments)

    return cast(Function, call)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its caller."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
