"""From clips of speech to each branch's vectors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastspk.common.batching import batched, spans
from fastspk.common.types import Floats
from fastspk.embedding.branch import Branch
from fastspk.embedding.encoder import OutsideEncoder
from fastspk.embedding.supervector import Supervector
from fastspk.frontend.bandwidth import NARROW, bandwidth_of
from fastspk.frontend.features import Features
from fastspk.frontend.front_end import FrontEnd
from fastspk.frontend.speech import Speech
from fastspk.frontend.stacked import Stacked

# Long speech is pooled 30 s at a time, which bounds the memory.
_POOLED_FRAMES = 3000
# The frames that a kernel gets in one call: enough to outweigh the call, few enough to stay in the cache.
_FRAMES_AT_ONCE = 8000


class Embeddings(NamedTuple):
    """What some branches make of some clips. Each dict is by the branch's name, with a row for each clip."""

    vectors: dict[str, Floats]  # of length 1
    contrasts: dict[str, Floats]  # in the branch's bands, as in `Features`
    frames: dict[str, Stacked]  # only for a classifier that scores frames
    seconds: Floats
    distortion: Floats  # by the branch that has a gauge, or else 0
    narrowness: Floats  # 1 for a narrow-band clip and else 0, if an encoder is among the branches


@dataclass(frozen=True)
class Embedder:
    front_end: FrontEnd
    branches: dict[str, Branch]
    vad: bool
    backend: str

    def features(self, segments: Iterable[Speech], bands: slice) -> Iterator[Features]:
        """The features of the segments, in batches."""
        for batch in batched(segments, _FRAMES_AT_ONCE, len):
            yield Features(batch, bands, self.front_end, self.vad, self.backend)

    def embed(
        self, clips: Sequence[Speech], names: Collection[str], framed: Collection[str] = ()
    ) -> Embeddings:
        """Through the named branches. The frames of those in `framed` are kept too."""
        cut = [clip.segments(_POOLED_FRAMES) for clip in clips]
        owned = spans(map(len, cut))
        has_encoder = any(isinstance(self.branches[name].pooler, OutsideEncoder) for name in names)
        narrowness = [has_encoder and bandwidth_of(clip.power) == NARROW for clip in clips]
        seconds = np.array([clip.seconds for clip in clips])
        distortion = np.zeros(len(clips), np.float32)
        embeddings = Embeddings({}, {}, {}, seconds, distortion, np.array(narrowness, np.float32))
        for bands, group in self._by_bands(names):
            contrasts = []
            pooled: dict[str, list[Floats]] = {name: [] for name in group}
            frames: dict[str, list[Stacked]] = {name: [] for name in group if name in framed}
            for features in self.features(chain(*cut), bands):
                contrasts.append(features.contrasts)
                for name in group:
                    pooler = self.branches[name].pooler
                    pooled[name].append(pooler.pool(features))
                    if name in frames and isinstance(pooler, Supervector):
                        frames[name].append(pooler.transform(features))
            embeddings.contrasts.update(dict.fromkeys(group, _means(contrasts, owned)))
            for name, parts in pooled.items():
                branch, means = self.branches[name], _means(parts, owned)
                embeddings.vectors[name] = branch.reduce(means, self.backend)
                if branch.gauge:
                    distortion[:] = branch.gauge(means)
            for name, (rows, lengths) in zip(frames, map(Stacked.joined, frames.values()), strict=True):
                embeddings.frames[name] = Stacked(rows, [sum(lengths[span]) for span in owned])
        return embeddings

    def _by_bands(self, names: Collection[str]) -> list[tuple[slice, list[str]]]:
        """Branches that read the same bands share their features."""
        groups: dict[tuple[int, int], list[str]] = {}
        for name in dict.fromkeys(names):
            bands = self.branches[name].bands
            groups.setdefault((bands.start, bands.stop), []).append(name)
        return [(slice(*edges), group) for edges, group in groups.items()]


def _means(parts: list[Floats], owned: list[slice]) -> Floats:
    """From batches with a row for each segment, the mean of each clip's rows."""
    rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return rows if len(rows) == len(owned) else np.array([rows[span].mean(axis=0) for span in owned])
