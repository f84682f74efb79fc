"""Modules that turn numbers into hypervectors, so that near numbers get similar vectors."""

import math
from typing import Any

import grilly.array as xp
import grilly_nn.vsa._sources as _sources
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand, as_tensor, namespace
from grilly_nn.modules._module import Module
from grilly_nn.vsa._algebra import Algebra, checked_algebra
from grilly_nn.vsa._binary import BinaryOps
from grilly_nn.vsa._holographic import FourierOps, HolographicOps
from grilly_nn.vsa._operands import phasors, positive, widened


@public("grilly_nn.vsa")
class LevelEncoder(Module):
    """Gives each number the vector of the nearest of `levels` even steps from `low` to `high`.

    The input (...) becomes (..., dim). Numbers outside the range take its ends, and NaN raises
    IndexError at the latest when the result is read. The vectors are the buffer `weight`.

    >>> LevelEncoder(10, 1024)([0.0, 0.5, 2.0]).shape
    (3, 1024)
    """

    def __init__(
        self,
        levels: int,
        dim: int | tuple[int, int],
        low: float = 0.0,
        high: float = 1.0,
        *,
        ops: type[Algebra] = BinaryOps,
        generator: Any = None,
        dtype: Any = None,
        device: Any = None,
    ) -> None:
        super().__init__()
        if not -math.inf < low < high < math.inf:
            raise ValueError(f"LevelEncoder: needs finite low < high, not {low} and {high}")
        self.low, self.high, self.ops = low, high, checked_algebra("LevelEncoder", ops)
        vectors = ops.levels(levels, dim, generator=generator, dtype=dtype, device=device)
        self.register_buffer("weight", vectors)

    def forward(self, x: Any) -> Any:
        """The vectors (..., dim) of the levels nearest to the numbers (...). Does not wait."""
        values = widened(as_operand(x, self.weight)).array
        if values.dtype.kind == "c":
            raise TypeError(f"LevelEncoder: needs real numbers, not {values.dtype}")
        count = len(self.weight)
        shares = xp.clip((values - self.low) / (self.high - self.low), 0, 1)
        steps = xp.where(xp.isnan(values), count, xp.round(shares * (count - 1)))
        return namespace.take(self.weight, Tensor(xp.astype(steps, xp.int64)), axis=0)

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, low={self.low}, high={self.high}, ops={self.ops.__name__}"


@public("grilly_nn.vsa")
class FractionalPowerEncoder(Module):
    """Binds a random unitary vector for each feature, raised to `bandwidth` times its value.

    The input (..., in_features) becomes (..., dim), so that binding two results adds their inputs.
    For each feature, similarity falls with the distance d as sinc(bandwidth * d), or with
    `distribution="gaussian"` as exp(-(bandwidth * d)**2 / 2). `ops` is `FourierOps` or
    `HolographicOps`. The phases are the parameter `weight`, which learns if `requires_grad`.

    >>> FractionalPowerEncoder(2, 1024)([[0.5, 1.0]]).shape
    (1, 1024)
    """

    def __init__(
        self,
        in_features: int,
        dim: int,
        distribution: str = "sinc",
        bandwidth: float = 1.0,
        *,
        ops: type[Algebra] = FourierOps,
        generator: Any = None,
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool = False,
    ) -> None:
        super().__init__()
        name = "FractionalPowerEncoder"
        if checked_algebra(name, ops) not in (FourierOps, HolographicOps):
            raise ValueError(f"{name}: ops is FourierOps or HolographicOps, not {ops.__name__}")
        if distribution not in ("sinc", "gaussian"):
            raise ValueError(f"{name}: distribution is 'sinc' or 'gaussian', not {distribution!r}")
        self.in_features = positive(name, "in_features", in_features)
        self.dim, self.bandwidth, self.ops = positive(name, "dim", dim), bandwidth, ops
        dtype = ops._dtype(dtype)
        # A real vector's spectrum mirrors itself, and its first and middle phases must stay zero.
        source = _sources.drawn((dim if ops is FourierOps else (dim - 1) // 2,), generator, device)
        if distribution == "sinc":
            phases = _sources.angles(source(in_features), dtype)
        else:
            phases = _sources.normal(source, in_features, dtype)
        self.weight = Parameter(
            phases if ops is FourierOps else xp.astype(phases, dtype), requires_grad
        )

    def forward(self, x: Any) -> Tensor:
        """The vectors (..., dim) of the points (..., in_features). Does not wait."""
        x, weight = as_operand(x, self.weight), widened(self.weight)
        if x.is_complex():
            raise TypeError(f"FractionalPowerEncoder: needs real numbers, not {x.dtype}")
        if x.shape[-1:] != (self.in_features,):
            raise ValueError(
                f"FractionalPowerEncoder: needs a shape (..., {self.in_features}), not {x.shape}"
            )
        angles = namespace.matmul(as_tensor(x, weight.dtype) * self.bandwidth, weight.T)
        if self.ops is FourierOps:
            return phasors(angles)
        zero = namespace.zeros((*x.shape[:-1], 1), dtype=angles.dtype, device=angles.device)
        parts = [zero, angles] if self.dim % 2 else [zero, angles, zero]
        spectrum = phasors(namespace.concat(parts, axis=-1))
        return as_tensor(namespace.fft.irfft(spectrum, n=self.dim), self.weight.dtype)

    def extra_repr(self) -> str:
        sizes = f"{self.in_features}, {self.dim}"
        return f"{sizes}, bandwidth={self.bandwidth}, ops={self.ops.__name__}"
