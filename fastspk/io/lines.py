"""What the readers of manifests, Kaldi files and trial lists share."""

import csv
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fastspk.io.text import printable

# Ten million trials fit. A larger file is some other kind, given by mistake.
MAX_TEXT_BYTES = 1 << 30
DELIMITERS = "\t;,"
# How far down a header row is looked for.
MAX_TITLE_LINES = 20


def file_error(path: str | os.PathLike[str], problem: object, line: int | None = None) -> ValueError:
    """An error that says where the problem lies."""
    return ValueError(printable(f"{os.fspath(path)}{f', line {line}' if line else ''}: {problem}"))


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Put the file and line into any ValueError."""
    try:
        yield
    except ValueError as error:
        raise file_error(path, error, line) from None


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, without their ends."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise file_error(path, f"a list is limited to {MAX_TEXT_BYTES >> 30} GiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise file_error(path, "not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)")
    return text.split("\n")


def split_cells(line: str, delimiter: str) -> list[str]:
    """The stripped cells of one line of a table, or none if it cannot be one."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def seconds(text: str) -> float:
    """A time in a list."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number of seconds, such as 12.5")
    return value
