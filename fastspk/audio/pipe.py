"""Live audio from a pipe, handed on as soon as it arrives."""

import io
import sys
from collections.abc import Iterator
from typing import IO

from fastspk.audio import wav
from fastspk.audio.conversion import MAX_CHANNELS, checked_rate
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.errors import AudioError

_READ_BYTES = 1 << 16
# Taken for raw samples, these would be noise with no error.
_OTHER_FORMATS = (b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"NIST", b"FORM", b"RF64", b"\x1aE\xdf\xa3")


def pipe_blocks(stream: IO[bytes], sample_rate: int | None = None) -> tuple[int, Iterator[Floats]]:
    """The rate in Hz, and float32 chunks of shape (frames,) or (frames, channels), of a pipe.

    The pipe holds a WAV, whose header gives the rate, or else mono 16-bit little-endian samples
    at `sample_rate`.
    """
    head = wav.read_up_to(stream, wav.MAGIC_BYTES)
    if wav.is_wav(head):
        header = wav.read_header(stream)
        head = b""
    elif head.startswith(_OTHER_FORMATS) or head[4:8] == b"ftyp":
        raise AudioError("a pipe must hold WAV or raw samples; convert with: ffmpeg -i FILE -f wav -")
    elif sample_rate is None:
        raise AudioError("the pipe holds no WAV header, so its sample rate must be given")
    else:
        header = wav.WavHeader(sample_rate, 1, 2, "PCM_16", None)
    checked_rate(header.rate)
    if header.channels > MAX_CHANNELS:
        raise AudioError(f"audio is limited to {MAX_CHANNELS} channels, not {header.channels}")
    return header.rate, _chunks(stream, header, head)


def _chunks(stream: IO[bytes], header: wav.WavHeader, pending: bytes) -> Iterator[Floats]:
    with loading:
        import soundfile

    raw_format = header.raw_format()
    # A buffered stream's read() waits until it has all that was asked for.
    read = getattr(stream, "read1", stream.read)
    left = header.data_bytes or sys.maxsize
    while True:
        if whole := len(pending) - len(pending) % header.frame_bytes:
            with loading:
                samples = soundfile.read(io.BytesIO(pending[:whole]), dtype="float32", **raw_format)[0]
            yield samples
        # A recorder that is stopped leaves its WAV short, which is the ordinary end of a live stream.
        if not (left and (data := read(min(left, _READ_BYTES)))):
            return
        left -= len(data)
        pending = pending[whole:] + data
