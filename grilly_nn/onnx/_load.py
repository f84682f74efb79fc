"""From a file to a module."""

import importlib.util
import os
from typing import Any, BinaryIO

from grilly_nn._runtime._devices import resolve
from grilly_nn.onnx._model import Model


def load(source: str | os.PathLike[str] | BinaryIO | Any, device: Any = None) -> Model:
    """The module that runs an ONNX model, from a path, a binary file or an `onnx.ModelProto`.

    Its weights go to `device`, or to the default device. All that the model needs and is not
    supported is named in one `UnsupportedModelError`. A damaged file is a `ValueError`.
    """
    if importlib.util.find_spec("onnx") is None:
        raise ModuleNotFoundError(
            "onnx.load reads files with the package onnx: pip install 'grilly[onnx]'", name="onnx"
        )
    from grilly_nn.onnx._loading.assembly import assemble

    return assemble(source, resolve(device))
