"""The model file: a tree of JSON values and arrays, stored as one checksummed safetensors file.

Each array is a tensor named by its JSON pointer, such as "/gallery/voiceprints". The tensor "tree"
is the rest as JSON, with null for each array, or {"$ref": pointer} for one that is stored already.
The tensor "crc32" ends the file and covers all before it.

The safetensors package is not used, because it copies every array and orders metadata at random.
"""

import io
import json
import os
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastspk.audio.wav import read_up_to
from fastspk.common.text import printable
from fastspk.errors import ModelFileError
from fastspk.storage.atomic import write_atomically

type File = str | os.PathLike[str] | IO[bytes]

FORMAT_VERSION = 2
MAX_BYTES = 8 << 30

_MAX_HEADER_BYTES = 100_000_000  # the limit of safetensors
_LENGTH_BYTES, _CHECKSUM_BYTES = 8, 4
_ALIGNMENT = 64
# Small enough to stay in the cache between the checksum and the copy.
_READ_BYTES = 1 << 18
_REFERENCE = "$ref"
_SIGNATURE = b'{"__metadata__":{"format":"fastspk"'
_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(bool),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
# Pickle protocols 2 to 5, then 0 and 1 as they open a dict, list or object.
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(dp", b"(lp", b"}q", b"]q", b"ccopy")


def write(file: File, tree: Any, *, overwrite: bool = True) -> None:
    """Save nested dicts and lists of JSON scalars and arrays. A path is written atomically.

    Tuples come back as lists, and NumPy scalars as Python's. Equal trees give equal bytes.
    Without `overwrite`, an existing file raises FileExistsError.
    """
    arrays: dict[str, NDArray[Any]] = {}
    text = _json(_take_arrays(tree, "", arrays, {}))
    # The format allows no gaps, so the widest types go first to keep each array aligned.
    tensors = dict(sorted(arrays.items(), key=lambda item: -item[1].itemsize))
    tensors["tree"] = np.frombuffer(text, np.uint8)
    tensors["crc32"] = checksum = np.zeros(_CHECKSUM_BYTES, np.uint8)

    header = _header(tensors)
    size = len(header) + sum(tensor.nbytes for tensor in tensors.values())
    if size > MAX_BYTES or len(header) > _MAX_HEADER_BYTES:
        raise ModelFileError(f"{name_of(file)}: the model is too large; the limit is {MAX_BYTES >> 30} GiB")
    parts = [memoryview(header), *(tensor.ravel().view(np.uint8).data for tensor in tensors.values())]
    crc = 0
    for part in parts[:-1]:
        crc = zlib.crc32(part, crc)
    checksum.view("<u4")[0] = crc
    if isinstance(file, str | os.PathLike):
        write_atomically(file, parts, overwrite=overwrite)
    else:
        _binary(file).writelines(parts)


def read(file: File) -> tuple[int, Any]:
    """The format version, and the tree that `write` saved. Its arrays are views of one buffer.

    A file object is read from its position to its end.
    """
    try:
        if isinstance(file, str | os.PathLike):
            with Path(file).open("rb") as opened:
                return _read(opened)
        return _read(_binary(file))
    except ModelFileError as error:
        raise ModelFileError(f"{name_of(file)}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise ModelFileError(
            f"{name_of(file)}: the model file is damaged: its header is not valid"
        ) from error


def name_of(file: File) -> str:
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return printable(os.fspath(name)) if isinstance(name, str | os.PathLike) else "the file"


def _binary(file: IO[bytes]) -> IO[bytes]:
    if isinstance(file, io.TextIOBase) or not (hasattr(file, "read") or hasattr(file, "write")):
        raise ModelFileError(f"a model file is a path or a binary file object, not a {type(file).__name__}")
    return file


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _take_arrays(node: Any, pointer: str, arrays: dict[str, NDArray[Any]], seen: dict[int, str]) -> Any:
    """`node` with None for each array, which goes into `arrays`. `seen` has their pointers by identity."""
    if node is None or isinstance(node, str | int | float):
        return node
    if isinstance(node, np.bool_ | np.integer | np.floating):
        return node.item()
    if isinstance(node, list | tuple):
        return [_take_arrays(item, f"{pointer}/{i}", arrays, seen) for i, item in enumerate(node)]
    if isinstance(node, dict) and all(isinstance(key, str) for key in node):
        return {
            key: _take_arrays(item, f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}", arrays, seen)
            for key, item in node.items()
        }
    if isinstance(node, np.ndarray) and (dtype := node.dtype.newbyteorder("<")) in _DTYPE_NAMES:
        if seen.setdefault(id(node), pointer) != pointer:
            return {_REFERENCE: seen[id(node)]}
        arrays[pointer] = node.astype(dtype, copy=False)
        return None
    raise TypeError(f"a model file cannot hold the {type(node).__name__} at {pointer or '/'}: {node!r:.60}")


def _put_array(tree: Any, pointer: str, array: NDArray[Any]) -> Any:
    """`tree` with `array` at `pointer`."""
    if not pointer:
        return array
    step, slash, rest = pointer[1:].partition("/")
    key = int(step) if isinstance(tree, list) else step.replace("~1", "/").replace("~0", "~")
    tree[key] = _put_array(tree[key], slash + rest, array)
    return tree


def _header(tensors: dict[str, NDArray[Any]]) -> bytes:
    entries: dict[str, Any] = {"__metadata__": {"format": "fastspk", "version": str(FORMAT_VERSION)}}
    end = 0
    for name, tensor in tensors.items():
        start = end
        end = end + tensor.nbytes
        entries[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": [start, end],
        }
    text = _json(entries)
    text += b" " * (-(_LENGTH_BYTES + len(text)) % _ALIGNMENT)
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text


def _read_header(file: IO[bytes]) -> bytes:
    """The bytes ahead of the tensors. Any other kind of file is refused on its first few."""
    start = read_up_to(file, _LENGTH_BYTES + len(_SIGNATURE))
    if start[_LENGTH_BYTES:] != _SIGNATURE:
        if start.startswith(_PICKLE_STARTS) and start[4:_LENGTH_BYTES].strip(b"\0"):
            raise ModelFileError("a pickle, not a fastspk model; pickles can run code and are never loaded")
        if _SIGNATURE.startswith(start[_LENGTH_BYTES:]):
            raise ModelFileError(f"not a fastspk model, or a truncated one: it has only {len(start)} bytes")
        raise ModelFileError("not a fastspk model file")
    end = _LENGTH_BYTES + int.from_bytes(start[:_LENGTH_BYTES], "little")
    if end > _MAX_HEADER_BYTES or len(header := start + read_up_to(file, end - len(start))) != end:
        raise ModelFileError("the model file is truncated or damaged in its header")
    return header


def _read_data(file: IO[bytes], header: bytes, size: int) -> NDArray[np.uint8]:
    """The `size` bytes after the header, checked."""
    if len(header) + size > MAX_BYTES:
        raise ModelFileError(f"the model is too large; the limit is {MAX_BYTES >> 30} GiB")
    data = np.empty(size, np.uint8)
    filled = 0
    checksum = zlib.crc32(header)
    while filled < size and (part := file.read(min(size - filled, _READ_BYTES))):
        checksum = zlib.crc32(memoryview(part)[: max(size - _CHECKSUM_BYTES - filled, 0)], checksum)
        data[filled : filled + len(part)] = np.frombuffer(part, np.uint8)
        filled += len(part)
    if filled < size:
        raise ModelFileError(
            f"the model file is truncated: it has {len(header) + filled:,} bytes, not {len(header) + size:,}"
        )
    if file.read(1):
        raise ModelFileError("the model file is damaged: it goes on past its end")
    if checksum.to_bytes(_CHECKSUM_BYTES, "little") != data[-_CHECKSUM_BYTES:].tobytes():
        raise ModelFileError("the model file is damaged: its checksum does not match")
    return data


def _read(file: IO[bytes]) -> tuple[int, Any]:
    header = _read_header(file)
    entries = json.loads(header[_LENGTH_BYTES:])
    version = int(entries.pop("__metadata__")["version"])
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"the model has format version {version}, newer than this release reads ({FORMAT_VERSION}); "
            "upgrade fastspk"
        )
    data = _read_data(file, header, entries.pop("crc32")["data_offsets"][1])
    tensors = {
        name: data[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in entries.items()
    }
    text = tensors.pop("tree").tobytes()
    tree = json.loads(
        text, object_hook=lambda node: tensors[node[_REFERENCE]] if _REFERENCE in node else node
    )
    for pointer, array in tensors.items():
        tree = _put_array(tree, pointer, array)
    return version, tree
