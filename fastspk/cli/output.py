"""Results go to standard output; progress, warnings and errors to standard error."""

import argparse
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from fastspk.common.text import printable, write_csv

REJECTED, FAILED = 1, 2


def complain(problem: object, kind: str = "error") -> None:
    if isinstance(problem, OSError) and problem.filename is not None:
        problem = f"{printable(str(problem.filename))}: {problem.strerror}"
    with suppress(OSError):
        print(f"fastspk: {kind}: {problem}", file=sys.stderr)


def report(as_json: bool, document: Any, lines: Iterable[str]) -> None:
    for line in [json.dumps(document, ensure_ascii=not _is_unicode())] if as_json else lines:
        print(line, flush=True)


def report_table(
    arguments: argparse.Namespace,
    columns: Sequence[str],
    records: Sequence[Mapping[str, object]],
    lines: Iterable[str],
) -> None:
    """Print the records as JSON or some columns of them as CSV, if the flags say so, or else the lines."""
    if not arguments.csv:
        report(arguments.json, records, lines)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")  # or Windows would add a second carriage return to each row
    write_csv(sys.stdout, columns, ([record.get(column) for column in columns] for record in records))


def _is_unicode() -> bool:
    return (sys.stdout.encoding or "").lower() == "utf-8"


@contextmanager
def progress_bar(total: int | None, unit: str = "clip") -> Iterator[Callable[[int], object] | None]:
    """A function that advances a bar, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, leave=False, delay=0.3) as bar:
        yield bar.update
