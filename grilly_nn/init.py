"""Fills parameters in place, outside the graph, as `torch.nn.init` does."""

import math
from typing import Any

import grilly.array as xp
from grilly.array import special
from grilly_nn._tensor import sampling
from grilly_nn._tensor.tensor import Tensor

__all__ = [
    "calculate_gain", "constant_", "dirac_", "eye_", "kaiming_normal_", "kaiming_uniform_",
    "normal_", "ones_", "orthogonal_", "trunc_normal_", "uniform_", "xavier_normal_",
    "xavier_uniform_", "zeros_",
]  # fmt: skip

_GAINS = {
    **dict.fromkeys(("linear", "sigmoid", "conv1d", "conv2d", "conv3d"), 1.0),
    **dict.fromkeys(("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"), 1.0),
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The scale that suits an activation. `param` is the slope of "leaky_relu"."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"calculate_gain: unsupported nonlinearity {nonlinearity!r}")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    # Private in PyTorch too, but many scripts call it by this name.
    if tensor.ndim < 2:
        raise ValueError(f"fan in and fan out need at least 2 dimensions, not shape {tensor.shape}")
    window = math.prod(tensor.shape[2:])
    return tensor.shape[1] * window, tensor.shape[0] * window


def _filled(tensor: Tensor, values: Any) -> Tensor:
    tensor.detach().fill_(values)
    return tensor


def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fills with `val`."""
    return _filled(tensor, val)


def zeros_(tensor: Tensor) -> Tensor:
    """Fills with zeros."""
    return _filled(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    """Fills with ones."""
    return _filled(tensor, 1)


def eye_(tensor: Tensor) -> Tensor:
    """Fills a matrix with the identity."""
    if tensor.ndim != 2:
        raise ValueError(f"eye_: expected a matrix, not shape {tensor.shape}")
    return _filled(
        tensor, xp.eye(tensor.shape[0], tensor.shape[1], dtype=tensor.dtype, device=tensor.device)
    )


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fills a convolution's weight so that each group passes on as many channels as it can."""
    if tensor.ndim not in (3, 4, 5) or len(tensor) % groups:
        raise ValueError(f"dirac_: shape {tensor.shape} is no weight of {groups} groups of filters")
    passing = xp.eye(
        len(tensor) // groups, tensor.shape[1], dtype=tensor.dtype, device=tensor.device
    )
    centre = (..., *(taps // 2 for taps in tensor.shape[2:]))
    zeros_(tensor).detach()[centre] = Tensor(xp.tile(passing, (groups, 1)))
    return tensor


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with uniform samples from `a` to `b`."""
    sampling.uniform_(tensor.detach(), a, b, generator=generator)
    return tensor


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    """Fills with normal samples."""
    sampling.normal_(tensor.detach(), mean, std, generator=generator)
    return tensor


def _working_options(tensor: Tensor, generator: Any) -> dict[str, Any]:
    return {
        "dtype": xp.result_type(tensor.dtype, xp.float32),
        "device": tensor.device,
        "generator": generator,
    }


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Tensor:
    """Normal samples between `a` and `b`, which are values, not multiples of `std`."""
    if not (a < b and std > 0):
        raise ValueError(f"trunc_normal_: needs a < b and std > 0, not {a}, {b} and {std}")
    # Probabilities near zero keep their digits, so a range above the mean is mirrored.
    scale = -std if a + b > 2 * mean else std
    low, high = sorted(0.5 * math.erfc((mean - end) / scale / math.sqrt(2)) for end in (a, b))
    units = sampling.rand(tensor.shape, **_working_options(tensor, generator)).array
    units = xp.maximum(units, xp.finfo(units.dtype).eps / 4)
    return _filled(tensor, xp.clip(mean + scale * special.ndtri(low + (high - low) * units), a, b))


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Uniform, with the variance `gain**2 * 2 / (fan_in + fan_out)`."""
    bound = math.sqrt(3) * _xavier_deviation(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    """Normal, with the variance `gain**2 * 2 / (fan_in + fan_out)`."""
    return normal_(tensor, 0.0, _xavier_deviation(tensor, gain), generator)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode not in ("fan_in", "fan_out"):
        raise ValueError(f"mode must be 'fan_in' or 'fan_out', not {mode!r}")
    return _calculate_fan_in_and_fan_out(tensor)[mode == "fan_out"]


def _kaiming_deviation(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    fan = _calculate_correct_fan(tensor, mode)
    return calculate_gain(nonlinearity, slope) / math.sqrt(max(fan, 1))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Uniform, with the variance `gain**2 / fan`. `a` is the slope of "leaky_relu"."""
    bound = math.sqrt(3) * _kaiming_deviation(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    """Normal, with the variance `gain**2 / fan`. `a` is the slope of "leaky_relu"."""
    return normal_(tensor, 0.0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """A random matrix with orthonormal rows or columns, times `gain`. Later axes count as one."""
    if tensor.ndim < 2:
        raise ValueError(f"orthogonal_: needs at least 2 dimensions, not shape {tensor.shape}")
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    tall = sampling.randn(
        max(rows, columns), min(rows, columns), **_working_options(tensor, generator)
    )
    q, r = xp.linalg.qr(tall.array)
    # The factorisation's own choice of signs would bias the distribution.
    q = q * xp.sign(xp.linalg.diagonal(r)) * gain
    return _filled(tensor, xp.reshape(q.T if rows < columns else q, tensor.shape))


# PyTorch still has these older names.
constant, dirac, eye, normal, orthogonal, uniform = (
    constant_,
    dirac_,
    eye_,
    normal_,
    orthogonal_,
    uniform_,
)
kaiming_normal, kaiming_uniform = kaiming_normal_, kaiming_uniform_
xavier_normal, xavier_uniform = xavier_normal_, xavier_uniform_
