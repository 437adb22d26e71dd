"""What the readers of text files share."""

import csv
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fastspk.common.text import printable

# Ten million trials fit. A larger file is some other kind, given by mistake.
MAX_TEXT_BYTES = 1 << 30
_MAX_LINE_CHARACTERS = 1_000_000
_NOT_TEXT = "not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)"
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


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, without their ends. A file of another kind is refused at its first sign."""
    with _text_file(path) as file:
        while line := file.readline(_MAX_LINE_CHARACTERS):
            if "\0" in line:
                raise file_error(path, _NOT_TEXT)
            if len(line) == _MAX_LINE_CHARACTERS:
                raise file_error(path, f"not a list: a line has over {_MAX_LINE_CHARACTERS:,} characters")
            yield line.removesuffix("\n")


def read_text(path: Path) -> str:
    with _text_file(path) as file:
        return file.read()


@contextmanager
def _text_file(path: Path) -> Iterator[TextIO]:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise file_error(path, f"a text file is limited to {MAX_TEXT_BYTES >> 30} GiB")
    with path.open(encoding="utf-8-sig") as file:
        try:
            yield file
        except UnicodeDecodeError:
            raise file_error(path, _NOT_TEXT) from None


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
