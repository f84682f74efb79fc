"""Reading the arguments that the experimental classes share."""

import operator
from collections.abc import Iterable
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor


def strings(name: str, given: str | Iterable[str]) -> list[str]:
    """A string or several, as a list. None is blank."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return [string(name, one) for one in (given if several else [given])]


def string(name: str, given: Any) -> str:
    if not isinstance(given, str):
        raise TypeError(f"{name}: needs a string, not {type(given).__name__}")
    if not given.strip():
        raise ValueError(f"{name}: a string is blank")
    return given


def string_pair(name: str, given: Any) -> tuple[str, str]:
    pair = strings(name, given)
    if len(pair) != 2:
        raise ValueError(f"{name}: needs pairs of strings, not {given!r}")
    return pair[0], pair[1]


def count(name: str, label: str, given: Any) -> int:
    number = operator.index(given)
    if number < 0:
        raise ValueError(f"{name}: {label} must be zero or more, not {number}")
    return number


def fraction(name: str, label: str, given: float) -> float:
    if not 0 <= given <= 1:
        raise ValueError(f"{name}: {label} must be from 0 to 1, not {given}")
    return float(given)


def instance(name: str, given: Any, kind: type) -> None:
    if not isinstance(given, kind):
        raise TypeError(f"{name}: needs a {kind.__name__}, not {type(given).__name__}")


def vectors(name: str, given: Any, like: Tensor, most_axes: int | None = None) -> Tensor:
    """Real vectors (..., D) as a tensor with the dtype, and the D, of `like`."""
    if isinstance(given, str):
        raise TypeError(f"{name}: needs a vector, not a string; encode it first")
    x, dim = as_operand(given, like), like.shape[-1]
    if x.dtype.kind not in "fVi":
        raise TypeError(f"{name}: needs real floats or signed integers, not {x.dtype}")
    if x.shape[-1:] != (dim,) or x.ndim > (most_axes or x.ndim):
        wanted = {1: f"({dim},)", 2: f"({dim},) or (B, {dim})", None: f"(..., {dim})"}[most_axes]
        raise ValueError(f"{name}: needs the shape {wanted}, not {x.shape}")
    return as_tensor(x, like.dtype)
