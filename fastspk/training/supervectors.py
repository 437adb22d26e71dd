"""Fitting a supervector: a projection of frames, then a mixture over them."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fastspk.common.batching import sample_rows
from fastspk.common.types import Floats
from fastspk.embedding.frame_maps import FrameMap, KernelMap, LinearMap, OutsideMap
from fastspk.embedding.supervector import FrameTransform, Mixture, Supervector
from fastspk.estimators import projections
from fastspk.estimators.mixture import GaussianMixture
from fastspk.estimators.projections.kernel_projection import KernelProjection
from fastspk.frontend.stacked import Stacked

# The frames that ICA iterates over.
_ICA_FRAMES = 20_000
_MOST_COMPONENTS = 96
_FRAMES_PER_COMPONENT = 100
_EM_ROUNDS = 15
# The frames that move a component half way to their mean.
RELEVANCE = 4.0
# Of the dimensions of a frame, what a projection of the fine cepstra keeps. Other kinds keep all.
_CEPSTRA_KEPT = 0.53
# The kernel's coefficient, times the dimensions: wide, so that few basis frames cover the space.
_KERNEL_GAMMA = 0.25
# The papers' basis has 1,024 frames. The cepstra's is smaller, because it is on the default path.
_BASIS, _CEPSTRA_BASIS = 1024, 384
# With fewer training frames than this for each of the basis, a discriminant learns them by heart.
_FRAMES_PER_BASIS = 30


class Effort(NamedTuple):
    frames: int  # that a projection and a mixture are fitted to
    length: int  # of a supervector, which sets the mixture's components. Its LDA takes the cube of this.
    rounds: int  # how many times over the speech is degraded for that LDA
    conditions: int  # that it is degraded in. Drawing one costs more than applying it.


# A background model is trained once, and a gallery's branches while the user waits.
THOROUGH, QUICK = Effort(250_000, 4096, 3, 20_000), Effort(60_000, 2048, 2, 400)


def new_projection(
    option: Any, kind: str, dimensions: int, kept: int, frames: int, seed: int = 0, backend: str = "compiled"
) -> Any:
    """An unfitted estimator for standardised frames: a copy of the user's, or the one of that name."""
    if not isinstance(option, str):
        return copy.deepcopy(option)
    kernel: dict[str, Any] = {
        "gamma": _KERNEL_GAMMA / dimensions,
        "n_basis": min(_CEPSTRA_BASIS if kind == "cepstra" else _BASIS, frames // _FRAMES_PER_BASIS + kept),
        "random_state": seed,
        "backend": backend,
    }
    return {
        "klda": projections.KernelLDA(kept, shrinkage=1e-3, **kernel),
        "kpca": projections.KernelPCA(kept, **kernel),
        "kica": projections.KernelICA(kept, max_iter=200, tol=0, **kernel),
        "ksda": projections.KernelSDA(kept, **kernel),
        "pca": projections.PCA(kept),
        "pfa": projections.PrincipalFactorAnalysis(kept, max_iter=20, tol=0),
        "mpca": projections.MultilinearPCA((1, kept), n_rows=3, max_iter=5, tol=0),
    }[option]


def frame_map(estimator: Any) -> FrameMap:
    """A fitted projection as its arrays, if it is one of ours."""
    if type(estimator).__module__.rpartition(".")[0] != projections.__name__:
        return OutsideMap(estimator)
    if isinstance(estimator, KernelProjection):
        return KernelMap(estimator.basis_, estimator.gamma_, estimator.coefficients_, estimator.offset_)
    mean = estimator.mean_.ravel()
    # The others are linear, so a step along each axis shows their matrix.
    return LinearMap(mean, np.asarray(estimator.transform(mean + np.eye(len(mean))), np.float32))


def train_supervector(
    segments: Iterable[tuple[int, Floats]],
    kind: str,
    projection: Any,
    effort: Effort,
    seed: int,
    backend: str,
) -> Supervector:
    """From (voice, frames) pairs. `projection` is a name, None or an estimator, which is copied."""
    voices, blocks = zip(*segments, strict=True)
    frames, lengths = stacked = Stacked.of(blocks)
    labels = np.repeat(voices, lengths)
    rng = np.random.default_rng(seed)
    spread = sample_rows(frames, effort.frames, rng)
    precision = 1 / np.maximum(spread.std(axis=0, dtype=float), 1e-6).astype(np.float32)
    mean = spread.mean(axis=0, dtype=float).astype(np.float32)
    transform = FrameTransform(kind, mean, precision, projection == "mpca", None)

    chosen = np.sort(rng.permutation(len(frames))[: effort.frames])
    rows = transform.standardised(stacked)[chosen]
    if projection is not None:
        kept = round(frames.shape[1] * (_CEPSTRA_KEPT if kind == "cepstra" else 1))
        estimator = new_projection(projection, kind, frames.shape[1], kept, len(rows), seed, backend)
        step = len(rows) // _ICA_FRAMES + 1 if projection == "kica" else 1
        estimator.fit(rows[::step], labels[chosen][::step])
        mapping = frame_map(estimator)
        transform = replace(transform, projection=mapping)
        rows = mapping(rows, backend)

    components = min(
        effort.length // rows.shape[1] + 1, _MOST_COMPONENTS, len(rows) // _FRAMES_PER_COMPONENT + 1
    )
    mixture = GaussianMixture(
        components, max_iter=_EM_ROUNDS, tol=0, variance_floor=0.01, random_state=seed, backend=backend
    )
    mixture.fit(rows)
    return Supervector(transform, Mixture(mixture.weights_, mixture.means_, mixture.variances_), RELEVANCE)
