"""The one switch between the compiled kernels and their NumPy reference."""

from functools import cache
from importlib import import_module
from types import ModuleType

from fastspk.common.forks import loading

BACKENDS = {"compiled": "fastspk.kernels", "one-shot": "fastspk.one_shot", "reference": "fastspk.reference"}


@cache
def kernels_for(backend: str) -> ModuleType:
    """The module that holds a backend's kernels. All have the same functions."""
    if backend not in BACKENDS:
        raise ValueError(f"backend must be one of {tuple(BACKENDS)}, not {backend!r}")
    with loading:
        return import_module(BACKENDS[backend])
