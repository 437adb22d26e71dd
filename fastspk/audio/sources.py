"""The forms that a clip can take, and how to get at the bytes of an encoded one."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from fastspk.common.forks import loading
from fastspk.common.text import printable
from fastspk.errors import AudioError

# Decoders seek, so a pipe is first copied to a temporary file. An endless one must not fill the disk.
MAX_PIPED_BYTES = 4 << 30


@dataclass(frozen=True)
class Segment:
    """The part of `source` from `start` to `end`, in seconds. An end of None is the source's own.

    A `channel`, counted from 0, takes the place of the one that the call asks for.
    """

    source: Audio
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        if not (0 <= self.start < math.inf and (self.end is None or self.start < self.end < math.inf)):
            raise AudioError(f"{clip_name(self)}: a segment needs 0 <= start < end")


@dataclass(frozen=True)
class Command:
    """A shell command that writes an audio file to its standard output. It runs at each reading."""

    text: str
    folder: str | None = None  # the working directory


type Audio = str | os.PathLike[str] | IO[bytes] | tuple[ArrayLike, float] | Segment | Command


def is_audio(value: Any) -> bool:
    """Whether `value` is meant as one clip, not a collection of clips.

    Near misses, such as a bare array, count as one clip, so that reading them says what is wrong.
    """
    if isinstance(value, tuple | list):
        has_samples = len(value) == 2 and isinstance(value[0], np.ndarray)
        return any(isinstance(item, Real) for item in value[:2]) or (has_samples and value[1] is None)
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "fiuc"
    return isinstance(value, str | bytes | os.PathLike | Segment | Command) or _is_file(value)


def _is_file(value: Any) -> bool:
    return callable(getattr(value, "read", None))


def clip_name(audio: Any, index: int | None = None) -> str:
    """What to call a clip in a message. One with no name of its own goes by its `index` in the batch."""
    if isinstance(audio, Segment):
        end = "end" if audio.end is None else f"{audio.end:.10g} s"
        channel = "" if audio.channel is None else f", channel {audio.channel}"
        return f"{clip_name(audio.source, index)} [{audio.start:.10g} s to {end}{channel}]"
    if isinstance(audio, Command):
        return printable(f"{audio.text} |")
    name = getattr(audio, "name", None) if _is_file(audio) else audio
    if isinstance(name, str | os.PathLike):
        return printable(os.fsdecode(name)) or '""'
    return "clip" if index is None else f"clip {index}"


def anchored(audio: Any) -> Any:
    """The same clip for a process with another working directory, such as a cluster's worker."""
    if isinstance(audio, Segment):
        return replace(audio, source=anchored(audio.source))
    if isinstance(audio, Command):
        return replace(audio, folder=audio.folder or str(Path.cwd()))
    is_relative = isinstance(audio, str | os.PathLike) and audio != "" and not os.path.isabs(audio)  # noqa: PTH117
    return Path.cwd() / audio if is_relative else audio


@contextmanager
def open_seekable(source: Any) -> Iterator[IO[bytes]]:
    """The bytes of a path, command or file object. A caller's file stays open, at the position it had."""
    with ExitStack() as stack:
        if isinstance(source, Command):
            file = stack.enter_context(_output_of(source))
        elif isinstance(source, str | os.PathLike):
            if "\0" in str(source):
                raise AudioError("a path cannot hold a NUL character")
            file = stack.enter_context(Path(source).open("rb", buffering=0))
        elif not _is_file(source):
            hint = "; wrap a file's bytes in io.BytesIO" if isinstance(source, bytes) else ""
            raise AudioError(
                "audio is a path, a binary file object or a (samples, sample_rate) pair such as "
                f"(samples, 16000), not a bare {type(source).__name__}{hint}"
            )
        elif isinstance(source, io.TextIOBase) or getattr(source, "closed", False):
            raise AudioError('the file must be open, in binary mode ("rb")')
        else:
            file = source
        if _can_seek(file):
            stack.callback(file.seek, file.tell())
            yield file
        else:
            yield stack.enter_context(_copy_of(file))


def is_pipe(source: Any) -> bool:
    """Whether it can be read only once."""
    if isinstance(source, str | os.PathLike):
        return Path(source).is_fifo()
    return isinstance(source, Command) or (
        _is_file(source) and not getattr(source, "closed", False) and not _can_seek(source)
    )


def _can_seek(file: IO[bytes]) -> bool:
    if not hasattr(file, "seekable"):  # SpooledTemporaryFile, before Python 3.11
        return hasattr(file, "seek") and hasattr(file, "tell")
    try:
        return file.seekable()
    except AttributeError:  # a member of a streamed tar file
        return False


@contextmanager
def _copy_of(pipe: IO[bytes]) -> Iterator[IO[bytes]]:
    with loading:
        import tempfile

    with tempfile.TemporaryFile() as copy:
        while data := pipe.read(1 << 20):
            if copy.tell() + len(data) > MAX_PIPED_BYTES:
                raise AudioError(f"piped audio is limited to {MAX_PIPED_BYTES >> 30} GiB")
            copy.write(data)
        yield copy


@contextmanager
def _output_of(command: Command) -> Iterator[IO[bytes]]:
    with loading:
        import tempfile
        from subprocess import DEVNULL, PIPE, Popen

    with (
        tempfile.TemporaryFile() as log,
        Popen(
            command.text, shell=True, cwd=command.folder, stdin=DEVNULL, stdout=PIPE, stderr=log
        ) as process,
    ):
        assert process.stdout is not None
        with _copy_of(process.stdout) as output:
            if status := process.wait():
                log.seek(0)
                last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise AudioError(f"the command failed with status {status}: {printable(last_line)}")
            yield output
