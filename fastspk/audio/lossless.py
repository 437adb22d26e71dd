"""Uncompressed audio and FLAC, through libsndfile."""

import io
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

import soundfile

from fastspk.audio import wav
from fastspk.audio.conversion import BLOCK_FRAMES, Block, peak_of, rescaled
from fastspk.audio.window import Window
from fastspk.common.forks import loading
from fastspk.common.types import Floats
from fastspk.errors import AudioError

_MAGICS = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b".snd", b"caff", b"NIST", b"fLaC")
# A FLAC this short is decoded from its start, which is quicker than checking its index.
_SHORT_SECONDS = 10
_UNKNOWN_LENGTH = 2**63 - 1
_FFMPEG = b"Lavf"


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        # soundfile opens every file under one lock, which a fork must not catch held.
        with loading:
            super().__init__(*arguments, **options)

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which fails at the end of a FLAC of unknown length.
        return False

    def can_seek(self) -> bool:
        return super().seekable()


class LosslessRecording:
    def __init__(self, decoder: _SoundFile, has_index: bool) -> None:
        self._decoder = decoder
        self._can_seek = has_index and decoder.can_seek()
        self.seconds = decoder.frames / decoder.samplerate if has_index else None

    def close(self) -> None:
        self._decoder.close()

    def blocks(self, start: float, stop: float) -> Generator[Block, None, float]:
        rate = self._decoder.samplerate
        first, last = (round(min(time * rate, sys.maxsize)) for time in (start, stop))
        peak = 1.0
        if self._decoder.subtype in ("FLOAT", "DOUBLE"):
            peak = max(map(peak_of, self._frames(first, last)), default=0)
            self._decoder.seek(0)
        for frames in self._frames(first, last):
            yield Block(rescaled(frames, peak), rate)
        return stop if self._position >= last else self._position / rate

    def _frames(self, first: int, last: int) -> Iterator[Floats]:
        decoder = self._decoder
        dtype = "float64" if decoder.subtype == "DOUBLE" else "float32"
        if self._can_seek and first >= decoder.frames:
            self._position = decoder.frames
            return
        self._position = decoder.seek(first) if first and self._can_seek else 0
        while self._position < last:
            frames = decoder.read(min(BLOCK_FRAMES, last - self._position), dtype, always_2d=True)
            if not len(frames):
                break
            yield frames[max(0, first - self._position) :]
            self._position += len(frames)
        if self.seconds is not None and self._position < min(last, decoder.frames):
            raise AudioError(
                f"the file is cut short: it has {self._position:,} of its {decoder.frames:,} frames"
            )


def _has_index(decoder: _SoundFile, file: Window, head: bytes) -> bool:
    """`ffmpeg -c copy` gives a part of a FLAC the length and the frame numbers of the original."""
    if decoder.frames == _UNKNOWN_LENGTH:
        return False
    if decoder.format != "FLAC" or _FFMPEG not in head:
        return True
    if decoder.frames < _SHORT_SECONDS * decoder.samplerate:
        return False
    position = file.file.tell()
    try:
        with _SoundFile(file.part(0)) as probe:
            return bool(probe.seek(decoder.frames - 1) and probe.seek(1))
    except soundfile.LibsndfileError:
        return False
    finally:
        file.file.seek(position)


def open_lossless(file: Window, head: bytes) -> LosslessRecording | None:
    """The recording, or None if it is of another kind."""
    if not head.startswith(_MAGICS):
        return None
    if head.startswith(b"RF64") and not any(head[20:28]):
        raise AudioError("the RF64 header gives no length; convert it with: ffmpeg -i FILE converted.flac")
    if wav.is_wav(head):
        file.seek(wav.MAGIC_BYTES)
        header = wav.read_header(file)
        if header.data_bytes is None:
            return LosslessRecording(_SoundFile(file.part(file.tell()), **header.raw_format()), True)
    try:
        decoder = _SoundFile(_fastest_form(file))
    except soundfile.LibsndfileError:  # these containers can hold compressed audio too
        return None
    if decoder.subtype.startswith("MPEG"):
        decoder.close()
        return None
    return LosslessRecording(decoder, _has_index(decoder, file, head))


def _fastest_form(file: Window) -> Window | int:
    """Given a descriptor, libsndfile reads with no call back into Python. It closes the one that it gets."""
    file.seek(0)
    if not isinstance(file.file, io.FileIO) or file.size != os.fstat(file.file.fileno()).st_size:
        return file
    file.file.seek(0)
    return os.dup(file.file.fileno())
