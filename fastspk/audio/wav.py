"""The WAV header, read without seeking. libsndfile cannot follow one that does not know its length."""

import struct
from typing import IO, Any, NamedTuple

from fastspk.audio.window import Window
from fastspk.errors import AudioError

MAGIC_BYTES = 12
_EXTENSIBLE = 0xFFFE
# libsndfile's names for the uncompressed encodings, by format tag and bytes per sample.
_SUBTYPES = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}
# A program that writes to a pipe cannot go back to fill in the length. It leaves 0, or about
# 2 or 4 GiB, which some round down to a whole number of frames or pages.
_PLACEHOLDER_SLACK = 1 << 17
# Metadata ahead of the samples is at most a cover picture.
_MAX_HEADER_BYTES = 64 << 20
_MAX_HEADER_CHUNKS = 1000


class WavHeader(NamedTuple):
    rate: int
    channels: int
    frame_bytes: int
    subtype: str | None  # None if compressed
    data_bytes: int | None  # None if the samples run to the end of the file

    def raw_format(self) -> dict[str, Any]:
        """The arguments with which soundfile reads the samples alone."""
        if self.subtype is None:
            raise AudioError("a WAV that is piped, or whose header gives no length, must be uncompressed")
        layout = {"samplerate": self.rate, "channels": self.channels, "subtype": self.subtype}
        return {"format": "RAW", "endian": "LITTLE", **layout}


def read_up_to(file: IO[bytes] | Window, size: int) -> bytes:
    """`size` bytes, or fewer at the end of the file. One read of an unbuffered pipe may stop sooner."""
    data = bytearray()
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return bytes(data)


def is_wav(magic: bytes) -> bool:
    """Whether a file's first MAGIC_BYTES are a WAV's."""
    return magic[:4] == b"RIFF" and magic[8:12] == b"WAVE"


def read_header(file: IO[bytes] | Window) -> WavHeader:
    """Read from just after the magic bytes up to the first sample."""
    layout = b""
    budget = _MAX_HEADER_BYTES
    for _ in range(_MAX_HEADER_CHUNKS):
        chunk = read_up_to(file, 8)
        if len(chunk) < 8:
            raise AudioError("the WAV is cut short in its header")
        kind, size = struct.unpack("<4sI", chunk)
        if kind == b"data" and len(layout) >= 16:
            return _header(layout, size)
        if (budget := budget - size) < 0 or kind == b"data":
            break
        body = read_up_to(file, size + size % 2)
        if kind == b"fmt ":
            layout = body
    raise AudioError("the WAV's header is damaged")


def _header(layout: bytes, size: int) -> WavHeader:
    tag, channels, rate, _, frame_bytes = struct.unpack_from("<HHIIH", layout)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(layout[24:26], "little")
    if not (channels and 0 < rate < 1 << 31):
        raise AudioError("the WAV's header is damaged")
    subtype = None if frame_bytes % channels else _SUBTYPES.get((tag, frame_bytes // channels))
    unknown = -size % (1 << 31) < _PLACEHOLDER_SLACK
    return WavHeader(rate, channels, frame_bytes, subtype, None if unknown else size)
