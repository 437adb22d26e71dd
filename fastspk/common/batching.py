"""Parts of an array or a stream, so that temporaries stay small."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastspk.common.types import Floats, Integers, Mask

# Enough rows to keep BLAS busy, and 32 MB against a basis of 1,024.
_BLOCK_ROWS = 4096


def blocks[Rows: (NDArray[Any], list[Any])](rows: Rows, size: int = _BLOCK_ROWS) -> Iterator[Rows]:
    """Consecutive views of `rows`. An empty array gives one empty block."""
    return (rows[start : start + size] for start in range(0, max(len(rows), 1), size))


def batched[Item](
    items: Iterable[Item], enough: int, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Consecutive lists, each of which ends once its items' sizes add up to `enough`."""
    batch = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= enough:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch


def sample_rows(X: Floats, size: int, rng: np.random.Generator) -> Floats:
    """A copy of `size` random rows in their order, or of all if there are no more."""
    return X[np.sort(rng.choice(len(X), min(size, len(X)), replace=False))]


def spans(lengths: Iterable[int]) -> list[slice]:
    """Where each of some consecutive parts lies."""
    return [slice(*edges) for edges in pairwise(accumulate(lengths, initial=0))]


def true_runs(mask: Mask) -> Integers:
    """(runs, 2): where each run of true entries starts and stops."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def widened(mask: Mask, margin: int) -> Mask:
    """True within `margin` places of any true entry."""
    padding = np.zeros(margin + 1, bool)
    so_far = np.concatenate([padding, mask, padding[1:]]).cumsum()
    return so_far[2 * margin + 1 :] > so_far[: len(mask)]
