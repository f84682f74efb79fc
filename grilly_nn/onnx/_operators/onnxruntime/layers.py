"""Layers with the steps around them."""

# mypy: warn-return-any=False

from typing import Any

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators.helpers import Flag, counting, plus
from grilly_nn.onnx._operators.norms import layer_norm, rms_norm
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast


@operator("com.microsoft.BiasGelu")
def biased_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return F.gelu(x + bias)


@operator("com.microsoft.FastGelu")
def tanh_gelu(x: Tensor, bias: Tensor | None = None) -> Tensor:
    return F.gelu(plus(x, bias), "tanh")


@operator("com.microsoft.QuickGelu")
def sigmoid_gelu(x: Tensor, *, alpha: float = 1.702) -> Tensor:
    return x * (x * alpha).sigmoid()


@operator("com.microsoft.SkipLayerNormalization", outputs=4)
def residual_norm(
    x: Tensor,
    skip: Tensor,
    scale: Tensor,
    shift: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
    outputs: int,
) -> list[Tensor]:
    total = plus(x + skip, bias)
    return [*layer_norm(total, scale, shift, epsilon=epsilon, outputs=outputs), total]


@operator("com.microsoft.SkipSimplifiedLayerNormalization", outputs=4)
def residual_rms_norm(
    x: Tensor, skip: Tensor, scale: Tensor, bias: Tensor | None = None, *, epsilon: float = 1e-12
) -> list[Any]:
    total = plus(x + skip, bias)
    # The statistics between them are for training, and onnxruntime leaves them unwritten.
    return [rms_norm(total, scale, epsilon=epsilon), None, None, total]


@operator("com.microsoft.EmbedLayerNormalization", outputs=3, ignores="mask_index_type")
def embed(
    ids: Tensor,
    segments: Tensor | None,
    words: Tensor,
    by_position: Tensor,
    by_segment: Tensor | None,
    scale: Tensor,
    shift: Tensor,
    mask: Tensor | None = None,
    positions: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Tensor]:
    positions = counting(ids.shape[1], ids) if positions is None else positions
    total = ops.take(words, ids, axis=0) + ops.take(by_position, positions, axis=0)
    total = total if segments is None else total + ops.take(by_segment, segments, axis=0)
    lengths = (ops.zeros_like(ids) if mask is None else mask).sum(1)
    result = layer_norm(total, scale, shift, epsilon=epsilon, outputs=1)
    return [*result, cast(lengths, xp.int32), total]


@operator("com.microsoft.FusedMatMul")
def scaled_product(
    a: Tensor,
    b: Tensor,
    *,
    alpha: float = 1,
    transA: Flag = 0,
    transB: Flag = 0,
    transBatchA: Flag = 0,
    transBatchB: Flag = 0,
) -> Tensor:
    a, b = a.movedim(0, -2) if transBatchA else a, b.movedim(0, -2) if transBatchB else b
    result = (a.mT if transA and a.ndim > 1 else a) @ (b.mT if transB and b.ndim > 1 else b)
    return result if alpha == 1 else result * alpha
