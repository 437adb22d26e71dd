"""Names that stay one field of one line, whatever they hold: in RTTM, Kaldi files, CSV and a terminal."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

STRANGER = "<stranger>"

# Control characters, line separators, overrides of the writing direction and undecodable bytes.
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")
# A quote opens a field for pandas, and "<" keeps RTTM's <NA> and our STRANGER apart from any name.
_UNSAFE_IN_TOKEN = re.compile(rf'[{_CONTROLS}\s%"<]')
_UNSAFE_IN_FILE_NAME = re.compile(rf'[{_CONTROLS}/\\:*?"<>|]|^\.|[. ]$')
# pyannote reads RTTM with pandas, which takes these words for missing values.
_MISSING_VALUE = re.compile(r"NA|N/A|n/a|None|NULL|null|-?(NaN|nan|1\.#IND|1\.#QNAN)|#N/A|#NA")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def _percent_encoded(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))


def token(name: str) -> str:
    """`name` as one word, percent-encoded where needed. Different names give different words."""
    return _UNSAFE_IN_TOKEN.sub(lambda match: _percent_encoded(match[0]), name) or "%"


def printable(name: str) -> str:
    """`name` for one line of a terminal, with control characters as backslash escapes."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), name)


def speaker_text(speaker: str | None) -> str:
    return "(stranger)" if speaker is None else printable(speaker)


def file_name(name: str) -> str:
    """`name` as one visible entry of a folder on any system, percent-encoded where needed."""
    return _UNSAFE_IN_FILE_NAME.sub(lambda match: _percent_encoded(match[0]), name)


def _rttm_field(name: str) -> str:
    return _percent_encoded(name[0]) + name[1:] if _MISSING_VALUE.fullmatch(name) else token(name)


def rttm_line(recording: str, start: float, end: float, speaker: str | None) -> str:
    """One turn, in seconds, with no newline. A speaker of None is written as STRANGER."""
    label = STRANGER if speaker is None else _rttm_field(speaker)
    # Rounding the ends, not the duration, keeps touching turns from overlapping.
    duration = round(end, 3) - round(start, 3)
    return f"SPEAKER {_rttm_field(recording)} 1 {start:.3f} {duration:.3f} <NA> <NA> {label} <NA> <NA>"


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table to a file opened with newline="".

    A string that a spreadsheet would run as a formula gets a leading apostrophe, so pass numbers as numbers.
    """
    writer = csv.writer(file)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
