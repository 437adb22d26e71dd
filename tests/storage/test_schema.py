"""A file with a right checksum and a wrong content fails as it loads, and says where."""

import copy
import io
import re
from pathlib import Path

import numpy as np
import pytest

import fastspk
from fastspk.storage import container, fields, schema

FOLDER = Path(__file__).parent / "version1"


def tree_of(recognizer):
    recognizer.save(file := io.BytesIO())
    return container.read(io.BytesIO(file.getvalue()))[1]


def places(node, path=()):
    """The path of every value in a tree."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key), child
        yield from places(child, (*path, key))


def load_changed(tree, path, change):
    tree = parent = copy.deepcopy(tree)
    for key in path[:-1]:
        parent = parent[key]
    change(parent, path[-1])
    container.write(file := io.BytesIO(), tree)
    return fastspk.load(io.BytesIO(file.getvalue()))


CHANGES = {
    "missing": lambda parent, key: parent.pop(key),
    "null": lambda parent, key: parent.__setitem__(key, None),
    "a row short": lambda parent, key: parent.__setitem__(key, parent[key][1:]),
    "a column short": lambda parent, key: parent.__setitem__(key, parent[key][..., 1:]),
    "of another type": lambda parent, key: parent.__setitem__(key, parent[key].astype(np.int16)),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["adapted", "gmm", "svm"])
def test_any_wrong_array_is_refused(name, change):
    tree = tree_of(fastspk.load(FOLDER / f"{name}.fspk"))
    arrays = [path for path, value in places(tree) if isinstance(value, np.ndarray) and value.size]
    assert len(arrays) > 50
    for path in arrays:
        with pytest.raises(fastspk.ModelFileError, match="malformed"):
            load_changed(tree, path, CHANGES[change])
            pytest.fail(f"{path} went unnoticed")


def test_the_error_says_where(recognizer):
    with pytest.raises(fastspk.ModelFileError, match="/model/stages/front_end/window is missing"):
        load_changed(tree_of(recognizer), ("model", "stages", "front_end", "window"), CHANGES["missing"])


def test_a_version_1_file_with_a_missing_array_is_refused(monkeypatch):
    tree = container.read(FOLDER / "plain.fspk")[1]
    monkeypatch.setattr(container, "FORMAT_VERSION", 1)
    with pytest.raises(fastspk.ModelFileError, match="malformed"):
        load_changed(tree, ("model", "bands", "wide", "space", "centre"), CHANGES["null"])


def records(field):
    if isinstance(field, fields.Record):
        yield field
    inner = [*getattr(field, "fields", {}).values(), *getattr(field, "records", {}).values()]
    for each in [*inner, *([field.field] if hasattr(field, "field") else [])]:
        yield from records(each)


def test_the_schema_stores_every_field_and_the_manual_names_each():
    manual = set(re.findall(r"\w+", (Path(__file__).parents[2] / "docs/model-file.md").read_text("utf-8")))
    for record in records(schema.FILE):
        declared = getattr(record.build, "_fields", None) or [
            name for name, field in record.build.__dataclass_fields__.items() if field.init
        ]
        unsaved = set() if record.build is schema.SavedRecognizer else {"encoder"}
        assert set(declared) - unsaved == set(record.fields), record.build
        assert set(record.fields) <= manual, record.build
