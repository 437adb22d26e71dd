"""Cues with their speakers, as plain text, SRT or WebVTT. Names and words never become markup."""

import html
from collections.abc import Iterator, Sequence
from itertools import groupby

from fastspk.common.text import printable, speaker_text
from fastspk.results import Cue

# SRT has no escapes, so the characters that open its tags and codes become their full-width forms.
_INERT_IN_SRT = {ord(character): ord(character) + 0xFEE0 for character in "<>{}\\"}


def text_lines(cues: Sequence[Cue]) -> Iterator[str]:
    for speaker, run in groupby(cues, lambda cue: cue.speaker):
        yield f"{speaker_text(speaker)}: {printable(' '.join(cue.text for cue in run))}"


def srt_lines(cues: Sequence[Cue]) -> Iterator[str]:
    for number, cue in enumerate(cues, 1):
        text = speaker_text(cue.speaker) + (f": {printable(cue.text)}" if cue.text else "")
        yield from (str(number), _timing(cue, ","), text.translate(_INERT_IN_SRT), "")


def vtt_lines(cues: Sequence[Cue]) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for cue in cues:
        name, text = (html.escape(each, False) for each in (speaker_text(cue.speaker), printable(cue.text)))
        yield from (_timing(cue, "."), f"<v {name}>{text or name}", "")


def _timing(cue: Cue, point: str) -> str:
    def clock(seconds: float) -> str:
        minutes, thousandths = divmod(round(1000 * seconds), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths // 1000:02}{point}{thousandths % 1000:03}"

    return f"{clock(cue.start)} --> {clock(cue.end)}"
