"""Encoded audio, decoded a block at a time by libsndfile."""

import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO, Any

import soundfile

from fastspk._types import Floats
from fastspk.errors import AudioError
from fastspk.io import wav
from fastspk.io.conversion import peak_of, rescaled
from fastspk.io.sources import open_seekable
from fastspk.io.truncation import claimed_size

_HOW_TO_CONVERT = "convert it with: ffmpeg -i FILE converted.flac"
_UNKNOWN_LENGTH = 2**63 - 1
# The decoder rightly leaves an encoder's few frames of padding unread, but no more.
_MP3_PADDING_BYTES = 4096
# An MP3 frame borrows bits from those before it, so the first few after a seek decode to silence.
_MP3_RUN_UP_FRAMES = 32 * 1152


class _Decoder(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read. That makes the MP3 decoder print errors,
        # and fails at the end of a FLAC whose length is unknown. Explicit seeks still work.
        return False

    def read(self, *arguments: Any, **options: Any) -> Floats:
        try:
            return super().read(*arguments, **options)
        finally:
            if isinstance(self.name, _Tail) and self.name.failure:
                raise self.name.failure

    def can_seek(self) -> bool:
        return super().seekable()


class _Tail:
    """A file from `offset` on, for libsndfile, which no exception can cross: it would only be printed.

    It has no name, from which soundfile would guess a format.
    """

    def __init__(self, file: IO[bytes], offset: int) -> None:
        self._file, self._offset = file, offset
        self.failure: BaseException | None = None
        file.seek(offset)

    def read(self, size: int) -> bytes:
        try:
            return self._file.read(size)
        except BaseException as error:
            self.failure = error
            return b""

    def seek(self, position: int, whence: int = os.SEEK_SET) -> None:
        # A damaged header can ask for any position. libsndfile learns the outcome from tell().
        with suppress(OSError, ValueError, OverflowError):
            self._file.seek(position + (self._offset if whence == os.SEEK_SET else 0), whence)

    def tell(self) -> int:
        return self._file.tell() - self._offset


class EncodedClip:
    """An open audio file. `frames` is None where only decoding would tell."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decoder = _open(file)
        self.rate: float = self._decoder.samplerate
        self._is_mp3 = self._decoder.subtype.startswith("MPEG")  # also inside a WAV
        # An MP3 with no table of its frames has a length guessed from the first one's bit rate.
        exact = self._decoder.frames != _UNKNOWN_LENGTH and not self._is_mp3
        self.frames: int | None = self._decoder.frames if exact else None

    def close(self) -> None:
        self._decoder.close()

    def blocks(self, start: int, stop: int, size: int) -> Iterator[Floats]:
        """(frames, channels) blocks of up to `size` frames, from `start` up to `stop` or the end."""
        peak = 1.0
        if self._decoder.subtype in ("FLOAT", "DOUBLE"):
            peak = max(map(peak_of, self._decode(start, stop, size)), default=0)
            self._decoder.seek(0)
        for block in self._decode(start, stop, size):
            yield rescaled(block, peak)

    def _decode(self, start: int, stop: int, size: int) -> Iterator[Floats]:
        decoder = self._decoder
        dtype = "float64" if decoder.subtype == "DOUBLE" else "float32"
        run_up = start - (_MP3_RUN_UP_FRAMES if self._is_mp3 else 0)
        position = decoder.seek(min(run_up, decoder.frames)) if run_up > 0 and decoder.can_seek() else 0
        while position < stop:
            block = decoder.read(min(size, stop - position), dtype, always_2d=True)
            if not len(block):
                self._check_end(position)
                return
            yield block[max(0, start - position) :]
            position += len(block)

    def _check_end(self, position: int) -> None:
        if self.frames is not None and position < self.frames:
            raise AudioError(f"the file is cut short: it has {position:,} of its {self.frames:,} frames")
        # libsndfile stops at the length it guessed, also when the guess was short.
        if self._is_mp3 and self._frames_follow():
            raise AudioError(f"the MP3 goes on past the length that its header implies; {_HOW_TO_CONVERT}")

    def _frames_follow(self) -> bool:
        rest = self._file.read(_MP3_PADDING_BYTES)
        return len(rest) == _MP3_PADDING_BYTES and rest[0] == 0xFF and rest[1] >= 0xE0


@contextmanager
def open_encoded(source: Any) -> Iterator[EncodedClip]:
    """Open a path, file object or command. Any failure to read it becomes an AudioError."""
    try:
        with open_seekable(source) as file, closing(EncodedClip(file)) as clip:
            yield clip
    except OSError as error:
        raise AudioError(error.strerror or f"cannot be read: {error}") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"the file is damaged or cut short ({error.error_string.rstrip('.')})") from error


def _open(file: IO[bytes]) -> _Decoder:
    file.seek(0, os.SEEK_END)
    if not (size := file.tell()):
        raise AudioError("the file is empty")
    file.seek(0)
    magic = file.read(wav.MAGIC_BYTES)
    if magic[4:8] == b"ftyp":
        raise AudioError(f"M4A and MP4 cannot be read; {_HOW_TO_CONVERT}")
    if wav.is_wav(magic):
        header = wav.read_header(file)
        if header.data_bytes is None:
            return _Decoder(_Tail(file, file.tell()), **header.raw_format())
        claimed = file.tell() + header.data_bytes
    else:
        claimed = claimed_size(file, size)
        if magic.startswith(b"RF64") and not claimed:
            raise AudioError(f"the RF64 header gives no length; {_HOW_TO_CONVERT}")
    if size < claimed:
        raise AudioError(f"the file is cut short: it has {size:,} of at least {claimed:,} bytes")
    try:
        file.seek(0)
        # Given a descriptor, libsndfile reads with no call back into Python. It closes the one it gets.
        return _Decoder(os.dup(file.fileno()) if isinstance(file, io.FileIO) else _Tail(file, 0))
    except soundfile.LibsndfileError as error:
        raise AudioError(
            f"not audio in a format that can be read, or damaged; if it plays, {_HOW_TO_CONVERT}"
        ) from error
