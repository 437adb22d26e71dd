"""Fitted projections of frames, as the few arrays that applying one needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastspk.common.backends import kernels_for
from fastspk.common.types import Floats


@dataclass(frozen=True)
class LinearMap:
    mean: Floats
    matrix: Floats  # (inputs, outputs)

    def __call__(self, rows: Floats, backend: str) -> Floats:
        return (rows - self.mean) @ self.matrix


@dataclass(frozen=True)
class KernelMap:
    """exp(-gamma * |row - basis|^2) @ coefficients + offset"""

    basis: Floats
    gamma: float
    coefficients: Floats
    offset: Floats

    def __call__(self, rows: Floats, backend: str) -> Floats:
        projected = kernels_for(backend).rbf_project(rows, self.basis, self.coefficients, gamma=self.gamma)
        projected += self.offset
        return projected


@dataclass(frozen=True)
class OutsideMap:
    """A fitted copy of the user's estimator. It cannot be saved."""

    estimator: Any

    def __call__(self, rows: Floats, backend: str) -> Floats:
        return np.asarray(self.estimator.transform(rows), np.float32)


type FrameMap = LinearMap | KernelMap | OutsideMap
