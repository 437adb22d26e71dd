"""Compressed audio, also in a video, through PyAV."""

import math
from collections.abc import Generator, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

import av
import av.subtitles.stream  # or PyAV would import it at the first open, where a fork could interrupt it
import numpy as np
from numpy.typing import NDArray

from fastspk.audio.conversion import BLOCK_FRAMES, Block, as_floats
from fastspk.audio.window import Window
from fastspk.common.batching import batched
from fastspk.common.types import Floats
from fastspk.errors import AudioError

# Only containers that hold their own audio. Playlists and the like name other files and URLs.
_CONTAINERS = "aac,ac3,aiff,amr,asf,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,wav,wv"
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
# Before version 19, which Python 3.10 cannot have, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
# Others may guess their length from a bit rate.
_EXACT_LENGTHS = ("mov", "matroska", "ogg")
# Timestamps are rounded, so a smaller gap is none. A larger one than the most is a fault of the clock.
_LEAST_GAP_SECONDS, _MOST_GAP_SECONDS = 0.1, 600
# Decoding this far is as quick as seeking, and exact to the sample.
_NEAR_SECONDS = 10
# A packet depends on those before it, so decoding starts this long before a segment.
_RUN_UP_SECONDS = 1
# Encoders differ on whether the byte count in an MP3's header takes in the tags.
_MP3_TOLERANCE = 0.98


class _Packet(NamedTuple):
    """What one packet decodes to."""

    time: float | None
    frames: Floats
    rate: int


class CompressedRecording:
    """The first audio track. What is lost to damage becomes silence, so that later times stay right."""

    def __init__(self, file: Window, head: bytes) -> None:
        try:
            self._container = av.open(file, "r", container_options=_OPTIONS, **_ANY_TAGS)
        except av.FFmpegError as error:
            raise AudioError("not audio in a format that can be read, or damaged or cut short") from error
        self._size = file.size
        self._head = head
        tracks, kind = self._container.streams.audio, self._container.format.name
        self._track = tracks[0] if tracks else None
        self._is_mp3 = kind == "mp3"
        self._seeks = kind not in ("nistsphere", "shn")
        self._claimed_seconds = (self._container.duration or 0) / av.time_base
        self.seconds = self._claimed_seconds or None if kind.startswith(_EXACT_LENGTHS) else None

    def close(self) -> None:
        self._container.close()

    def blocks(self, start: float, stop: float) -> Generator[Block, None, float]:
        self._position = 0.0
        try:
            parts = self._parts(start, stop)
            for (rate, _), alike in groupby(parts, lambda part: (part.rate, part.frames.shape[1])):
                for batch in batched((part.frames for part in alike), BLOCK_FRAMES, len):
                    yield Block(as_floats(np.concatenate(batch)), rate)
        except av.FFmpegError as error:
            raise AudioError(f"the file is damaged or cut short ({error.strerror})") from error
        return min(self._position, stop)

    def _parts(self, start: float, stop: float) -> Iterator[Block]:
        for frames, rate in self._continuous(start):
            first, last = (round(min(time - self._position, 1e9) * rate) for time in (start, stop))
            self._position += len(frames) / rate
            if len(part := frames[max(first, 0) : max(last, 0)]):
                yield Block(part, rate)
            if last <= len(frames):
                self._position = stop
                return

    def _continuous(self, start: float) -> Iterator[Block]:
        """Sound with no gaps, from `_position` on, which is at or before `start`."""
        track = self._checked_track()
        packets = self._packets()
        if (first := next(packets, None)) is None:
            return
        # Sound may start after the picture, and times are those that a player shows.
        origin = (self._container.start_time or 0) / av.time_base
        if first.time is not None and first.time < origin + _LEAST_GAP_SECONDS:
            origin = first.time
        if self._seeks and _NEAR_SECONDS < start < self._claimed_seconds and track.time_base:
            self._container.seek(int((origin + start - _RUN_UP_SECONDS) / track.time_base), stream=track)
            packets = self._packets()
            if (first := next(packets, None)) is None or first.time is None:
                return
            self._position = min(first.time - origin, start)
        for time, frames, rate in chain([first], packets):
            gap = 0 if time is None else time - origin - self._position
            if not -_LEAST_GAP_SECONDS < gap < _MOST_GAP_SECONDS:
                origin += gap
            elif gap > _LEAST_GAP_SECONDS:
                for _ in range(count := math.ceil(gap)):
                    yield Block(_silence(frames, gap / count * rate), rate)
            yield Block(frames, rate)

    def _checked_track(self) -> av.AudioStream:
        if self._track is None:
            raise AudioError("the file has no sound track")
        if self._track.codec_context is None:
            hint = "; convert it with sph2pipe" if self._head.startswith(b"NIST") else ""
            raise AudioError(f"the sound is in a codec that cannot be read{hint}")
        claimed = int(self._claimed_seconds * (self._track.codec_context.bit_rate or 0) / 8)
        if self._is_mp3 and self._size < _MP3_TOLERANCE * claimed:
            raise AudioError(f"the file is cut short: it has {self._size:,} of about {claimed:,} bytes")
        for stream in self._container.streams:
            if stream is not self._track:
                stream.discard = av.stream.Discard.all
        return self._track

    def _packets(self) -> Iterator[_Packet]:
        last, failures = None, 0
        for packet in self._container.demux(self._track):
            try:
                for frame in packet.decode():
                    assert isinstance(frame, av.AudioFrame)
                    samples: NDArray[Any] = frame.to_ndarray()
                    frames = samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)
                    yield (last := _Packet(frame.time, frames, frame.sample_rate))
            except av.FFmpegError:
                # Damage, a tag between two MP3s, or a pause that AMR does not transmit.
                failures += 1
                if last and packet.duration and packet.time_base:
                    lost = min(float(packet.duration * packet.time_base), 1) * last.rate
                    yield _Packet(None, _silence(last.frames, lost), last.rate)
        if failures and last is None:
            raise AudioError("the file is damaged: none of it can be decoded")


def _silence(like: Floats, frames: float) -> Floats:
    return np.full((round(frames), like.shape[1]), 128 * (like.dtype == np.uint8), like.dtype)
