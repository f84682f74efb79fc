"""Checks of settings and inputs that modules share. Each error names the module."""

import math
import operator
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._operands import as_input

# A greater number is a slip, and building so many would go on until memory ran out.
_MOST_LAYERS = 65_536


def number(
    owner: object, name: str, value: float, least: float = -math.inf, most: float = math.inf
) -> float:
    """`value` as a finite float within these bounds."""
    if not (least <= value <= most and math.isfinite(value)):
        bounds = "" if least == -math.inf else f" in [{least:g}, {most:g}]"
        raise ValueError(
            f"{type(owner).__name__}: {name} must be a finite number{bounds}, not {value}"
        )
    return float(value)


def positive(owner: object, name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{type(owner).__name__}: {name} must be positive and finite, not {value}")
    return float(value)


def count(owner: object, name: str, value: int, least: int = 1) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{type(owner).__name__}: {name} must be an integer, not {value!r}")
    if operator.index(value) < least:
        raise ValueError(f"{type(owner).__name__}: {name} must be at least {least}, not {value}")
    return operator.index(value)


def layer_count(owner: object, name: str, value: int, least: int = 1) -> int:
    if count(owner, name, value, least) > _MOST_LAYERS:
        raise ValueError(
            f"{type(owner).__name__}: {name} must be at most {_MOST_LAYERS}, not {value}"
        )
    return operator.index(value)


def check_counts(owner: object, **values: int) -> None:
    for name, value in values.items():
        count(owner, name, value)


def check_heads(owner: object, num_heads: int, **widths: int) -> None:
    """Each width must divide into the heads."""
    check_counts(owner, num_heads=num_heads, **widths)
    for name, width in widths.items():
        if width % num_heads:
            raise ValueError(
                f"{type(owner).__name__}: {name} {width} does not divide into {num_heads} heads"
            )


def shaped(owner: object, name: str, data: Any, like: Tensor | None, *extents: Any) -> Tensor:
    """A module's input as a tensor of floats with these extents.

    A string stands for any extent, and `...` for any number of axes; only strings may precede it.
    """
    if data is None:
        raise TypeError(f"{type(owner).__name__}: {name} must be a tensor or an array, not None")
    x = as_input(data) if like is None else as_operand(data, like)
    if not x.is_floating_point():
        raise TypeError(f"{type(owner).__name__}: {name} must be floating, not {x.dtype}")
    fixed = [extent for extent in extents if extent is not ...]
    has_axes = x.ndim >= len(fixed) if ... in extents else x.ndim == len(fixed)
    pairs = zip(fixed[::-1], x.shape[::-1], strict=False)
    if not has_axes or any(not isinstance(want, str) and want != found for want, found in pairs):
        wanted = ", ".join("..." if extent is ... else str(extent) for extent in extents)
        raise ValueError(
            f"{type(owner).__name__}: {name} must have shape ({wanted}), not {tuple(x.shape)}"
        )
    return x
