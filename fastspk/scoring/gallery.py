"""The enrolled speakers. A gallery never changes: each edit makes a new one, so readers need no lock."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastspk.common.types import Floats, Mask
from fastspk.errors import UnknownSpeaker
from fastspk.formats.utterance import normal_name
from fastspk.scoring.voiceprints import Voiceprints


@dataclass(frozen=True)
class Gallery:
    speakers: list[str]
    voiceprints: dict[str, Voiceprints]  # by the scorer's name

    @property
    def seconds(self) -> Floats:
        """Each speaker's enrolled speech."""
        return np.maximum.reduce([voiceprints.seconds for voiceprints in self.voiceprints.values()])

    def column(self, name: str) -> int:
        try:
            return self.speakers.index(normal_name(name))
        except ValueError:
            raise UnknownSpeaker(f"no speaker named {name!r} is enrolled") from None

    def among(self, names: Iterable[str] | None) -> Mask:
        """Which speakers have one of the names. None stands for all."""
        chosen = np.full(len(self.speakers), names is None)
        if names is not None:
            chosen[[self.column(name) for name in ([names] if isinstance(names, str) else names)]] = True
            if not chosen.any():
                raise ValueError("among must name at least one speaker")
        return chosen

    def renamed(self, old: str, new: str) -> Gallery:
        column, new = self.column(old), normal_name(new)
        if new in self.speakers and self.column(new) != column:
            raise ValueError(f"{new!r} is enrolled already; if they are one person, merge them")
        return Gallery([*self.speakers[:column], new, *self.speakers[column + 1 :]], self.voiceprints)

    def only(self, name: str) -> Gallery:
        return self.take([self.column(name)])

    def take(self, columns: list[int] | slice) -> Gallery:
        speakers = (
            self.speakers[columns] if isinstance(columns, slice) else [self.speakers[c] for c in columns]
        )
        return Gallery(speakers, {scorer: each.take(columns) for scorer, each in self.voiceprints.items()})

    def without(self, name: str) -> Gallery:
        column = self.column(name)
        return Gallery.joined([self.take(slice(column)), self.take(slice(column + 1, None))])

    def with_speaker(self, speaker: Gallery) -> Gallery:
        """With a gallery of one in the place of its namesake, or else at the end."""
        (name,) = speaker.speakers
        column = self.column(name) if name in self.speakers else len(self.speakers)
        return Gallery.joined([self.take(slice(column)), speaker, self.take(slice(column + 1, None))])

    @classmethod
    def joined(cls, parts: list[Gallery]) -> Gallery:
        voiceprints = {
            scorer: Voiceprints.stack([part.voiceprints[scorer] for part in parts])
            for scorer in parts[0].voiceprints
        }
        return cls([name for part in parts for name in part.speakers], voiceprints)
