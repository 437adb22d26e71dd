"""Changing a file so that a crash, a full disk or a second writer never leaves half of it."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastspk.common.forks import loading


def write_atomically(path: str | os.PathLike[str], parts: Iterable[memoryview], *, overwrite: bool) -> None:
    """Write a new file for its owner alone, or replace one and keep its owner, group and mode.

    If `path` is a symbolic link, its target is replaced.
    """
    with loading:
        import tempfile

    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not (overwrite and target.is_file()):
            raise FileExistsError(errno.EEXIST, "Not a regular file" if overwrite else "File exists")
        descriptor, name = tempfile.mkstemp(prefix=".fastspk-", suffix=".tmp", dir=target.parent)
        temporary = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                _copy_access(target, descriptor)
                file.writelines(parts)
                file.flush()
                os.fsync(descriptor)
            _publish(temporary, target, overwrite)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    _sync_folder(target.parent)


def _copy_access(original: Path, descriptor: int) -> None:
    """Give an open file the original's owner, group and mode, as far as this user may."""
    if not (hasattr(os, "fchown") and original.exists()):
        return
    wanted = original.stat()
    for owner, group in ((-1, wanted.st_gid), (wanted.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    # Another group must not gain what the original's had.
    mask = 0o777 if os.fstat(descriptor).st_gid == wanted.st_gid else 0o707
    with suppress(OSError):  # FAT has no modes
        os.fchmod(descriptor, wanted.st_mode & mask)


def _publish(temporary: Path, target: Path, overwrite: bool) -> None:
    if not overwrite:
        # A link, unlike a rename, fails if another process got there first. FAT has no links.
        with suppress(OSError):
            os.link(temporary, target)
            return
        if target.exists():
            raise FileExistsError(errno.EEXIST, "File exists")
    temporary.replace(target)


def _sync_folder(folder: Path) -> None:
    # This makes the new name survive a power cut. Windows and some network drives cannot do it.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait for, then hold, the right to read `path` and write it back. Plain readers need no lock."""
    with loading:
        from filelock import FileLock

    target = Path(os.path.realpath(path))
    target.parent.stat()  # filelock would create a mistyped folder
    lock = target.with_name(f".{target.name}.lock")
    # The lock file outlives the call. Whoever changes the model next must be able to open it.
    with FileLock(lock, mode=0o666):
        yield
