"""The enrolled speakers. A gallery never changes: each edit makes a new one, so readers need no lock."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastspk._types import Mask
from fastspk.errors import UnknownSpeaker
from fastspk.frontend.bandwidth import NARROW, WIDE
from fastspk.io.corpus import normal_name
from fastspk.models.voiceprints import Voiceprints

_WIDE_SHARE, _AMPLE_SECONDS = 0.6, 20.0


@dataclass(frozen=True)
class Gallery:
    speakers: list[str]
    voiceprints: dict[str, Voiceprints]  # for each bandwidth

    @property
    def is_wide(self) -> Mask:
        """Whose wide-band speech says more of them than all their speech does in the narrow band."""
        wide, everything = (self.voiceprints[band].seconds for band in (WIDE, NARROW))
        return wide >= np.minimum(_WIDE_SHARE * everything, _AMPLE_SECONDS)

    def column(self, name: str) -> int:
        try:
            return self.speakers.index(normal_name(name))
        except ValueError:
            raise UnknownSpeaker(f"no speaker named {name!r} is enrolled") from None

    def only(self, name: str) -> Gallery:
        return self.take([self.column(name)])

    def take(self, columns: list[int]) -> Gallery:
        voiceprints = {band: v.take(columns) for band, v in self.voiceprints.items()}
        return Gallery([self.speakers[column] for column in columns], voiceprints)

    def without(self, name: str) -> Gallery:
        column = self.column(name)
        return self._spliced(column, column + 1, [])

    def with_speaker(self, speaker: Gallery) -> Gallery:
        """With a gallery of one in the place of its namesake, or else at the end."""
        (name,) = speaker.speakers
        column = self.column(name) if name in self.speakers else len(self.speakers)
        return self._spliced(column, column + 1, [speaker])

    def _spliced(self, start: int, stop: int, inserted: list[Gallery]) -> Gallery:
        names = [name for part in inserted for name in part.speakers]
        voiceprints = {
            band: Voiceprints.stack(
                [
                    v.take(slice(start)),
                    *(part.voiceprints[band] for part in inserted),
                    v.take(slice(stop, None)),
                ]
            )
            for band, v in self.voiceprints.items()
        }
        return Gallery(self.speakers[:start] + names + self.speakers[stop:], voiceprints)
