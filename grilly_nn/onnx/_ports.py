"""A graph's inputs and outputs as it declares them, and the checks of what a caller passes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING, DType, rank_of
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.onnx._values import Context, Value


@dataclass(frozen=True)
class Port:
    name: str
    dtype: DType | None = None
    shape: tuple[int | str, ...] | None = None  # a string stands for any extent
    is_sequence: bool = False
    is_optional: bool = False

    def __str__(self) -> str:
        extents = "..." if self.shape is None else ", ".join(map(str, self.shape))
        kind = f"{self.dtype or 'any'}[{extents}]"
        kind = f"list of {kind}" if self.is_sequence else kind
        return f"{self.name}: {kind}{' or None' * self.is_optional}"

    def read(self, given: Any, context: Context) -> Value:
        if given is None and self.is_optional:
            return None
        if not self.is_sequence:
            return self._tensor(given, context)
        if not isinstance(given, list | tuple):
            raise TypeError(f"the input {self} was given a {type(given).__name__}")
        return tuple(self._tensor(item, context) for item in given)

    def _tensor(self, given: Any, context: Context) -> Tensor:
        has_dtype = hasattr(given, "dtype")
        data = given if isinstance(given, Tensor | xp.ndarray) else np.asarray(given)
        if data.dtype.kind not in "biufVc" or data.dtype.names:
            found = data.dtype if has_dtype else type(given).__name__
            raise TypeError(f"the input {self} was given {found}")
        shape = tuple(data.shape)
        if self.shape is not None and not _fits(shape, self.shape):
            raise ValueError(f"the input {self} was given shape {shape}")
        if self.dtype is None:
            return as_tensor(data, device=context.device)
        dtype = context.dtype(self.dtype)
        if not has_dtype and (rank_of(data.dtype) <= rank_of(dtype) or 0 in shape):
            data = np.asarray(given, dtype)
        elif data.dtype not in (dtype, self.dtype) and not _converts(data.dtype, dtype):
            raise TypeError(f"the input {self} was given {data.dtype}; convert it to {dtype}")
        return as_tensor(data, dtype, context.device)


def _fits(shape: tuple[int, ...], declared: tuple[int | str, ...]) -> bool:
    pairs = zip(shape, declared, strict=False)
    return len(shape) == len(declared) and all(n == it or type(it) is str for n, it in pairs)


def _converts(given: DType, wanted: DType) -> bool:
    """Without loss, or from float64, which is NumPy's default and says nothing of precision."""
    if given.kind in FLOATING:
        return wanted.kind in FLOATING and (given == "float64" or wanted.itemsize > given.itemsize)
    return given.kind in "biu" and wanted.kind in "iu" and np.can_cast(given, wanted)
