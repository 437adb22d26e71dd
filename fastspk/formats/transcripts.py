"""A speech recogniser's output in: Whisper's JSON, SRT or WebVTT."""

import html
import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fastspk.formats.lines import at_line, file_error, read_lines, read_text

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(\s.*)?")
_NEXT_NUMBER = re.compile(r"\n\d+$")
_SRT_MARKUP = re.compile(r"</?(?:[biu]|font\b[^<>]*)>|\{\\[^{}]*\}", re.IGNORECASE)
_VTT_MARKUP = re.compile(r"<[^<>]*>")
# The last piece may have no end, and is taken to be this many seconds long.
_OPEN_SECONDS = 2.0


class Piece(NamedTuple):
    """A word, or a cue whose words have no times."""

    start: float
    end: float
    text: str  # with any space that parts it from the piece before
    segment: int | None  # the number of its cue, if the recogniser made any


def read_transcript(location: str | os.PathLike[str]) -> list[Piece]:
    path = Path(location)
    match path.suffix.lower():
        case ".json":
            return _read_json(path)
        case ".srt" | ".vtt":
            return list(_read_cues(path))
    raise file_error(path, "a transcript must end in .json, .srt or .vtt")


def _read_json(path: Path) -> list[Piece]:
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise file_error(path, f"not JSON ({error})") from None
    if isinstance(document, dict):
        document = document.get("words") or document.get("segments", document.get("chunks"))
    if not isinstance(document, list):
        raise file_error(
            path, 'expected Whisper\'s "segments" or "chunks", which it gives if asked for timestamps'
        )
    pieces: list[Piece] = []
    for number, entry in enumerate(document):
        try:
            pieces += [
                piece
                for piece in _pieces(entry, number, pieces[-1].end if pieces else 0)
                if piece.text.strip()
            ]
        except AttributeError, LookupError, TypeError, ValueError:
            raise file_error(
                path, f"entry {number + 1} needs a text and its times in seconds: {entry!r:.80}"
            ) from None
    # Whisper puts a space before each word of a language that has them. Other recognisers leave it out.
    is_spaced = any(piece.text[0].isspace() for piece in pieces) or all(map(_has_no_spaces, pieces))
    return pieces if is_spaced else [piece._replace(text=f" {piece.text}") for piece in pieces]


def _has_no_spaces(piece: Piece) -> bool:
    """Whether it holds Thai, Lao, Burmese, Chinese or Japanese, or else no letter."""
    return bool(re.search("[\u0e00-\u0eff\u1000-\u109f\u3040-\u9fff]", piece.text)) or not re.search(
        r"[^\W\d]", piece.text
    )


def _pieces(entry: Any, number: int, so_far: float) -> Iterator[Piece]:
    for each in entry.get("words") or [entry]:
        text = each["word"] if "word" in each else each["text"]
        start, end = each["timestamp"] if "timestamp" in each else (each["start"], each["end"])
        start = so_far if start is None else float(start)
        so_far = start + _OPEN_SECONDS if end is None else max(float(end), start)
        if not 0 <= start <= so_far < math.inf:
            raise ValueError
        is_bare_word = each is entry and ("word" in each or ("timestamp" in each and len(text.split()) == 1))
        yield Piece(start, so_far, text, None if is_bare_word else number)


def _read_cues(path: Path) -> Iterator[Piece]:
    lines = list(read_lines(path))
    timings = [index for index, line in enumerate(lines) if "-->" in line and line.lstrip()[0].isdigit()]
    if not timings and any(line.strip() and not line.startswith("WEBVTT") for line in lines):
        raise file_error(path, "no cue found; its times look like 00:01:02,500 --> 00:01:04,000")
    is_vtt = path.suffix.lower() == ".vtt"
    for index, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        with at_line(path, index + 1):
            if not (timing := _TIMING.fullmatch(lines[index])):
                raise ValueError(
                    f"expected times like 00:01:02,500 --> 00:01:04,000, not {lines[index]!r:.60}"
                )
        body = "\n".join(line.strip() for line in lines[index + 1 : following]).rstrip()
        if following < len(lines):
            body = _NEXT_NUMBER.sub("", body)
        # In WebVTT a note or the next cue's name may follow a blank line.
        text = " ".join((f"\n{body}".split("\n\n")[0] if is_vtt else body).split())
        text = html.unescape(_VTT_MARKUP.sub("", text)) if is_vtt else _SRT_MARKUP.sub("", text)
        start, end = map(_seconds, timing.group(1, 2))
        if text.strip():
            yield Piece(start, max(start, end), f" {text}", index)


def _seconds(time: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(time.replace(",", ".").split(":")[::-1]))
