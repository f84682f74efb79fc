"""The operators, by family. Importing them fills the table."""

# The differentiable namespace has no types, so each of these files turns off `warn-return-any`.
from grilly_nn.onnx._operators import (  # noqa: F401
    attention,
    control,
    convolution,
    detection,
    elementwise,
    indexing,
    norms,
    onnxruntime,
    pooling,
    products,
    quantization,
    recurrence,
    reductions,
    resampling,
    sampling,
    sequences,
    shapes,
    signals,
)
