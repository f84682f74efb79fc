"""What flows along a graph's edges, and where it is computed."""

import functools
from typing import Any, NamedTuple, TypeAlias

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._devices import resolve
from grilly_nn._runtime._dtypes import FLOATING, DType
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops

# Constants and shapes of up to this many elements are worked on by the host.
SMALL = 64


class Context(NamedTuple):
    """One run of a model."""

    device: Any
    floats: DType | None  # what stands for every floating type, after `Module.to(dtype)`
    slots: list[Any]  # the values, by their numbers

    def dtype(self, declared: DType) -> DType:
        return self.floats if self.floats is not None and declared.kind in FLOATING else declared


@functools.cache
def host() -> Context:
    return Context(resolve("cpu"), None, [])


class Known:
    """A value that depends only on constants and shapes. It is on `cpu`, so reading never waits."""

    __slots__ = ("_copies", "_items", "dtype", "shape", "size", "tensor")

    def __init__(self, tensor: Tensor) -> None:
        array = tensor.array
        self.tensor, self.shape, self.size, self.dtype = (
            tensor,
            array.shape,
            array.size,
            array.dtype,
        )
        self._items: list[Any] | None = None
        self._copies: dict[Any, Any] = {}

    @classmethod
    def of(cls, data: Any, dtype: Any = None) -> "Known":
        return cls(Tensor(xp.asarray(data, dtype=dtype, device=host().device)))

    @property
    def items(self) -> list[Any]:
        if self._items is None:
            self._items = xp.reshape(self.tensor.array, (-1,)).tolist()
        return self._items

    def cast(self, dtype: DType) -> "Known":
        if dtype not in self._copies:
            self._copies[dtype] = Known(cast(self.tensor, dtype))
        return self._copies[dtype]  # type: ignore[no-any-return]

    def on(self, context: Context) -> Tensor:
        """A read-only tensor for this run's device."""
        key = context.device, context.floats
        if key not in self._copies:
            with fused.unrecorded():
                array = _narrowed(self.tensor.array, context.dtype(self.dtype))
                array = xp.asarray(array, device=context.device)
                array.setflags(write=False)
                self._copies[key] = Tensor(array)
        # As the key of a condition it lives as long as a recording that reads the copy.
        fused.replay_only_while(self, bool)
        return self._copies[key]  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return Known, (self.tensor,)


def _narrowed(array: xp.ndarray, dtype: DType) -> xp.ndarray:
    """What is finite stays so: masks are made by multiplying zero by the lowest float."""
    if array.dtype == dtype:
        return array
    most = min(float(xp.finfo(dtype).max), float(xp.finfo(array.dtype).max))
    wide = xp.astype(array, xp.float64)
    return xp.astype(xp.where(xp.isinf(wide), wide, xp.clip(wide, -most, most)), dtype)


# A tensor, a `Known`, a tuple of those for a sequence, or None for an empty optional.
Value: TypeAlias = Any


def as_tensor(value: Value, context: Context) -> Tensor:
    return value.on(context) if type(value) is Known else value


def as_list(value: Value) -> list[Any]:
    """The elements as Python's numbers. It waits for a value that the device computes."""
    if type(value) is Known:
        return value.items
    return xp.reshape(value.array, (-1,)).tolist()  # type: ignore[no-any-return]


def as_number(value: Value) -> Any:
    """The one element, or None if it is empty, which older exports use for an absent input."""
    items = as_list(value)
    if len(items) > 1:
        raise ValueError(f"expected one number, not shape {tuple(value.shape)}")
    return items[0] if items else None


def is_constant_scalar(value: Value) -> bool:
    return type(value) is Known and not value.shape


def cast(x: Tensor, dtype: Any) -> Tensor:
    return x if x.array.dtype == dtype else ops.astype(x, dtype)
