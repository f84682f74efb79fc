"""What writer and reader agree on. docs/checkpoints.md describes the format."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A file has the lowest version that can describe it.
VERSIONS = ("1", "2", "3")
DEEPEST_NESTING = 100

PREFIX = "grilly_nn."
VERSION_KEY = PREFIX + "version"
DESCRIPTION_KEY = PREFIX + "description"
CHECKSUM_KEY = PREFIX + "checksum"

# safetensors' names for dtypes.
DTYPES = {
    "BOOL": "bool", "U8": "uint8", "U16": "uint16", "U32": "uint32", "U64": "uint64",
    "I8": "int8", "I16": "int16", "I32": "int32", "I64": "int64",
    "F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64", "C64": "complex64",
}  # fmt: skip

# What a `defaultdict` may make.
FACTORIES = {kind.__name__: kind for kind in (dict, float, int, list, set)}

Data = NDArray[Any]


def bytes_of(data: Data) -> Data:
    """A view of contiguous data."""
    return data.reshape(-1).view(np.uint8)


def checksum(version: str, description: str, entries: Mapping[str, Data]) -> str:
    text = description if version in ("1", "2") else version + description
    total = zlib.crc32(text.encode(errors="replace"))
    for name, data in sorted(entries.items()):
        label = " ".join([name, data.dtype.name, *map(str, data.shape)])
        total = zlib.crc32(bytes_of(data).data, zlib.crc32(label.encode(errors="replace"), total))
    return f"{total:08x}"
