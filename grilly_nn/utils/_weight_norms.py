"""Weights that a module computes from other parameters before each call."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

from grilly_nn._tensor.sampling import randn
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.functional import normalize
from grilly_nn.modules import Module

_Module = TypeVar("_Module", bound=Module)


@dataclass
class _Spectral:
    name: str
    dim: int
    iterations: int
    eps: float

    def __call__(self, module: Module, args: Any) -> None:
        weight, u, v = (getattr(module, f"{self.name}_{part}") for part in ("orig", "u", "v"))
        matrix = weight.movedim(self.dim, 0).reshape(len(u), -1)
        with no_grad():
            for _ in range(self.iterations if module.training else 0):
                v.copy_(normalize(u @ matrix, dim=0, eps=self.eps))
                u.copy_(normalize(matrix @ v, dim=0, eps=self.eps))
        # Copies, since another call may write to the vectors before this one's backward.
        setattr(module, self.name, weight / (u.clone() @ (matrix @ v.clone())))


def spectral_norm(
    module: _Module,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> _Module:
    """Divides a weight by its largest singular value, which each training call estimates anew.

    The module gets the parameter `weight_orig`, and the buffers `weight_u` and `weight_v`.
    """
    if n_power_iterations < 1:
        raise ValueError(f"n_power_iterations must be positive, not {n_power_iterations}")
    if dim is None:
        dim = int(getattr(module, "transposed", False) is True)
    weight = module.get_parameter(name)
    delattr(module, name)
    module.register_parameter(f"{name}_orig", weight)
    rows = weight.shape[dim]
    for part, length in (("u", rows), ("v", weight.numel() // rows)):
        start = randn(length, dtype=weight.dtype, device=weight.device)
        module.register_buffer(f"{name}_{part}", normalize(start, dim=0, eps=eps))
    setattr(module, name, weight.detach())
    module.register_forward_pre_hook(_Spectral(name, dim, n_power_iterations, eps))
    return module


@dataclass
class _Length:
    name: str
    dim: int | None

    def of(self, weight: Tensor) -> Any:
        # PyTorch reads -1 as None.
        if self.dim is None or self.dim == -1:
            return weight.norm()
        others = [axis for axis in range(weight.ndim) if axis != self.dim % weight.ndim]
        return weight.norm(dim=others, keepdim=True) if others else weight.abs()

    def __call__(self, module: Module, args: Any) -> None:
        length, direction = (getattr(module, f"{self.name}_{part}") for part in "gv")
        setattr(module, self.name, direction * (length / self.of(direction)))


def weight_norm(module: _Module, name: str = "weight", dim: int | None = 0) -> _Module:
    """Learns a weight as its lengths `weight_g`, one for each index of `dim`, and `weight_v`."""
    weight, hook = module.get_parameter(name).detach(), _Length(name, dim)
    delattr(module, name)
    module.register_parameter(f"{name}_g", Parameter(hook.of(weight)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    setattr(module, name, weight)
    module.register_forward_pre_hook(hook)
    return module


def _removed(module: _Module, name: str, kind: type, parts: tuple[str, ...]) -> _Module:
    hooks = vars(module)["_forward_pre_hooks"]
    keys = [key for key, (hook, _) in hooks.items() if type(hook) is kind and hook.name == name]  # type: ignore[attr-defined]
    if not keys:
        raise ValueError(f"{type(module).__name__} has no such norm on {name!r}")
    hook, _ = hooks.pop(keys[0])
    (replace(hook, iterations=0) if kind is _Spectral else hook)(module, ())
    setattr(module, name, Parameter(getattr(module, name)))
    for part in parts:
        delattr(module, f"{name}_{part}")
    return module


def remove_spectral_norm(module: _Module, name: str = "weight") -> _Module:
    """Makes the weight a plain parameter again, with its present value."""
    return _removed(module, name, _Spectral, ("orig", "u", "v"))


def remove_weight_norm(module: _Module, name: str = "weight") -> _Module:
    """Makes the weight a plain parameter again, with its present value."""
    return _removed(module, name, _Length, ("g", "v"))
