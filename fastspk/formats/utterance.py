"""One entry of a corpus."""

import unicodedata
from typing import NamedTuple

from fastspk.audio.sources import Audio


class Utterance(NamedTuple):
    id: str
    speaker: str | None
    audio: Audio


def normal_name(name: object) -> str:
    """A speaker's name in composed form (NFC), so that the two spellings of an accent are one name."""
    if not isinstance(name, str):
        raise TypeError(f"a speaker's name must be a string, not {type(name).__name__}: {name!r:.60}")
    if not name.strip():
        raise ValueError(f"a speaker's name cannot be blank: {name!r}")
    return unicodedata.normalize("NFC", str.__str__(name))
