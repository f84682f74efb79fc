"""Steps of training, which serve many contiguous arrays of one real dtype in one launch."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array, Kernel
from grilly._ops.layers import steps
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, float32

_SLOTS = 32
_ITEMS = 4
_TILE_ELEMENTS = _ITEMS * WORKGROUP_SIZE
# A launch needs all its arrays on the device together, and a step has up to five for each value.
_SHARE_OF_MEMORY = 16
# Even tiny arrays stay with the shaders, where their state is and a recording puts them.
_NEVER_TINY = 1 << 20

Arrays = Sequence[Array]


class Method(NamedTuple):
    adam: bool  # or else gradient descent
    maximize: bool
    decoupled: bool = False
    nesterov: bool = False


class _Batch(NamedTuple):
    """The arrays that one launch takes."""

    taken: slice
    workgroups: int
    kernel: Kernel  # with the parameters of slots.glsl preset


def _divide(sizes: Sequence[int], most_elements: int) -> Iterator[slice]:
    first = elements = 0
    for index, size in enumerate(sizes):
        if index - first == _SLOTS or (index > first and elements + size > most_elements):
            yield slice(first, index)
            first, elements = index, 0
        elements += size
    yield slice(first, len(sizes))


@functools.lru_cache(maxsize=256)
def _plan(
    name: str, dtype: DType, all_sizes: tuple[int, ...], limit_bytes: int, **choices: Any
) -> list[_Batch]:
    real = _dtypes.computing_dtype(dtype)
    path = f"optimizers/{name}.comp"
    kernel = shader(path, T=dtype, REAL=real, SLOTS=_SLOTS, ITEMS=_ITEMS, **choices)
    batches = []
    for taken in _divide(all_sizes, limit_bytes // _SHARE_OF_MEMORY // dtype.itemsize):
        sizes = list(all_sizes[taken])
        starts = [0, *itertools.accumulate([-(-size // _TILE_ELEMENTS) for size in sizes])]
        workgroups, spare = starts.pop(), _SLOTS - len(sizes)
        slotted = kernel.preset(starts=starts + [workgroups] * spare, sizes=sizes + [0] * spare)
        batches.append(_Batch(taken, workgroups, slotted))
    return batches


def _batches(name: str, values: Arrays, **choices: Any) -> list[_Batch]:
    first, sizes = values[0], tuple([x.size for x in values])
    return _plan(name, first.dtype, sizes, first.device._context.limit_bytes, **choices)


def _writing(values: Arrays, written: Arrays) -> Outline:
    return Outline(None, steps=_NEVER_TINY + sum([x.size for x in values]), writes=written)


def _step_rule(
    method: Method,
    values: Arrays,
    gradients: Arrays,
    averages: Arrays,
    squares: Arrays,
    maxima: Arrays,
    counts: Arrays,
    settings: Array,
    skip: Array | None,
) -> Outline:
    """Updates parameters and their state, unless `skip` is not zero. Unused state is empty."""
    return _writing(values, [*values, *averages, *squares, *maxima, *counts])


def _update_on_host(method: Method, arrays: Sequence[Any], settings: NDArray[Any]) -> None:
    """`arrays` are one parameter, its gradient, average, square, maximum and count, or None."""
    target, _, averages, squares, maxima, count = arrays
    widened: list[Any] = [it if it is None else np.asarray(it, settings.dtype) for it in arrays[:5]]
    x, slope, mean, power, maximum = widened
    rate, decay, *rest = settings
    slope = -slope if method.maximize else slope
    if method.decoupled:
        x = x * (1 - rate * decay)
    elif decay != 0:
        slope = slope + decay * x
    if count is not None:
        count += 1
    if method.adam:
        mean_weight, power_weight, epsilon = rest
        first, second = -np.expm1(count * np.log1p(-settings[2:4]))
        averages[...] = mean = mean + mean_weight * (slope - mean)
        squares[...] = power = power * (1 - power_weight) + power_weight * slope * slope
        if maxima is not None:
            maxima[...] = power = np.maximum(maximum, power)
        rate, slope = rate / first, mean / (np.sqrt(power) * (1 / np.sqrt(second)) + epsilon)
    elif averages is not None:
        momentum, weight = rest
        averages[...] = velocity = slope if count == 1 else momentum * mean + weight * slope
        slope = slope + momentum * velocity if method.nesterov else velocity
    target[...] = x - rate * slope


def _step_on_host(method: Method, *arguments: Any) -> None:
    *columns, settings, skip = arguments
    if not skip:
        for arrays in itertools.zip_longest(*columns):
            _update_on_host(method, arrays, settings)


def _step_on_device(
    method: Method,
    values: Arrays,
    gradients: Arrays,
    averages: Arrays,
    squares: Arrays,
    maxima: Arrays,
    counts: Arrays,
    settings: Array,
    skip: Array | None,
) -> None:
    batches = _batches("step", values, FLOAT=float32, ADAM=int(method.adam))
    factors: list[Array | None] = [None] * len(batches)
    # All counting comes first, so that one barrier serves every batch.
    for at, batch in enumerate(batches if counts else ()):
        factors[at] = _views.allocate(settings, (_SLOTS, 2), settings.dtype)
        shader(
            "optimizers/count.comp",
            T=settings.dtype,
            SLOTS=_SLOTS,
            FLOAT=float32,
            ADAM=int(method.adam),
        ).launch(1, counts=counts[batch.taken], settings=settings, skip=skip, factors=factors[at])
    for at, (taken, workgroups, kernel) in enumerate(batches):
        kernel.launch(
            max(workgroups, 1),
            values=values[taken],
            gradients=gradients[taken],
            averages=averages[taken],
            squares=squares[taken],
            maxima=maxima[taken],
            settings=settings,
            factors=factors[at],
            skip=skip,
            maximize=method.maximize,
            decoupled=method.decoupled,
            nesterov=method.nesterov,
        )


step = primitive("optimizer_step", _step_rule, host=_step_on_host, device=_step_on_device)


def _scale_rule(values: Arrays, factor: Array, divide: bool, flag: Array | None) -> Outline:
    """Multiplies or divides the values in place, and sets `flag` if a result is not finite."""
    return _writing(values, values if flag is None else [*values, flag])


def _scale_on_host(
    values: Sequence[NDArray[Any]], factor: NDArray[Any], divide: bool, flag: NDArray[Any] | None
) -> None:
    for x in values:
        x[...] = (np.divide if divide else np.multiply)(steps.widened_on_host(x), factor)
        if flag is not None and not np.isfinite(x).all():
            flag[...] = 1


def _scale_on_device(values: Arrays, factor: Array, divide: bool, flag: Array | None) -> None:
    for taken, workgroups, kernel in _batches("scale", values, DIVIDES=divide):
        kernel.launch(max(workgroups, 1), values=values[taken], factor=factor, flag=flag)


scale = primitive("scale_all", _scale_rule, host=_scale_on_host, device=_scale_on_device)


def _squares_rule(values: Arrays) -> Outline:
    """The sum of the squares of all the values."""
    result = Result((), _dtypes.computing_dtype(values[0].dtype))
    return Outline(result, steps=_NEVER_TINY + sum([x.size for x in values]))


def _squares_composed(values: Arrays) -> Array:
    sums = [steps.total(steps.square(steps.widened(x)), *range(x.ndim)) for x in values]
    return steps.total(steps.stack(sums), 0)


def _squares_on_device(values: Arrays) -> Array:
    batches = _batches("squares", values)
    total = sum(batch.workgroups for batch in batches)
    sums = _views.allocate(values[0], (total,), _dtypes.computing_dtype(values[0].dtype))
    done = 0
    for taken, workgroups, kernel in batches:
        if workgroups:
            part = sums[done : done + workgroups]
            kernel.launch(workgroups, values=values[taken], sums=part, sum_count=workgroups)
            done += workgroups
    return steps.total(sums, 0)


sum_of_squares = primitive(
    "sum_of_squares", _squares_rule, device=_squares_on_device, composed=_squares_composed
)
