import re
from pathlib import Path

import pytest

import fastspk

PACKAGE = Path(__file__).parents[1] / "fastspk"
BASICS = {
    "_arguments",
    "_blocks",
    "_checks",
    "_core",
    "_eigenvectors",
    "_forks",
    "_settings",
    "_types",
    "backends",
    "errors",
    "estimator",
}
LAYERS = [
    "kernels",
    "reference",
    "io",
    "frontend",
    "projection",
    "models",
    "training",
    "top",
    "evaluation",
    "cli",
]


def depth(module):
    return -1 if module in BASICS else LAYERS.index(module if module in LAYERS else "top")


@pytest.mark.parametrize("layer", [layer for layer in LAYERS if layer != "top"])
def test_a_layer_imports_only_from_those_above_it(layer):
    source = "\n".join(file.read_text("utf-8") for file in (PACKAGE / layer).rglob("*.py"))
    imported = re.findall(r"from fastspk(?:\.| import )(\w+)", source)
    assert imported
    assert [module for module in imported if depth(module) > depth(layer)] == []


def test_every_exported_name_can_be_imported():
    assert [name for name in fastspk.__all__ if not hasattr(fastspk, name)] == []
