"""The usual parametrizations of a weight; see `parametrize`."""

from typing import Any, TypeVar

import grilly_nn.linalg as linalg
from grilly_nn._tensor.creation import eye
from grilly_nn._tensor.sampling import randn
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.functional import normalize, pad
from grilly_nn.modules import Module
from grilly_nn.utils._weight_norms import _Length
from grilly_nn.utils.parametrize import register_parametrization

__all__ = ["orthogonal", "spectral_norm", "weight_norm"]

_Module = TypeVar("_Module", bound=Module)
_FIRST_POWER_ITERATIONS = 15


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Any:
        return weight_v * (weight_g / _Length("", self.dim).of(weight_v))

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return _Length("", self.dim).of(weight), weight


def weight_norm(module: _Module, name: str = "weight", dim: int | None = 0) -> _Module:
    """Learns a weight as its lengths, one for each index of `dim`, and its directions.

    The module also loads a state from `utils.weight_norm`, with `weight_g` and `weight_v`.
    """

    def rename(_: Module, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for number, part in enumerate("gv"):
            if (key := f"{prefix}{name}_{part}") in state:
                state[f"{prefix}parametrizations.{name}.original{number}"] = state.pop(key)

    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module.register_load_state_dict_pre_hook(rename)
    return module


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = iterations, dim, eps
        if weight.ndim > 1:
            for name, length in zip(("_u", "_v"), self._matrix(weight).shape, strict=True):
                start = randn(length, dtype=weight.dtype, device=weight.device)
                self.register_buffer(name, normalize(start, dim=0, eps=eps))
            self._iterate(self._matrix(weight), _FIRST_POWER_ITERATIONS)

    def _matrix(self, weight: Tensor) -> Tensor:
        return weight.movedim(self.dim, 0).flatten(1)

    @no_grad()
    def _iterate(self, matrix: Tensor, count: int) -> None:
        for _ in range(count):
            self._u.copy_(normalize(matrix @ self._v, dim=0, eps=self.eps))
            self._v.copy_(normalize(self._u @ matrix, dim=0, eps=self.eps))

    def forward(self, weight: Tensor) -> Any:
        if weight.ndim == 1:
            return normalize(weight, dim=0, eps=self.eps)
        matrix = self._matrix(weight)
        self._iterate(matrix, self.n_power_iterations if self.training else 0)
        # Copies, since another read may write to the vectors before this one's backward.
        return weight / (self._u.clone() @ (matrix @ self._v.clone()))

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: _Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> _Module:
    """Divides a weight by its largest singular value, estimated anew at each read in training."""
    if n_power_iterations < 1:
        raise ValueError(f"n_power_iterations must be positive, not {n_power_iterations}")
    dim = int(getattr(module, "transposed", False) is True) if dim is None else dim
    norm = _SpectralNorm(getattr(module, name), n_power_iterations, dim, eps)
    return register_parametrization(module, name, norm)


class _Orthogonal(Module):
    """`base` times an orthogonal matrix that starts as the identity."""

    def __init__(self, orthogonal_map: str) -> None:
        super().__init__()
        self.orthogonal_map = orthogonal_map
        self.register_buffer("base", None)

    def forward(self, x: Tensor) -> Any:
        rows, columns = x.shape[-2:]
        if rows < columns:
            return self.forward(x.mT).mT
        if self.orthogonal_map == "householder":
            below = x.tril(-1)
            turn = linalg.householder_product(below, 2 / (1 + (below * below).sum(-2)))
            return self.base @ (turn * x.diagonal(0, -2, -1).int().unsqueeze(-2))
        square = pad(x.tril(), (0, rows - columns))
        skew, identity = square - square.mH, eye(rows, dtype=x.dtype, device=x.device)
        if self.orthogonal_map == "matrix_exp":
            turn = linalg.matrix_exp(skew)
        else:
            turn = linalg.solve(identity - skew / 2, identity + skew / 2)
        return self.base @ turn[..., :columns]

    def right_inverse(self, q: Tensor) -> Tensor:
        tall = q.mT if q.shape[-2] < q.shape[-1] else q
        *batch, rows, columns = tall.shape
        rest = randn(*batch, rows, rows - columns, dtype=q.dtype, device=q.device)
        base, triangle = linalg.qr(cat([tall, rest], -1))
        self.base = base * triangle.diagonal(0, -2, -1).sgn().unsqueeze(-2)
        return q.new_zeros(q.shape) - eye(*q.shape[-2:], dtype=q.dtype, device=q.device)


def orthogonal(module: _Module, name: str = "weight", orthogonal_map: str | None = None) -> _Module:
    """Keeps the rows or the columns of a weight orthonormal, whichever are fewer.

    The map is "matrix_exp", the default for square and complex weights, "householder" or "cayley".
    """
    weight = getattr(module, name)
    if weight.ndim < 2:
        raise ValueError(f"orthogonal: expected matrices, not shape {weight.shape}")
    is_square = weight.shape[-2] == weight.shape[-1] or weight.is_complex()
    chosen = orthogonal_map or ("matrix_exp" if is_square else "householder")
    if chosen not in ("matrix_exp", "cayley", *["householder"] * (not weight.is_complex())):
        raise ValueError(f"orthogonal: there is no map {chosen!r} for {weight.dtype}")
    return register_parametrization(module, name, _Orthogonal(chosen), unsafe=True)
