"""The size that an audio file claims. libsndfile reads most files that are cut short without a word."""

import re
from typing import IO

_HEAD_BYTES = 1024
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255
_SPHERE_SIZES = (rb"NIST_1A\s+", rb"sample_count -i ", rb"channel_count -i ", rb"sample_n_bytes -(?:i|s1) ")
# The first frame of an MP3, if it holds a table that counts frames and bytes.
_MP3_TABLE = re.compile(rb"\xff.{12,37}?(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
# Encoders differ on whether that count takes in the tags.
_MP3_TOLERANCE = 0.99


def claimed_size(file: IO[bytes], size: int) -> int:
    """The bytes that a file of `size` bytes should have, or 0 if it does not say.

    WAV has a reader of its own, and the FLAC and CAF decoders notice for themselves.
    """
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    match head[:4]:
        case b"FORM":  # AIFF
            return int.from_bytes(head[4:8], "big")
        case b".snd" if head[8:12] != b"\xff\xff\xff\xff":  # AU, unless its length is marked unknown
            return int.from_bytes(head[4:8], "big") + int.from_bytes(head[8:12], "big")
        case b"RF64":
            return int.from_bytes(head[20:28], "little")
        case b"riff":  # Wave64
            return int.from_bytes(head[16:24], "little")
        case b"NIST":
            return _sphere_size(head)
        case b"OggS":
            return _end_of_last_page(file, size)
    return _mp3_size(file, head)


def _sphere_size(head: bytes) -> int:
    found = [re.search(field + rb"(\d+)", head) for field in _SPHERE_SIZES]
    if not all(found) or b"embedded-" in head:  # compressed
        return 0
    header, frames, channels, width = (int(match[1]) for match in found if match)
    return header + frames * channels * width


def _end_of_last_page(file: IO[bytes], size: int) -> int:
    # Live recorders often leave out the end-of-stream flag, so only a broken page counts.
    start = max(0, size - _LONGEST_OGG_PAGE)
    file.seek(start)
    tail = file.read()
    if (page := tail.rfind(b"OggS\0")) < 0:
        return 0
    table = page + 27
    segments = int.from_bytes(tail[table - 1 : table], "little")
    return start + table + segments + sum(tail[table : table + segments])


def _mp3_size(file: IO[bytes], head: bytes) -> int:
    tag = 0
    if head.startswith(b"ID3"):
        tag = 10 + sum(byte << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=False))
        file.seek(tag)
        head = file.read(_HEAD_BYTES)
    table = _MP3_TABLE.match(head)
    return max(tag, int(_MP3_TOLERANCE * int.from_bytes(table[1], "big")) if table else 0)
