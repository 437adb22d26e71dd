"""The one switch between the compiled kernels and their NumPy reference."""

from functools import cache
from importlib import import_module
from types import ModuleType

BACKENDS = {"compiled": "fastspk.kernels", "reference": "fastspk.reference"}


@cache
def kernels_for(backend: str) -> ModuleType:
    """The module that holds a backend's kernels. Both have the same functions."""
    if backend not in BACKENDS:
        raise ValueError(f"backend must be one of {tuple(BACKENDS)}, not {backend!r}")
    return import_module(BACKENDS[backend])
