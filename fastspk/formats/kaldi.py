"""Kaldi data directories in, and Kaldi vector archives in and out."""

import os
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastspk.audio.sources import Audio, Command, Segment
from fastspk.common.checks import floats
from fastspk.common.text import token
from fastspk.common.types import Floats
from fastspk.formats.lines import at_line, file_error, read_lines, seconds
from fastspk.formats.utterance import Utterance, normal_name

_TO_THE_END = -1
# The two sides of a call, as NIST names them.
_SIDES = {"A": "0", "B": "1"}
# Binary mode, the kind of vector, and that its length follows in 4 bytes.
_FLOAT_VECTOR = b"\0BFV \4"
_VECTOR_TYPES: dict[bytes, np.dtype[Any]] = {_FLOAT_VECTOR: np.dtype("<f4"), b"\0BDV \4": np.dtype("<f8")}
_VECTOR_HEAD = struct.Struct("<6sI")
_MOST_DIMENSIONS = 1 << 20


def read_data_directory(scp: Path, *, labelled: bool, allow_commands: bool = False) -> list[Utterance]:
    """The utterances, sorted by id, of a wav.scp and of the `segments` and `utt2spk` beside it.

    As in Kaldi, relative paths start from the working directory.
    """
    recordings = _read_table(scp, lambda value: _recording(value, allow_commands))
    segments, utt2spk = scp.with_name("segments"), scp.with_name("utt2spk")
    clips, listing = recordings, scp
    if segments.exists():
        clips = _read_table(segments, lambda value: _segment(value, recordings))
        listing = segments
    if labelled and not utt2spk.exists():
        raise file_error(scp.parent, "there is no utt2spk to give the speakers")
    speakers = _read_table(utt2spk, _speaker) if utt2spk.exists() else {}
    if labelled and (unmatched := sorted(clips.keys() ^ speakers.keys())):
        missing_from = utt2spk if unmatched[0] in clips else listing
        raise file_error(
            missing_from,
            f"no line for {unmatched[0]!r}; {len(unmatched)} utterance(s) are in only one of "
            f"{listing.name} and utt2spk",
        )
    return [Utterance(key, speakers.get(key), clips[key]) for key in sorted(clips)]


def _read_table[Value](path: Path, parse: Callable[[str], Value]) -> dict[str, Value]:
    """Lines that each hold a key, white space and a value."""
    table = {}
    for number, line in enumerate(read_lines(path), 1):
        if fields := line.strip().split(maxsplit=1):
            with at_line(path, number):
                if len(fields) < 2:
                    raise ValueError(f"expected an id, a space and a value, not {fields[0]!r:.80}")
                if fields[0] in table:
                    raise ValueError(f"{fields[0]!r} is listed twice")
                table[fields[0]] = parse(fields[1])
    return table


def _recording(value: str, allow_commands: bool) -> Audio:
    if value.endswith("|"):
        if not allow_commands:
            raise ValueError(
                "this line is a shell command; if you trust the file, pass --allow-commands "
                "(in Python, allow_commands=True)"
            )
        return Command(value[:-1].rstrip())
    if re.search(r"\.ark:\d+$", value):
        raise ValueError("audio inside an archive cannot be read; list audio files or commands")
    return Path(value)


def _segment(value: str, recordings: dict[str, Audio]) -> Audio:
    fields = value.split()
    if len(fields) not in (3, 4):
        raise ValueError(
            f"expected 4 fields (utterance recording start end) and perhaps a channel, not {len(fields) + 1}"
        )
    if fields[0] not in recordings:
        raise ValueError(f"the recording {fields[0]!r} is not in wav.scp")
    start, end = map(seconds, fields[1:3])
    channel = _channel(fields[3]) if len(fields) == 4 else None
    return Segment(recordings[fields[0]], start, None if end == _TO_THE_END else end, channel)


def _channel(field: str) -> int:
    if not (number := _SIDES.get(field.upper(), field)).isdecimal():
        raise ValueError(f"the channel must be a number from 0, or A or B, not {field!r:.40}")
    return int(number)


def _speaker(value: str) -> str:
    if (count := len(value.split())) != 1:
        raise ValueError(f"expected 2 fields (utterance speaker), not {count + 1}")
    return normal_name(value)


def read_vectors(scp: Path) -> dict[str, Floats]:
    """By key, from the index of some archives of binary or text vectors."""
    vectors = _read_table(scp, _vector)
    if len(sizes := {len(vector) for vector in vectors.values()}) > 1:
        raise file_error(scp, f"the vectors must be of one size, not of {min(sizes)} to {max(sizes)}")
    return vectors


def _vector(location: str) -> Floats:
    name, _, offset = location.rpartition(":")
    if not offset.isdecimal():
        raise ValueError(f"expected an archive and an offset, such as vectors.ark:12, not {location!r:.80}")
    with Path(name).open("rb") as ark:
        ark.seek(int(offset))
        head = ark.read(_VECTOR_HEAD.size)
        if len(head) == _VECTOR_HEAD.size and head[:6] in _VECTOR_TYPES:
            marker, size = _VECTOR_HEAD.unpack(head)
            dtype = _VECTOR_TYPES[marker]
            vector = np.frombuffer(ark.read(min(size, _MOST_DIMENSIONS) * dtype.itemsize), dtype)
        elif text := re.match(rb"\s*\[([^\]\n]*)\]", head + ark.readline(32 * _MOST_DIMENSIONS)):
            vector = np.array(text[1].split(), float)
            size = len(vector)
        else:
            raise ValueError(f"there is no vector at {location}")
    if len(vector) != size or not (np.isfinite(vector).all() and vector.any()):
        raise ValueError(f"the vector at {location} is cut short, all zeros or not finite")
    return vector.astype(np.float32)


def write_vectors(
    ark_path: str | os.PathLike[str], scp_path: str | os.PathLike[str], ids: Sequence[str], vectors: ArrayLike
) -> None:
    """Write (ids, dimensions) vectors as a binary float32 archive and its index, keyed by `token(id)`."""
    rows = floats("vectors", vectors, (len(ids), None), np.dtype("<f4"))
    if len(set(ids)) < len(ids):
        raise ValueError("ids must all differ, since they are the archive's keys")
    location = os.fspath(ark_path)
    if re.search(r"^\s|[\r\n]", location):
        raise ValueError(f"an scp file cannot refer to {location!r}")
    marker = _VECTOR_HEAD.pack(_FLOAT_VECTOR, rows.shape[1])
    with Path(ark_path).open("wb") as ark, Path(scp_path).open("wb") as scp:
        for name, row in zip(ids, rows, strict=True):
            key = token(name).encode() + b" "
            scp.write(b"%s%s:%d\n" % (key, os.fsencode(location), ark.tell() + len(key)))
            ark.write(key + marker + row.tobytes())
