"""The kinds of field that the schema is made of.

Each writes a value as a tree, and checks one as it reads.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

# The named array lengths of one record, as far as they are known.
type Sizes = dict[str, int]
_KIND = "kind"


class Malformed(ValueError):
    """A tree that does not follow the schema."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where or '/'} {problem}")


class Field(Protocol):
    def write(self, value: Any) -> Any: ...

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any: ...


@dataclass(frozen=True)
class Scalar:
    kind: Any
    least: float = -math.inf

    def write(self, value: Any) -> Any:
        return self.kind(value)

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if type(tree) is not self.kind and not (self.kind is float and type(tree) is int):
            raise Malformed(where, f"must be of type {self.kind.__name__}")
        if isinstance(tree, int | float) and not (self.least <= tree and abs(tree) < 1e300):
            raise Malformed(where, f"is out of range: {tree}")
        return self.kind(tree)


class Array:
    """Axes with the same name within a record have the same length."""

    def __init__(self, dtype: str, *axes: str) -> None:
        self.dtype = np.dtype(dtype)
        self.axes = axes

    def write(self, value: Any) -> Any:
        return np.asarray(value, self.dtype)

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if not isinstance(tree, np.ndarray) or tree.dtype != self.dtype or tree.ndim != len(self.axes):
            raise Malformed(where, f"must be a {self.dtype} array of shape ({', '.join(self.axes)})")
        for axis, size in zip(self.axes, tree.shape, strict=True):
            if sizes.setdefault(axis, size) != size:
                raise Malformed(where, f"must have {sizes[axis]} {axis}, not {size}")
        if self.dtype.kind == "f" and not np.isfinite(tree).all():
            raise Malformed(where, "holds NaN or infinity")
        return tree


@dataclass(frozen=True)
class Maybe:
    field: Field

    def write(self, value: Any) -> Any:
        return None if value is None else self.field.write(value)

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        return None if tree is None else self.field.read(tree, where, sizes)


@dataclass(frozen=True)
class ListOf:
    field: Field
    build: Callable[[Any], Any] = list

    def write(self, value: Any) -> Any:
        return [self.field.write(item) for item in value]

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if not isinstance(tree, list):
            raise Malformed(where, "must be a list")
        return self.build(self.field.read(item, f"{where}/{index}", sizes) for index, item in enumerate(tree))


@dataclass(frozen=True)
class ByName:
    field: Field

    def write(self, value: Any) -> Any:
        return {name: self.field.write(item) for name, item in value.items()}

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if not isinstance(tree, dict):
            raise Malformed(where, "must be an object")
        return {name: self.field.read(item, f"{where}/{name}", sizes) for name, item in tree.items()}


class Record:
    """An object with exactly these fields. Each is an attribute of the class, and an argument to it."""

    def __init__(self, build: type, /, **fields: Field) -> None:
        self.build = build
        self.fields = fields

    def write(self, value: Any) -> Any:
        return {name: field.write(getattr(value, name)) for name, field in self.fields.items()}

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if not isinstance(tree, dict):
            raise Malformed(where, "must be an object")
        for name in sorted(tree.keys() ^ self.fields.keys()):
            raise Malformed(
                f"{where}/{name}", "is missing" if name in self.fields else "is not a known field"
            )
        own: Sizes = {}
        return self.build(
            **{name: field.read(tree[name], f"{where}/{name}", own) for name, field in self.fields.items()}
        )


class OneOf:
    """One of several records, which the field "kind" names."""

    def __init__(self, **records: Record) -> None:
        self.records = records

    def write(self, value: Any) -> Any:
        for kind, record in self.records.items():
            if type(value) is record.build:
                return {_KIND: kind} | record.write(value)
        raise ValueError(f"cannot save a {type(value).__name__}: a model file holds no code")

    def read(self, tree: Any, where: str, sizes: Sizes) -> Any:
        if not (isinstance(tree, dict) and isinstance(kind := tree.get(_KIND), str) and kind in self.records):
            raise Malformed(f"{where}/{_KIND}", f"must be one of {', '.join(self.records)}")
        return self.records[kind].read(
            {name: item for name, item in tree.items() if name != _KIND}, where, sizes
        )
