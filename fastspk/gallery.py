"""The enrolled speakers. A gallery never changes: each edit makes a new one, so readers need no lock."""

from __future__ import annotations

from dataclasses import dataclass

from fastspk.errors import UnknownSpeaker
from fastspk.io.corpus import normal_name
from fastspk.models.voiceprints import Voiceprints


@dataclass(frozen=True)
class Gallery:
    speakers: list[str]
    voiceprints: dict[str, Voiceprints]  # for each bandwidth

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
