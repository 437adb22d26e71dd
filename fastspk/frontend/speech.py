"""A clip cut down to its speech: what every feature is computed from."""

from dataclasses import dataclass

import numpy as np

from fastspk.common.types import Floats
from fastspk.frontend.spectrum import FRAMES_PER_SECOND, HOP, WINDOW


@dataclass(frozen=True)
class Speech:
    """A (frames, bands) power spectrogram, with its samples only where a feature or an encoder needs them."""

    power: Floats
    samples: Floats | None = None

    def __len__(self) -> int:
        return len(self.power)

    @property
    def seconds(self) -> float:
        return len(self) / FRAMES_PER_SECOND

    def cut(self, start: int, stop: int) -> Speech:
        """The frames from `start` up to `stop`."""
        samples = None if self.samples is None else self.samples[start * HOP : (stop - 1) * HOP + WINDOW]
        return Speech(self.power[start:stop], samples)

    def segments(self, frames: int) -> list[Speech]:
        """Equal parts, each as near to `frames` long as can be."""
        size = len(self)
        count = max(round(size / frames), 1)
        return [self.cut(size * part // count, size * (part + 1) // count) for part in range(count)]

    def middle(self, frames: int) -> Speech:
        start = max(len(self) - frames, 0) // 2
        return self.cut(start, start + frames)

    @classmethod
    def joined(cls, parts: list[Speech]) -> Speech:
        power = np.concatenate([part.power for part in parts])
        hops = [part.samples[: len(part) * HOP] for part in parts if part.samples is not None]
        return cls.of_hops(power, np.concatenate(hops)) if hops else cls(power)

    @classmethod
    def of_hops(cls, power: Floats, hops: Floats) -> Speech:
        """From the HOP samples that each frame starts with."""
        return cls(power, np.pad(hops.ravel(), (0, WINDOW - HOP)))
