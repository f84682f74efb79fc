"""Runs and fine-tunes ONNX models. Reading a file needs the extra `grilly[onnx]`."""

from grilly_nn.onnx._errors import UnsupportedModelError
from grilly_nn.onnx._load import load
from grilly_nn.onnx._model import Model

__all__ = ["Model", "UnsupportedModelError", "load"]
