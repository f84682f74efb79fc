"""The operators that onnxruntime's optimizers, quantizers and exporters of language models write.

They are outside the standard, so the defaults of their attributes stand here.
"""

from grilly_nn.onnx._operators.onnxruntime import attention, layers, quantization  # noqa: F401
