"""The norms. Their statistics are computed in float32 at least, whatever `stash_type` says."""

# mypy: warn-return-any=False

from typing import Literal

from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import float32
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.helpers import axis_of
from grilly_nn.onnx._operators.shapes import padded
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast


@operator("grilly.Norm")
def normalised(
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    axes: list[int],
    epsilon: float,
    centred: bool,
) -> Tensor:
    """The layer norm over any axes, or without `centred` the RMS norm. The rest broadcasts."""
    axis = tuple(sorted(axis_of(one, x.ndim) for one in axes))
    shape = x.shape[axis[0] :]
    if len(shape) > len(axis):
        wide = widened(x)
        wide = wide - ops.mean(wide, axis=axis, keepdims=True) if centred else wide
        x = cast(
            wide * (ops.mean(wide * wide, axis=axis, keepdims=True) + epsilon).rsqrt(), x.dtype
        )
    elif all(it is None or (it.shape == shape and it.dtype == x.dtype) for it in (scale, bias)):
        if centred:
            return F.layer_norm(x, shape, scale, bias, epsilon)
        x, scale = F.rms_norm(x, shape, scale, epsilon), None
    else:
        x = (F.layer_norm if centred else F.rms_norm)(x, shape, eps=epsilon)
    x = x if scale is None else cast(x, scale.dtype) * scale
    return x if bias is None else x + bias


@operator("LayerNormalization", outputs=3, ignores="stash_type", trains="scale bias")
def layer_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    outputs: int,
) -> list[Tensor]:
    axes = list(range(axis_of(axis, x.ndim), x.ndim))
    result = normalised(x, scale, bias, axes=axes, epsilon=epsilon, centred=True)
    if outputs == 1:
        return [result]
    mean, variance = (it(widened(x), axis=tuple(axes), keepdims=True) for it in (ops.mean, ops.var))
    return [result, cast(mean, float32), cast((variance + epsilon).rsqrt(), float32)]


@operator("RMSNormalization", "SimplifiedLayerNormalization", ignores="stash_type", trains="scale")
def rms_norm(x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5) -> Tensor:
    axes = list(range(axis_of(axis, x.ndim), x.ndim))
    return normalised(x, scale, axes=axes, epsilon=epsilon, centred=False)


@operator("GroupNormalization", ignores="stash_type", trains="scale bias")
def group_norm(
    x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int
) -> Tensor:
    if len(scale) != x.shape[1]:  # in opset 18 there is one for each group
        scale, bias = (it.repeat_interleave(x.shape[1] // num_groups) for it in (scale, bias))
    return F.group_norm(x, num_groups, scale, bias, epsilon)


@operator("InstanceNormalization", trains="scale bias")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float) -> Tensor:
    return F.group_norm(x, x.shape[1], scale, bias, epsilon)


@operator("BatchNormalization", outputs=3, trains="scale bias", keeps="mean variance")
def batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    momentum: float,
    spatial: Literal[1] = 1,
    training_mode: int = 0,
    outputs: int,
) -> list[Tensor]:
    if not training_mode and outputs == 1:
        return [F.batch_norm(x, mean.detach(), variance.detach(), scale, bias, eps=epsilon)]
    data, axes = widened(x.detach()), (0, *range(2, x.ndim))
    return [
        F.batch_norm(x, None, None, scale, bias, training=True, eps=epsilon),
        cast(mean * momentum + ops.mean(data, axis=axes) * (1 - momentum), mean.dtype),
        cast(variance * momentum + ops.var(data, axis=axes) * (1 - momentum), variance.dtype),
    ]


@operator("LpNormalization")
def unit_vectors(x: Tensor, *, axis: int, p: Literal[1, 2]) -> Tensor:
    lengths = widened(x).norm(p, axis, keepdim=True)
    return cast(x / ops.where(lengths == 0, 1, lengths), x.dtype)


@operator("LRN")
def local_response_norm(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    sides = [((size - 1) // 2, size // 2), *[(0, 0)] * (x.ndim - 2)]
    sums = padded(widened(x).square(), sides).unfold(1, size, 1).sum(-1)
    return cast(x * (sums * (alpha / size) + bias) ** -beta, x.dtype)
