"""What every distribution does first: check its parameters, and settle shape, dtype and device."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _device, _dtypes, _recording
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, default_float, kind_of
from grilly.array._common._arguments import (
    ShapeLike,
    broadcast_shape,
    integers_of,
)
from grilly.array._common._checked import checked
from grilly.array._common._conversion import asarray, cast
from grilly.array.random._counter import Counter

_NUMBERS = frozenset([int, float])


class Source:
    """What the distributions need of a generator."""

    _counter: Counter
    _numpys: Any  # NumPy's own Generator or RandomState, on the same bit generator
    _device: Device | None
    _integer: DType = _dtypes.int64  # of counts and indices


def shape_of(name: str, size: ShapeLike | None) -> tuple[int, ...]:
    shape = () if size is None else integers_of(size)
    if shape and min(shape) < 0:
        raise ValueError(f"{name}: negative dimensions are not allowed")
    return shape


def choose_device(name: str, fixed: Device | None, operands: Sequence[Any]) -> Device:
    devices = {it.device for it in operands if type(it) is Array}
    if fixed is not None:
        devices.add(fixed)
    if len(devices) > 1:
        listed = " and ".join(sorted(map(str, devices)))
        raise ValueError(
            f"{name}: the generator and its operands are on different devices, {listed};"
            " move an array with to_device"
        )
    return devices.pop() if devices else _device.default_device()


def holds_anywhere(condition: Any) -> bool:
    """Waits for a condition on the device."""
    return bool(condition.any() if isinstance(condition, Array | np.ndarray) else condition)


def lone(sample: Any, size: ShapeLike | None, *, as_numpy: bool = False) -> Any:
    """One number that was drawn without `size`, on the host. A recording cannot read it."""
    if size is not None or type(sample) is not Array or sample.ndim or _recording.is_recording():
        return sample
    data = _native.read_host(sample)
    return data[()] if as_numpy else data.item()


def _holds_integers(items: Any) -> bool:
    return all(type(it) is int for it in np.array(items, object).flat)


class Draw:
    """One call of a distribution.

    `given` holds the parameters as Python numbers, NumPy arrays or Grilly arrays, so that those
    which come from the host are checked there. `size` must hold their broadcast shape. The
    arrays `beside` have a say in the device too.
    """

    def __init__(
        self,
        source: Source,
        name: str,
        size: ShapeLike | None,
        *parameters: Any,
        dtype: Any = None,
        broadcast: bool = True,
        beside: Sequence[Any] = (),
    ) -> None:
        self.name, self._stream = name, source._counter.stream
        self.integer = source._integer
        self.integers_end = 1 << (8 * self.integer.itemsize - 1)
        self._checks: list[tuple[Array, Exception]] = []
        self.given: list[Any] = list(parameters)
        shapes = []
        if beside or not _NUMBERS.issuperset(map(type, parameters)):
            self.given = [it if type(it) in _NUMBERS else self._accept(it) for it in parameters]
            self.device = choose_device(name, source._device, (*self.given, *beside))
            shapes = [it.shape for it in self.given if type(it) not in _NUMBERS]
        else:
            self.device = source._device or _device.default_device()
        self.real = default_float() if dtype is None else _dtypes.as_dtype(dtype)
        if dtype is not None and self.real not in (_dtypes.float32, _dtypes.float64):
            raise TypeError(f"Unsupported dtype {self.real!r} for {name}")
        self.shape = shape_of(name, size)
        if shapes and broadcast:
            joint = broadcast_shape(name, self.shape, *shapes)
            if size is not None and joint != self.shape:
                raise ValueError(
                    f"{name}: size {self.shape} cannot hold parameters that broadcast to {joint}"
                )
            self.shape = joint

    def _accept(self, parameter: Any) -> Any:
        value = parameter if type(parameter) is Array else np.asarray(parameter)
        if value.dtype == _dtypes.float16 or _dtypes.is_bfloat16(value.dtype):
            value = value.astype(_dtypes.float32)
        # NumPy rounds a list to floats if it has integers that fit only uint64 beside others.
        is_rounded = type(parameter) in (list, tuple) and value.dtype == _dtypes.float64
        is_huge = value.dtype == object or (is_rounded and (value >= 2.0**63).any())
        if is_huge := is_huge and _holds_integers(parameter):
            value = np.array(parameter, object)
        if not is_huge and (value.dtype not in _dtypes.NUMPYS or value.dtype.kind == "c"):
            raise TypeError(f"{self.name}: parameters must be real numbers, not {value.dtype}")
        if type(value) is Array or value.ndim:
            return value
        return (float if kind_of(value.dtype) == "f" else int)(value)

    def refuse(self, condition: Any, message: str, error: type[Exception] = ValueError) -> None:
        """A recording cannot wait for the condition, so there the error goes with the samples."""
        if condition is False:
            return
        if type(condition) is Array and _recording.is_recording():
            self._checks.append((~condition, error(f"{self.name}: {message}")))
        elif holds_anywhere(condition):
            raise error(f"{self.name}: {message}")

    def placed(self, value: Any, dtype: DType) -> Array:
        if type(value) is Array:
            return cast(value, dtype)
        with np.errstate(all="ignore"):
            return asarray(np.array(value, dtype), device=self.device)

    def reals(self, **rules: str) -> list[Any]:
        """The parameters as floats or arrays of the computing dtype, each checked by its rule."""
        for name, value in zip(rules, self.given, strict=True):
            self.check(name, rules[name], value)
        return list(map(self.as_real, self.given))

    def as_real(self, value: Any) -> Any:
        return float(value) if type(value) in _NUMBERS else self.placed(value, self.real)

    def as_count(self, name: str, value: Any) -> Any:
        """An integer, or an int64 array, that is not negative."""
        if type(value) not in _NUMBERS and kind_of(value.dtype) == "f":
            self.refuse(value != value // 1, f"{name} must hold integers", TypeError)
        self.refuse(value < 0, f"{name} < 0")
        if type(value) in _NUMBERS or not np.can_cast(value.dtype, self.integer):
            message = f"{name} does not fit {self.integer}"
            self.refuse(value >= self.integers_end, message, OverflowError)
        return int(value) if type(value) in _NUMBERS else self.placed(value, _dtypes.int64)

    def as_integers(self, counts: Array) -> Array:
        """From int64 to the generator's own dtype. Too large a count becomes the largest."""
        if self.integer == _dtypes.int64:
            return counts
        return cast(OPERATIONS["minimum"](counts, self.integers_end - 1), self.integer)

    def counts(self, sampler: Sampler, *parameters: Any) -> Array:
        return self.as_integers(self.sample(sampler, *parameters))

    def check(self, name: str, rule: str, value: Any) -> None:
        """Rules are "any", ">= 0" and "> 0", which let NaN through as NumPy does, and "chance"."""
        if rule == ">= 0":
            self.refuse(value < 0, f"{name} < 0")
        elif rule == "> 0":
            self.refuse(value <= 0, f"{name} <= 0")
        elif rule == "chance":
            outside = (value < 0) | (value > 1) | (value != value)
            self.refuse(outside, f"{name} < 0, {name} > 1 or {name} is NaN")

    def sample(self, sampler: Sampler, *parameters: Any, shape: Any = None) -> Array:
        shape = self.shape if shape is None else shape
        return self.checked(self._stream.draw(sampler, self.real, shape, self.device, *parameters))

    def checked(self, samples: Array) -> Array:
        """The samples, with the errors that `refuse` could not wait for."""
        while self._checks:
            samples = checked(samples, *self._checks.pop())
        return samples
