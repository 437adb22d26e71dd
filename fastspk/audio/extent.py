"""Where a recording ends in its file.

Decoders say nothing when a file stops short of that point, and stop there when another file follows it.
"""

import re
from collections.abc import Iterator

from fastspk.audio import wav
from fastspk.audio.window import Window

HEAD_BYTES = 1024
_SEARCH_BYTES = 1 << 20
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255
_OGG_START = b"OggS\0\2" + bytes(8)
# The marker, and the header of a STREAMINFO block that is not the last one.
_FLAC_START = b"fLaC\0\0\0\x22"
_SPHERE_SIZES = (rb"NIST_1A\s+", rb"sample_count -i ", rb"channel_count -i ", rb"sample_n_bytes -(?:i|s1) ")
_ASF = b"0&\xb2u"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA, _MATROSKA_SEGMENT = b"\x1aE\xdf\xa3", b"\x18S\x80g"
# A fragmented MP4 has two boxes every few seconds, so a day's recording has fewer.
_MOST_BOXES = 200_000


def claimed_size(file: Window, head: bytes) -> int:
    """The bytes that the first recording in a file should have, or 0 if its format does not say."""
    match head[:4]:
        case b"RIFF" if wav.is_wav(head):
            file.seek(wav.MAGIC_BYTES)
            data_bytes = wav.read_header(file).data_bytes
            return 0 if data_bytes is None else file.tell() + data_bytes
        case b"FORM":  # AIFF
            return int.from_bytes(head[4:8], "big")
        case b".snd" if head[8:12] != b"\xff\xff\xff\xff":  # AU, unless its length is marked unknown
            return int.from_bytes(head[4:8], "big") + int.from_bytes(head[8:12], "big")
        case b"RF64":
            return int.from_bytes(head[20:28], "little")
        case b"riff":  # Wave64
            return int.from_bytes(head[16:24], "little")
        case b"caff":
            return _caf_size(file)
        case b"NIST":
            return _sphere_size(head)
        case b"OggS":
            return _ogg_size(file)
    if head.startswith(_ASF):
        _, _, properties = head.partition(_ASF_PROPERTIES)
        is_live = int.from_bytes(properties[72:76], "little") & 1
        return 0 if is_live else int.from_bytes(properties[24:32], "little")
    if head.startswith(_MATROSKA):
        return _matroska_size(head)
    return _mp4_size(file) if head[4:8] == b"ftyp" else 0


def next_recording(file: Window, head: bytes, claimed: int) -> int | None:
    """Where a file of the same kind starts that was joined to this one, as `cat` joins them."""
    if head.startswith(b"fLaC"):
        return next(_occurrences(file, _FLAC_START, 1), None)
    if not claimed:
        return None
    marker = slice(4, 8) if head[4:8] == b"ftyp" else slice(4)
    # Tags may follow the samples of a WAV or an AIFF.
    gap = file.at(claimed, HEAD_BYTES).find(head[marker])
    return claimed + gap - (marker.start or 0) if gap >= (marker.start or 0) else None


def _occurrences(file: Window, pattern: bytes, start: int) -> Iterator[int]:
    for offset in range(start, file.size, _SEARCH_BYTES):
        data = file.at(offset, _SEARCH_BYTES + len(pattern) - 1)
        found = -1
        while (found := data.find(pattern, found + 1)) >= 0:
            yield offset + found


def _sphere_size(head: bytes) -> int:
    found = [re.search(field + rb"(\d+)", head) for field in _SPHERE_SIZES]
    if not all(found) or b"embedded-" in head:  # compressed
        return 0
    header, frames, channels, width = (int(match[1]) for match in found if match)
    return header + frames * channels * width


def _caf_size(file: Window) -> int:
    end = 8
    while (
        len(chunk := file.at(end, 12)) == 12 and (size := int.from_bytes(chunk[4:], "big", signed=True)) > 0
    ):
        end += 12 + size
        if chunk.startswith(b"data"):
            return end
    return 0


def _page_end(file: Window, page: int) -> int:
    segments = int.from_bytes(file.at(page + 26, 1), "little")
    return page + 27 + segments + sum(file.at(page + 27, segments))


def _ogg_size(file: Window) -> int:
    # The streams of one recording start on successive pages.
    expected = 0
    for page in _occurrences(file, _OGG_START, 0):
        if page != expected:
            return page
        expected = _page_end(file, page)
    # Live recorders often leave out the end-of-stream flag, so only a broken page counts.
    start = max(0, file.size - _LONGEST_OGG_PAGE)
    last = file.at(start, _LONGEST_OGG_PAGE).rfind(b"OggS\0")
    return 0 if last < 0 else _page_end(file, start + last)


def _matroska_size(head: bytes) -> int:
    before, marker, rest = head.partition(_MATROSKA_SEGMENT)
    # A number's leading zeros give its width. All ones after them mean "unknown", as in a live stream.
    width = 9 - int.from_bytes(rest[:1], "big").bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(rest[:width], "big") & unknown
    return len(before + marker) + width + size if rest and size != unknown else 0


def _mp4_size(file: Window) -> int:
    end = 0
    for _ in range(_MOST_BOXES):
        box = file.at(end, 16)
        size = int.from_bytes(box[:4], "big")
        size = int.from_bytes(box[8:], "big") if size == 1 else size
        # Some phones append data that is not a box.
        if size < 8 or (box[4:8] not in (b"mdat", b"moov") and end + size > file.size):
            return 0
        if (end and box[4:8] == b"ftyp") or (end := end + size) >= file.size:
            return end
    return 0
