"""An audio file, decoded a block at a time."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Protocol

import soundfile

from fastspk.audio import extent
from fastspk.audio.conversion import Block, check_length
from fastspk.audio.lossless import open_lossless
from fastspk.audio.sources import open_seekable
from fastspk.audio.window import Window
from fastspk.common.forks import loading
from fastspk.errors import AudioError


class Recording(Protocol):
    seconds: float | None  # None where only decoding would tell

    def blocks(self, start: float, stop: float) -> Generator[Block, None, float]:
        """From `start` up to `stop` in seconds. It returns `stop`, or its length if that is less."""

    def close(self) -> None: ...


def decoded_blocks(source: Any, start: float, stop: float, limit: float) -> Iterator[Block]:
    """Of a path, file object or command, between two times in seconds that are at most `limit` apart."""
    try:
        with open_seekable(source) as file:
            yield from _joined_blocks(Window(file), start, stop, limit)
    except OSError as error:
        raise AudioError(error.strerror or f"cannot be read: {error}") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"the file is damaged or cut short ({error.error_string.rstrip('.')})") from error


def _joined_blocks(file: Window, start: float, stop: float, limit: float) -> Iterator[Block]:
    """Files that were joined end to end are read one after another."""
    if not file.size:
        raise AudioError("the file is empty")
    while True:
        head = file.at(0, extent.HEAD_BYTES)
        if file.size < (claimed := extent.claimed_size(file, head)):
            raise AudioError(f"the file is cut short: it has {file.size:,} of at least {claimed:,} bytes")
        following = extent.next_recording(file, head, claimed)
        seconds = yield from _blocks(file.part(0, following), head, start, stop, limit)
        if following is None or seconds >= stop:
            return
        file = file.part(following)
        start = max(start - seconds, 0)
        stop = stop - seconds


def _blocks(
    file: Window, head: bytes, start: float, stop: float, limit: float
) -> Generator[Block, None, float]:
    try:
        with closing(open_lossless(file, head) or _open_compressed(file, head)) as recording:
            if recording.seconds is not None:
                check_length(min(stop, recording.seconds) - start, limit)
            return (yield from recording.blocks(start, stop))
    finally:
        file.check()


def _open_compressed(file: Window, head: bytes) -> Recording:
    with loading:
        from fastspk.audio.compressed import CompressedRecording

    file.seek(0)
    return CompressedRecording(file, head)
