import ast
from pathlib import Path

import pytest

import fastspk

PACKAGE = Path(__file__).parents[1] / "fastspk"
# Each may import from those before it. Only `common.backends` names the two sets of kernels.
LAYERS = [
    *("errors", "results", "common", "audio", "formats", "frontend", "estimators", "embedding", "scoring"),
    *(
        "pipeline",
        "diarization",
        "storage",
        "detection",
        "training",
        "starting",
        "recognizer",
        "evaluation",
        "cli",
        "__main__",
    ),
]
ALLOWED = {layer: set(LAYERS[: index + 1]) for index, layer in enumerate(LAYERS)} | {
    "kernels": {"errors", "common", "kernels", "_core"},
    "reference": {"errors", "common", "reference"},
    "one_shot": {"kernels", "reference"},
}
MODULES = sorted(path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for parts in ((prefix + alias.name).split(".") for alias in node.names):
                if parts[0] == "fastspk" and len(parts) > 1 and parts[1] != "__version__":
                    yield parts[1]


def test_every_module_imports_only_from_the_layers_before_it():
    layers = {path: path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in MODULES}
    assert set(layers.values()) == set(ALLOWED)
    assert {
        path: extra for path in MODULES if (extra := set(imported_layers(path)) - ALLOWED[layers[path]])
    } == {}


@pytest.mark.parametrize("name", fastspk.__all__)
def test_every_exported_name_can_be_imported(name):
    assert hasattr(fastspk, name)
