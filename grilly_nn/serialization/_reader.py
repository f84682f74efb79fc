"""Reads parts of a file, and believes no size that the file itself could not hold."""

import io
import json
import math
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from grilly_nn.serialization._format import Data, bytes_of

# The limit of the safetensors library.
_LARGEST_JSON_BYTES = 100_000_000
_CHUNK_BYTES = 1 << 24
MOST_AXES = 64


class Unreadable(Exception):
    """Says what the file is, after "the file"."""


class Damaged(Unreadable):
    def __init__(self, fault: str) -> None:
        super().__init__(f"is damaged: {fault}")


def is_size(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def parse_json(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text if isinstance(text, str) else text.decode())
    except RecursionError:
        raise Damaged(f"its {what} is nested too deeply") from None
    except ValueError:
        raise Damaged(f"its {what} is not JSON") from None


def filled(data: Data, file: IO[bytes], what: str) -> Data:
    """`data`, with the bytes that come next in the file."""
    target, done = bytes_of(data), 0
    while done < len(target):
        chunk = file.read(min(len(target) - done, _CHUNK_BYTES))
        if not chunk:
            raise Unreadable(f"is truncated: it ends within its {what}")
        target[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
        done += len(chunk)
    if data.dtype.kind == "b" and target.max(initial=0) > 1:
        raise Damaged(f"its {what} has booleans that are neither 0 nor 1")
    return data


class Reader:
    """Offsets count from where the file stood at first."""

    def __init__(self, file: IO[bytes]) -> None:
        seekable = hasattr(file, "seekable") and file.seekable()
        self._file = file if seekable else io.BytesIO(file.read())
        self._start = self._file.tell()
        self._file.seek(0, io.SEEK_END)
        self.size_bytes = self._file.tell() - self._start

    def at(self, offset: int) -> IO[bytes]:
        self._file.seek(self._start + offset)
        return self._file

    def require(self, offset: int, length: int, what: str) -> None:
        if offset + length > self.size_bytes:
            raise Unreadable(
                f"is truncated or damaged: its {what} would end at byte {offset + length} of"
                f" {self.size_bytes}"
            )

    def read(self, offset: int, length: int, what: str) -> bytes:
        return self.data(what, "B", {"B": "uint8"}, [length], offset, length).tobytes()

    def json(self, offset: int, length: int, what: str) -> Any:
        self.require(offset, length, what)
        if length > _LARGEST_JSON_BYTES:
            raise Damaged(f"its {what} claims {length} bytes")
        return parse_json(self.read(offset, length, what), what)

    def data(
        self, what: str, code: Any, dtypes: Mapping[str, str], shape: Any, offset: int, length: int
    ) -> Data:
        """A new array. `code` and `shape` are as the file gives them."""
        self.require(offset, length, what)
        if not isinstance(code, str) or code not in dtypes:
            raise Unreadable(f"has a {what} of the unknown or unsupported dtype {code!r:.40}")
        if not isinstance(shape, list) or len(shape) > MOST_AXES or not all(map(is_size, shape)):
            raise Damaged(f"its {what} has no valid shape")
        dtype = np.dtype(dtypes[code])
        extent_bytes = math.prod(extent or 1 for extent in shape) * dtype.itemsize
        if length != (0 if 0 in shape else extent_bytes) or not is_size(extent_bytes):
            raise Damaged(f"its {what} has {length} bytes for {dtype} of shape {shape}")
        return filled(np.empty(shape, dtype), self.at(offset), what)
