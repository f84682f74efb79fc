"""Steps of training that treat all of a model's arrays in a few launches."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

from grilly._native import Array
from grilly._ops.layers import optimizers as primitives
from grilly._ops.layers.optimizers import Arrays, Method
from grilly._runtime import _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._function import Reduced, planned

_describe = operator.attrgetter("shape", "_strides", "dtype", "device", "_writable")


@functools.lru_cache(maxsize=64)
def _usual(shapes: tuple[tuple[int, ...], ...], dtype: DType, device: Device) -> list[Any]:
    """The descriptions of arrays that need no mending."""
    return [(it, tuple(_views.contiguous_strides(it)), dtype, device, True) for it in shapes]


class _Operands:
    """Lists of arrays that match item by item, as contiguous real arrays."""

    def __init__(self, name: str, columns: Sequence[Arrays], written: Sequence[bool]) -> None:
        first = columns[0][0]
        if set(map(type, itertools.chain(*columns))) != {Array}:
            raise TypeError(f"{name}: the lists must hold Grilly arrays")
        dtype, kind = first.dtype, _dtypes.kind_of(first.dtype)
        if kind not in "fc":
            raise TypeError(f"{name}: needs floating or complex arrays, not {dtype}")
        self.name, self.device = name, first.device
        self.real = _dtypes.computing_dtype(_dtypes.real_dtype(dtype))
        self.copies: list[tuple[Array, Array]] = []
        wanted = _usual(tuple([x.shape for x in columns[0]]), dtype, self.device)
        self.columns: list[Arrays] = []
        for column, writes in zip(columns, written, strict=True):
            if len(column) and list(map(_describe, column)) != wanted:
                column = self._mended(column, wanted, writes)
            if kind == "c":
                column = [x.reshape(-1).view(self.real) for x in column]
            self.columns.append(list(column))

    def _mended(self, column: Arrays, wanted: Sequence[Any], writes: bool) -> Arrays:
        if len(column) != len(wanted):
            raise ValueError(f"{self.name}: lists of {len(wanted)} and {len(column)} arrays")
        mended = []
        for x, (shape, _, dtype, device, _) in zip(column, wanted, strict=True):
            if (x.shape, x.dtype, x.device) != (shape, dtype, device):
                raise ValueError(
                    f"{self.name}: expected {dtype} of shape {shape} on {device}, not {x.dtype}"
                    f" of shape {x.shape} on {x.device}"
                )
            if writes and not x._writable:
                raise ValueError(f"{self.name}: an array to be updated is read-only")
            mended.append(_views.contiguous(x))
            if writes and mended[-1] is not x:
                self.copies.append((x, mended[-1]))
        return mended

    def check_scalars(self, label: str, arrays: Sequence[Array | None]) -> None:
        wanted = (), _dtypes.float32, self.device
        for x in arrays:
            if x is not None and (type(x) is not Array or (x.shape, x.dtype, x.device) != wanted):
                raise ValueError(f"{self.name}: {label} must be 0-d float32, on {self.device}")

    def numbers(self, label: str, given: Any, shape: tuple[int, ...]) -> Array:
        numbers = given if type(given) is Array else asarray(given, self.real, device=self.device)
        if (numbers.shape, numbers.device) != (shape, self.device):
            raise ValueError(f"{self.name}: {label} must have shape {shape}, on {self.device}")
        return _views.contiguous(cast(numbers, self.real))

    def write_back(self) -> None:
        for target, copy in self.copies:
            target[...] = copy


def _step(
    method: Method, columns: Sequence[Arrays], counts: Arrays, settings: Any, skip: Array | None
) -> None:
    adam = method.adam
    name, size = "adam_step" if adam else "sgd_step", len(columns[0])
    needed = [columns[1], counts, *columns[2 : 4 if adam else 3]] if adam or counts else columns[:2]
    if set(map(len, needed)) != {size} or (columns[2] and not counts):
        raise ValueError(f"{name}: each of the {size} parameters needs its gradient and its state")
    if size == 0:
        return
    operands = _Operands(name, columns, (True, False, True, True, True))
    operands.check_scalars("the counts and skip", [*counts, skip])
    settings = operands.numbers("settings", settings, (5 if adam else 4,))
    values, gradients, averages, squares, maxima = operands.columns
    primitives.step(
        method, values, gradients, averages, squares, maxima, list(counts), settings, skip
    )
    operands.write_back()


@planned
def adam_step(
    parameters: Arrays,
    gradients: Arrays,
    settings: Array | Sequence[float],
    /,
    *,
    counts: Arrays,
    averages: Arrays,
    squares: Arrays,
    maxima: Arrays = (),
    decoupled: bool = False,
    maximize: bool = False,
    skip: Array | None = None,
) -> None:
    """Updates parameters of one dtype, and their state, in place by Adam. Nothing waits.

    `settings` holds the learning rate, the weight decay, `1 - beta1`, `1 - beta2` and epsilon. The
    state starts as zeros: a 0-d float32 count of steps for each parameter, and arrays like it;
    `maxima` makes it AMSGrad. If the 0-d float32 `skip` is not zero, nothing changes. No two
    arrays may overlap.
    """
    method = Method(adam=True, maximize=bool(maximize), decoupled=bool(decoupled))
    _step(method, (parameters, gradients, averages, squares, maxima), counts, settings, skip)


@planned
def sgd_step(
    parameters: Arrays,
    gradients: Arrays,
    settings: Array | Sequence[float],
    /,
    *,
    counts: Arrays = (),
    velocities: Arrays = (),
    nesterov: bool = False,
    maximize: bool = False,
    skip: Array | None = None,
) -> None:
    """As `adam_step`, by gradient descent; with `counts` and `velocities`, with momentum.

    `settings` holds the learning rate, the weight decay, the momentum and `1 - dampening`.

    >>> weights = xp.asarray([1.0, 2.0])
    >>> sgd_step([weights], [xp.asarray([4.0, 4.0])], [0.25, 0, 0, 1])
    >>> weights.tolist()
    [0.0, 1.0]
    """
    method = Method(adam=False, maximize=bool(maximize), nesterov=bool(nesterov))
    _step(method, (parameters, gradients, velocities, (), ()), counts, settings, skip)


@planned
def scale_all(
    arrays: Arrays, factor: Array | float, /, *, divide: bool = False, flag: Array | None = None
) -> None:
    """Multiplies, or divides, arrays of one dtype in place by a real number. Nothing waits.

    If a result is not finite, the 0-d float32 `flag` is set to one. No two arrays may overlap.
    """
    if len(arrays) == 0:
        return
    operands = _Operands("scale_all", [arrays], [True])
    operands.check_scalars("flag", [flag])
    factor = operands.numbers("factor", factor, ())
    primitives.scale(operands.columns[0], factor, bool(divide), flag)
    operands.write_back()


@planned
def sum_of_squares(arrays: Arrays, /) -> Reduced:
    """The sum of the squared magnitudes in arrays of one dtype, in float32 or wider. Nothing waits.

    >>> float(sum_of_squares([xp.asarray([1.0, 2.0]), xp.asarray(3.0)]))
    14.0
    """
    if len(arrays) == 0:
        raise ValueError("sum_of_squares: needs at least one array")
    return primitives.sum_of_squares(_Operands("sum_of_squares", [arrays], [False]).columns[0])
