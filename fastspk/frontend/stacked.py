"""The frames of several stretches of speech in one array, so that one kernel call serves them all."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from fastspk._types import Floats


class Stacked(NamedTuple):
    rows: Floats
    lengths: list[int]  # the rows of each stretch

    @classmethod
    def of(cls, parts: Sequence[Floats]) -> Stacked:
        return cls(np.concatenate(parts), [len(part) for part in parts])

    @classmethod
    def joined(cls, runs: Sequence[Stacked]) -> Stacked:
        return cls(np.concatenate([run.rows for run in runs]), [n for run in runs for n in run.lengths])

    def parts(self) -> list[Floats]:
        return [self.rows[span] for span in spans(self.lengths)]


def spans(lengths: Sequence[int]) -> list[slice]:
    """Where each of some consecutive parts lies."""
    return [slice(*edges) for edges in pairwise(accumulate(lengths, initial=0))]
