"""Writes a checkpoint to a path or a file."""

import json
import os
from typing import IO, Any

import grilly_nn.serialization._format as _format
from grilly_nn.serialization._describe import Describer
from grilly_nn.serialization._replace import replace


def _serialized(value: Any) -> bytes:
    import safetensors.numpy

    describer = Describer()
    described = {"value": describer.describe(value), "objects": describer.objects}
    description = json.dumps(described, separators=(",", ":"), allow_nan=False)
    metadata = {
        _format.VERSION_KEY: describer.version,
        _format.DESCRIPTION_KEY: description,
        _format.CHECKSUM_KEY: _format.checksum(describer.version, description, describer.entries),
    }
    try:
        return safetensors.numpy.save(describer.entries, metadata)
    except safetensors.SafetensorError as error:
        raise ValueError(f"save: {error}; keep long lists of numbers in arrays") from None


def save(
    obj: Any,
    f: str | os.PathLike[str] | IO[bytes],
    *,
    pickle_protocol: int | None = None,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Writes nested containers, scalars, dtypes, tensors, arrays and modules. Waits for the device.

    A path is replaced atomically. If `obj` holds anything else, nothing is written. The
    named arguments are PyTorch's, and change nothing.
    """
    if not isinstance(f, str | os.PathLike):
        if not hasattr(f, "write"):
            raise TypeError(f"save: needs a path or a binary file, not {type(f).__name__}")
        rest = memoryview(_serialized(obj))
        # An unbuffered file may take only a part, and a plain object may not say how much.
        while rest:
            written = f.write(rest)
            rest = rest[written:] if isinstance(written, int) else rest[:0]
    elif os.path.exists(f) and not os.path.isfile(f):
        # A pipe or a device must not be renamed over.
        with open(f, "wb") as file:
            save(obj, file)
    else:
        replace(os.path.realpath(f), _serialized(obj))
