"""Reads a model and its tensors. Every size is checked against the bytes that are there."""

import math
import os
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from grilly_nn.onnx._loading.elements import DTYPES, NARROW_BITS

# Of one protobuf message.
_MOST_BYTES = 2**31 - 1
_MOST_AXES = 64
_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer; fetch the model itself with `git lfs pull`",
    b"PK\x03\x04": "a zip archive; `grilly_nn.load` reads PyTorch's checkpoints",
    b"<": "a web page or other markup; download the file itself",
}


def damaged(fault: str) -> ValueError:
    return ValueError(f"onnx.load: {fault}")


def read_model(source: Any) -> tuple[onnx.ModelProto, Path | None]:
    """The model without its external data, and its path if it has one."""
    path, name = None, "the file"
    if isinstance(source, onnx.ModelProto):
        model, name = source, "the ModelProto"
    elif hasattr(source, "read"):
        model = _parsed(source.read(), name)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).absolute()
        name = repr(os.fspath(source))
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise damaged(f"{name} is not a regular file")
        if path.stat().st_size > _MOST_BYTES:
            raise damaged(f"{name} is no ONNX model, since those have less than 2 GiB")
        model = _parsed(path.read_bytes(), name)
    else:
        given = type(source).__name__
        raise TypeError(f"onnx.load: expected a path, a binary file or a ModelProto, not {given}")
    if not (model.graph.output and model.opset_import):
        raise damaged(f"{name} is truncated or no ONNX model: it lacks outputs or opsets")
    return model, path


def _parsed(data: bytes, name: str) -> onnx.ModelProto:
    if not isinstance(data, bytes):
        raise TypeError("onnx.load: the file must be opened in binary mode")
    for start, kind in _OTHER_FORMATS.items():
        if data.startswith(start):
            raise damaged(f"{name} is {kind}")
    try:
        return onnx.load_model_from_string(data)
    except DecodeError as error:
        raise damaged(f"{name} is truncated, damaged or no ONNX model ({error})") from None


def read_tensor(tensor: onnx.TensorProto, model_path: Path | None) -> NDArray[Any]:
    shape, dtype = tuple(tensor.dims), DTYPES[tensor.data_type]
    label = f"the tensor {tensor.name!r}"
    if len(shape) > _MOST_AXES or min(shape, default=0) < 0:
        raise damaged(f"{label} has the impossible shape {shape[:_MOST_AXES]}")
    count = math.prod(shape)
    size_bytes = -(-count * NARROW_BITS.get(tensor.data_type, 8 * dtype.itemsize) // 8)
    data: Any = None
    if tensor.data_location == tensor.EXTERNAL:
        data = _external_bytes(tensor, model_path, size_bytes, label)
    elif tensor.HasField("raw_data"):
        data = tensor.raw_data
    if data is not None and len(data) != size_bytes:
        raise damaged(f"{label} of shape {shape} needs {size_bytes} bytes, but has {len(data)}")
    try:
        if data is not None and tensor.data_type not in NARROW_BITS:
            array = np.frombuffer(data, dtype).reshape(shape)
            return array.view(np.uint8) != 0 if dtype.kind == "b" else array
        if data is not None:
            tensor = onnx.TensorProto(dims=shape, data_type=tensor.data_type, raw_data=data)
        elif tensor.data_type in NARROW_BITS and len(tensor.int32_data) != size_bytes:
            raise ValueError(f"{size_bytes} bytes are needed")
        return np.asarray(onnx.numpy_helper.to_array(tensor), dtype)
    except ValueError as error:
        raise damaged(f"{label} does not hold the elements of shape {shape} ({error})") from None


def _external_bytes(tensor: Any, model_path: Path | None, size_bytes: int, label: str) -> bytes:
    if model_path is None:
        raise damaged(f"{label} is in another file, so the model must be loaded by its path")
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    if not isinstance(location, str) or not location or "\0" in location:
        raise damaged(f"{label} is in another file, but names none")
    spelled = PureWindowsPath(location)  # which takes either separator
    path = Path(os.path.realpath(model_path.parent.joinpath(*spelled.parts)))
    # In Hugging Face's cache, the model and its data are both links into one other folder.
    is_inside = path.is_relative_to(model_path.parent.resolve())
    if (
        spelled.anchor
        or ".." in spelled.parts
        or not (is_inside or path.parent == model_path.resolve().parent)
    ):
        raise damaged(f"{label} is in {location!r}, which is outside the model's folder")
    if not path.is_file():
        raise FileNotFoundError(
            f"onnx.load: {label} is in {location!r}, which is missing from {model_path.parent}"
        )
    try:
        offset, length = int(entries.get("offset", 0)), int(entries.get("length", size_bytes))
    except ValueError:
        raise damaged(f"{label} has an offset or a length that is no number") from None
    available = path.stat().st_size
    if length != size_bytes or not 0 <= offset <= available - size_bytes:
        raise damaged(
            f"{label} needs {size_bytes} bytes, but is said to have {length} at offset {offset} of"
            f" {location!r}, which has {available}. Is that truncated, or a Git LFS pointer?"
        )
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(size_bytes)
