"""The norms, as modules."""

from collections.abc import Sequence
from typing import Any

import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import ones, zeros
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._normalization import (
    batch_norm,
    group_norm,
    instance_norm,
    layer_norm,
    local_response_norm,
    rms_norm,
)
from grilly_nn.modules._module import Module


def _shape_of(given: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(given) if isinstance(given, Sequence) else (given,)


class _Norm(Module):
    weight: Parameter | None
    bias: Parameter | None

    def __init__(self, shape: tuple[int, ...], weight: bool, bias: bool, **placement: Any) -> None:
        super().__init__()
        self.register_parameter("weight", Parameter(ones(shape, **placement)) if weight else None)
        offset = Parameter(zeros(shape, **placement)) if weight and bias else None
        self.register_parameter("bias", offset)

    def reset_parameters(self) -> None:
        """Weights of one and biases of zero."""
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


@public("grilly_nn")
class LayerNorm(_Norm):
    """Zero mean and unit variance over the last dimensions, then a learned scale and shift."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        shape = _shape_of(normalized_shape)
        super().__init__(shape, elementwise_affine, bias, device=device, dtype=dtype)
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine

    def forward(self, input: Any) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return (
            f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={self.elementwise_affine}"
        )


@public("grilly_nn")
class RMSNorm(_Norm):
    """Unit mean square over the last dimensions, then a learned scale."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        shape = _shape_of(normalized_shape)
        super().__init__(shape, elementwise_affine, False, device=device, dtype=dtype)
        self.normalized_shape, self.eps, self.elementwise_affine = shape, eps, elementwise_affine

    def forward(self, x: Any) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)

    extra_repr = LayerNorm.extra_repr


@public("grilly_nn")
class GroupNorm(_Norm):
    """Normalises each group of channels of (batch, channel, ...)."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(
                f"GroupNorm: {num_channels} channels do not divide into {num_groups} groups"
            )
        super().__init__((num_channels,), affine, bias, device=device, dtype=dtype)
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine

    def forward(self, input: Any) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}, eps={self.eps}, affine={self.affine}"


class _ChannelNorm(_Norm):
    _version = 2
    _dimensions: tuple[int, ...]
    running_mean: Any
    running_var: Any
    num_batches_tracked: Any

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        placement = {"device": device, "dtype": dtype}
        super().__init__((num_features,), affine, bias, **placement)
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        buffers = {
            "running_mean": zeros(num_features, **placement),
            "running_var": ones(num_features, **placement),
            "num_batches_tracked": zeros((), dtype="int64", device=device),
        }
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer if track_running_stats else None)

    def reset_running_stats(self) -> None:
        """Forgets the batches seen so far."""
        if self.running_mean is not None:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        """Weights of one, biases of zero and fresh running statistics."""
        self.reset_running_stats()
        super().reset_parameters()

    def _input(self, input: Any) -> Tensor:
        x = as_operand(input, self.running_mean if self.weight is None else self.weight)
        self._check_input_dim(x)
        return x

    def _check_input_dim(self, x: Tensor) -> None:
        if x.ndim not in self._dimensions:
            wanted = " or ".join(map(str, self._dimensions))
            raise ValueError(f"{type(self).__name__}: needs {wanted} dimensions, not {x.shape}")

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine},"
            f" track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_ChannelNorm):
    def forward(self, input: Any) -> Tensor:
        x, mean, variance = self._input(input), self.running_mean, self.running_var
        momentum: Any = self.momentum or 0.0
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and self.num_batches_tracked is not None:
            self.num_batches_tracked.add_(1)
            if self.momentum is None:
                wide = "float64" if mean.dtype == "float64" else "float32"
                momentum = 1 / self.num_batches_tracked.to(dtype=wide)
        training = self.training or mean is None
        return batch_norm(x, mean, variance, self.weight, self.bias, training, momentum, self.eps)


@public("grilly_nn")
class BatchNorm1d(_BatchNorm):
    """Normalises each channel of (batch, channel) or (batch, channel, length).

    With `momentum=None` the running statistics are plain averages.
    """

    _dimensions = (2, 3)


@public("grilly_nn")
class BatchNorm2d(_BatchNorm):
    """Normalises each channel of (batch, channel, height, width), as `BatchNorm1d` does."""

    _dimensions = (4,)


@public("grilly_nn")
class BatchNorm3d(_BatchNorm):
    """Normalises each channel of (batch, channel, depth, height, width), as `BatchNorm1d` does."""

    _dimensions = (5,)


class _InstanceNorm(_ChannelNorm):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def forward(self, input: Any) -> Tensor:
        x = self._input(input)
        if x.ndim == self._dimensions[0]:
            return self.forward(x[None])[0]
        tensors = self.running_mean, self.running_var, self.weight, self.bias
        own_statistics = self.training or not self.track_running_stats
        return instance_norm(x, *tensors, own_statistics, self.momentum or 0.0, self.eps)


@public("grilly_nn")
class InstanceNorm1d(_InstanceNorm):
    """Normalises each channel of each sample of ([batch,] channel, length)."""

    _dimensions = (2, 3)


@public("grilly_nn")
class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each sample of ([batch,] channel, height, width)."""

    _dimensions = (3, 4)


@public("grilly_nn")
class InstanceNorm3d(_InstanceNorm):
    """Normalises each channel of each sample of ([batch,] channel, depth, height, width)."""

    _dimensions = (4, 5)


@public("grilly_nn")
class LocalResponseNorm(Module):
    """Divides by the activity of nearby channels; see `functional.local_response_norm`."""

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size, self.alpha, self.beta, self.k = size, alpha, beta, k

    def forward(self, input: Any) -> Tensor:
        return local_response_norm(input, self.size, self.alpha, self.beta, self.k)

    def extra_repr(self) -> str:
        return f"{self.size}, alpha={self.alpha}, beta={self.beta}, k={self.k}"
