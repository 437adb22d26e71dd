"""A range of a file's bytes, as a file of its own that a C decoder can read."""

import os
from typing import IO


class Window:
    """It has no name, from which a decoder would guess a format or find other files.

    An exception cannot cross a decoder, so `read` keeps it for `check` to raise.
    """

    def __init__(self, file: IO[bytes], start: int = 0, size: int | None = None) -> None:
        if size is None:
            file.seek(0, os.SEEK_END)
            size = file.tell() - start
        self.file = file
        self.start = start
        self.size = size
        self._position = 0
        self._failure: BaseException | None = None

    def part(self, start: int, stop: int | None = None) -> Window:
        return Window(self.file, self.start + start, (self.size if stop is None else stop) - start)

    def at(self, position: int, size: int) -> bytes:
        """Up to `size` bytes from `position` on."""
        if position >= self.size:
            return b""
        self.file.seek(self.start + position)
        return self.file.read(min(size, self.size - position))

    def read(self, size: int) -> bytes:
        try:
            data = self.at(self._position, size)
        except BaseException as error:
            self._failure = error
            return b""
        self._position += len(data)
        return data

    def seek(self, position: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(position + (0, self._position, self.size)[whence], 0)
        return self._position

    def tell(self) -> int:
        return self._position

    def check(self) -> None:
        if self._failure:
            raise self._failure
