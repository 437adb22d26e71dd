"""The frames of several segments of speech in one array, so that one kernel call serves them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import spans
from fastspk.common.types import Floats


class Stacked(NamedTuple):
    rows: Floats
    lengths: list[int]  # the rows of each segment

    @classmethod
    def of(cls, parts: Sequence[Floats]) -> Stacked:
        return cls(np.concatenate(parts), [len(part) for part in parts])

    @classmethod
    def joined(cls, parts: Sequence[Stacked]) -> Stacked:
        return cls(np.concatenate([part.rows for part in parts]), [n for part in parts for n in part.lengths])

    def parts(self) -> list[Floats]:
        return [self.rows[span] for span in spans(self.lengths)]
