"""PyTorch's dtypes and Grilly's."""

from collections.abc import Iterable
from typing import Any

import torch

import grilly.array as xp
from grilly_nn._runtime._dtypes import (
    DESCRIBED,
    HALVES,
    INEXACT,
    DType,
    common_dtype,
    complex_of,
    float32,
)

OURS: dict[Any, DType] = {getattr(torch, it.name): it for it in DESCRIBED}
THEIRS = {dtype: theirs for theirs, dtype in OURS.items()}
# Data of any dtype is moved as these, by the size of an element.
CARRIERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64, 16: torch.complex128}


class Declined(NotImplementedError):
    """The table has the operation, but not for these arguments."""


def ours(dtype: Any) -> DType:
    if dtype not in OURS:
        raise Declined(f"Grilly has no {dtype}")
    return OURS[dtype]


def default_dtype() -> DType:
    return OURS[torch.get_default_dtype()]


def result_type(operands: Iterable[Any], floating: bool = False) -> DType:
    """PyTorch's promotion of arrays and numbers. With `floating`, integers give floats."""
    given = [x for x in operands if x is not None]
    dtype = common_dtype(given)
    if any(type(x) is xp.ndarray and x.dtype.kind in INEXACT for x in given):
        return dtype
    if dtype.kind == "c":
        return complex_of(default_dtype())
    return default_dtype() if floating or dtype.kind in INEXACT else dtype


def cast(x: Any, dtype: DType | None) -> Any:
    """As PyTorch converts: a complex number loses its imaginary part. None changes nothing."""
    if dtype is None or x.dtype is dtype:
        return x
    return xp.astype(x.real if x.dtype.kind == "c" and dtype.kind not in "cb" else x, dtype)


def widened(x: Any) -> Any:
    """16-bit floats in float32."""
    return xp.astype(x, float32) if x.dtype in HALVES else x


def number(value: Any, dtype: DType) -> Any:
    """A Python number that `dtype` can hold. Integers wrap round, as in PyTorch."""
    if dtype.kind == "b":
        return bool(value)
    if dtype.kind not in "iu":
        return value if dtype.kind == "c" else value.real
    span = 1 << 8 * dtype.itemsize
    least = 0 if dtype.kind == "u" else -span // 2
    return (int(value) - least) % span + least


def converted(value: Any, dtype: DType) -> Any:
    """An array or a number, for an operation in `dtype`."""
    return cast(value, dtype) if type(value) is xp.ndarray else number(value, dtype)
