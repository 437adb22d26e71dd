"""Matrices in eight bits a number: a quarter of the file, and of the memory that scoring reads."""

from dataclasses import dataclass

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats, Integers


def unit(rows: Floats) -> Floats:
    """The rows at length 1. A row of zeros stays."""
    return rows / (np.sqrt(np.vecdot(rows, rows))[..., None] + np.finfo(np.float32).tiny)


@dataclass(frozen=True)
class Quantised:
    """Row j stands for codes[j] * scales[j]."""

    codes: Integers
    scales: Floats

    @classmethod
    def of(cls, rows: Floats) -> Quantised:
        scales = np.maximum(np.abs(rows).max(axis=1, initial=0) / 127, np.finfo(np.float32).tiny).astype(
            np.float32
        )
        return cls(np.rint(rows / scales[:, None]).astype(np.int8, order="C"), scales)

    def rows(self) -> Floats:
        return self.codes * self.scales[:, None]

    def dot(self, vectors: Floats, backend: str) -> Floats:
        """The (vectors, rows) inner products."""
        return kernels_for(backend).quantised_product(vectors, self.codes, self.scales)
