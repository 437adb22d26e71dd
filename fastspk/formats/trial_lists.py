"""Trial lists in, and score files out."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TextIO

from fastspk.common.text import token
from fastspk.formats.lines import DELIMITERS, MAX_TITLE_LINES, file_error, read_lines, split_cells

_DIGITS = {"1": True, "0": False}
_WORDS = {"target": True, "nontarget": False, "tgt": True, "imp": False, "true": True, "false": False}
_LABELS = _DIGITS | _WORDS
_COMMENT = re.compile(r"#+(\s|$)")
_LABEL_HEADING = r"(label|key|(is_?)?target(_?type)?)"
_HEADER = re.compile(
    rf"\W*({_LABEL_HEADING}\W+)?(enroll?(ment)?|model|speaker)(_?id)?\W+"
    rf"(test|segment)(_?id)?(\W+{_LABEL_HEADING})?\W*",
    re.IGNORECASE,
)


class Trial(NamedTuple):
    enroll: str
    test: str
    target: bool | None


def read_trials(path: str | os.PathLike[str]) -> list[Trial]:
    """Lines of `enroll test`, `enroll test label` (Kaldi) or `label enroll test` (VoxCeleb)."""
    rows = _rows(Path(path))
    column = _label_column(path, list(rows.values()))
    width = 2 if column is None else 3
    trials = []
    for line, fields in rows.items():
        if len(fields) != width or not all(fields) or (column is not None and not _is_label(fields[column])):
            form = {None: "enroll test", 0: "1|0 enroll test", 2: "enroll test target|nontarget"}[column]
            problem = f"expected '{form}', not {' '.join(fields)!r:.80}; a title or note must start with '# '"
            raise file_error(path, problem, line)
        target = None if column is None else _LABELS[fields.pop(column).lower()]
        trials.append(Trial(fields[0], fields[1], target))
    return trials


def write_scores(file: TextIO, trials: Iterable[Trial], scores: Iterable[float]) -> None:
    """Write Kaldi's `enroll test score` lines. Ids stay as in the trial list, unless they hold a space."""
    for trial, score in zip(trials, scores, strict=True):
        enroll, test = (name if name.split() == [name] else token(name) for name in trial[:2])
        file.write(f"{enroll} {test} {score:.6f}\n")


def _is_label(field: str) -> bool:
    return field.lower() in _LABELS


def _rows(path: Path) -> dict[int, list[str]]:
    """The fields of each trial, by line number."""
    lines = list(read_lines(path))
    header = max(
        (n for n, line in enumerate(lines[:MAX_TITLE_LINES], 1) if _HEADER.fullmatch(line)), default=0
    )
    body = {
        number: line
        for number, line in enumerate(lines[header:], header + 1)
        if line.strip(DELIMITERS + " ") and not _COMMENT.match(line)
    }
    if not body:
        raise file_error(path, "no trials found")
    sample = list(body.values())[len(body) // 2]
    delimiter = max((*DELIMITERS, None), key=lambda delimiter: _plausibility(_split(sample, delimiter)))
    return {number: _split(line, delimiter) for number, line in body.items()}


def _split(line: str, delimiter: str | None) -> list[str]:
    return split_cells(line.strip().rstrip(delimiter), delimiter) if delimiter else line.split()


def _plausibility(fields: list[str]) -> int:
    if len(fields) == 3 and (_is_label(fields[0]) or _is_label(fields[2])):
        return 3
    return {2: 2, 3: 1}.get(len(fields), 0)


def _label_column(path: str | os.PathLike[str], rows: list[list[str]]) -> int | None:
    """Where most lines have their label, so that an error can point at the odd one out."""
    triples = [fields for fields in rows if len(fields) == 3]
    if 2 * len(triples) < len(rows):
        return None
    first, last = (sum(_is_label(fields[column]) for fields in triples) for column in (0, 2))
    if first == last == len(rows) and all(fields[2] in _DIGITS for fields in rows):
        raise file_error(
            path, "the first and last columns could each be the label; write target or nontarget"
        )
    return 0 if first > last else 2
