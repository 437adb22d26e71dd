"""CSV and TSV manifests: a header row, then one clip a row."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fastspk.audio.sources import Segment
from fastspk.formats.lines import (
    DELIMITERS,
    MAX_TITLE_LINES,
    at_line,
    file_error,
    read_lines,
    seconds,
    split_cells,
)
from fastspk.formats.utterance import Utterance, normal_name

# The headings of each column, best first, in lower case with no spaces or punctuation.
_HEADINGS = {
    "path": ("path", "filepath", "audiopath", "audiofilepath", "wavpath", "audio", "wav", "file", "filename"),
    "speaker": ("speaker", "speakername", "speakerid", "spkid", "spk", "clientid", "name", "label"),
    "id": ("id", "utteranceid", "uttid", "utt"),
    "start": ("start", "starttime", "starts", "startseconds", "begin", "offset"),
    "end": ("end", "endtime", "ends", "endseconds", "stop"),
    "duration": ("duration",),
}


def read_manifest(path: Path, *, labelled: bool) -> list[Utterance]:
    """The rows in order. With `labelled`, each must have a speaker."""
    lines = read_lines(path)
    header_line, delimiter, headings = _find_header(path, lines)
    with at_line(path, header_line):
        columns = _columns(headings, labelled)
    width = 1 + max(i for i, heading in enumerate(headings) if heading)
    utterances: dict[str, Utterance] = {}
    for line, cells in _rows(path, lines, header_line, delimiter):
        with at_line(path, line):
            if any(cells[width:]):
                raise ValueError(f"more cells than headings; put quotes round any that holds {delimiter!r}")
            row = {column: cells[i] if i < len(cells) else "" for column, i in columns.items()}
            if _headings(cells) == headings:  # manifests joined end to end
                continue
            utterance = _utterance(row, path.parent, labelled, decimal_comma=delimiter == ";")
            if utterances.setdefault(utterance.id, utterance) is not utterance:
                raise ValueError(f"{utterance.id!r} is listed twice")
    return list(utterances.values())


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_()\-]", "", cell.lower()) for cell in cells]


def _find_header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter, and its headings."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        # The comma comes first, to win for a manifest of one column.
        for delimiter in reversed(DELIMITERS):
            headings = _headings(split_cells(line, delimiter))
            if any(heading in _HEADINGS["path"] for heading in headings):
                return number, delimiter, headings
    raise file_error(path, "a manifest needs a header row with a 'path' column, such as: path,speaker")


def _columns(headings: list[str], labelled: bool) -> dict[str, int]:
    columns = {}
    for column, choices in _HEADINGS.items():
        if heading := next((choice for choice in choices if choice in headings), None):
            if headings.count(heading) > 1:
                raise ValueError(f"two columns are called {heading!r}")
            columns[column] = headings.index(heading)
    # Ignoring start_ms or end_sample would read the whole file in place of the segment.
    for heading in headings:
        if (time := re.match("start|end", heading)) and time[0] not in columns:
            raise ValueError(f"the unit of {heading!r} is not known; call it {time[0]!r} and give seconds")
    if labelled and "speaker" not in columns:
        raise ValueError("the header has no 'speaker' column")
    return columns


def _rows(
    path: Path, lines: Iterator[str], header_line: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """The line number and stripped cells of each row after the header that is not blank."""
    # Strict quoting, because a quote left open would swallow the rows after it.
    body = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise file_error(path, f"a quoted cell is not closed properly ({error})", line) from None


def _utterance(row: dict[str, str], folder: Path, labelled: bool, decimal_comma: bool) -> Utterance:
    for column in ("path", "speaker") if labelled else ("path",):
        if not row[column]:
            raise ValueError(f"the {column} is missing")

    def time(column: str) -> float | None:
        text = row.get(column)
        return seconds(text.replace(",", ".") if decimal_comma else text) if text else None

    start, end = time("start"), time("end")
    # Without a start, a duration only describes the file.
    if start is not None and end is None and (duration := time("duration")) is not None:
        end = start + duration
    # A pasted no-break space would make two speakers who look the same.
    speaker = normal_name(row["speaker"].replace("\xa0", " ")) if row.get("speaker") else None
    file = folder / row["path"]
    if start is None and end is None:
        return Utterance(row.get("id") or row["path"], speaker, file)
    segment = Segment(file, start or 0.0, end)
    span = f"{segment.start:.10g}-{'' if end is None else f'{end:.10g}'}"
    return Utterance(row.get("id") or f"{row['path']}:{span}", speaker, segment)
